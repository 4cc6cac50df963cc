//! The disk as one writer of a job sees it under `--resume`: all that it reads and writes goes into the tracker's books.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::tracker::{Touch, Tracker, is_special};
use super::undo::remove;
use crate::text::{Bookmark, Contents, Disk, Files, Rewritten, Sink};

pub(in crate::cli) struct TrackedFiles {
    pub(super) tracker: Arc<Tracker>,
    pub(super) writer: usize,
    /// The name of its temporary files, which no other writer of any job has.
    pub(super) temporary: String,
    /// The key of the job's state.
    pub(super) state: String,
}

struct TrackedFile {
    file: Box<dyn Sink>,
    bookmark: Bookmark,
    tracker: Arc<Tracker>,
    writer: usize,
    /// Its number in the books, if it is a plain file.
    handle: Option<u64>,
}

impl Write for TrackedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.bookmark.appends || self.handle.is_none() {
            return self.file.write(bytes);
        }
        // The books stay locked, so that no state is taken in the middle of what is added to a file that others may share.
        let (mut books, key) = (self.tracker.books(), &self.bookmark.key);
        books.note_adding(self.writer, key, bytes.len() as u64)?;
        if books.holds_back(self.writer, key, bytes) { Ok(bytes.len()) } else { self.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Sink for TrackedFile {
    fn length(&self) -> io::Result<u64> {
        self.file.length()
    }

    fn tail(&self, bytes: usize) -> io::Result<Vec<u8>> {
        self.file.tail(bytes)
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        self.file.cut(length)
    }

    fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.file.go_to(offset)
    }

    fn will_rewrite(&mut self, parts: Rewritten) {
        self.bookmark.rewritten = parts;
        self.handle.inspect(|&handle| self.tracker.books().update(self.writer, handle, &self.bookmark));
    }

    fn bookmark(&self) -> Option<Bookmark> {
        Some(self.bookmark.clone())
    }
}

impl Drop for TrackedFile {
    fn drop(&mut self) {
        let Some(handle) = self.handle else { return };
        let mut books = self.tracker.books();
        books.close(self.writer, handle);
        if !self.bookmark.appends {
            // Without that note, the file is still brought back.
            let _ = books.note_overwritten(self.writer, &self.bookmark.key);
        }
    }
}

fn text(path: &std::path::Path) -> String {
    path.to_string_lossy().into_owned()
}

impl TrackedFiles {
    fn path(&self, path: &str) -> PathBuf {
        self.tracker.base.join(&*self.tracker.books().folder(self.writer)).join(path)
    }

    fn tracked(&self, file: Box<dyn Sink>, bookmark: Bookmark) -> Box<dyn Sink> {
        let (tracker, writer) = (self.tracker.clone(), self.writer);
        let handle =
            (!is_special(&tracker.base.join(&bookmark.key))).then(|| tracker.books().open(writer, &bookmark));
        Box::new(TrackedFile { file, bookmark, tracker, writer, handle })
    }

    /// Returns the file's key.
    fn prepare(&self, path: &std::path::Path, touch: Touch) -> io::Result<String> {
        let key = self.tracker.key(path);
        if key.strip_prefix(&self.state).is_some_and(|suffix| ["", ".lock", ".undo"].contains(&suffix)) {
            return Err(io::Error::other("`--resume` keeps the job's state there"));
        }
        if !is_special(path) {
            self.tracker.books().prepare(self.writer, &key, touch)?;
        }
        Ok(key)
    }

    /// Opens a file that a flag names, at its end.
    pub fn go_on_with(&self, path: &str) -> io::Result<Box<dyn Sink>> {
        let key = self.tracker.key(&self.tracker.base.join(path));
        self.reopen(&Bookmark { key, appends: false, rewritten: Rewritten::default() })
    }
}

impl Files for TrackedFiles {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let path = self.path(path);
        let file = Disk.open(&text(&path))?;
        if path.is_file() && !is_special(&path) {
            self.tracker.note_reading(&self.tracker.key(&path))?;
        }
        Ok(file)
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>> {
        let path = self.path(path);
        let key = self.prepare(&path, if append { Touch::Append } else { Touch::Overwrite })?;
        Ok(self.tracked(
            Disk.create(&text(&path), append)?,
            Bookmark { key, appends: append, rewritten: Rewritten::default() },
        ))
    }

    fn reopen(&self, bookmark: &Bookmark) -> io::Result<Box<dyn Sink>> {
        let path = self.tracker.base.join(&bookmark.key);
        let file = match is_special(&path) {
            true => Disk.create(&text(&path), true),
            false => Disk.reopen(&Bookmark { key: text(&path), ..bookmark.clone() }),
        };
        Ok(self.tracked(file?, bookmark.clone()))
    }

    fn replace(&self, path: &str, contents: Contents<'_>) -> io::Result<()> {
        let path = self.path(path);
        let key = self.prepare(&path, Touch::Overwrite)?;
        if !is_special(&path) {
            let temporary = self.tracker.base.join(&key).with_file_name(&self.temporary);
            self.tracker.books().note_absence(self.writer, &self.tracker.key(&temporary))?;
            remove(&temporary)?;
        }
        Disk.replace_by_way_of(Some(&self.temporary), &text(&path), contents)?;
        self.tracker.books().note_overwritten(self.writer, &key)
    }

    fn is_file(&self, path: &str) -> bool {
        Disk.is_file(&text(&self.path(path)))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        Disk.list(&text(&self.path(folder)))
    }

    fn make_folder(&self, path: &str) -> io::Result<()> {
        let path = self.path(path);
        for missing in path.ancestors().take_while(|folder| !folder.exists()) {
            self.tracker.books().note_absence(self.writer, &self.tracker.key(missing))?;
        }
        Disk.make_folder(&text(&path))
    }

    fn enter_folder(&self, path: &str) -> io::Result<()> {
        let folder = std::fs::canonicalize(self.path(path))?;
        if !folder.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        *self.tracker.books().folder(self.writer) = self.tracker.key(&folder);
        Ok(())
    }

    fn environment(&self, name: &str) -> Option<String> {
        Disk.environment(name)
    }
}
