//! Setting a rectangle of a pitched buffer to one value.

use bytemuck::{Pod, Zeroable};

use super::tile::Tiled;
use crate::gpu::{Buffer, Dispatch, Error, Gpu, Overrides, Result, Shader, wgsl};

/// The bytes that one store writes in a row's interior.
const CHUNK: u64 = 16;
/// Enough that starting workgroups does not limit the rate.
const CHUNKS_PER_THREAD: u32 = 4;
/// In rows of at least `WIDE_ROW` bytes, threads are lined up with cache lines of this many chunks.
const CHUNKS_PER_LINE: u64 = 8;
const WIDE_ROW: u64 = 1024;

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

/// The type of an element's channels in [`fill`]: `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `f32` or `f64`.
/// Values are written as their bits, so the device needs no support for the type.
pub trait Channel: sealed::Sealed {}

macro_rules! channels {
    ($($name:ty),*) => { $(impl sealed::Sealed for $name {} impl Channel for $name {})* };
}
channels!(u8, i8, u16, i16, u32, i32, f32, f64);

/// A rectangle in a pitched buffer. Columns and rows count elements; the offset and the step count bytes,
/// and need no alignment.
///
/// The element in column `x` of row `y` starts at byte `offset + y × step + x × element size`.
///
/// ```
/// // 100 by 50 pixels at (8, 2), in an image of three-byte pixels whose rows are 1,921 bytes apart.
/// let rect = moissan::ops::Rect::new(100, 50).step(1921).offset(2 * 1921 + 8 * 3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    columns: u64,
    rows: u64,
    offset: u64,
    step: Option<u64>,
}

impl Rect {
    /// A rectangle that starts at the buffer's first byte, with no gap between its rows.
    pub fn new(columns: u64, rows: u64) -> Self {
        Self { columns, rows, offset: 0, step: None }
    }

    /// Sets the bytes from the buffer's start to the first element.
    #[must_use]
    pub fn offset(self, bytes: u64) -> Self {
        Self { offset: bytes, ..self }
    }

    /// Sets the bytes from the start of one row to the start of the next.
    #[must_use]
    pub fn step(self, bytes: u64) -> Self {
        Self { step: Some(bytes), ..self }
    }
}

/// `Rect` of `wgsl/ops/fill.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    offset: u32,
    step: u32,
    width: u32,
    rows: u32,
    alignment: u32,
    slots_per_row: u32,
    padding: [u32; 2],
    patterns: [[u8; CHUNK as usize]; 32],
}

/// Sets every element of a rectangle to `value`, which has one entry for each of 1 to 4 channels. No byte
/// outside the rectangle changes. The buffer's own element type plays no part.
///
/// An empty rectangle does nothing. One that leaves the buffer, a step shorter than a row, and a wrong number
/// of channels are each an [`Error::Argument`]. Only the bytes from the first row to the last are bound, and
/// it is an [`Error::Limit`] if those are too many for one binding.
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let image = Buffer::<u8>::zeroed(&gpu, "image", 11)?;
/// let mut recorder = gpu.recorder();
/// recorder.dispatch(&fill(&gpu, &image, Rect::new(2, 2).offset(1).step(5), &[7u8, 8])?);
/// recorder.submit()?;
/// assert_eq!(image.read(&gpu).await?, [0, 7, 8, 7, 8, 0, 7, 8, 7, 8, 0]);
/// # Result::Ok(()) }).unwrap();
/// ```
pub fn fill<T: Pod, C: Channel>(gpu: &Gpu, buffer: &Buffer<T>, rect: Rect, value: &[C]) -> Result<Dispatch> {
    if !(1..=4).contains(&value.len()) {
        return Err(Error::Argument(format!("an element has 1 to 4 channels, not {}", value.len())));
    }
    if rect.columns == 0 || rect.rows == 0 {
        return Ok(Dispatch::default());
    }
    let element: &[u8] = bytemuck::cast_slice(value);
    let Rect { offset, mut rows, .. } = rect;
    let mut width = rect.columns.saturating_mul(element.len() as u64);
    let mut step = rect.step.unwrap_or(width);
    if step < width {
        return Err(Error::Argument(format!("a step of {step} bytes is shorter than a row of {width}")));
    }
    let end = (rows - 1).saturating_mul(step).saturating_add(width).saturating_add(offset);
    if end > buffer.bytes() {
        let size = buffer.bytes();
        return Err(Error::Argument(format!("the rectangle ends at byte {end} of a buffer of {size}")));
    }
    if step == width || rows == 1 {
        (width, step, rows) = (end - offset, end - offset, 1);
    }

    let origin_unit =
        u64::from(gpu.limits().min_storage_buffer_offset_alignment).max(CHUNK * CHUNKS_PER_LINE);
    let origin = offset - offset % origin_unit;
    let window = buffer.binding().part(origin, end.next_multiple_of(4) - origin);
    let alignment = if width >= WIDE_ROW { CHUNKS_PER_LINE } else { 1 };
    let slots_per_row = (width / CHUNK + alignment).next_multiple_of(alignment);
    // Binding refuses a window whose lengths would not fit these words.
    let uniform = Uniform {
        offset: (offset - origin) as u32,
        step: step as u32,
        width: width as u32,
        rows: rows as u32,
        alignment: alignment as u32,
        slots_per_row: slots_per_row as u32,
        padding: [0; 2],
        patterns: std::array::from_fn(|from| std::array::from_fn(|i| element[(from + i) % element.len()])),
    };
    let uniform = Buffer::from_slice(gpu, "rectangle", &[uniform])?;
    let buffers = [("rect", uniform.binding()), ("chunks", window), ("words", window)];

    let overrides = Overrides::new().set("ELEMENT_BYTES", element.len() as u32);
    let tiled = Tiled::new(gpu, Shader::new("fill", wgsl!("ops/fill")), overrides);
    let has_edges = [offset, step, width].iter().any(|bytes| !bytes.is_multiple_of(CHUNK));
    let interior = (width >= CHUNK)
        .then(|| tiled.dispatch("interior", &buffers, rows * slots_per_row, CHUNKS_PER_THREAD));
    let edges = has_edges.then(|| tiled.dispatch("edges", &buffers, rows, 1));
    interior.into_iter().chain(edges).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{INVOCATION_WGSL, assert_layout};

    #[test]
    fn the_uniform_has_its_shaders_layout() {
        let shader = Shader::new("fill", wgsl!("ops/fill")).with(wgsl!("ops/tile")).with(INVOCATION_WGSL);
        assert_layout!(
            shader,
            "Rect",
            Uniform { offset, step, width, rows, alignment, slots_per_row, patterns }
        );
    }
}
