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
use super::footprint::Digest;
use crate::text::Disk;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Header {
    /// The changes since the start of a job that has no state yet, given the checksum of its command and script.
    SinceStart { job: u64, identity: u32 },
    /// Those since a state, given the sum of its marks, which later states do not lower.
    SinceState { job: u64, marks: u64 },
}

/// What the job is about to do to a file, or has done.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Act {
    Makes,
    /// It opens the file to append to it. There is no extent if that makes the file.
    Appends(Option<Extent>),
    /// It overwrites so many bytes, whose copy follows in the log.
    Overwrites(u64),
    /// It writes up to so many bytes. If a file that it appends to grows by more, others have added to it too.
    Writes(u64),
    /// It has finished overwriting the file with this. Other contents are someone else's.
    HasLeft(Digest),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Change {
    /// Changes are numbered in order, and a state has the number that each writer had come to.
    pub number: u64,
    pub writer: usize,
    pub key: String,
    pub act: Act,
    /// Where its copy starts in the log.
    #[serde(skip)]
    copy_at: u64,
}

impl Change {
    fn copied_bytes(&self) -> u64 {
        if let Act::Overwrites(length) = self.act { length } else { 0 }
    }
}

pub(super) struct UndoLog {
    path: PathBuf,
    pub header: Header,
    file: File,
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
    /// Puts a new log, with some changes of another, in the place of any that there is.
    pub fn start(
        path: &Path,
        header: Header,
        next_number: u64,
        kept: &[(&Self, &Change)],
    ) -> io::Result<Self> {
        replace(path, &|out| {
            write_record(out, &header, io::empty(), 0)?;
            kept.iter().try_for_each(|(log, change)| {
                write_record(out, change, log.copy_of(change)?, change.copied_bytes()).map(drop)
            })
        })?;
        Ok(Self { next_number, ..Self::read(path)?.ok_or(io::ErrorKind::NotFound)? })
    }

    /// What an earlier launch has left, if anything. It is only for undoing.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let mut log = match File::options().read(true).write(true).open(path) {
            Err(why) if why.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => BufReader::new(opened?),
        };
        let Some((header, _)) = read_record(&mut log, |_| 0) else { return Ok(None) };
        let records = std::iter::from_fn(|| read_record(&mut log, Change::copied_bytes));
        let changes = records.map(|(change, copy_at)| Change { copy_at, ..change }).collect();
        Ok(Some(Self {
            path: path.to_owned(),
            header,
            file: log.into_inner(),
            changes,
            next_number: 0,
            growth: 0,
        }))
    }

    /// Announces a change. If that fails, the file must not be changed.
    pub fn add(&mut self, writer: usize, key: &str, act: Act, path: &Path) -> io::Result<()> {
        let file = &mut self.file;
        let change = Change { number: self.next_number, writer, key: key.to_owned(), act, copy_at: 0 };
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
        self.file.sync_data()
    }

    /// The bytes that a file had.
    pub fn copy_of(&self, change: &Change) -> io::Result<impl Read + use<>> {
        let mut log = File::open(&self.path)?;
        log.seek(SeekFrom::Start(change.copy_at)).map(|_| log.take(change.copied_bytes()))
    }

    /// Keeps only the changes that follow a new state. If that fails, the log is as it was.
    pub fn trim(&mut self, header: Header, follows: impl Fn(&Change) -> bool) -> io::Result<()> {
        let kept: Vec<_> =
            self.changes.iter().filter(|change| follows(change)).map(|change| (&*self, change)).collect();
        if kept.len() < self.changes.len() || matches!(self.header, Header::SinceStart { .. }) {
            *self = Self::start(&self.path, header, self.next_number, &kept)?;
        }
        self.growth = 0;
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

/// Replaces one of the job's files. The temporary file has a fixed name, so that kills leave at most one.
pub(super) fn replace(path: &Path, contents: crate::text::Contents<'_>) -> io::Result<()> {
    let temporary = beside(path, ".moissan-new");
    remove(&temporary)?;
    let name = temporary.file_name().unwrap_or_default().to_string_lossy();
    Disk.replace_by_way_of(Some(&name), &path.to_string_lossy(), contents)
}
