//! Taking snapshots of a session: between commands, and in the middle of a run.

use std::cell::RefCell;
use std::future::{poll_fn, ready};
use std::sync::Arc;
use std::task::Poll;

use serde::{Deserialize, Serialize};

use super::journal::{Definition, Entry};
use super::{CAN_RESUME, Resumable, Seat, Tenure, Texts};
use crate::driver::Driver;
use crate::error::{Result, error};
use crate::gpu::Gpu;
use crate::io::checkpoint::Checkpoint;
use crate::measure::{Names, Scope};
use crate::output::{Log, Outputs, RunSoFar, Saver};
use crate::script::commands::seconds_on_timer;
use crate::script::flow::{Flow, Frame, Rest, Underway};
use crate::script::session::{Model, no_box};
use crate::script::{Script, Session, Work};
use crate::text::Fields;
use crate::text::sections::{write, write_raw};

/// A script that is open.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedFrame {
    pub script: Arc<Script>,
    pub next: usize,
    pub is_branch: bool,
    pub underway: Option<Underway>,
}

/// All that the rest of a session depends on, but for its files. Its large parts are encoded only when it is written.
pub(crate) struct Snapshot {
    checkpoint: Option<Checkpoint>,
    journal: Vec<Arc<Entry>>,
    frames: Vec<SavedFrame>,
    /// The sections of the declared fields.
    fields: Vec<u8>,
}

impl Snapshot {
    pub fn step(&self) -> Option<i64> {
        self.checkpoint.as_ref().map(|checkpoint| checkpoint.step)
    }

    /// Appends its sections, and adds the files' contents that they refer to.
    pub fn write_sections(&self, bytes: &mut Vec<u8>, texts: &mut Texts) -> Result<()> {
        let answers = self.journal.iter().flat_map(|entry| &entry.answers);
        texts.extend(answers.map(|answer| (answer.hash, answer.text.clone())));
        write(bytes, "journal", &self.journal)?;
        write(bytes, "scripts", &self.frames)?;
        bytes.extend(&self.fields);
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        write(bytes, "atoms lost", &checkpoint.system.lost)?;
        write_raw(bytes, "checkpoint", |bytes| checkpoint.write_sections(bytes))
    }
}

impl Model {
    /// What neither the journal, the driver nor the outputs have.
    pub(super) fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("order of fixes", &mut self.fix_order);
        fields.keep("new computes", &mut self.new_computes);
        fields.keep("said of solver", &mut self.said_of_solver);
        fields.keep("needs pair style", &mut self.needs_pair_style);
        fields.keep("timestep", &mut self.timestep);
        fields.keep("first step", &mut self.first_step);
    }

    /// The sections of the fields that no step changes.
    fn settled_fields(&mut self) -> Result<Vec<u8>> {
        Fields::save(Vec::new(), |fields| {
            self.declare_state(fields);
            self.driver.iter_mut().for_each(|driver| driver.declare_state(fields));
        })
    }
}

/// What takes snapshots while a run has the session's driver and outputs.
pub(in crate::script) struct Photographer<'a> {
    seat: Arc<dyn Seat>,
    job: RefCell<&'a mut Resumable>,
    names: &'a Names,
    flow: &'a Flow,
    settled_fields: Vec<u8>,
    /// The present command's.
    rest: RefCell<Option<Rest>>,
    /// A step, and the steps and iterations that the session had taken in all by then.
    work: (i64, u64),
}

impl Photographer<'_> {
    pub fn set_rest(&self, rest: Rest) {
        self.rest.replace(Some(rest));
    }

    fn snapshot(
        &self,
        outputs: &mut Outputs,
        log: &mut Log,
        checkpoint: Option<Checkpoint>,
        so_far: Option<RunSoFar>,
    ) -> Result<Snapshot> {
        let (Self { names, flow, work: (then, work), .. }, job) = (self, &mut *self.job.borrow_mut());
        let mut bytes = Fields::save(self.settled_fields.clone(), |fields| {
            names.declare_state(fields);
            outputs.declare_state(fields);
            log.declare_state(fields);
        })?;
        let frozen = names
            .computes
            .iter()
            .filter_map(|(id, compute)| Some((id, compute.as_chunks()?.frozen.as_ref()?)));
        write(&mut bytes, "frozen chunks", &frozen.collect::<Vec<_>>())?;
        write(&mut bytes, "variables", &names.variables.values())?;
        write(&mut bytes, "skips a jump", &flow.skip_jump)?;
        write(&mut bytes, "is out of time", &names.surroundings.is_out_of_time())?;
        write(&mut bytes, "timer", &(job.earlier_seconds + seconds_on_timer()))?;
        write(
            &mut bytes,
            "work",
            &(work + checkpoint.as_ref().map_or(0, |saved| saved.step.abs_diff(*then))),
        )?;

        let saved = |Frame { script, next, is_branch, underway, .. }: &Frame| SavedFrame {
            script: script.clone(),
            next: *next,
            is_branch: *is_branch,
            underway: underway.clone(),
        };
        let mut frames: Vec<_> = flow.frames.iter().map(saved).collect();
        if let Some(rest) = self.rest.borrow().clone() {
            let (frame, place) =
                frames.last_mut().zip(flow.place().cloned()).ok_or_else(|| error!("no script is running"))?;
            frame.underway = Some(Underway { place, rest, so_far });
        }
        Ok(Snapshot { checkpoint, journal: job.journal.entries(&names.variables), frames, fields: bytes })
    }
}

impl Saver for Photographer<'_> {
    fn is_wanted(&self) -> bool {
        self.seat.is_wanted()
    }

    fn save(
        &self,
        outputs: &mut Outputs,
        log: &mut Log,
        checkpoint: Checkpoint,
        run: RunSoFar,
    ) -> Result<()> {
        if CAN_RESUME {
            self.seat.hand_in(self.snapshot(outputs, log, Some(checkpoint), Some(run))?, Tenure::Once);
        }
        Ok(())
    }
}

/// A session, taken apart for a run.
pub(in crate::script) struct RunParts<'a> {
    pub driver: &'a mut Driver,
    pub outputs: &'a mut Outputs,
    pub log: &'a mut Log,
    pub scope: Scope<'a>,
    pub gpu: &'a Gpu,
    /// Under `--resume`.
    pub saver: Option<Photographer<'a>>,
}

/// Those that a resumed job starts again from their beginning, and `temper` until its replicas have met.
const RESTARTED: [&str; 6] = ["minimize", "neb", "rerun", "dynamical_matrix", "temper", "temper/npt"];

impl Session {
    /// Also gives the parts that a photographer leaves free.
    fn photographer(
        &mut self,
        rest: impl FnOnce() -> Option<Rest>,
    ) -> Result<(Option<Photographer<'_>>, &mut Model, &mut Log, Scope<'_>, &Gpu)> {
        let Self { resumable, names, flow, model, log, remote, files, gpu, .. } = self;
        let photographer = match resumable {
            Some(job) if CAN_RESUME => Some(Photographer {
                seat: job.seat.clone(),
                job: RefCell::new(job),
                names,
                flow,
                settled_fields: model.settled_fields()?,
                rest: RefCell::new(rest()),
                work: (model.driver.as_ref().map_or(0, Driver::step), remote.steps_done()),
            }),
            _ => None,
        };
        Ok((photographer, model, log, Scope::new(names, &**files), gpu))
    }

    /// `rest` says what is left of the command while the run lasts.
    pub(in crate::script) fn parts_for_run(&mut self, rest: impl FnOnce() -> Rest) -> Result<RunParts<'_>> {
        let (saver, Model { driver, outputs, .. }, log, scope, gpu) = self.photographer(|| Some(rest()))?;
        Ok(RunParts { driver: driver.as_mut().ok_or_else(no_box)?, outputs, log, scope, gpu, saver })
    }

    /// It is no `async fn`, since that would keep its code whatever [`CAN_RESUME`] says.
    fn hand_in_at_rest(&mut self, rest: Option<Rest>, tenure: Tenure) -> Work<'_> {
        if CAN_RESUME { Box::pin(self.fetch_and_hand_in(rest, tenure)) } else { Box::pin(ready(Ok(()))) }
    }

    async fn fetch_and_hand_in(&mut self, rest: Option<Rest>, tenure: Tenure) -> Result<()> {
        let (Some(mut photographer), Model { driver, outputs, .. }, log, ..) = self.photographer(|| rest)?
        else {
            return Ok(());
        };
        let mut checkpoint = None;
        if let Some(driver) = driver {
            checkpoint = Some(driver.as_it_stands().await?);
            let settled = std::mem::take(&mut photographer.settled_fields);
            photographer.settled_fields =
                Fields::save(settled, |fields| driver.declare_state_at_rest(fields))?;
        }
        photographer.seat.hand_in(photographer.snapshot(outputs, log, checkpoint, None)?, tenure);
        Ok(())
    }

    /// Hands in a snapshot if one is wanted, and then waits for those of the other replicas.
    pub(in crate::script) async fn between_commands(&mut self) -> Result<()> {
        let seat = match &self.resumable {
            Some(job) if CAN_RESUME => job.seat.clone(),
            _ => return Ok(()),
        };
        // A command that a stop has cut short must not count as done.
        if self.remote.wants_to_stop() {
            return Err(self.stop("between commands", String::new()).await);
        }
        // A job that has just been resumed is still in its run, where other replicas may wait for this one.
        if self.flow.frames.last().and_then(|frame| frame.underway.as_ref()?.so_far).is_some() {
            return Ok(());
        }
        seat.withdraw();
        if !self.flow.frames.is_empty() && seat.is_wanted() {
            self.hand_in_at_rest(None, Tenure::Once).await?;
        }
        poll_fn(|_| if seat.is_held() { Poll::Pending } else { Poll::Ready(()) }).await;
        Ok(())
    }

    /// Told of each command that is about to be carried out. What it returns is for [`Self::after_command`].
    pub(in crate::script) async fn before_command(&mut self, words: &[&str]) -> Result<Option<Definition>> {
        if !CAN_RESUME || self.resumable.is_none() {
            return Ok(None);
        }
        let words_after = || words[1..].iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let waits_for_a_value = words[0] == "next"
            && self.replica.count() > 1
            && self.names.variables.shared_loop(&words_after()).is_ok_and(|shared| shared.is_some());
        if waits_for_a_value || RESTARTED.contains(&words[0]) {
            let whole = Rest::Whole(words.iter().map(|&word| word.to_owned()).collect());
            self.hand_in_at_rest(Some(whole), Tenure::Command).await?;
        }
        Ok(self.journal_before(words))
    }
}
