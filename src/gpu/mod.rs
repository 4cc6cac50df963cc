//! The GPU layer: devices, kernels, typed buffers, recording, read-back and timing. No physics.
//!
//! A [`Gpu`] compiles a [`Shader`] into a [`Kernel`]. Binding buffers to a kernel by name gives a
//! [`Dispatch`], which is made once and recorded any number of times by a [`Recorder`].

mod adapter;
mod assembly;
mod buffer;
mod device;
mod error;
mod kernel;
mod recorder;
mod shader;
mod timing;

pub use adapter::{DeviceChoice, adapters};
pub(crate) use assembly::Assembly;
pub use buffer::{Binding, Buffer};
pub use device::Gpu;
pub use error::{Error, Result};
pub use kernel::{Dispatch, Kernel, Overrides};
pub use recorder::{Readback, Recorder};
pub use shader::Shader;
#[cfg(test)]
pub(crate) use shader::assert_layout;
pub use timing::KernelTime;

/// The text of a file under `wgsl/`, named without its extension.
macro_rules! wgsl {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl/", $path, ".wgsl"))
    };
}
pub(crate) use wgsl;
