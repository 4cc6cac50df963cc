//! The real file system and environment.

use std::fs::File;
use std::io::{self, Read, Write};

use crate::text::Files;

pub(super) struct Disk;

impl Files for Disk {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(File::open(path)?))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Write + Send>> {
        Ok(Box::new(File::options().create(true).write(true).append(append).truncate(!append).open(path)?))
    }

    fn environment(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
