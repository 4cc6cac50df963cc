//! Typed storage buffers.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Error, Gpu, Result};

/// An array of `T` in GPU memory, which kernels can bind and the host can write and read back.
/// Clones refer to the same memory.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    raw: wgpu::Buffer,
    len: usize,
    element: PhantomData<T>,
}

/// The bytes of a buffer that a kernel sees.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub(super) buffer: &'a wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) size: u64,
}

impl<T: Pod> Buffer<T> {
    /// A buffer of `len` zeroed elements. The label names it in errors.
    pub fn zeroed(gpu: &Gpu, label: &str, len: usize) -> Result<Self> {
        // wgpu copies whole words, and cannot bind an empty buffer.
        let size = (len.max(1) as u64).saturating_mul(size_of::<T>() as u64);
        let limit = gpu.limits().max_buffer_size;
        if size > limit {
            return Err(Error::Limit {
                what: format!("the buffer `{label}`, in bytes,"),
                needed: size,
                limit,
            });
        }
        let usage = wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::UNIFORM
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: size.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT),
            usage,
            mapped_at_creation: false,
        };
        let raw = gpu.guarded(|| gpu.device().create_buffer(&descriptor))?;
        Ok(Self { raw, len, element: PhantomData })
    }

    /// A buffer that holds a copy of `data`.
    pub fn from_slice(gpu: &Gpu, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(gpu, label, data.len())?;
        buffer.write(gpu, 0, data)?;
        Ok(buffer)
    }

    /// Overwrites the elements from `first` on, ahead of the next submission. The bytes written must
    /// start at a multiple of four, and end at one or at the buffer's end.
    pub fn write(&self, gpu: &Gpu, first: usize, data: &[T]) -> Result<()> {
        let end = first.saturating_add(data.len());
        if end > self.len {
            return Err(Error::Argument(format!(
                "cannot write elements {first}..{end} of a buffer of {}",
                self.len
            )));
        }
        let mut bytes = std::borrow::Cow::Borrowed(bytemuck::cast_slice::<T, u8>(data));
        if end == self.len && !bytes.len().is_multiple_of(4) {
            let padded = bytes.len().next_multiple_of(4);
            bytes.to_mut().resize(padded, 0);
        }
        gpu.guarded(|| gpu.queue().write_buffer(&self.raw, (first * size_of::<T>()) as u64, &bytes))
    }

    /// Waits for all submitted work and returns the contents.
    pub async fn read(&self, gpu: &Gpu) -> Result<Vec<T>> {
        let mut recorder = gpu.recorder();
        let readback = recorder.read(self)?;
        recorder.submit()?;
        readback.get().await
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The underlying buffer.
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }

    /// The whole buffer, for [`Kernel::bind`](super::Kernel::bind).
    pub fn binding(&self) -> Binding<'_> {
        Binding { buffer: &self.raw, offset: 0, size: self.raw.size() }
    }

    /// The first element, as the window that a dynamic offset moves.
    pub(crate) fn window(&self) -> Binding<'_> {
        Binding { buffer: &self.raw, offset: 0, size: size_of::<T>() as u64 }
    }
}
