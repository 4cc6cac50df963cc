//! One launch of the command: how it opens each session's files and starts its script, with `--resume` or without.

use std::sync::Arc;

use super::flags::Flags;
use super::ranks::Ranks;
use super::resume::Job;
use super::screen;
use crate::dynamics::Remote;
use crate::error::Result;
use crate::output::{Log, Observer};
use crate::script::{Script, Session};
use crate::text::{Disk, Files, Folder, Output};

#[derive(Clone, Copy)]
pub(super) struct Launch<'a> {
    pub flags: &'a Flags,
    /// Where signals arrive.
    pub signals: &'a Remote,
    /// Under `--resume`.
    pub job: Option<&'a Job>,
    /// Under `mpirun`.
    pub ranks: Option<&'a Ranks>,
}

impl Launch<'_> {
    /// Whether the job's files have been begun by an earlier launch.
    pub fn is_resumed(&self) -> bool {
        self.job.is_some_and(|job| job.is_resumed)
    }

    /// What the sessions heed.
    pub fn steering(&self) -> &Remote {
        self.job.map_or(self.signals, Job::steering)
    }

    /// A replica's files, or those that all have in common. Without `-partition`, the one session is replica 0.
    pub fn files(&self, replica: Option<usize>) -> Arc<dyn Files> {
        match self.job {
            Some(job) => job.files(replica),
            None if self.flags.replicas() > 0 => Arc::new(Folder::default()),
            None => Arc::new(Disk),
        }
    }

    pub fn screen(&self, replica: Option<usize>, path: Option<&str>) -> Result<Box<dyn Observer>> {
        let open_file = |path: &str| match self.job.filter(|job| job.is_resumed) {
            Some(job) => job.files(replica).go_on_with(path),
            None => self.files(replica).create(path, false),
        };
        screen::open(path, open_file, self.signals)
    }

    /// A resumed job's state says which file its log has by now.
    pub fn log(&self, replica: Option<usize>, screen: Box<dyn Observer>, path: &str) -> Result<Log> {
        let is_new = path != "none" && !self.is_resumed();
        let mut log =
            Log::new(screen, is_new.then(|| Output::create(&*self.files(replica), path, false)).transpose()?);
        log.echo = self.flags.echo;
        Ok(log)
    }

    /// Gives a new session the variables of `-var`. A resumed job's state has what has become of them.
    pub fn set_variables(&self, session: &mut Session) -> Result<()> {
        let mut variables = self.flags.variables().filter(|_| !self.is_resumed());
        variables.try_for_each(|(name, values)| session.set_variable(name, values))
    }

    pub async fn run(&self, replica: usize, session: &mut Session, script: &Script) -> Result<u8> {
        self.set_variables(session)?;
        match self.job {
            Some(job) => job.run(replica, session, script).await,
            None => session.run(script.clone()).await,
        }
    }
}
