//! Kernels on plain buffers. No physics.

mod lanes;
mod scan;

pub(crate) use lanes::Lanes;
pub(crate) use scan::exclusive_scan;

/// The value of a fixed-point number with 32 fractional bits.
pub(crate) fn from_fixed(value: i64) -> f64 {
    value as f64 / 2f64.powi(32)
}
