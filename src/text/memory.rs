//! Files held in memory.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Contents, Files, Sink};

/// Files in memory, for a [`Simulation`](crate::Simulation) to read and write in place of the disk. Clones share them.
///
/// A name may have folders in it, and is tidied: `./a/../b` is `b`. A name that no file has, but whose last part
/// one has, reads that one, so that a script finds `../potentials/Si.sw` among files that were given without folders.
///
/// ```
/// # let gpu = pollster::block_on(moissan::gpu::Gpu::new(&Default::default()))?;
/// let files = moissan::MemoryFiles::new();
/// files.insert("greet.in", "print hello file out.txt");
/// let mut simulation = moissan::Simulation::new(&gpu);
/// simulation.set_files(files.clone());
/// pollster::block_on(simulation.command("include greet.in"))?;
/// assert_eq!(files.get("out.txt").unwrap(), b"hello\n");
/// # moissan::Result::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(Arc<Mutex<Store>>);

#[derive(Debug, Default)]
struct Store {
    files: BTreeMap<String, Arc<Vec<u8>>>,
    /// What relative names start from.
    folder: String,
    limit: Option<usize>,
}

impl Store {
    fn resolve(&self, path: &str) -> String {
        let mut parts = Vec::new();
        let start = if path.starts_with('/') { "" } else { &self.folder };
        for part in start.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        parts.join("/")
    }

    fn check_room(&self, more: usize) -> io::Result<()> {
        let used = || self.files.values().map(|contents| contents.len()).sum::<usize>();
        match self.limit.filter(|&limit| used() + more > limit) {
            Some(limit) => Err(io::Error::new(
                io::ErrorKind::StorageFull,
                format!("the files in memory would pass their limit of {} MiB", limit.div_ceil(1 << 20)),
            )),
            None => Ok(()),
        }
    }
}

impl MemoryFiles {
    /// No files, and no limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has a simulation's write fail, as on a full disk, when all the files would take more bytes than this.
    pub fn set_limit(&self, bytes: usize) {
        self.store().limit = Some(bytes);
    }

    /// Adds or replaces a file.
    pub fn insert(&self, name: &str, contents: impl Into<Vec<u8>>) {
        let mut store = self.store();
        let name = store.resolve(&format!("/{name}"));
        store.files.insert(name, Arc::new(contents.into()));
    }

    /// A copy of the contents of a file in [`Self::list`].
    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.store().files.get(name).map(|contents| contents.to_vec())
    }

    /// Removes a file in [`Self::list`].
    pub fn remove(&self, name: &str) {
        self.store().files.remove(name);
    }

    /// Each file's name and size, in order of name.
    pub fn list(&self) -> Vec<(String, usize)> {
        self.store().files.iter().map(|(name, contents)| (name.clone(), contents.len())).collect()
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(test)]
    pub(crate) fn with(self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.insert(name, contents);
        self
    }
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

struct Writer {
    files: MemoryFiles,
    name: String,
    /// `None` at the end.
    offset: Option<usize>,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut store = self.files.store();
        store.check_room(bytes.len())?;
        let contents = Arc::make_mut(store.files.entry(self.name.clone()).or_default());
        let start = self.offset.unwrap_or(usize::MAX).min(contents.len());
        contents.splice(start..contents.len().min(start + bytes.len()), bytes.iter().copied());
        self.offset = self.offset.map(|_| start + bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Writer {
    fn length(&self) -> io::Result<u64> {
        Ok(self.files.store().files.get(&self.name).map_or(0, |contents| contents.len() as u64))
    }

    fn tail(&self, bytes: usize) -> io::Result<Vec<u8>> {
        let store = self.files.store();
        let contents = store.files.get(&self.name).ok_or(io::ErrorKind::NotFound)?;
        Ok(contents[contents.len().saturating_sub(bytes)..].to_vec())
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        if let Some(contents) = self.files.store().files.get_mut(&self.name) {
            Arc::make_mut(contents).truncate(length as usize);
        }
        self.go_to(length)
    }

    fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.offset = Some(offset as usize);
        Ok(())
    }
}

impl Files for MemoryFiles {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let store = self.store();
        let last_part = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let contents = store.files.get(&store.resolve(path)).or(store.files.get(last_part));
        let contents =
            contents.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no such file"))?;
        Ok(Box::new(io::Cursor::new(Shared(contents.clone()))))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>> {
        let mut store = self.store();
        let name = store.resolve(path);
        let contents = store.files.entry(name.clone()).or_default();
        if !append {
            *contents = Arc::default();
        }
        Ok(Box::new(Writer { files: self.clone(), name, offset: None }))
    }

    fn replace(&self, path: &str, write: Contents<'_>) -> io::Result<()> {
        let mut contents = Vec::new();
        write(&mut contents)?;
        let mut store = self.store();
        let name = store.resolve(path);
        store.check_room(contents.len().saturating_sub(store.files.get(&name).map_or(0, |old| old.len())))?;
        store.files.insert(name, Arc::new(contents));
        Ok(())
    }

    fn is_file(&self, path: &str) -> bool {
        let store = self.store();
        store.files.contains_key(&store.resolve(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let store = self.store();
        let folder = store.resolve(folder);
        let split = store.files.keys().map(|name| name.rsplit_once('/').unwrap_or(("", name)));
        Ok(split.filter(|&(parent, _)| parent == folder).map(|(_, name)| name.to_owned()).collect())
    }

    fn make_folder(&self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn enter_folder(&self, path: &str) -> io::Result<()> {
        let mut store = self.store();
        store.folder = store.resolve(path);
        Ok(())
    }

    fn environment(&self, _: &str) -> Option<String> {
        None
    }
}
