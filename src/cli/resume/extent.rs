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
}

impl Extent {
    pub fn of(path: &Path, Rewritten { head, from }: Rewritten) -> io::Result<Self> {
        let length = std::fs::metadata(path)?.len();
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
        Ok(Self {
            length,
            head: part(0, head.min(length))?,
            tail: part(from.unwrap_or(length.saturating_sub(ending)), length)?,
        })
    }

    /// The fewest bytes that the file can have had since.
    pub fn least(&self) -> u64 {
        self.length.saturating_sub(self.tail.len() as u64)
    }

    /// The file must have [`Self::least`] bytes. One that is as it was is left alone.
    pub fn restore(&self, path: &Path) -> io::Result<()> {
        let rewritten = Rewritten { head: self.head.len() as u64, from: Some(self.least()) };
        if std::fs::metadata(path)?.len() == self.length && Self::of(path, rewritten)? == *self {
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
