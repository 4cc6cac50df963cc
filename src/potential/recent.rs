//! The potentials that were read last, so that a loop with `clear` does not parse a large file again and again, and nor does each replica.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::Context;
use crate::error::Result;
use crate::text::Reader;

const MOST_FILES: usize = 4;
const LARGEST_FILE: u64 = 16 << 20;

struct Reading {
    /// The file's contents, and all else that the result depends on.
    bytes: Arc<[u8]>,
    settings: String,
    result: Arc<dyn Any + Send + Sync>,
    /// What it has told its context.
    warnings: Vec<String>,
    masses: Vec<(usize, f64)>,
}

/// Clones share what has been read.
#[derive(Clone, Default)]
pub(crate) struct Recent(Arc<Mutex<VecDeque<Reading>>>);

impl Context<'_> {
    /// What `read` makes of a file, or has lately made of the same bytes. `settings` names all that this depends on besides
    /// the context.
    pub(super) fn remembering<T: Any + Send + Sync>(
        &mut self,
        mut reader: Reader,
        settings: impl std::fmt::Debug,
        read: impl FnOnce(Reader, &mut Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let Some(bytes) = reader.peek_all(LARGEST_FILE)? else { return read(reader, self).map(Arc::new) };
        let settings = format!("{settings:?} {} {:?} {}", reader.name(), self.units, self.types);
        // Other replicas wait, and then find it known.
        let shared = self.recent.clone();
        let mut recent = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().find(|known| known.settings == settings && known.bytes == bytes);
        if let Some((known, Ok(result))) = known.map(|known| (known, known.result.clone().downcast())) {
            (self.warnings, self.masses) = (known.warnings.clone(), known.masses.clone());
            return Ok(result);
        }
        // What it reads in turn must not wait for this lock.
        self.recent = Recent::default();
        let result = read(reader, self).map(Arc::new);
        self.recent = shared.clone();
        let result = result?;
        let (warnings, masses) = (self.warnings.clone(), self.masses.clone());
        recent.truncate(MOST_FILES - 1);
        recent.push_front(Reading { bytes, settings, result: result.clone(), warnings, masses });
        Ok(result)
    }
}
