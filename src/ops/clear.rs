//! Zeroing several buffers at once.

use super::tile::Tiled;
use crate::gpu::{Binding, Dispatch, Gpu, Overrides, Result, Shader, wgsl};

const NAMES: [&str; 6] = ["buffer1", "buffer2", "buffer3", "buffer4", "buffer5", "buffer6"];

/// Enough that starting workgroups does not limit the rate.
const BYTES_PER_THREAD: u32 = 64;

/// Up to this size, more threads finish sooner than fewer workgroups do.
const SMALL_BYTES: u64 = 1 << 20;

/// Zeroes buffers of any lengths and types, six in each launch.
///
/// Empty buffers are passed over, and one that is named twice is cleared once. A buffer that is too long
/// for one binding is an [`Error::Limit`](crate::gpu::Error::Limit).
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let counts = Buffer::from_slice(&gpu, "counts", &[1u32, 2, 3, 4, 5])?;
/// let sums = Buffer::from_slice(&gpu, "sums", &[-1i64, 1])?;
/// let both = clear(&gpu, &[counts.binding(), sums.binding()])?;
/// assert_eq!(both.launches(), 1);
///
/// let mut recorder = gpu.recorder();
/// recorder.dispatch(&both);
/// recorder.submit()?;
/// assert_eq!(counts.read(&gpu).await?, [0; 5]);
/// assert_eq!(sums.read(&gpu).await?, [0; 2]);
/// # Result::Ok(()) }).unwrap();
/// ```
pub fn clear(gpu: &Gpu, buffers: &[Binding<'_>]) -> Result<Dispatch> {
    let mut longest_first = buffers.to_vec();
    longest_first.sort_by_key(|buffer| std::cmp::Reverse(buffer.size()));
    // Bindings start at their buffer's first byte, so the longest of those that overlap covers the others.
    let mut distinct: Vec<Binding<'_>> = Vec::new();
    for buffer in longest_first {
        if buffer.size() > 0 && !distinct.iter().any(|other| other.overlaps(&buffer)) {
            distinct.push(buffer);
        }
    }
    distinct.chunks(NAMES.len()).map(|batch| clear_batch(gpu, batch)).collect()
}

fn clear_batch(gpu: &Gpu, longest_first: &[Binding<'_>]) -> Result<Dispatch> {
    // An array of vectors cannot reach the last words of other lengths, and a buffer can be bound only once.
    let (unit, alias) = if longest_first.iter().all(|buffer| buffer.size().is_multiple_of(16)) {
        (16, "alias Unit = vec4<u32>;")
    } else {
        (4, "alias Unit = u32;")
    };
    let bytes = longest_first[0].size();
    let per_thread = if bytes <= SMALL_BYTES { 1 } else { BYTES_PER_THREAD / unit };
    let buffers: Vec<_> = NAMES.into_iter().zip(longest_first.iter().copied()).collect();
    let tiled = Tiled::new(gpu, Shader::new("clear", wgsl!("ops/clear")).with(alias), Overrides::new());
    tiled.dispatch(&format!("clear{}", buffers.len()), &buffers, bytes / u64::from(unit), per_thread)
}
