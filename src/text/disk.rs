//! The real file system and environment.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Bookmark, Contents, Files, Sink};

pub(crate) struct Disk;

struct DiskFile {
    file: File,
    /// Where to open it again, for what its own handle may not do. It is absolute, since a script may change folder.
    path: PathBuf,
    appends: bool,
}

impl Write for DiskFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Sink for DiskFile {
    fn length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn tail(&self, bytes: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut tail) = (File::open(&self.path)?, vec![0; bytes]);
        file.seek(SeekFrom::End(-(bytes as i64)))?;
        file.read_exact(&mut tail).map(|()| tail)
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        // Windows does not let a handle that appends change the length.
        match cfg!(windows) && self.appends {
            true => File::options().write(true).open(&self.path)?.set_len(length)?,
            false => self.file.set_len(length)?,
        }
        self.go_to(length)
    }

    fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset)).map(drop)
    }
}

impl Disk {
    /// [`Files::replace`], through a temporary file beside the old one. By default its name is a random one.
    pub fn replace_by_way_of(
        &self,
        temporary: Option<&str>,
        path: &str,
        contents: Contents<'_>,
    ) -> io::Result<()> {
        // A rename would put a file in the place of a device, a pipe or a link.
        let old = std::fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return contents(&mut self.create(path, false)?);
        }
        let path = if old.is_some() { std::fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = path.parent().unwrap_or(&path);
        let create = |name: &Path| File::options().write(true).create_new(true).open(name);
        let (prefix, random_letters) = temporary.map_or((".moissan-", 6), |name| (name, 0));
        let mut temporary =
            tempfile::Builder::new().prefix(prefix).rand_bytes(random_letters).make_in(folder, create)?;
        old.map_or(Ok(()), |old| temporary.as_file().set_permissions(old.permissions()))?;
        contents(temporary.as_file_mut())?;
        temporary.as_file().sync_all()?;
        temporary.persist(&path)?;
        // The new name is on the disk only once its folder is. Not every system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Files for Disk {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(File::open(path)?))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>> {
        let file = File::options().create(true).write(true).append(append).truncate(!append).open(path)?;
        Ok(Box::new(DiskFile { file, path: std::path::absolute(path)?, appends: append }))
    }

    fn reopen(&self, bookmark: &Bookmark) -> io::Result<Box<dyn Sink>> {
        let (path, appends) = (&bookmark.key, bookmark.appends);
        let mut file = File::options().write(true).append(appends).open(path)?;
        if !appends {
            file.seek(SeekFrom::End(0))?;
        }
        Ok(Box::new(DiskFile { file, path: std::path::absolute(path)?, appends }))
    }

    fn replace(&self, path: &str, contents: Contents<'_>) -> io::Result<()> {
        self.replace_by_way_of(None, path, contents)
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
