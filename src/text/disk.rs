//! The real file system and environment.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::Files;

pub(crate) struct Disk;

impl Files for Disk {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(File::open(path)?))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Write + Send>> {
        Ok(Box::new(File::options().create(true).write(true).append(append).truncate(!append).open(path)?))
    }

    fn replace(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        let folder = Path::new(path)
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let create = |name: &Path| File::options().write(true).create_new(true).open(name);
        let mut temporary = tempfile::Builder::new().prefix(".moissan-").make_in(folder, create)?;
        temporary.write_all(contents)?;
        temporary.as_file().sync_all()?;
        temporary.persist(path)?;
        // The new name is on the disk only once its folder is. Not every system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn is_file(&self, path: &str) -> bool {
        Path::new(path).exists()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        std::fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn make_folder(&self, path: &str) -> io::Result<()> {
        std::fs::create_dir_all(path)
    }

    fn enter_folder(&self, path: &str) -> io::Result<()> {
        std::env::set_current_dir(path)
    }

    fn environment(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
