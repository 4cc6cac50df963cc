//! Sending what the members have submitted to the device, as one submission: a convoy.
//!
//! A dispatch is a grid with a row of workgroups for each *entry*, which tells the row whose work it does. A member that needs many more
//! workgroups than the others gets several rows.

use std::collections::HashMap;
use std::sync::Arc;

use super::member::{Arrival, Member, Submission};
use super::merge::{Order, Work, merge};
use super::pages::{DOWNLOADS, ENTRIES, PageId, UPLOADS};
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
struct Load {
    /// What must precede all members' work: zeroing freed blocks, and then uploading constants.
    preparations: [Vec<Vec<Order>>; 2],
    /// For each member.
    queues: Vec<Vec<Order>>,
    uploads: Vec<u32>,
    download_words: usize,
    arrivals: Vec<(Arc<Arrival>, u32)>,
    /// They hold on to the blocks that their orders use.
    submissions: Vec<Submission>,
}

impl Load {
    /// Takes a member's submissions up to the first that reads anything back. Its next is then in the next convoy, which keeps the
    /// device busy while the member looks at this one's results.
    fn take_from(&mut self, member: &Member, most_words: usize) {
        let (mut queue, mut orders) = (locked(&member.queue), Vec::new());
        let fits = |load: &Self, submission: &Submission| {
            load.submissions.is_empty()
                || (load.uploads.len() + submission.uploads.len())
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
    fn add(&mut self, mut submission: Submission, orders: &mut Vec<Order>) -> bool {
        let (first_upload, first_download) = (self.uploads.len() as u32, self.download_words as u32);
        for Order { work, places: [from, to], .. } in &mut submission.orders {
            match work {
                Work::Copy(UPLOADS, _) => *from += first_upload,
                Work::Copy(_, DOWNLOADS) => *to += first_download,
                _ => {}
            }
        }
        match orders.is_empty() {
            true => *orders = std::mem::take(&mut submission.orders),
            false => orders.append(&mut submission.orders),
        }
        self.uploads.append(&mut submission.uploads);
        self.download_words += submission.download_words as usize;
        let arrival = self.submissions.push_mut(submission).arrival.take();
        arrival.map(|arrival| self.arrivals.push((arrival, first_download))).is_some()
    }

    fn prepare(&mut self, pool: &Pool) {
        let mut pages = locked(&pool.pages);
        let (mut dirty, constants) =
            (std::mem::take(&mut pages.dirty), std::mem::take(&mut pages.new_constants));
        drop(pages);
        dirty.sort_unstable_by_key(|(page, words)| (*page, words.start));
        // A block may have been handed out and given back twice, but zeros that are written twice do no harm.
        self.preparations[0] =
            dirty.into_iter().map(|(page, words)| vec![Order::zeroing(page, words)]).collect();
        for (block, words) in constants {
            let Some(block) = block.upgrade() else { continue };
            let (work, places) =
                (Work::Copy(UPLOADS, block.page), [self.uploads.len() as u32, block.words.start]);
            self.preparations[1].push(vec![Order { work, places, size: words.len() as u32 }]);
            self.uploads.extend_from_slice(&words);
        }
    }
}

/// Appends the entries for some orders, and returns each dispatch's first entry and grid.
fn lay_out(orders: &[Order], entries: &mut Vec<Entry>, widest: u32) -> Vec<(usize, [u32; 2])> {
    let sizes = || orders.iter().map(|order| u64::from(order.workgroups()));
    let (most, mean) = (sizes().max().unwrap_or(0), sizes().sum::<u64>().div_ceil(orders.len() as u64));
    let width = (if most <= 2 * mean { most } else { mean } as u32).clamp(1, widest);
    let first = entries.len();
    for order @ &Order { places: [one, other], size, .. } in orders {
        entries
            .extend((0..order.workgroups()).step_by(width as usize).map(|group| [one, other, group, size]));
    }
    let end = entries.len();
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
            copy: kernel("copy")?,
            zero: kernel("zero")?,
            failure: None,
        })
    }

    /// Sends a convoy, unless no member has submitted anything.
    pub fn send(&mut self, members: &[Arc<Member>]) -> Option<Convoy> {
        if members.iter().all(|member| locked(&member.queue).submitted.is_empty()) {
            return None;
        }
        let (mut load, most_words) = (Load::default(), locked(&self.pool.pages).most_words);
        load.prepare(&self.pool);
        members.iter().for_each(|member| load.take_from(member, most_words as usize));
        let downloads = self.failure.clone().map_or_else(|| self.submit(&load), Err);
        self.failure = downloads.as_ref().err().cloned();
        Some(Convoy { downloads, arrivals: load.arrivals })
    }

    fn submit(&mut self, load: &Load) -> Result<Readback<u32>> {
        let (gpu, mut entries, mut dispatches) = (self.pool.gpu.clone(), Vec::new(), Vec::new());
        let widest = gpu.limits().max_compute_workgroups_per_dimension;
        for queues in load.preparations.iter().chain([&load.queues]) {
            merge(queues, |orders| {
                dispatches
                    .extend(lay_out(orders, &mut entries, widest).into_iter().map(|at| (orders[0].work, at)));
            });
        }
        let mut needed: Vec<_> =
            locked(&self.pool.pages).pages.iter().map(|page| page.end as usize).collect();
        needed[usize::from(UPLOADS)] = load.uploads.len();
        needed[usize::from(DOWNLOADS)] = load.download_words;
        needed[usize::from(ENTRIES)] = 4 * (entries.len() + MOST_ENTRIES);
        self.grow(&needed)?;
        self.page(UPLOADS).write(&gpu, 0, &load.uploads)?;
        self.page(ENTRIES).write(&gpu, 0, entries.as_flattened())?;

        let (kernels, mut recorder) = (self.kernels(), gpu.recorder());
        for (work, (first_entry, grid)) in dispatches {
            if !self.bound.contains_key(&work) {
                self.bound.insert(work, self.bind(work, &kernels)?);
            }
            recorder.dispatch_on(&self.bound[&work], (first_entry * size_of::<Entry>()) as u32, grid);
        }
        let downloads = recorder.read_start(self.page(DOWNLOADS), load.download_words)?;
        recorder.submit().map(|()| downloads)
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
            let roomy =
                (words + words / 4 + 1).next_multiple_of(16_384).min(pages.most_words as usize).max(words);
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
