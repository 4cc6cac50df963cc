//! A pool's memory. All members' buffers with one label are blocks of one page, until that is as large as a binding can be. So a
//! kernel binds the same pages for all of them. Offsets and lengths are in words.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use range_alloc::RangeAllocator;

use super::{Pool, locked};
use crate::gpu::{Error, Result};

pub(super) type PageId = u16;

/// The pages that each convoy fills anew: what the host writes, what it reads back, and the entries of its dispatches.
pub(super) const UPLOADS: PageId = 0;
pub(super) const DOWNLOADS: PageId = 1;
pub(super) const ENTRIES: PageId = 2;

/// A block starts at a multiple of the power of two that holds it, within these bounds, so that kernels can reach it by an index.
pub(super) const ALIGNMENT: [u32; 2] = [16, 16_384];

pub(super) struct Page {
    pub label: String,
    room: RangeAllocator<u32>,
    /// Nothing past this has ever been handed out.
    pub end: u32,
}

pub(super) struct Pages {
    pub pages: Vec<Page>,
    pub most_words: u32,
    /// What has been given back, and must be zeroed before its next owner's work.
    pub dirty: Vec<(PageId, Range<u32>)>,
    /// The blocks that members share, by their contents, and those of them that are yet to be uploaded.
    constants: HashMap<Arc<[u32]>, Weak<Block>>,
    pub new_constants: Vec<(Weak<Block>, Arc<[u32]>)>,
}

pub(super) struct Block {
    pool: Arc<Pool>,
    pub page: PageId,
    pub words: Range<u32>,
}

impl Pages {
    pub fn new(binding_limit: u64) -> Self {
        let page = |label: &str| Page { label: label.to_owned(), room: RangeAllocator::new(0..0), end: 0 };
        Self {
            pages: ["uploads", "downloads", "entries"].map(page).into(),
            most_words: (binding_limit / 4) as u32 / ALIGNMENT[1] * ALIGNMENT[1],
            dirty: Vec::new(),
            constants: HashMap::new(),
            new_constants: Vec::new(),
        }
    }

    fn take(&mut self, pool: &Arc<Pool>, label: &str, words: u64, alignment: u32) -> Result<Arc<Block>> {
        if words > self.most_words.into() {
            let what = format!("the buffer `{label}` of a replica, in bytes,");
            return Err(Error::Limit { what, needed: 4 * words, limit: 4 * u64::from(self.most_words) });
        }
        for id in 0.. {
            if id == self.pages.len() {
                let room = RangeAllocator::new(0..self.most_words);
                self.pages.push(Page { label: label.to_owned(), room, end: 0 });
            }
            let page = &mut self.pages[id];
            if page.label == label
                && let Ok(words) = page.room.allocate_range_aligned(words.max(1) as u32, alignment)
            {
                page.end = page.end.max(words.end);
                return Ok(Arc::new(Block { pool: pool.clone(), page: id as PageId, words }));
            }
        }
        unreachable!("a new page has room")
    }
}

impl Block {
    /// A block that will be zero when its owner's next work starts.
    pub fn zeroed(pool: &Arc<Pool>, label: &str, words: u64) -> Result<Arc<Self>> {
        let alignment = (words.min(ALIGNMENT[1].into()) as u32).next_power_of_two().max(ALIGNMENT[0]);
        locked(&pool.pages).take(pool, label, words, alignment)
    }

    /// A block that is never written, and that all who ask for the same words share.
    pub fn constant(pool: &Arc<Pool>, label: &str, words: &[u32]) -> Result<Arc<Self>> {
        let mut pages = locked(&pool.pages);
        if let Some(known) = pages.constants.get(words).and_then(Weak::upgrade) {
            return Ok(known);
        }
        // Starting at a multiple of its own length, it suits elements of any size.
        let length = words.len().max(1).next_multiple_of(4);
        let (block, words) =
            (pages.take(pool, label, length as u64, length as u32)?, Arc::<[u32]>::from(words));
        pages.constants.retain(|_, block| block.strong_count() > 0);
        pages.constants.insert(words.clone(), Arc::downgrade(&block));
        pages.new_constants.push((Arc::downgrade(&block), words));
        Ok(block)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut pages = locked(&self.pool.pages);
        pages.pages[usize::from(self.page)].room.free_range(self.words.clone());
        pages.dirty.push((self.page, self.words.clone()));
    }
}
