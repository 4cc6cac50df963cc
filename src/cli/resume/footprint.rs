//! What a state has of a job's files, and bringing the files back to that.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::undo::{Act, Change, Header, UndoLog, remove, replace};
use crate::error::{Result, ensure, error};

/// A file's length and its CRC-32.
pub(super) type Digest = (u64, u32);

pub(super) fn digest(path: &Path) -> io::Result<Digest> {
    summed(File::open(path)?)
}

fn summed(contents: impl io::Read) -> io::Result<Digest> {
    let mut summed = flate2::CrcReader::new(contents);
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
    pub growing: BTreeMap<String, Growing>,
    /// The checksums of the keys of all that it has written.
    pub written: Vec<u32>,
}

/// A file that the job has open, appends to, or both.
#[derive(Serialize, Deserialize)]
pub(super) struct Growing {
    pub extent: Extent,
    pub is_open: bool,
    pub is_appended: bool,
}

/// What is to be done to one file.
#[derive(Default)]
struct Remedy<'a> {
    /// The first change that has made the file or replaced its contents, which is undone first.
    undone: Option<&'a Change>,
    extent: Option<&'a Extent>,
    /// For a file that other jobs may append to as well, the most that this one has added.
    added: Option<u64>,
    /// What the job is known to have left in the file.
    left: Option<Digest>,
}

impl Remedy<'_> {
    /// Whether the file has more than the job can have put there.
    fn has_others_lines(&self, path: &Path) -> bool {
        let most =
            self.added.map(|added| added.saturating_add(self.extent.map_or(0, |extent| extent.length)));
        most.is_some_and(|most| std::fs::metadata(path).is_ok_and(|found| found.len() > most))
    }
}

impl Footprint {
    /// Whether a change came after the state. All do for a job that has none.
    pub fn precedes(&self, change: &Change) -> bool {
        self.marks.get(change.writer).is_none_or(|&mark| change.number >= mark)
    }

    /// That of a log which starts at this state.
    pub fn header(&self, job: u64) -> Header {
        Header::SinceState { job, marks: self.marks.iter().sum() }
    }

    fn remedies<'a>(&'a self, log: Option<&'a UndoLog>) -> BTreeMap<&'a str, Remedy<'a>> {
        // Without a log that reaches back to the state, all that has been added is taken for the job's.
        let is_complete = log.is_some_and(|log| match log.header {
            Header::SinceStart { .. } => true,
            Header::SinceState { marks, .. } => marks <= self.marks.iter().sum(),
        });
        let mut remedies = BTreeMap::new();
        for (key, Growing { extent, is_open, .. }) in &self.growing {
            let added = (is_complete && !is_open).then_some(0);
            remedies.insert(key.as_str(), Remedy { extent: Some(extent), added, ..Remedy::default() });
        }
        for change in log.iter().flat_map(|log| &log.changes).filter(|change| self.precedes(change)) {
            let is_first = !remedies.contains_key(change.key.as_str());
            let remedy = remedies.entry(&change.key).or_default();
            remedy.left = None;
            match &change.act {
                Act::Appends(extent) if is_first => {
                    (remedy.extent, remedy.undone) = (extent.as_ref(), extent.is_none().then_some(change));
                    remedy.added = is_complete.then_some(0);
                }
                Act::Appends(Some(_)) => {}
                Act::Makes | Act::Appends(None) | Act::Overwrites(_) => {
                    (remedy.undone, remedy.added) = (remedy.undone.or(Some(change)), None)
                }
                Act::Writes(bytes) => remedy.added = remedy.added.map(|added| added.saturating_add(*bytes)),
                Act::HasLeft(digest) => remedy.left = Some(*digest),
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
        for (key, Remedy { undone, extent, left, .. }) in remedies {
            let (path, cannot_read) =
                (base.join(key), |why| error!("its output {key} cannot be read: {why}"));
            if let Some((left, found)) = left.and_then(|left| Some((left, digest(&path).ok()?))) {
                // An earlier launch may have been cut short while it put the old contents back.
                let old = undone.zip(log).and_then(|(change, log)| summed(log.copy_of(change).ok()?).ok());
                ensure!(
                    found == left || Some(found) == old,
                    "its file {key} has changed since the job wrote it"
                );
            }
            let Some(extent) = extent else { continue };
            let length = match undone.map(|change| &change.act) {
                None => std::fs::metadata(&path).map_err(cannot_read)?.len(),
                Some(Act::Overwrites(length)) => *length,
                Some(_) => 0,
            };
            ensure!(
                length >= extent.least(),
                "its output {key} is shorter than it was: it has {length} bytes, and had {}",
                extent.length
            );
            ensure!(
                undone.is_some() || extent.is_of(&path).map_err(cannot_read)?,
                "its output {key} has other contents than it had"
            );
        }
        Ok(())
    }

    /// Makes the files what they were, and returns a warning for each that it cannot. If that is cut short, it can be done again.
    pub fn roll_back(&self, base: &Path, log: Option<&UndoLog>) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        // A folder's files come before it.
        for (key, remedy @ Remedy { undone, extent, added, .. }) in self.remedies(log).into_iter().rev() {
            let path = base.join(key);
            if remedy.has_others_lines(&path) {
                warnings.extend((added != Some(0)).then(|| {
                    format!("WARNING: something else has added to {key} too, so it is not cut back, and this job's last lines in it will come twice")
                }));
                continue;
            }
            let undo = |(change, log): (&Change, &UndoLog)| match change.act {
                // Someone else may have put files into it.
                Act::Makes if path.is_dir() => std::fs::remove_dir(&path).or(Ok(())),
                Act::Makes | Act::Appends(_) if extent.is_none() => remove(&path),
                _ => replace(&path, &|file| io::copy(&mut log.copy_of(change)?, file).map(drop)),
            };
            let outcome = undone
                .zip(log)
                .map_or(Ok(()), undo)
                .and_then(|()| extent.map_or(Ok(()), |extent| extent.restore(&path)));
            outcome.map_err(|why| error!("cannot bring {key} back to the saved state: {why}"))?;
        }
        Ok(warnings)
    }
}
