//! Typed storage buffers.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::pool::Lease;
use super::team::Handle;
use super::{Error, Gpu, Result};

/// An array of `T` in GPU memory, which kernels can bind and the host can write and read back.
/// Clones refer to the same memory.
///
/// ```
/// # use moissan::gpu::*;
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let buffer = Buffer::<u32>::zeroed(&gpu, "counts", 4)?;
/// buffer.write(&gpu, 1, &[7, 8])?;
/// assert_eq!(buffer.read(&gpu).await?, [0, 7, 8, 0]);
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    raw: wgpu::Buffer,
    /// Where a replica's buffer is, whose `raw` is only a placeholder.
    lease: Option<Arc<Lease>>,
    /// The same for one that each of some ranks has.
    handle: Option<Arc<Handle>>,
    len: usize,
    element: PhantomData<T>,
}

/// The bytes of a buffer that a kernel sees, whatever their type. [`Buffer::binding`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub(super) buffer: &'a wgpu::Buffer,
    pub(super) lease: Option<&'a Arc<Lease>>,
    pub(super) handle: Option<&'a Arc<Handle>>,
    pub(super) offset: u64,
    /// Zero for an empty buffer, whose spare room is bound in its place.
    pub(super) size: u64,
}

impl Binding<'_> {
    /// The length in bytes, a multiple of four.
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// The `size` bytes from `offset` on, which must lie within this binding.
    pub(crate) fn part(self, offset: u64, size: u64) -> Self {
        Self { offset: self.offset + offset, size, ..self }
    }

    pub(crate) fn overlaps(&self, other: &Binding<'_>) -> bool {
        self.buffer == other.buffer
            && self.lease.map(Arc::as_ptr) == other.lease.map(Arc::as_ptr)
            && self.handle.map(Arc::as_ptr) == other.handle.map(Arc::as_ptr)
            && self.offset < other.offset + other.size.max(1)
            && other.offset < self.offset + self.size.max(1)
    }
}

impl<T: Pod> Buffer<T> {
    /// A buffer of `len` zeroed elements. The label names it in errors.
    pub fn zeroed(gpu: &Gpu, label: &str, len: usize) -> Result<Self> {
        // wgpu copies whole words, and cannot bind an empty buffer.
        let size = Self::bytes_for(len.max(1))?;
        if let Some(member) = gpu.member() {
            return Ok(Self {
                lease: Some(member.zeroed(label, size)?),
                ..Self::of(member.placeholder(), len)
            });
        }
        let limit = gpu.limits().max_buffer_size;
        if size > limit {
            return Err(Error::Limit {
                what: format!("the buffer `{label}`, in bytes,"),
                needed: size,
                limit,
            });
        }
        if let Some(crew) = gpu.crew() {
            return Ok(Self { handle: Some(crew.zeroed(label, size)), ..Self::of(crew.placeholder(), len) });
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
        Ok(Self::of(raw, len))
    }

    /// A buffer that holds a copy of `data`.
    pub fn from_slice(gpu: &Gpu, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(gpu, label, data.len())?;
        buffer.write(gpu, 0, data)?;
        Ok(buffer)
    }

    /// The same, for whole words that are never written again. Replicas share one copy.
    pub(crate) fn constant(gpu: &Gpu, label: &str, data: &[T]) -> Result<Self> {
        let Some(member) = gpu.member() else { return Self::from_slice(gpu, label, data) };
        let lease = member.constant(label, &bytemuck::pod_collect_to_vec(data))?;
        Ok(Self { lease: Some(lease), ..Self::of(member.placeholder(), data.len()) })
    }

    /// The first `len` elements of a buffer that the caller owns. They must be a whole number of four-byte
    /// words. The bytes after them are never touched.
    ///
    /// Kernels need the usage `STORAGE`, [`Self::write`] needs `COPY_DST` and [`Self::read`] `COPY_SRC`.
    ///
    /// ```
    /// # use moissan::gpu::*;
    /// # pollster::block_on(async {
    /// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
    /// let mine = gpu.device().create_buffer(&wgpu::BufferDescriptor {
    ///     label: None,
    ///     size: 1024,
    ///     usage: wgpu::BufferUsages::STORAGE,
    ///     mapped_at_creation: false,
    /// });
    /// assert_eq!(Buffer::<[f32; 4]>::from_raw(mine.clone(), 50)?.len(), 50);
    /// assert!(Buffer::<[f32; 4]>::from_raw(mine, 65).is_err());
    /// # Result::Ok(()) }).unwrap();
    /// ```
    pub fn from_raw(raw: wgpu::Buffer, len: usize) -> Result<Self> {
        let (size, room) = (Self::bytes_for(len)?, raw.size());
        if size > room || !size.is_multiple_of(4) {
            return Err(Error::Argument(format!(
                "{len} elements take {size} bytes, which must be a multiple of 4 and at most the buffer's {room}"
            )));
        }
        Ok(Self::of(raw, len))
    }

    fn of(raw: wgpu::Buffer, len: usize) -> Self {
        Self { raw, lease: None, handle: None, len, element: PhantomData }
    }

    fn bytes_for(len: usize) -> Result<u64> {
        if size_of::<T>() == 0 {
            return Err(Error::Argument("a buffer's elements cannot have a size of zero".into()));
        }
        Ok((len as u64).saturating_mul(size_of::<T>() as u64))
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
        let offset = Self::bytes_for(first)?;
        if !offset.is_multiple_of(4) || !bytes.len().is_multiple_of(4) {
            return Err(Error::Argument(format!(
                "elements {first}..{end} are not whole words of four bytes"
            )));
        }
        if let Some(lease) = gpu.member().and(self.lease.as_ref()) {
            lease.write(offset, &bytes);
            return Ok(());
        }
        if let Some((crew, handle)) = gpu.crew().zip(self.handle.as_ref()) {
            crew.write(handle, offset, &bytes);
            return Ok(());
        }
        require_usage(&self.raw, wgpu::BufferUsages::COPY_DST, "a buffer that the host writes")?;
        gpu.guarded(|| gpu.queue().write_buffer(&self.raw, offset, &bytes))
    }

    /// Zeroes some elements of whole words, as [`Self::write`] would.
    pub(crate) fn write_zeros(&self, gpu: &Gpu, elements: std::ops::Range<usize>) -> Result<()> {
        let Binding { lease, offset, size, .. } = self.part(elements.clone());
        match gpu.member().and(lease) {
            Some(lease) => lease.write_zeros(offset, size),
            None => self.write(gpu, elements.start, &vec![T::zeroed(); elements.len()])?,
        }
        Ok(())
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

    /// The bytes that the elements take.
    pub(crate) fn bytes(&self) -> u64 {
        self.len as u64 * size_of::<T>() as u64
    }

    /// All the elements, for [`Kernel::bind`](super::Kernel::bind).
    pub fn binding(&self) -> Binding<'_> {
        Binding {
            buffer: &self.raw,
            lease: self.lease.as_ref(),
            handle: self.handle.as_ref(),
            offset: 0,
            size: self.bytes().next_multiple_of(4),
        }
    }

    /// Some of the elements, which must start at a whole word.
    pub(crate) fn part(&self, elements: std::ops::Range<usize>) -> Binding<'_> {
        let [offset, size] = [elements.start, elements.len()].map(|count| (count * size_of::<T>()) as u64);
        self.binding().part(offset, size.next_multiple_of(4))
    }
}

/// wgpu would say the same, but only at submission, or later still in a browser.
pub(super) fn require_usage(buffer: &wgpu::Buffer, usage: wgpu::BufferUsages, what: &str) -> Result<()> {
    if buffer.usage().contains(usage) {
        return Ok(());
    }
    let names: Vec<_> = usage.iter_names().map(|(name, _)| name).collect();
    Err(Error::Argument(format!("{what} needs the usage {}", names.join(" | "))))
}
