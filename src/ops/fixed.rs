//! Signed 64-bit fixed-point numbers with 32 fractional bits.

use crate::gpu::wgsl;

/// WGSL by which any kernel adds `f32` terms to a `Buffer<i64>` of fixed-point numbers with 32 fractional
/// bits, for [`Shader::with`](crate::gpu::Shader::with).
///
/// | Name | Meaning |
/// |---|---|
/// | `accumulators` | Bind the `Buffer<i64>` to it. |
/// | `accumulate_flag` | Bind a `Buffer<u32>` of one element to it. |
/// | `fn accumulate(index: u32, term: f32)` | Adds a term to one number. |
/// | `fn accumulate_force(atom: u32, force: vec3<f32>)` | Adds to a buffer that is planes of x, y and z. |
///
/// A term is rounded to the nearest multiple of 2⁻³², ties to even, and added as an integer: two atomic
/// words, low word first, with a carry. So the sum is exact, whatever the order of the threads. It can be
/// read once the launch has ended.
///
/// A term that is not finite or not under [`ACCUMULATE_BOUND`] in magnitude, or whose index is past the end,
/// adds nothing and sets the flag to 1. Nothing lowers the flag but the caller.
///
/// The source also declares `try_accumulate`, `is_within`, `ACCUMULATE_BOUND` and names that start with
/// `fixed_`. Those are not part of the interface.
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let source = "@compute @workgroup_size(64) fn add() { accumulate(0u, -0.25); }";
/// let kernel = gpu.kernel(&Shader::new("quarters", source).with(ACCUMULATE_WGSL), "add", &Overrides::new())?;
/// let sum = Buffer::<i64>::zeroed(&gpu, "sum", 1)?;
/// let flag = Buffer::<u32>::zeroed(&gpu, "flag", 1)?;
/// let buffers = [("accumulators", sum.binding()), ("accumulate_flag", flag.binding())];
///
/// let mut recorder = gpu.recorder();
/// recorder.dispatch(&kernel.bind(&gpu, &buffers, 10)?);
/// recorder.submit()?;
/// assert_eq!(from_fixed(sum.read(&gpu).await?[0]), -160.0);
/// assert_eq!(flag.read(&gpu).await?, [0]);
/// # Result::Ok(()) }).unwrap();
/// ```
pub const ACCUMULATE_WGSL: &str = concat!(wgsl!("lib/fixed"), wgsl!("lib/accumulate"), wgsl!("ops/flagged"));

/// The magnitude that a term of [`ACCUMULATE_WGSL`] must stay under: 2²¹.
///
/// Any 1,024 such terms can never overflow a number that starts at zero. In general a sum is right whenever
/// its final value is under 2³¹ in magnitude, even if it wraps on the way.
///
/// ```
/// assert_eq!(1024.0 * moissan::ops::ACCUMULATE_BOUND, 2f32.powi(31));
/// ```
pub const ACCUMULATE_BOUND: f32 = 2_097_152.0;

/// The value of a fixed-point number with 32 fractional bits: `value` × 2⁻³².
///
/// ```
/// assert_eq!(moissan::ops::from_fixed(-3 << 31), -1.5);
/// ```
pub fn from_fixed(value: i64) -> f64 {
    value as f64 / 2f64.powi(32)
}
