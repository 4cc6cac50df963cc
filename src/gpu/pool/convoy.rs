//! Sending what the members have submitted to the device, as one submission: a convoy.
//!
//! A dispatch is a grid with a row of workgroups for each *entry*, which tells the row whose work it does. A member that needs many more
//! workgroups than the others gets several rows.

use std::collections::HashMap;
use std::sync::Arc;

use super::member::{Arrival, Member, Submission};
use super::merge::{Share, merge};
use super::orders::{Orders, Work};
use super::pages::{ALIGNMENT, DOWNLOADS, ENTRIES, PageId, UPLOADS};
use super::{KernelOnPages, Pool, locked};
use crate::gpu::{Buffer, Dispatch, Error, Kernel, Overrides, Readback, Result, Shader, wgsl};

/// As `wgsl/gpu/transfer.wgsl` and `wgsl/gpu/pooled.wgsl` read it: an order's places, the row's first workgroup, and the order's size.
type Entry = [u32; 4];

/// The entries that a dispatch's binding holds, and those that its dynamic offset must be a multiple of.
const MOST_ENTRIES: usize = 16_384;
const ENTRY_ALIGNMENT: usize = 16;

/// Past so many, the kernels that no member has bound are forgotten.
const KERNELS_KEPT: usize = 512;

pub(super) struct Sender {
    pool: Arc<Pool>,
    /// The pages on the device, each as large as it has had to be.
    buffers: Vec<Buffer<u32>>,
    /// Good until a page grows.
    bound: HashMap<Work, Dispatch>,
    /// Kept for its memory.
    entries: Vec<Entry>,
    copy: Kernel,
    zero: Kernel,
    /// After an error, the members' memory is not as they think. All later convoys then have that error.
    failure: Option<Error>,
}

/// A convoy that the device has been given.
pub(super) struct Convoy {
    downloads: Result<Readback<u32>>,
    /// Each with its first word among those.
    arrivals: Vec<(Arc<Arrival>, u32)>,
}

/// What goes into a convoy.
#[derive(Default)]
pub(super) struct Load {
    /// What must precede all members' work: zeroing freed blocks, and then uploading constants.
    preparations: [Vec<Orders>; 2],
    /// For each member.
    queues: Vec<Orders>,
    /// In pieces, which follow each other.
    uploads: Vec<Vec<u32>>,
    upload_words: usize,
    download_words: usize,
    arrivals: Vec<(Arc<Arrival>, u32)>,
    /// They hold on to the blocks that their orders use.
    submissions: Vec<Submission>,
}

impl Load {
    /// Takes a member's submissions up to the first that reads anything back. Its next is then in the next convoy, which keeps the
    /// device busy while the member looks at this one's results.
    fn take_from(&mut self, member: &Member, most_words: usize) {
        let (mut queue, mut orders) = (locked(&member.queue), Orders::default());
        let fits = |load: &Self, submission: &Submission| {
            load.upload_words + load.download_words == 0
                || (load.upload_words + submission.uploads.len())
                    .max(load.download_words + submission.download_words as usize)
                    <= most_words
        };
        while let Some(submission) = queue.submitted.pop_front_if(|submission| fits(self, submission)) {
            if self.add(submission, &mut orders) {
                break;
            }
        }
        // A member that is done, or busy on the host, would otherwise keep what it has let go of.
        if queue.submitted.is_empty() && queue.open.orders.is_empty() {
            self.submissions.push(std::mem::take(&mut queue.open));
        }
        self.queues.push(orders);
    }

    /// Says whether it reads anything back.
    fn add(&mut self, mut submission: Submission, orders: &mut Orders) -> bool {
        let (first_upload, first_download) = (self.upload_words as u32, self.download_words as u32);
        submission.orders.shift((UPLOADS, first_upload), (DOWNLOADS, first_download));
        match orders.is_empty() {
            true => *orders = std::mem::take(&mut submission.orders),
            false => orders.append(&submission.orders),
        }
        self.upload_words += self.uploads.push_mut(std::mem::take(&mut submission.uploads)).len();
        self.download_words += submission.download_words as usize;
        let arrival = self.submissions.push_mut(submission).arrival.take();
        arrival.map(|arrival| self.arrivals.push((arrival, first_download))).is_some()
    }

    fn prepare(&mut self, pool: &Pool) {
        let mut pages = locked(&pool.pages);
        let (dirty, constants) = (std::mem::take(&mut pages.dirty), std::mem::take(&mut pages.new_constants));
        drop(pages);
        // A block may have been handed out and given back twice, but zeros that are written twice do no harm.
        dirty
            .into_iter()
            .for_each(|(page, words)| self.preparations[0].push_mut(Orders::default()).zero(page, words));
        for (block, words) in constants {
            let Some(block) = block.upgrade() else { continue };
            let first = self.upload_words as u32;
            self.upload_words += self.uploads.push_mut(words.to_vec()).len();
            let orders = self.preparations[1].push_mut(Orders::default());
            orders.copy((UPLOADS, first..self.upload_words as u32), (block.page, block.words.start));
        }
    }

    /// What the members have submitted, if anything.
    pub fn of(pool: &Pool, members: &[Arc<Member>]) -> Option<Self> {
        if members.iter().all(|member| locked(&member.queue).submitted.is_empty()) {
            return None;
        }
        let (mut load, most_words) = (Self::default(), locked(&pool.pages).most_words);
        load.prepare(pool);
        members.iter().for_each(|member| load.take_from(member, most_words as usize));
        Some(load)
    }
}

/// Appends the entries for some work, and returns each dispatch's first entry and grid. Large dispatches take the members forwards and backwards
/// in turn, to start on those that the one before has left in the cache.
fn lay_out(
    work: Work,
    shares: &[Share<'_>],
    entries: &mut Vec<Entry>,
    widest: u32,
    is_backwards: &mut bool,
) -> Vec<(usize, [u32; 2])> {
    let (mut count, mut sum, mut least, mut most) = (0, 0, u64::MAX, 0);
    for size in shares.iter().flat_map(|share| share.parts).map(|part| u64::from(work.workgroups(part))) {
        (count, sum, least, most) = (count + 1, sum + size, least.min(size), most.max(size));
    }
    let mean = sum.div_ceil(count);
    let (width, first) =
        ((if most <= 2 * mean { most } else { mean } as u32).clamp(1, widest), entries.len());
    for &Share { parts, offset } in shares {
        // Usually each member has one row, and a convoy has a hundred thousand of those.
        if least > 0 && most <= width.into() {
            entries.extend(parts.iter().map(|part| [part.places[0], part.places[1] + offset, 0, part.size]));
            continue;
        }
        for part in parts {
            let (mut group, workgroups) = (0, work.workgroups(part));
            while group < workgroups {
                entries.push([part.places[0], part.places[1] + offset, group, part.size]);
                group += width;
            }
        }
    }
    let end = entries.len();
    *is_backwards ^= width > 1;
    if *is_backwards {
        entries[first..].reverse();
    }
    entries.resize(end.next_multiple_of(ENTRY_ALIGNMENT), Entry::default());
    (first..end)
        .step_by(MOST_ENTRIES)
        .map(|start| (start, [width, MOST_ENTRIES.min(end - start) as u32]))
        .collect()
}

impl Sender {
    pub fn new(pool: &Arc<Pool>) -> Result<Self> {
        let shader = Shader::new("transfer", wgsl!("gpu/transfer")).with_dynamic_offset("entries");
        let kernel = |entry| pool.gpu.start_kernel(&shader, entry, &Overrides::new(), true);
        Ok(Self {
            pool: pool.clone(),
            buffers: Vec::new(),
            bound: HashMap::new(),
            entries: Vec::new(),
            copy: kernel("copy")?,
            zero: kernel("zero")?,
            failure: None,
        })
    }

    pub fn send(&mut self, load: Load) -> Convoy {
        let downloads = self.failure.clone().map_or_else(|| self.submit(&load), Err);
        self.failure = downloads.as_ref().err().cloned();
        Convoy { downloads, arrivals: load.arrivals }
    }

    fn submit(&mut self, load: &Load) -> Result<Readback<u32>> {
        let (gpu, mut dispatches, mut is_backwards) = (self.pool.gpu.clone(), Vec::new(), false);
        self.entries.clear();
        let widest = gpu.limits().max_compute_workgroups_per_dimension;
        for queues in load.preparations.iter().chain([&load.queues]) {
            merge(queues, |work, shares| {
                dispatches.extend(
                    lay_out(work, shares, &mut self.entries, widest, &mut is_backwards)
                        .into_iter()
                        .map(|at| (work, at)),
                );
            });
        }
        let mut needed: Vec<_> =
            locked(&self.pool.pages).pages.iter().map(|page| page.end as usize).collect();
        needed[usize::from(UPLOADS)] = load.upload_words;
        needed[usize::from(DOWNLOADS)] = load.download_words;
        needed[usize::from(ENTRIES)] = 4 * (self.entries.len() + MOST_ENTRIES);
        self.grow(&needed)?;
        self.upload(load)?;
        self.page(ENTRIES).write(&gpu, 0, self.entries.as_flattened())?;

        let (kernels, mut recorder) = (self.kernels(), gpu.recorder());
        for (work, (first_entry, grid)) in dispatches {
            if !self.bound.contains_key(&work) {
                self.bound.insert(work, self.bind(work, &kernels)?);
            }
            recorder.dispatch_on(&self.bound[&work], (first_entry * size_of::<Entry>()) as u32, Some(grid));
        }
        let downloads = recorder.read_start(self.page(DOWNLOADS), load.download_words)?;
        recorder.submit().map(|()| downloads)
    }

    fn upload(&self, load: &Load) -> Result<()> {
        let Some(size) = wgpu::BufferSize::new(4 * load.upload_words as u64) else { return Ok(()) };
        if self.pool.gpu.crew().is_some() {
            return self.page(UPLOADS).write(&self.pool.gpu, 0, &load.uploads.concat());
        }
        self.pool.gpu.guarded(|| {
            let Some(mut staging) =
                self.pool.gpu.queue().write_buffer_with(self.page(UPLOADS).raw(), 0, size)
            else {
                return;
            };
            let mut end = 0;
            for bytes in load.uploads.iter().map(|piece| bytemuck::cast_slice::<_, u8>(piece)) {
                staging.slice(end..end + bytes.len()).copy_from_slice(bytes);
                end += bytes.len();
            }
        })
    }

    fn page(&self, page: PageId) -> &Buffer<u32> {
        &self.buffers[usize::from(page)]
    }

    /// Gives each page at least so many words, and keeps what the members have in it.
    fn grow(&mut self, needed: &[usize]) -> Result<()> {
        let (gpu, pages) = (&self.pool.gpu, locked(&self.pool.pages));
        let mut copies = None;
        for (id, (page, &words)) in pages.pages.iter().zip(needed).enumerate() {
            if self.buffers.get(id).is_some_and(|buffer| buffer.len() >= words) {
                continue;
            }
            // A page holds a whole number of the largest elements that a kernel can see it as.
            let roomy = (words + words / 4 + 1)
                .next_multiple_of(ALIGNMENT[1] as usize)
                .min(pages.most_words as usize)
                .max(words);
            let grown = Buffer::zeroed(gpu, &page.label, roomy)?;
            match self.buffers.get_mut(id) {
                None => self.buffers.push(grown),
                Some(buffer) => {
                    let old = std::mem::replace(buffer, grown);
                    if id > ENTRIES.into() {
                        copies.get_or_insert_with(|| gpu.recorder()).copy(&old, buffer)?;
                    }
                }
            }
            self.bound.clear();
        }
        copies.map_or(Ok(()), |recorder| recorder.submit())
    }

    /// The kernels that orders may name, by their ids.
    fn kernels(&mut self) -> HashMap<u32, Arc<KernelOnPages>> {
        let known = &mut locked(&self.pool.kernels).known;
        if known.len() > KERNELS_KEPT {
            known.retain(|_, kernel| Arc::strong_count(kernel) > 1);
            self.bound.clear();
        }
        known.values().map(|kernel| (kernel.id, kernel.clone())).collect()
    }

    fn bind(&self, work: Work, kernels: &HashMap<u32, Arc<KernelOnPages>>) -> Result<Dispatch> {
        let (kernel, pages) = match work {
            Work::Kernel(id) => (&kernels[&id].kernel, &kernels[&id].pages[..]),
            Work::Copy(from, to) => (&self.copy, &[ENTRIES, from, to][..]),
            Work::Zero(page) => (&self.zero, &[ENTRIES, page][..]),
        };
        let binding = |&page: &PageId| match page {
            ENTRIES => self.page(page).binding().part(0, (MOST_ENTRIES * size_of::<Entry>()) as u64),
            _ => self.page(page).binding(),
        };
        kernel.bind_in_order(&self.pool.gpu, pages.iter().map(binding), 0)
    }

    /// Waits for a convoy, and lets its members have what they have read back.
    pub async fn deliver(&mut self, Convoy { downloads, arrivals }: Convoy) {
        let started = web_time::Instant::now();
        let words = match downloads {
            Ok(downloads) => downloads.get().await.map(Arc::new),
            Err(error) => Err(error),
        };
        *locked(&self.pool.latest_wait) = started.elapsed();
        for (arrival, first) in arrivals {
            arrival.get_or_init(|| words.clone().map(|words| (words, first)));
        }
        self.failure = self.failure.take().or(words.err());
    }
}
