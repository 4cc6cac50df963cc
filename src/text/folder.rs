//! The real files, from a working folder that is not the process's, so that each replica can `shell cd` for itself.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Contents, Disk, Files, Sink};

#[derive(Default)]
pub(crate) struct Folder(Mutex<PathBuf>);

impl Folder {
    fn folder(&self) -> MutexGuard<'_, PathBuf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, path: &str) -> String {
        self.folder().join(path).to_string_lossy().into_owned()
    }
}

impl Files for Folder {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Disk.open(&self.path(path))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>> {
        Disk.create(&self.path(path), append)
    }

    fn replace(&self, path: &str, contents: Contents<'_>) -> io::Result<()> {
        Disk.replace(&self.path(path), contents)
    }

    fn is_file(&self, path: &str) -> bool {
        Disk.is_file(&self.path(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        Disk.list(&self.path(folder))
    }

    fn make_folder(&self, path: &str) -> io::Result<()> {
        Disk.make_folder(&self.path(path))
    }

    fn enter_folder(&self, path: &str) -> io::Result<()> {
        let folder = std::fs::canonicalize(self.path(path))?;
        if !folder.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        *self.folder() = folder;
        Ok(())
    }

    fn environment(&self, name: &str) -> Option<String> {
        Disk.environment(name)
    }
}
