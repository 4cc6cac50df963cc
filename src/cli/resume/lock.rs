//! Keeping a second job from a state that is in use.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::undo::beside;
use crate::error::{Result, error};

/// The system lets go of it when the process ends, however that happens.
pub(super) struct Lock {
    path: PathBuf,
    _file: File,
    /// Whether its file goes when it is dropped. One that a killed job has left stays until this job has begun.
    pub tidies_up: bool,
    /// Why it keeps nobody out, if the file system has no locks.
    pub weakness: Option<std::io::Error>,
}

/// Whether a file that is open still has a name. The job that had the lock before may have removed it.
fn is_at(file: &File, path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        file.metadata().is_ok_and(|open| std::fs::metadata(path).is_ok_and(|named| named.ino() == open.ino()))
    }
    #[cfg(not(unix))]
    {
        file.metadata().is_ok() && path.exists()
    }
}

impl Lock {
    /// `name` is the state's, as the user gave it.
    pub fn take(state: &Path, name: &str) -> Result<Self> {
        let path = beside(state, ".lock");
        for _ in 0..3 {
            let tidies_up = !path.exists();
            let file = File::options().write(true).create(true).truncate(false).open(&path);
            let file = file.map_err(|why| error!("cannot write {name}.lock: {why}"))?;
            let weakness = match file.try_lock() {
                Ok(()) => None,
                Err(TryLockError::WouldBlock) => break,
                Err(TryLockError::Error(why)) => Some(why),
            };
            if is_at(&file, &path) {
                return Ok(Self { path, _file: file, tidies_up, weakness });
            }
        }
        Err(error!("{name} is in use by another job")
            .help("wait for that job to end, or give this one a state of its own"))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.tidies_up {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
