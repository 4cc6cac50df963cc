//! What a state has of a job's files, and bringing the files back to that.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::undo::{Before, Change, UndoLog, remove};
use crate::error::{Result, ensure, error};

/// A file's length and its CRC-32.
pub(super) type Digest = (u64, u32);

pub(super) fn digest(path: &Path) -> io::Result<Digest> {
    let mut summed = flate2::CrcReader::new(File::open(path)?);
    let length = io::copy(&mut io::BufReader::with_capacity(1 << 20, &mut summed), &mut io::sink())?;
    Ok((length, summed.crc().sum()))
}

/// Files go by their *keys*: paths from the folder that the job was started in, or absolute ones outside it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Footprint {
    /// For each writer, the number of the first change in the undo log that came after its snapshot.
    pub marks: Vec<u64>,
    /// Each replica's working folder.
    pub folders: Vec<String>,
    /// The files that the job has read and not written.
    pub inputs: BTreeMap<String, Digest>,
    /// The files that it has open or appends to, each with whether it does the second.
    pub growing: BTreeMap<String, (Extent, bool)>,
    /// The checksums of the keys of all that it has written.
    pub written: Vec<u32>,
}

/// What is to be done to one file: first the one, then the other.
#[derive(Default)]
struct Remedy<'a> {
    /// The first change that has made the file or replaced its contents.
    undone: Option<&'a Change>,
    extent: Option<&'a Extent>,
}

impl Footprint {
    /// Whether a change came after the state. All do for a job that has none.
    pub fn precedes(&self, change: &Change) -> bool {
        self.marks.get(change.writer).is_none_or(|&mark| change.number >= mark)
    }

    fn remedies<'a>(&'a self, log: Option<&'a UndoLog>) -> BTreeMap<&'a str, Remedy<'a>> {
        let growing = self
            .growing
            .iter()
            .map(|(key, (extent, _))| (key.as_str(), Remedy { undone: None, extent: Some(extent) }));
        let mut remedies: BTreeMap<_, _> = growing.collect();
        for change in log.iter().flat_map(|log| &log.changes).filter(|change| self.precedes(change)) {
            let remedy = remedies.entry(&change.key).or_default();
            match &change.before {
                _ if remedy.undone.is_some() => {}
                Before::Shorter(extent) => _ = remedy.extent.get_or_insert(extent),
                Before::Absent | Before::Copied(_) => remedy.undone = Some(change),
            }
        }
        remedies
    }

    /// Refuses files that the job cannot go on with, and changes none.
    pub fn check(&self, base: &Path, log: Option<&UndoLog>) -> Result<()> {
        let remedies = self.remedies(log);
        for (key, known) in self.inputs.iter().filter(|(key, _)| !remedies.contains_key(key.as_str())) {
            let found =
                digest(&base.join(key)).map_err(|why| error!("its input {key} cannot be read: {why}"))?;
            ensure!(found == *known, "its input {key} has changed");
        }
        for (key, Remedy { undone, extent }) in remedies {
            let Some(extent) = extent else { continue };
            let length = match undone.map(|change| &change.before) {
                None => std::fs::metadata(base.join(key))
                    .map_err(|why| error!("its output {key} cannot be found: {why}"))?
                    .len(),
                Some(Before::Copied(length)) => *length,
                Some(_) => 0,
            };
            ensure!(
                length >= extent.least(),
                "its output {key} is shorter than it was: it has {length} bytes, and had {}",
                extent.length
            );
        }
        Ok(())
    }

    /// Makes the files what they were. If that is cut short, it can be done again.
    pub fn roll_back(&self, base: &Path, log: Option<&UndoLog>) -> Result<()> {
        // A folder's files come before it.
        for (key, Remedy { undone, extent }) in self.remedies(log).into_iter().rev() {
            let path = base.join(key);
            let undo = |(change, log): (&Change, &UndoLog)| match change.before {
                // Someone else may have put files into it.
                Before::Absent if path.is_dir() => std::fs::remove_dir(&path).or(Ok(())),
                Before::Absent if extent.is_none() => remove(&path),
                _ => {
                    let mut file = File::create(&path)?;
                    io::copy(&mut log.copy_of(change)?, &mut file).and_then(|_| file.sync_all())
                }
            };
            let outcome = undone
                .zip(log)
                .map_or(Ok(()), undo)
                .and_then(|()| extent.map_or(Ok(()), |extent| extent.restore(&path)));
            outcome.map_err(|why| error!("cannot bring {key} back to the saved state: {why}"))?;
        }
        Ok(())
    }
}
