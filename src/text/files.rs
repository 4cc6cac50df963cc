//! How scripts reach files: through an interface that a disk or a browser's memory can stand behind.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

/// The parts of a file that its writer goes back to, rather than only adding to its end.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Rewritten {
    /// So many bytes at its start.
    pub head: u64,
    /// All from an offset on.
    pub from: Option<u64>,
}

/// What it takes to open a file for writing again, in a later launch of the job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// A name that does not depend on the working folder.
    pub key: String,
    pub appends: bool,
    pub rewritten: Rewritten,
}

/// A file that is open for writing.
pub(crate) trait Sink: Write + Send {
    fn length(&self) -> io::Result<u64>;

    /// The last bytes of a file that has at least so many.
    fn tail(&self, bytes: usize) -> io::Result<Vec<u8>>;

    /// Cuts the file off at a length, and goes on writing there.
    fn cut(&mut self, length: u64) -> io::Result<()>;

    /// Goes on writing at an offset within the file.
    fn go_to(&mut self, offset: u64) -> io::Result<()>;

    /// Told of what may be written again, so that a job's state can hold that as it is.
    fn will_rewrite(&mut self, _parts: Rewritten) {}

    /// If the job can be resumed.
    fn bookmark(&self) -> Option<Bookmark> {
        None
    }
}

/// Writes what a file is to hold.
pub(crate) type Contents<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub(crate) trait Files: Send + Sync {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>>;

    /// Opens a file for writing, at its end if `append`, and emptied otherwise.
    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>>;

    /// Opens a file that an earlier launch of the job has written, at its end.
    fn reopen(&self, _bookmark: &Bookmark) -> io::Result<Box<dyn Sink>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Replaces a file so that, whatever happens meanwhile, it has either all its old contents or all the new.
    fn replace(&self, _path: &str, _contents: Contents<'_>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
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

/// A path's folder, with its last separator, and its name. On Windows a backslash is a separator too.
pub(crate) fn split_folder(path: &str, is_separator: fn(char) -> bool) -> (&str, &str) {
    path.split_at(path.rfind(is_separator).map_or(0, |separator| separator + 1))
}

#[cfg(test)]
#[test]
fn a_folder_ends_at_any_separator_of_the_system() {
    let on_windows = |c| c == '/' || c == '\\';
    assert_eq!(split_folder(r"runs/hot\r.*", on_windows), (r"runs/hot\", "r.*"));
    assert_eq!(split_folder(r"runs/hot\r.*", |c| c == '/'), ("runs/", r"hot\r.*"));
    assert_eq!(split_folder("r.*", on_windows), ("", "r.*"));
}
