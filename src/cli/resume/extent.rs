//! How much of a growing file a state counts on, and cutting the file back to that.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::text::{ENDING_BYTES, Rewritten};

/// A file's length, with the bytes at either end that its writer will write again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Extent {
    pub length: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
    /// The CRC-32 of the last bytes before that tail, which tells the file from another that has taken its place.
    seam: u32,
}

const SEAM_BYTES: u64 = 256;

impl Extent {
    pub fn of(path: &Path, rewritten: Rewritten) -> io::Result<Self> {
        Self::up_to(std::fs::metadata(path)?.len(), path, rewritten)
    }

    fn up_to(length: u64, path: &Path, Rewritten { head, from }: Rewritten) -> io::Result<Self> {
        let ending =
            if path.extension().is_some_and(|extension| extension == "gz") { ENDING_BYTES as u64 } else { 0 };
        let part = |start: u64, end: u64| -> io::Result<Vec<u8>> {
            let mut bytes = vec![0; end.saturating_sub(start) as usize];
            if !bytes.is_empty() {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes))?;
            }
            Ok(bytes)
        };
        let least = from.unwrap_or(length.saturating_sub(ending)).min(length);
        let seam = crc32fast::hash(&part(least.saturating_sub(SEAM_BYTES).max(head), least)?);
        Ok(Self { length, head: part(0, head.min(length))?, tail: part(least, length)?, seam })
    }

    /// The fewest bytes that the file can have had since.
    pub fn least(&self) -> u64 {
        self.length.saturating_sub(self.tail.len() as u64)
    }

    fn rewritten(&self) -> Rewritten {
        Rewritten { head: self.head.len() as u64, from: Some(self.least()) }
    }

    /// Whether a file that has [`Self::least`] bytes seems to be the one that was measured.
    pub fn is_of(&self, path: &Path) -> io::Result<bool> {
        Ok(Self::up_to(self.least(), path, self.rewritten())?.seam == self.seam)
    }

    /// The file must have [`Self::least`] bytes. One that is as it was is left alone.
    pub fn restore(&self, path: &Path) -> io::Result<()> {
        if std::fs::metadata(path)?.len() == self.length && Self::of(path, self.rewritten())? == *self {
            return Ok(());
        }
        let mut file = File::options().write(true).open(path)?;
        file.write_all(&self.head)?;
        file.set_len(self.least())?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(&self.tail)?;
        file.sync_all()
    }
}
