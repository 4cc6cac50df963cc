//! Writing files, so that a failure is reported and leaves what was written before.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::gzip::Compressor;
use super::{Bookmark, Files, Rewritten, Sink};
use crate::error::{Error, Result, error};

/// A file being written, compressed if its name ends in `.gz`. Its errors name it.
pub(crate) struct Output {
    path: String,
    writer: BufWriter<Box<dyn Sink>>,
}

impl Output {
    pub fn create(files: &dyn Files, path: &str, append: bool) -> Result<Self> {
        Self::of(path, files.create(path, append).map_err(|why| cannot_write(path, &why))?)
    }

    /// Goes on with a file that is open at its end.
    pub fn of(path: &str, mut file: Box<dyn Sink>) -> Result<Self> {
        if path.ends_with(".gz") {
            file = Box::new(Compressor::new(file).map_err(|why| cannot_write(path, &why))?);
        }
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file) })
    }

    /// Writes a whole file, which takes the place of an old one only once it is complete.
    pub fn replace(
        files: &dyn Files,
        path: &str,
        contents: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let write = |file: &mut dyn Write| match path.ends_with(".gz") {
            true => {
                let mut encoder = GzEncoder::new(file, Compression::default());
                buffered(&mut encoder, &contents).and_then(|()| encoder.try_finish())
            }
            false => buffered(file, &contents),
        };
        files.replace(path, &write).map_err(|why| cannot_write(path, &why))
    }

    /// Writes what may wait in a buffer until [`Self::flush`].
    pub fn write(&mut self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        contents(&mut self.writer).map_err(|why| cannot_write(&self.path, &why))
    }

    /// Adds a record to the file's end, at once. If that fails, no part of it stays. Nothing may be waiting.
    pub fn add_record(&mut self, record: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let file = self.writer.get_mut();
        let length = file.length();
        buffered(file, record).map_err(|why| {
            // A pipe cannot be cut, and the first failure is the one to tell.
            let _ = length.and_then(|length| file.cut(length));
            cannot_write(&self.path, &why)
        })
    }

    /// Says which parts of the file [`Self::go_to`] will go back to.
    pub fn will_rewrite(&mut self, parts: Rewritten) {
        self.writer.get_mut().will_rewrite(parts);
    }

    /// Its name, and how a later launch of the job opens it again.
    pub fn bookmark(&self) -> Option<(String, Bookmark)> {
        Some((self.path.clone(), self.writer.get_ref().bookmark()?))
    }

    /// Goes on writing at an offset within the file, which is cut off there if `truncate`.
    pub fn go_to(&mut self, offset: u64, truncate: bool) -> Result<()> {
        self.flush()?;
        let file = self.writer.get_mut();
        let moved = file.go_to(offset).and_then(|()| if truncate { file.cut(offset) } else { Ok(()) });
        moved.map_err(|why| cannot_write(&self.path, &why))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write(|writer| writer.flush())
    }
}

/// After an error, the log still gets its last lines.
impl Drop for Output {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

/// Writes through a buffer, and flushes. After a failure, what is left in the buffer is dropped.
fn buffered(file: &mut dyn Write, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    let outcome = contents(&mut writer).and_then(|()| writer.flush());
    drop(writer.into_parts());
    outcome
}

fn cannot_write(path: &str, why: &io::Error) -> Error {
    error!("cannot write {path}: {why}").about(path)
}
