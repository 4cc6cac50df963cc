//! The GPU layer: devices, kernels, typed buffers, recording, read-back and timing. No physics.
//!
//! A [`Gpu`] compiles a [`Shader`] into a [`Kernel`]. Binding buffers to a kernel by name gives a
//! [`Dispatch`], which is made once and recorded any number of times by a [`Recorder`].
//!
//! ```
//! use moissan::gpu::{Buffer, DeviceChoice, Gpu, INVOCATION_WGSL, Overrides, Shader};
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::new(&DeviceChoice::Best).await?;
//! let source = "
//!     override FACTOR: f32;
//!     var<storage, read_write> values: array<f32>;
//!
//!     @compute @workgroup_size(64)
//!     fn scale(invocation: Invocation) {
//!         let i = thread_index(invocation, 64u);
//!         if i < arrayLength(&values) { values[i] *= FACTOR; }
//!     }";
//! let shader = Shader::new("example", source).with(INVOCATION_WGSL);
//! let kernel = gpu.kernel(&shader, "scale", &Overrides::new().set("FACTOR", 3.0))?;
//! let values = Buffer::from_slice(&gpu, "values", &[1.0f32, 2.0])?;
//! let scale = kernel.bind(&gpu, &[("values", values.binding())], 1)?;
//!
//! let mut recorder = gpu.recorder();
//! recorder.dispatch(&scale);
//! recorder.dispatch(&scale);
//! recorder.submit()?;
//! assert_eq!(values.read(&gpu).await?, [9.0, 18.0]);
//! # moissan::gpu::Result::Ok(()) }).unwrap();
//! ```

mod adapter;
mod assembly;
mod background;
mod buffer;
mod commands;
mod device;
mod dispatch;
mod error;
mod kernel;
mod layout;
mod outline;
mod pool;
mod recorder;
mod roll_call;
mod shader;
pub(crate) mod team;
mod timing;
mod unroll;
mod visible;

pub use adapter::{DeviceChoice, adapters};
pub(crate) use assembly::Assembly;
pub use buffer::{Binding, Buffer};
pub use device::Gpu;
pub(crate) use device::Proof;
pub use dispatch::Dispatch;
pub use error::{Error, Result};
pub use kernel::{Kernel, Overrides};
pub(crate) use layout::{
    Layout, declare_member, declare_struct, place_member, shared_constants, shared_struct,
};
pub(crate) use outline::{Declaration, Outline, assigns};
#[cfg(test)]
pub(crate) use pool::rewrite_for_tests;
#[cfg(not(target_family = "wasm"))]
pub(crate) use pool::side_by_side;
pub use recorder::{Readback, Recorder};
pub use shader::Shader;
#[cfg(test)]
pub(crate) use shader::assert_layout;
pub use timing::KernelTime;
pub(crate) use unroll::unrolled;
/// The version of wgpu whose devices, buffers and passes this crate takes.
pub use wgpu;
#[cfg(feature = "cli")]
pub(crate) use {
    adapter::{card_of_rank, usable_adapters},
    visible::VISIBLE_DEVICES,
};

fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// For the private parts of public types.
macro_rules! opaque_debug {
    ($($kind:ident),*) => {$(
        impl std::fmt::Debug for $kind {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.debug_struct(stringify!($kind)).finish_non_exhaustive()
            }
        }
    )*};
}
use opaque_debug;

/// The text of a file under `wgsl/`, named without its extension. It starts with the file's name, for errors.
macro_rules! wgsl {
    ($path:literal) => {
        concat!(
            "/* file wgsl/",
            $path,
            ".wgsl */ ",
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl/", $path, ".wgsl"))
        )
    };
}
pub(crate) use wgsl;

/// WGSL that finds a thread's place in a dispatch of any size, for [`Shader::with`].
///
/// An entry point takes an `Invocation`. `group_index(invocation)` is its workgroup's number, and
/// `thread_index(invocation, group_size)` its own. Both may run past the end: see [`Kernel::bind`].
/// The [module's example](self) uses it.
pub const INVOCATION_WGSL: &str = wgsl!("lib/dispatch");
