//! One member's side of a pool: its buffers, its bound kernels, and the queue of what it has submitted.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;

use super::orders::{Orders, Part};
use super::pages::{Block, DOWNLOADS, UPLOADS};
use super::rewrite::{MOST_SLOTS, RECORD_WORDS};
use super::{KernelOnPages, Pool, locked};
use crate::gpu::{Binding, Error, Gpu, Kernel, Result};

pub(in crate::gpu) struct Member {
    pub(super) pool: Arc<Pool>,
    pub(super) queue: Mutex<Queue>,
}

#[derive(Default)]
pub(super) struct Queue {
    pub submitted: VecDeque<Submission>,
    /// What comes ahead of the next submission: writes, and what has been let go of.
    pub open: Submission,
}

#[derive(Default)]
pub(super) struct Submission {
    /// Offsets among uploads and downloads count from the submission's own first.
    pub orders: Orders,
    pub uploads: Vec<u32>,
    pub download_words: u32,
    /// If anything is read back, where that is to be put.
    pub arrival: Option<Arc<Arrival>>,
    /// What the member has let go of, which its work up to here may still use.
    blocks: Vec<Arc<Block>>,
    kernels: Vec<Arc<KernelOnPages>>,
}

/// All that a convoy has read back, and where a submission's part of that starts.
pub(super) type Arrival = OnceLock<Result<(Arc<Vec<u32>>, u32)>>;

/// A member's hold on a block, which is its buffer.
pub(in crate::gpu) struct Lease {
    member: Arc<Member>,
    block: Arc<Block>,
}

/// A kernel that is bound to a member's buffers.
pub(in crate::gpu) struct Bound {
    kernel: Arc<KernelOnPages>,
    /// Where in their pages the buffers are, for the kernel.
    record: Arc<Lease>,
    _buffers: Vec<Arc<Lease>>,
    /// What a launch orders, without a look at memory that other threads write.
    kernel_id: u32,
    part: Part,
}

/// A submission, being recorded.
pub(in crate::gpu) struct Recording {
    member: Arc<Member>,
    orders: Orders,
    download_words: u32,
    arrival: Option<Arc<Arrival>>,
}

/// Some words on their way to the host.
pub(in crate::gpu) struct Ticket {
    arrival: Arc<Arrival>,
    words: Range<u32>,
}

/// Where a member's binding is.
fn place_of<'a>(binding: &Binding<'a>) -> Result<(&'a Arc<Lease>, Range<u32>)> {
    let lease =
        binding.lease.ok_or_else(|| Error::Argument("a replica was given a buffer of another's".into()))?;
    let start = lease.block.words.start + (binding.offset / 4) as u32;
    Ok((lease, start..start + (binding.size / 4) as u32))
}

impl Member {
    pub(super) fn new(pool: &Arc<Pool>) -> Arc<Self> {
        Arc::new(Self { pool: pool.clone(), queue: Mutex::default() })
    }

    pub fn placeholder(&self) -> wgpu::Buffer {
        self.pool.placeholder.clone()
    }

    pub fn zeroed(self: &Arc<Self>, label: &str, bytes: u64) -> Result<Arc<Lease>> {
        let block = Block::zeroed(&self.pool, label, bytes.div_ceil(4))?;
        Ok(Arc::new(Lease { member: self.clone(), block }))
    }

    pub fn constant(self: &Arc<Self>, label: &str, words: &[u32]) -> Result<Arc<Lease>> {
        Ok(Arc::new(Lease { member: self.clone(), block: Block::constant(&self.pool, label, words)? }))
    }

    /// Binds a kernel to a buffer for each of its slots, each with whether the kernel writes to it.
    pub fn bind(
        self: &Arc<Self>,
        gpu: &Gpu,
        kernel: &Kernel,
        buffers: &[(Binding<'_>, bool)],
        workgroups: u32,
    ) -> Result<Arc<Bound>> {
        let places = buffers.iter().map(|(binding, _)| place_of(binding)).collect::<Result<Vec<_>>>()?;
        let pages: Vec<_> = places.iter().map(|(lease, _)| lease.block.page).collect();
        // wgpu does not let a dispatch have one buffer both as read-only and as writable.
        let is_written =
            |page| pages.iter().zip(buffers).any(|(other, &(_, written))| other == page && written);
        let writable = pages.iter().rfold(0, |bits, page| bits << 1 | u32::from(is_written(page)));
        let rewritten = kernel.rewritten(gpu, writable)?;

        let mut words = [0; RECORD_WORDS];
        for (slot, ((_, place), stride)) in places.iter().zip(&rewritten.strides).enumerate() {
            if place.start % stride != 0 {
                return Err(Error::Argument(format!(
                    "a buffer of kernel `{}` is not aligned",
                    kernel.0.name
                )));
            }
            (words[slot], words[MOST_SLOTS + slot]) = (place.start, place.len() as u32);
        }
        let record = self.zeroed("records of launches", size_of_val(&words) as u64)?;
        record.write(0, bytemuck::cast_slice(&words));
        let on_pages = rewritten.pages(&pages, record.block.page);
        let kernel = self.pool.kernel_on(&rewritten.kernel, on_pages);
        Ok(Arc::new(Bound {
            kernel_id: kernel.id,
            part: Part { places: [record.block.words.start, 0], size: workgroups },
            kernel,
            record,
            _buffers: places.into_iter().map(|(lease, _)| lease.clone()).collect(),
        }))
    }

    pub fn record(self: &Arc<Self>) -> Recording {
        Recording { member: self.clone(), orders: Orders::default(), download_words: 0, arrival: None }
    }
}

impl Lease {
    /// Overwrites whole words, from an offset in bytes on, ahead of the member's next submission.
    pub fn write(&self, offset: u64, bytes: &[u8]) {
        let Submission { orders, uploads, .. } = &mut locked(&self.member.queue).open;
        let (from, to) = (uploads.len(), self.block.words.start + (offset / 4) as u32);
        uploads.resize(from + bytes.len() / 4, 0);
        bytemuck::cast_slice_mut(&mut uploads[from..]).copy_from_slice(bytes);
        orders.copy((UPLOADS, from as u32..uploads.len() as u32), (self.block.page, to));
    }

    /// The same with zeros, which need no upload.
    pub fn write_zeros(&self, offset: u64, bytes: u64) {
        let start = self.block.words.start + (offset / 4) as u32;
        locked(&self.member.queue).open.orders.zero(self.block.page, start..start + (bytes / 4) as u32);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        locked(&self.member.queue).open.blocks.push(self.block.clone());
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        locked(&self.record.member.queue).open.kernels.push(self.kernel.clone());
    }
}

impl Recording {
    /// `offset` is that of the dynamic uniform, in bytes.
    pub fn launch(&mut self, bound: &Bound, offset: u32) {
        self.orders.launch(bound.kernel_id, bound.part, offset / 4);
    }

    pub fn zero(&mut self, binding: Binding<'_>) -> Result<()> {
        let (lease, place) = place_of(&binding)?;
        self.orders.zero(lease.block.page, place);
        Ok(())
    }

    pub fn copy(&mut self, source: Binding<'_>, target: Binding<'_>) -> Result<()> {
        let ((source, from), (target, to)) = (place_of(&source)?, place_of(&target)?);
        self.orders.copy((source.block.page, from), (target.block.page, to.start));
        Ok(())
    }

    /// Reads some bindings back, one after the other.
    pub fn read(&mut self, parts: &[Binding<'_>]) -> Result<Ticket> {
        let first = self.download_words;
        for part in parts {
            let (lease, place) = place_of(part)?;
            self.orders.copy((lease.block.page, place.clone()), (DOWNLOADS, self.download_words));
            self.download_words += place.len() as u32;
        }
        Ok(Ticket {
            arrival: self.arrival.get_or_insert_default().clone(),
            words: first..self.download_words,
        })
    }

    pub fn submit(self) {
        let Self { member, orders, download_words, arrival } = self;
        let mut queue = locked(&member.queue);
        let mut submission = Submission { download_words, arrival, ..std::mem::take(&mut queue.open) };
        submission.orders.append(&orders);
        queue.submitted.push_back(submission);
    }
}

impl Ticket {
    /// It wakes nobody, since a pool asks each member at every turn.
    pub async fn bytes<T>(&self, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let arrival = poll_fn(|_| self.arrival.get().map_or(Poll::Pending, Poll::Ready)).await;
        let (words, first) = arrival.as_ref().map_err(Clone::clone)?;
        Ok(take(bytemuck::cast_slice(&words[(first + self.words.start) as usize..][..self.words.len()])))
    }
}

crate::gpu::opaque_debug!(Lease, Bound, Ticket);
