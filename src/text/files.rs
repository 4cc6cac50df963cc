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

/// Files held in memory. Clones share them.
#[cfg(test)]
#[derive(Clone, Default)]
pub(crate) struct Memory(std::sync::Arc<std::sync::Mutex<std::collections::HashMap<String, Vec<u8>>>>);

#[cfg(test)]
impl Memory {
    pub fn with(self, path: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.0.lock().unwrap().insert(path.to_owned(), contents.into());
        self
    }
}

#[cfg(test)]
impl Files for Memory {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let contents = self.0.lock().unwrap().get(path).cloned().ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(contents)))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Write + Send>> {
        struct Appender(Memory, String);
        impl Write for Appender {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.0.lock().unwrap().entry(self.1.clone()).or_default().write(bytes)
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        self.0.lock().unwrap().entry(path.to_owned()).or_default().retain(|_| append);
        Ok(Box::new(Appender(self.clone(), path.to_owned())))
    }

    fn environment(&self, _: &str) -> Option<String> {
        None
    }
}
