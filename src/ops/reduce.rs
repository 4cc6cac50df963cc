//! Summing copies of an array of four-vectors.

use super::tile::Tiled;
use crate::gpu::{Buffer, Dispatch, Error, Gpu, Overrides, Result, Shader, wgsl};

/// Keeps a thread's loops short: lavapipe silently ends them after 65,535 turns in all.
const COPIES_PER_LAUNCH: usize = 1 << 16;

/// Sums `copies` consecutive arrays of four-vectors into the first. The others keep their values.
///
/// With `len = vectors.len() / copies`, for each `i < len`:
///
/// ```text
/// vectors[i] ← Σ_c vectors[c × len + i]
/// ```
///
/// The sum is in `f32`, and has the same bits on every run. It is an [`Error::Argument`] if `copies` is zero
/// or does not divide the buffer's length.
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let vectors = Buffer::from_slice(&gpu, "copies", &[[1.0; 4], [2.0; 4], [10.0; 4], [20.0; 4]])?;
/// let mut recorder = gpu.recorder();
/// recorder.dispatch(&reduce(&gpu, &vectors, 2)?);
/// recorder.submit()?;
/// assert_eq!(vectors.read(&gpu).await?[..2], [[11.0; 4], [22.0; 4]]);
/// # Result::Ok(()) }).unwrap();
/// ```
pub fn reduce(gpu: &Gpu, vectors: &Buffer<[f32; 4]>, copies: usize) -> Result<Dispatch> {
    launches(gpu, vectors, copies, None)
}

/// As [`reduce`], and adds a buffer of fixed-point forces, which keeps its values.
///
/// `forces` is three planes of `len` numbers, x then y then z, each with 32 fractional bits, as
/// [`ACCUMULATE_WGSL`](super::ACCUMULATE_WGSL) leaves them. Any other length is an [`Error::Argument`].
///
/// ```text
/// vectors[i] ← Σ_c vectors[c × len + i] + 2⁻³² (forces[i], forces[len + i], forces[2 len + i], 0)
/// ```
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let vectors = Buffer::from_slice(&gpu, "copies", &[[1.0; 4], [2.0; 4]])?;
/// let forces = Buffer::from_slice(&gpu, "forces", &[1i64 << 32, -1 << 31, 0])?;
/// let mut recorder = gpu.recorder();
/// recorder.dispatch(&reduce_forces(&gpu, &vectors, 2, &forces)?);
/// recorder.submit()?;
/// assert_eq!(vectors.read(&gpu).await?[0], [4.0, 2.5, 3.0, 3.0]);
/// # Result::Ok(()) }).unwrap();
/// ```
pub fn reduce_forces(
    gpu: &Gpu,
    vectors: &Buffer<[f32; 4]>,
    copies: usize,
    forces: &Buffer<i64>,
) -> Result<Dispatch> {
    launches(gpu, vectors, copies, Some(forces))
}

fn launches(
    gpu: &Gpu,
    vectors: &Buffer<[f32; 4]>,
    copies: usize,
    forces: Option<&Buffer<i64>>,
) -> Result<Dispatch> {
    if copies == 0 || !vectors.len().is_multiple_of(copies) {
        return Err(Error::Argument(format!(
            "{} vectors are not {copies} copies of an array",
            vectors.len()
        )));
    }
    let len = vectors.len() / copies;
    if let Some(given) = forces.map(Buffer::len).filter(|&given| given != 3 * len) {
        return Err(Error::Argument(format!("{len} vectors need {} force components, not {given}", 3 * len)));
    }
    if len == 0 || (copies == 1 && forces.is_none()) {
        return Ok(Dispatch::default());
    }
    let shader = Shader::new("reduce", wgsl!("ops/reduce")).with(wgsl!("lib/fixed"));
    let tiled = Tiled::new(gpu, shader, Overrides::new());
    let launch = |first: usize| {
        let end = copies.min(first + COPIES_PER_LAUNCH);
        let span = Buffer::from_slice(gpu, "copies", &[len as u32, first as u32, end as u32, 0])?;
        let mut buffers = vec![("copies", span.binding()), ("vectors", vectors.binding())];
        let last_forces = forces.filter(|_| end == copies);
        buffers.extend(last_forces.map(|forces| ("forces", forces.binding())));
        tiled.dispatch(
            if last_forces.is_some() { "reduce_forces" } else { "reduce" },
            &buffers,
            len as u64,
            1,
        )
    };
    (1..copies.max(2)).step_by(COPIES_PER_LAUNCH).map(launch).collect()
}
