//! Making a new session what a snapshot was taken of.

use std::sync::Arc;

use web_time::Instant;

use super::journal::{Deed, Entry, Journal, Meaning, Outline};
use super::saving::SavedFrame;
use super::transcript::Replay;
use super::{Resumable, Seat, Texts};
use crate::error::{Error, Place, Result, ensure, error};
use crate::expr::Variable;
use crate::io::checkpoint::Checkpoint;
use crate::measure::computes::Layout;
use crate::output::Log;
use crate::script::commands::{define_early_ones, take_up_frozen};
use crate::script::flow::Flow;
use crate::script::{Call, Script, Session};
use crate::system::System;
use crate::text::Fields;
use crate::text::sections::Unread;

fn damaged() -> Error {
    error!("is damaged: its contents are not a job")
}

impl Session {
    /// Gives the box, which is made if there is none yet, what it had when something was defined.
    fn take_outline(
        &mut self,
        Outline { units, style, cell, masses, groups, labels }: Outline,
    ) -> Result<()> {
        if self.model.driver.is_none() {
            self.model.settings.units = units;
            self.start(System::new(units, style, cell.clone(), masses.len())?);
            define_early_ones(self)?;
        }
        let system = self.model.driver()?.for_columns();
        (system.cell, system.masses, system.groups, system.labels) = (cell, masses, groups, labels);
        Ok(())
    }

    async fn repeat(&mut self, words: &Call, place: &Option<Place>) -> Result<()> {
        self.flow.place.clone_from(place);
        let outcome = self.carry_out(&words.iter().map(String::as_str).collect::<Vec<_>>()).await;
        outcome.map_err(|error| place.iter().cloned().fold(error, Error::at))
    }

    async fn replay_entry(&mut self, Entry { deed, place, outline, shapes, answers }: &Entry) -> Result<()> {
        (self.files, self.replaying) = (Arc::new(Replay(answers.clone())), Some(shapes.clone()));
        outline.clone().map_or(Ok(()), |outline| self.take_outline(outline))?;
        match deed {
            Deed::Command(words) => self.repeat(words, place).await,
            Deed::Variable(name, meaning) => {
                let variables = &mut self.names.variables;
                variables.delete(name);
                match meaning {
                    Meaning::Deleted => Ok(()),
                    Meaning::Value => variables.define(name, Variable::Internal(1.0)),
                    Meaning::ValueForEachAtom => {
                        variables.define(name, Variable::AtomFile([Default::default()].into()))
                    }
                    Meaning::Formula(formula) => self.repeat(&formula.0, &formula.1).await,
                }
            }
            Deed::Coefficients(lines) => lines
                .iter()
                .try_for_each(|words| self.add_coefficients(words))
                .and_then(|()| self.renew_potential()),
            Deed::SavedPairStyle(commands) => self.restore_pair_style(commands.clone()).await,
        }
    }

    /// Makes a journal's definitions again, and leaves no trace of that in the log or in any file.
    async fn replay(&mut self, journal: &[Arc<Entry>]) -> Result<()> {
        let (files, log) =
            (self.files.clone(), std::mem::replace(&mut self.log, Log::new(Box::new(()), None)));
        self.flow.enter(Script::default(), false)?;
        let mut outcome = Ok(());
        for entry in journal {
            if outcome.is_ok() {
                outcome = self.replay_entry(entry).await;
            }
        }
        (self.files, self.log, self.flow, self.replaying) = (files, log, Flow::default(), None);
        outcome.map_err(|error| error.prefixed("has a definition that cannot be made again: "))
    }

    /// Makes a new session go on from a snapshot's sections, in place of [`Self::take_seat`]. [`Self::run_frames`] must follow.
    ///
    /// Errors read as the rest of a sentence that starts with the state's name.
    pub async fn restore(&mut self, seat: Arc<dyn Seat>, sections: &[u8], texts: &Texts) -> Result<()> {
        let mut sections = Unread::split(sections).ok_or_else(damaged)?;
        let mut journal: Vec<Entry> = sections.needed("journal")?;
        for answer in journal.iter_mut().flat_map(|entry| &mut entry.answers) {
            answer.text = texts.get(&answer.hash).ok_or_else(damaged)?.clone();
        }
        let journal: Vec<_> = journal.into_iter().map(Arc::new).collect();
        self.replay(&journal).await?;

        let mut checkpoint = sections.all("checkpoint").pop().map(Checkpoint::from_sections).transpose()?;
        if let Some(Checkpoint { system, .. }) = &mut checkpoint {
            system.lost = sections.needed("atoms lost")?;
            self.take_outline(Outline::of(system))?;
        }
        for (id, layout) in sections.needed::<Vec<(String, Layout)>>("frozen chunks")? {
            take_up_frozen(self, &id, layout)?;
        }
        self.names.variables.restore(sections.needed("variables")?);
        for SavedFrame { script, next, is_branch, underway } in sections.needed::<Vec<_>>("scripts")? {
            ensure!(next <= script.lines.len(), "{}", damaged().message());
            self.flow.enter(Arc::unwrap_or_clone(script), is_branch)?;
            let frame = self.flow.frames.last_mut().ok_or_else(damaged)?;
            (frame.next, frame.underway) = (next, underway);
        }
        self.flow.skip_jump = sections.needed("skips a jump")?;
        if sections.needed("is out of time")? {
            self.names.surroundings.deadline = Some(Instant::now());
        }
        self.remote.count_steps(sections.needed("work")?);
        let earlier_seconds = sections.needed("timer")?;
        self.resumable = Some(Resumable { seat, journal: Journal::of(journal), earlier_seconds });

        let Self { model, names, log, files, .. } = self;
        let mut fields = Fields::restoring(sections, &**files);
        model.declare_state(&mut fields);
        if let Some((driver, checkpoint)) = model.driver.as_mut().zip(checkpoint) {
            driver.take_up(checkpoint, &model.fix_order)?;
            driver.declare_state(&mut fields);
            driver.declare_state_at_rest(&mut fields);
        }
        model.outputs.recorders.sort_by_key(|entry| model.fix_order.iter().position(|id| *id == entry.id));
        names.declare_state(&mut fields);
        model.outputs.declare_state(&mut fields);
        log.declare_state(&mut fields);
        fields.finish()
    }
}
