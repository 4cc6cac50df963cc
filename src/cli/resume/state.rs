//! The file that holds a job's state. `docs/resuming.md` has the format.
//!
//! It is a stored format: the type of a section must never change, and new state goes into a new section, which older files are read without.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::footprint::Footprint;
use crate::cli::flags::Flags;
use crate::error::{Error, Result, bail, ensure, error};
use crate::script::Script;
use crate::script::resume::{Snapshot, Texts};
use crate::text::sections::{Container, Unread, write, write_raw};

const CONTAINER: Container = Container {
    magic: b"Moissan resumes\n",
    version: 1,
    refusal: |_| error!("is not the state of a Moissan job"),
};

/// What must be the same in every launch of a job.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Identity {
    /// The checksum of the script's commands.
    script: u32,
    variables: BTreeMap<String, Vec<String>>,
    /// The other flags that decide what is written, and the working folder, each with its name in a message.
    settings: BTreeMap<String, String>,
}

impl Identity {
    /// `folder` tells the working folder from others.
    pub fn new(flags: &Flags, script: &Script, folder: String) -> Self {
        let given = |flag: &Option<String>| flag.clone().unwrap_or("not given".into());
        let settings = [
            ("the number of replicas of `-partition`", flags.replicas().to_string()),
            ("`-log`", flags.log.clone()),
            ("`-plog`", given(&flags.plog)),
            ("`-screen`", given(&flags.screen)),
            ("`-pscreen`", given(&flags.pscreen)),
            ("the working folder", folder),
        ];
        // The first of a name counts.
        let variables: Vec<_> =
            flags.variables().map(|(name, values)| (name.clone(), values.to_vec())).collect();
        Self {
            script: script.checksum(),
            variables: variables.into_iter().rev().collect(),
            settings: settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&postcard::to_stdvec(self).unwrap_or_default())
    }

    /// Refuses any difference from an earlier launch's.
    pub fn check(&self, earlier: &Self, script_name: &str) -> Result<()> {
        ensure!(self.script == earlier.script, "its script {script_name} has changed");
        for name in self.variables.keys().chain(earlier.variables.keys()) {
            let [now, then] = [self, earlier].map(|identity| identity.variables.get(name));
            let shown = |values: Option<&Vec<String>>| {
                values.map_or("not given".into(), |values| format!("`{}`", values.join(" ")))
            };
            ensure!(
                now == then,
                "its variable {name} has changed: it was {}, and is {}",
                shown(then),
                shown(now)
            );
        }
        for (name, then) in &earlier.settings {
            if let Some(now) = self.settings.get(name).filter(|&now| now != then) {
                bail!("{name} has changed: it was {then}, and is {now}");
            }
        }
        Ok(())
    }
}

/// What every state of a job starts with.
#[derive(Clone)]
pub(super) struct Heading {
    /// A random number, which its undo log has too.
    pub job: u64,
    pub identity: Identity,
    /// The version of Moissan, and the device.
    pub platform: String,
}

/// One replica's part of a state.
pub(super) enum Part<T> {
    Underway(T),
    /// With its exit status.
    Finished(u8),
}

/// A job that has not finished. Each replica's part is a snapshot on its way to the file, and sections on the way back.
pub(super) struct Progress<T> {
    pub footprint: Footprint,
    /// The sections of what the replicas have in common.
    pub common: Vec<u8>,
    pub replicas: Vec<Part<T>>,
}

/// A whole file, which without any progress says that the job has finished.
pub(super) fn encode(heading: &Heading, progress: Option<&Progress<Arc<Snapshot>>>) -> Result<Vec<u8>> {
    CONTAINER.encode(|bytes| {
        write(bytes, "job", &(heading.job, &heading.identity))?;
        write(bytes, "platform", &heading.platform)?;
        write(bytes, "finished", &progress.is_none())?;
        let Some(Progress { footprint, common, replicas }) = progress else { return Ok(()) };
        write(bytes, "files", footprint)?;
        write(bytes, "common", common)?;
        let statuses =
            replicas.iter().map(|part| if let Part::Finished(status) = part { Some(*status) } else { None });
        write(bytes, "exit statuses", &statuses.collect::<Vec<_>>())?;
        let mut texts = Texts::new();
        for part in replicas {
            if let Part::Underway(snapshot) = part {
                write_raw(bytes, "replica", |bytes| snapshot.write_sections(bytes, &mut texts))?;
            }
        }
        write(bytes, "texts", &texts)
    })
}

pub(super) struct Saved {
    pub heading: Heading,
    /// With the contents of the files that its definitions have read.
    pub progress: Option<(Progress<Vec<u8>>, Texts)>,
}

pub(super) fn damaged() -> Error {
    error!("is damaged: its contents are not a job")
}

/// Errors read as the rest of a sentence that starts with the file's name.
pub(super) fn read(path: &Path) -> Result<Option<Saved>> {
    let file = match std::fs::File::open(path) {
        Err(why) if why.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(|why| error!("cannot be read: {why}"))?,
    };
    let (_, body) = CONTAINER.read(file)?;
    let mut sections = Unread::split(&body).ok_or_else(damaged)?;
    let ((job, identity), platform) = (sections.needed("job")?, sections.needed("platform")?);
    let mut progress = None;
    if !sections.needed::<bool>("finished")? {
        let mut underway = sections.all("replica").into_iter();
        let part = |status: Option<u8>| {
            status.map(Part::Finished).or_else(|| Some(Part::Underway(underway.next()?.to_vec())))
        };
        let replicas = sections
            .needed::<Vec<_>>("exit statuses")?
            .into_iter()
            .map(part)
            .collect::<Option<_>>()
            .ok_or_else(damaged)?;
        let (footprint, common) = (sections.needed("files")?, sections.needed("common")?);
        progress = Some((Progress { footprint, common, replicas }, sections.needed("texts")?));
    }
    sections.finish().map(|()| Some(Saved { heading: Heading { job, identity, platform }, progress }))
}
