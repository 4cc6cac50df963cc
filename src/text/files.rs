//! How scripts reach files: through an interface that a disk or a browser's memory can stand behind.

use std::io::{self, BufWriter, Read, Write};

use flate2::write::GzEncoder;

use crate::error::{Error, Result, error};

pub(crate) trait Files: Send + Sync {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>>;

    /// Opens a file for writing, at its end if `append`, and emptied otherwise.
    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Write + Send>>;

    /// Replaces a file so that, whatever happens meanwhile, it has either all its old contents or all the new.
    fn replace(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        self.create(path, false)?.write_all(contents)
    }

    fn is_file(&self, path: &str) -> bool {
        self.open(path).is_ok()
    }

    /// The names in a folder.
    fn list(&self, _folder: &str) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a folder and any missing above it.
    fn make_folder(&self, _path: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a folder the one that relative paths start from.
    fn enter_folder(&self, _path: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The value of an environment variable.
    fn environment(&self, name: &str) -> Option<String>;
}

/// A file being written, compressed if its name ends in `.gz`. Its errors name it.
pub(crate) struct Output {
    path: String,
    writer: BufWriter<Box<dyn Write + Send>>,
}

impl Output {
    pub fn create(files: &dyn Files, path: &str, append: bool) -> Result<Self> {
        let mut file = files.create(path, append).map_err(|why| cannot_write(path, &why))?;
        if path.ends_with(".gz") {
            file = Box::new(GzEncoder::new(file, flate2::Compression::default()));
        }
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file) })
    }

    pub fn write(&mut self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        contents(&mut self.writer).map_err(|why| cannot_write(&self.path, &why))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write(|writer| writer.flush())
    }
}

fn cannot_write(path: &str, why: &io::Error) -> Error {
    error!("cannot write {path}: {why}").about(path)
}
