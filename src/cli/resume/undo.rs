//! The undo log, which lies beside a job's state. Before the job changes a file in a way that the state's lengths cannot take back, it writes there
//! how the file was.
//!
//! The log is a [`Header`], then [`Change`]s. Each of those is a length in eight bytes, its postcard encoding, any copy of a file, and a CRC-32 of the
//! last two. A record that is cut short or damaged ends the log: the change that it announced was never made.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::{CrcReader, CrcWriter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::extent::Extent;
use crate::text::Disk;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Header {
    /// The changes since the start of a job that has no state yet, given the checksum of its command and script.
    SinceStart {
        job: u64,
        identity: u32,
    },
    SinceState {
        job: u64,
    },
}

/// How a file was.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Before {
    Absent,
    /// It has only been added to.
    Shorter(Extent),
    /// It had so many bytes, which follow in the log.
    Copied(u64),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Change {
    /// Changes are numbered in order, and a state has the number that each writer had come to.
    pub number: u64,
    pub writer: usize,
    pub key: String,
    pub before: Before,
    /// Where its copy starts in the log.
    #[serde(skip)]
    copy_at: u64,
}

impl Change {
    fn copied_bytes(&self) -> u64 {
        if let Before::Copied(length) = self.before { length } else { 0 }
    }
}

pub(super) struct UndoLog {
    path: PathBuf,
    pub header: Header,
    /// It is made with its first change.
    file: Option<File>,
    pub changes: Vec<Change>,
    pub next_number: u64,
    /// The bytes that have been added since it was last trimmed.
    pub growth: u64,
}

/// Returns the bytes that come before the copy.
fn write_record(out: &mut dyn Write, head: &impl Serialize, copy: impl Read, length: u64) -> io::Result<u64> {
    let head = postcard::to_stdvec(head).map_err(io::Error::other)?;
    let mut out = BufWriter::new(out);
    out.write_all(&(head.len() as u64).to_le_bytes())?;
    let mut summed = CrcWriter::new(out);
    summed.write_all(&head)?;
    if io::copy(&mut copy.take(length), &mut summed)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let (checksum, mut out) = (summed.crc().sum(), summed.into_inner());
    out.write_all(&checksum.to_le_bytes()).and_then(|()| out.flush()).map(|()| 8 + head.len() as u64)
}

/// Also returns where its copy starts.
fn read_record<T: DeserializeOwned>(
    log: &mut BufReader<File>,
    copied_bytes: fn(&T) -> u64,
) -> Option<(T, u64)> {
    let (mut length, mut head, mut checksum) = ([0; 8], Vec::new(), [0; 4]);
    log.read_exact(&mut length).ok()?;
    let mut summed = CrcReader::new(&mut *log);
    summed.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut head).ok()?;
    let (record, copy_at) = (postcard::from_bytes(&head).ok()?, summed.get_mut().stream_position().ok()?);
    io::copy(&mut summed.by_ref().take(copied_bytes(&record)), &mut io::sink()).ok()?;
    let sum = summed.crc().sum();
    log.read_exact(&mut checksum).ok()?;
    (u32::from_le_bytes(checksum) == sum).then_some((record, copy_at))
}

impl UndoLog {
    pub fn new(path: PathBuf, header: Header, next_number: u64) -> Self {
        Self { path, header, file: None, changes: Vec::new(), next_number, growth: 0 }
    }

    /// What an earlier launch has left, if anything. It is only for undoing.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let mut log = match File::open(path) {
            Err(why) if why.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => BufReader::new(opened?),
        };
        let Some((header, _)) = read_record(&mut log, |_| 0) else { return Ok(None) };
        let records = std::iter::from_fn(|| read_record(&mut log, Change::copied_bytes));
        let changes = records.map(|(change, copy_at)| Change { copy_at, ..change }).collect();
        Ok(Some(Self { changes, ..Self::new(path.to_owned(), header, 0) }))
    }

    /// Notes how a file is now. If that fails, the file must not be changed.
    pub fn add(&mut self, writer: usize, key: &str, before: Before, path: &Path) -> io::Result<()> {
        if self.file.is_none() {
            let mut file = File::create(&self.path)?;
            write_record(&mut file, &self.header, io::empty(), 0)?;
            self.file = Some(file);
        }
        let Some(file) = &mut self.file else { unreachable!() };
        let change = Change { number: self.next_number, writer, key: key.to_owned(), before, copy_at: 0 };
        let (start, length) = (file.seek(SeekFrom::End(0))?, change.copied_bytes());
        let copy: Box<dyn Read> =
            if length > 0 { Box::new(File::open(path)?) } else { Box::new(io::empty()) };
        let head = write_record(file, &change, copy, length).inspect_err(|_| _ = file.set_len(start))?;
        self.changes.push(Change { copy_at: start + head, ..change });
        (self.next_number, self.growth) = (self.next_number + 1, self.growth + head + length);
        Ok(())
    }

    /// Waits until it would outlast a crash of the machine.
    pub fn sync(&self) -> io::Result<()> {
        self.file.as_ref().map_or(Ok(()), File::sync_data)
    }

    /// The bytes that a file had.
    pub fn copy_of(&self, change: &Change) -> io::Result<impl Read + use<>> {
        let mut log = File::open(&self.path)?;
        log.seek(SeekFrom::Start(change.copy_at)).map(|_| log.take(change.copied_bytes()))
    }

    /// Keeps only the changes that follow a new state. If that fails, the log is as it was.
    pub fn trim(&mut self, job: u64, follows: impl Fn(&Change) -> bool) -> io::Result<()> {
        let kept: Vec<_> = self.changes.iter().filter(|change| follows(change)).collect();
        let header = Header::SinceState { job };
        let mut trimmed = Self::new(self.path.clone(), header, self.next_number);
        if kept.is_empty() {
            self.remove()?;
        } else if kept.len() == self.changes.len() && header == self.header {
            self.growth = 0;
            return Ok(());
        } else {
            replace(&self.path, &|out| {
                write_record(out, &header, io::empty(), 0)?;
                kept.iter().try_for_each(|change| {
                    write_record(out, change, self.copy_of(change)?, change.copied_bytes()).map(drop)
                })
            })?;
            trimmed.changes = Self::read(&self.path)?.map_or(Vec::new(), |log| log.changes);
            trimmed.file = Some(File::options().write(true).open(&self.path)?);
        }
        *self = trimmed;
        Ok(())
    }

    pub fn remove(&self) -> io::Result<()> {
        remove(&self.path)
    }
}

/// Removes a file, if there is one.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
        .or_else(|why| if why.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(why) })
}

/// A file's name with more at its end.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Replaces one of the files that the job has the lock for. Its temporary file has a fixed name, so that kills leave at most one.
pub(super) fn replace(path: &Path, contents: crate::text::Contents<'_>) -> io::Result<()> {
    let temporary = beside(path, ".new");
    remove(&temporary)?;
    let name = temporary.file_name().unwrap_or_default().to_string_lossy();
    Disk.replace_by_way_of(Some(&name), &path.to_string_lossy(), contents)
}
