//! The books that a job keeps of its files: which it has read, which grow, and what it takes to undo its changes to them.
//!
//! A *writer* is a replica, or the job itself with the log that is common to all.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::extent::Extent;
use super::footprint::{Digest, Footprint, Growing, digest};
use super::undo::{Act, UndoLog};
use crate::dynamics::Remote;
use crate::text::Bookmark;

/// How a writer's files were at its snapshot.
#[derive(Clone)]
pub(super) struct Mark {
    next_change: u64,
    folder: String,
    open: Vec<(String, Extent)>,
}

/// What is about to happen to a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Touch {
    Append,
    Overwrite,
}

/// What the undo log has of a file since a writer's last mark.
#[derive(Default)]
struct Cover {
    /// The most that it can take back.
    touch: Option<Touch>,
    has_copy: bool,
    /// The bytes that it has announced.
    added: u64,
}

/// Past so many bytes, a file is taken for a dump or such, which no other job appends to, and its growth is no longer counted.
const MOST_COUNTED: u64 = 1 << 20;

#[derive(Default)]
struct Writer {
    /// The key of its working folder.
    folder: String,
    /// Its open files, by their handles' numbers.
    open: HashMap<u64, Bookmark>,
    covered: HashMap<String, Cover>,
    /// From its snapshot until all have theirs, what it adds to files that others add to as well. All that a state has of such a
    /// file must come before all that it lacks.
    held_back: Option<Vec<(String, Vec<u8>)>>,
}

pub(super) struct Books {
    base: PathBuf,
    pub undo: UndoLog,
    writers: Vec<Writer>,
    handles: u64,
    /// Each with when it was last changed, if it has been read in this launch.
    inputs: BTreeMap<String, (Digest, Option<SystemTime>)>,
    /// The files that are appended to, each with the writers that have done so in this launch.
    appended: BTreeMap<String, BTreeSet<usize>>,
    /// The files whose contents a resumed job may need, so that they must be copied before they are overwritten.
    needed: HashSet<String>,
    /// See [`Footprint::written`].
    written: BTreeSet<u32>,
    /// The files that have been opened for writing since the last state.
    unsynced: HashSet<String>,
    /// Once this has been told to stop, the job writes what an unbroken one would not, so every file is needed.
    steering: Remote,
}

pub(super) struct Tracker {
    /// The folder that the job was started in.
    pub base: PathBuf,
    books: Mutex<Books>,
}

fn checksum(key: &str) -> u32 {
    crc32fast::hash(key.as_bytes())
}

/// A path with its links resolved, as far as it exists.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let of_parent = |(parent, name)| resolved(parent).join(name);
    std::fs::canonicalize(path)
        .unwrap_or_else(|_| path.parent().zip(path.file_name()).map_or(path.to_owned(), of_parent))
}

/// Whether a path is that of a device, a pipe or such, which has no past to go back to. `/dev/stdout` is one even if it leads to a file.
pub(super) fn is_special(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/fd", "/proc"]
        .iter()
        .any(|special| path.starts_with(special))
        || std::fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

impl Tracker {
    /// The files must be as the footprint has them.
    pub fn new(base: PathBuf, writers: usize, saved: &Footprint, undo: UndoLog, steering: Remote) -> Self {
        let writer = |number| Writer {
            folder: saved.folders.get(number).cloned().unwrap_or_default(),
            ..Writer::default()
        };
        let appended = saved.growing.iter().filter(|(_, growing)| growing.is_appended);
        let books = Books {
            base: base.clone(),
            undo,
            writers: (0..writers).map(writer).collect(),
            handles: 0,
            inputs: saved.inputs.iter().map(|(key, &digest)| (key.clone(), (digest, None))).collect(),
            appended: appended.map(|(key, _)| (key.clone(), BTreeSet::new())).collect(),
            needed: saved.inputs.keys().chain(saved.growing.keys()).cloned().collect(),
            written: saved.written.iter().copied().collect(),
            unsynced: HashSet::new(),
            steering,
        };
        Self { base, books: Mutex::new(books) }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn key(&self, path: &Path) -> String {
        let path = if is_special(path) { path.to_owned() } else { resolved(path) };
        path.strip_prefix(&self.base).unwrap_or(&path).to_string_lossy().into_owned()
    }

    /// Told that a plain file is about to be read.
    pub fn note_reading(&self, key: &str) -> io::Result<()> {
        let path = self.base.join(key);
        let changed = std::fs::metadata(&path)?.modified().ok();
        let is_own = |books: &Books| books.written.contains(&checksum(key));
        let mut books = self.books();
        books.needed.insert(key.to_owned());
        if is_own(&books) || books.inputs.get(key).is_some_and(|&(_, then)| then.is_some() && then == changed)
        {
            return Ok(());
        }
        drop(books);
        let (digest, mut books) = (digest(&path)?, self.books());
        if !is_own(&books) {
            books.inputs.insert(key.to_owned(), (digest, changed));
        }
        Ok(())
    }

    /// Waits until all that a state counts on would outlast a crash of the machine.
    pub fn sync(&self, footprint: &Footprint) -> io::Result<()> {
        let mut keys = std::mem::take(&mut self.books().unsynced);
        keys.extend(footprint.growing.keys().cloned());
        // A file that cannot be opened has been moved away, or is no longer the job's.
        let mut files =
            keys.iter().filter_map(|key| File::options().write(true).open(self.base.join(key)).ok());
        let outcome = files.try_for_each(|file| file.sync_data());
        let mut books = self.books();
        outcome.and_then(|()| books.undo.sync()).inspect_err(|_| books.unsynced.extend(keys))
    }
}

impl Books {
    pub fn folder(&mut self, writer: usize) -> &mut String {
        &mut self.writers[writer].folder
    }

    /// Notes that something which is not there is about to be made, unless that has been noted.
    pub fn note_absence(&mut self, writer: usize, key: &str) -> io::Result<()> {
        let cover = self.writers[writer].covered.entry(key.to_owned()).or_default();
        if cover.touch != Some(Touch::Overwrite) {
            self.undo.add(writer, key, Act::Makes, &self.base)?;
            cover.touch = Some(Touch::Overwrite);
        }
        Ok(())
    }

    /// Notes that some bytes are about to be appended.
    pub fn note_adding(&mut self, writer: usize, key: &str, bytes: u64) -> io::Result<()> {
        let cover = self.writers[writer].covered.entry(key.to_owned()).or_default();
        if cover.added <= MOST_COUNTED {
            let bytes = if cover.added + bytes > MOST_COUNTED { u64::MAX } else { bytes };
            self.undo.add(writer, key, Act::Writes(bytes), &self.base)?;
            cover.added = cover.added.saturating_add(bytes);
        }
        Ok(())
    }

    /// Notes that a file has been overwritten. A copy must not be put back over what someone else puts there later.
    pub fn note_overwritten(&mut self, writer: usize, key: &str) -> io::Result<()> {
        match self.writers[writer].covered.get(key).is_some_and(|cover| cover.has_copy) {
            true => self.undo.add(writer, key, Act::HasLeft(digest(&self.base.join(key))?), &self.base),
            false => Ok(()),
        }
    }

    /// Sees to it that what is about to be done to a file can be undone.
    pub fn prepare(&mut self, writer: usize, key: &str, touch: Touch) -> io::Result<()> {
        let (path, cover) =
            (self.base.join(key), self.writers[writer].covered.entry(key.to_owned()).or_default());
        let is_needed = self.needed.contains(key) || self.steering.wants_to_stop();
        let act = match (std::fs::metadata(&path), touch) {
            // Opening it will fail.
            (Ok(found), _) if !found.is_file() => return Ok(()),
            _ if cover.touch >= Some(touch) => {
                (touch == Touch::Overwrite && cover.has_copy).then_some(Act::Writes(u64::MAX))
            }
            (Err(_), Touch::Append) => Some(Act::Appends(None)),
            (Err(_), Touch::Overwrite) => Some(Act::Makes),
            (Ok(_), Touch::Append) => Some(Act::Appends(Some(Extent::of(&path, Default::default())?))),
            (Ok(found), Touch::Overwrite) => is_needed.then_some(Act::Overwrites(found.len())),
        };
        if let Some(act) = act {
            // Otherwise, losing the record with the machine leaves a file that the job will write again, or whose length the state has.
            let copies = matches!(act, Act::Overwrites(_));
            let must_last = copies || (touch == Touch::Append && !self.appended.contains_key(key));
            self.undo.add(writer, key, act, &path)?;
            must_last.then(|| self.undo.sync()).transpose()?;
            cover.has_copy |= copies;
        }
        cover.touch = cover.touch.max(Some(touch));
        if touch == Touch::Append {
            self.appended.entry(key.to_owned()).or_default().insert(writer);
            self.needed.insert(key.to_owned());
        } else {
            self.appended.remove(key);
            cover.added = 0;
        }
        self.inputs.remove(key);
        self.written.insert(checksum(key));
        self.unsynced.insert(key.to_owned());
        Ok(())
    }

    /// Notes an open file, and returns a number for its handle.
    pub fn open(&mut self, writer: usize, bookmark: &Bookmark) -> u64 {
        self.handles += 1;
        self.writers[writer].open.insert(self.handles, bookmark.clone());
        self.appended.get_mut(&bookmark.key).map(|writers| writers.insert(writer));
        self.handles
    }

    pub fn update(&mut self, writer: usize, handle: u64, bookmark: &Bookmark) {
        self.writers[writer].open.insert(handle, bookmark.clone());
    }

    pub fn close(&mut self, writer: usize, handle: u64) {
        self.unsynced.extend(self.writers[writer].open.remove(&handle).map(|bookmark| bookmark.key));
    }

    /// Takes what a writer is adding to a file, if that must wait. See [`Writer::held_back`].
    pub fn holds_back(&mut self, writer: usize, key: &str, bytes: &[u8]) -> bool {
        let is_shared = self.appended.get(key).is_some_and(|writers| writers.len() > 1);
        let held_back = self.writers[writer].held_back.as_mut().filter(|_| is_shared);
        held_back.map(|held_back| held_back.push((key.to_owned(), bytes.to_vec()))).is_some()
    }

    fn release(&mut self, writer: usize) -> io::Result<()> {
        let mut held_back = self.writers[writer].held_back.take().into_iter().flatten();
        held_back.try_for_each(|(key, bytes)| {
            File::options().append(true).open(self.base.join(key))?.write_all(&bytes)
        })
    }

    /// Writes all that has been held back.
    pub fn release_all(&mut self) -> io::Result<()> {
        (0..self.writers.len()).try_for_each(|writer| self.release(writer))
    }

    /// For a writer's snapshot. If it `awaits_others`, [`Self::release_all`] must follow once they have theirs.
    pub fn mark(&mut self, writer: usize, awaits_others: bool) -> io::Result<Mark> {
        self.release(writer)?;
        let Writer { folder, open, covered, held_back } = &mut self.writers[writer];
        (*covered, *held_back) = (HashMap::new(), awaits_others.then(Vec::new));
        self.needed.extend(open.values().map(|bookmark| bookmark.key.clone()));
        let extent = |Bookmark { key, rewritten, .. }: &Bookmark| {
            let extent = Extent::of(&self.base.join(key), *rewritten);
            extent
                .map(|extent| (key.clone(), extent))
                .map_err(|why| io::Error::new(why.kind(), format!("{key}: {why}")))
        };
        let open = open.values().map(extent).collect::<io::Result<_>>()?;
        Ok(Mark { next_change: self.undo.next_number, folder: folder.clone(), open })
    }

    /// Given each writer's mark. No writer may have gone on to another command since.
    pub fn footprint(&self, marks: &[&Mark]) -> Footprint {
        let mut footprint = Footprint {
            marks: marks.iter().map(|mark| mark.next_change).collect(),
            folders: marks.iter().map(|mark| mark.folder.clone()).collect(),
            inputs: self.inputs.iter().map(|(key, &(digest, _))| (key.clone(), digest)).collect(),
            growing: BTreeMap::new(),
            written: self.written.iter().copied().collect(),
        };
        let marked: Vec<_> = marks.iter().flat_map(|mark| mark.open.iter().cloned()).collect();
        // What has been announced and held back is not in its file yet.
        let later = self
            .undo
            .changes
            .iter()
            .filter(|change| footprint.precedes(change) && !matches!(change.act, Act::Writes(_)));
        let (later, open): (HashSet<_>, HashSet<_>) =
            (later.map(|change| &change.key).collect(), marked.iter().map(|(key, _)| key).collect());
        let is_at_rest = |(key, writers): &(&String, &BTreeSet<usize>)| {
            !later.contains(key) && (writers.len() > 1 || !open.contains(key))
        };
        // One that has been moved away is started anew, as it would be without a break.
        let extent = |(key, _): (&String, _)| {
            Some((key.clone(), Extent::of(&self.base.join(key), Default::default()).ok()?))
        };
        let mut extents: Vec<_> = self.appended.iter().filter(is_at_rest).filter_map(extent).collect();
        extents.extend(marked.iter().cloned());
        // Of a file that several share, the longest counts.
        extents.sort_by_key(|(_, extent)| extent.length);
        let entry = |(key, extent): (String, _)| {
            let (is_open, is_appended) = (open.contains(&key), self.appended.contains_key(&key));
            (key, Growing { extent, is_open, is_appended })
        };
        footprint.growing.extend(extents.into_iter().map(entry));
        footprint
    }
}
