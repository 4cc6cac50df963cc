//! Kernels on plain buffers. No physics.
//!
//! [`clear`], [`reduce`], [`reduce_forces`] and [`fill`] check their arguments and return a
//! [`Dispatch`](crate::gpu::Dispatch). Nothing runs until it is recorded, which can be done many times.
//! [`ACCUMULATE_WGSL`] lets any kernel add to exact fixed-point sums, and [`probe_accuracy`] measures the
//! device's arithmetic.

mod clear;
#[cfg(test)]
mod fast_math;
pub(crate) mod fft;
mod fill;
mod fixed;
mod lanes;
mod probe;
mod proof;
mod reduce;
mod scan;
mod tile;

pub use clear::clear;
pub use fill::{Channel, Rect, fill};
pub use fixed::{ACCUMULATE_BOUND, ACCUMULATE_WGSL, from_fixed};
pub(crate) use lanes::Lanes;
pub use probe::{Accuracy, probe_accuracy};
pub(crate) use proof::{prove, refusal};
pub use reduce::{reduce, reduce_forces};
pub(crate) use scan::exclusive_scan;
