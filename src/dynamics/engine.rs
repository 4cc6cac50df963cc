//! Everything that a system needs on the GPU to be advanced and sampled.

use std::collections::BTreeSet;

use super::pace::Pace;
use super::plan::Plan;
use super::step_builder::Occasion;
use super::{FixEntry, Receiver, Remote};
use crate::error::Result;
use crate::gpu::{Dispatch, Gpu, wgsl};
use crate::measure::{Clock, Sampler, Scope};
use crate::neighbor::{Capacity, Lists, Schedule, best_skin};
use crate::ops::{Lanes, prove};
use crate::potential::{ForceKernels, Physics, Potential};
use crate::state::{Continuation, FixWords, Frame, State};
use crate::system::{Group, Motion, System};

/// Choices that are normally automatic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tuning {
    pub skin: Option<f64>,
    pub lanes: Option<Lanes>,
    pub capacity: Option<Capacity>,
    /// The steps from one rebuild to the next, and the rebuilds from one sort to the next.
    pub rebuilds: Option<(u32, u64)>,
}

/// A run, and all that it reads and updates on the host.
pub(crate) struct Job<'a> {
    /// Its cell is kept up to date with the samples. Its atoms are not.
    pub system: &'a mut System,
    pub fixes: &'a mut [FixEntry],
    /// Its `steps_taken` are those before the run.
    pub continuation: &'a mut Continuation,
    pub physics: &'a Physics,
    pub potential: &'a dyn Potential,
    pub remote: &'a Remote,
    pub tuning: Tuning,
    pub scope: Scope<'a>,
    pub clock: Clock,
    /// Whether it only measures the atoms between two runs. It then keeps their forces from the last run, unless the
    /// potential has changed.
    pub measure_only: bool,
    /// The places of the fixes that a step may be sampled ahead of, before they end it. The engine fills it in.
    pub mid_step_samples: BTreeSet<usize>,
    /// The step that the atoms have reached, which tells where a run that failed has left them.
    pub reached: i64,
    /// If the job takes no step and its energy is to be in `f64`, the place for that. Where it is empty, the host's atoms
    /// are up to date.
    pub static_energy: Option<&'a mut Option<f64>>,
}

impl Job<'_> {
    /// Each lane has only its share of the room for bonds, and in a thin cell it gets all the images of its neighbours.
    fn lanes(&self, state: &State) -> Lanes {
        let (gpu, atoms) = (&state.gpu, state.atoms());
        let lanes = match self.physics.fast_path.is_some() && !state.frame.is_thin() {
            true => Lanes::for_independent_work(gpu, atoms),
            false => Lanes::for_atoms(gpu, atoms),
        };
        self.tuning.lanes.unwrap_or(lanes.at_most_for(atoms))
    }

    fn skin(&self, state: &State, lanes: Lanes, motion: &Motion) -> f64 {
        let speed =
            (motion.kinetic[..3].iter().sum::<f64>() / (3.0 * motion.mass).max(f64::MIN_POSITIVE)).sqrt();
        self.tuning.skin.unwrap_or(best_skin(state, self.physics.skin, lanes, speed * self.clock.timestep))
    }
}

/// A part of a tick.
pub(super) enum Work {
    /// A stage or what is between two, with the ticks that it has work in.
    Stage(u32, Vec<Dispatch>),
    /// Any sample that is taken before this fix ends the step.
    MidStepSample(usize),
    /// A fix's own kernels, which end the steps whose numbers are multiples of an interval.
    FixKernels(i64, Vec<Dispatch>),
}

/// The dispatches of a step.
#[derive(Default)]
pub(super) struct Kernels {
    /// What must run before the first stage can compute forces.
    pub prepare: Vec<Dispatch>,
    pub clear_reports: Vec<Dispatch>,
    pub sequence: Vec<Work>,
}

pub(crate) struct Engine {
    pub(super) state: State,
    pub(super) lists: Lists,
    pub(super) schedule: Schedule,
    pub(super) pace: Pace,
    pub(super) forces: ForceKernels,
    pub(super) sampler: Sampler,
    pub(super) plan: Plan,
    /// The fixes' words, as of the latest snapshot.
    pub(super) words: FixWords,
    pub(super) kernels: Kernels,
    /// If the kernels were bound for the present lists and for no fixes, whether the cell followed the atoms.
    bound_without_fixes: Option<bool>,
}

impl Engine {
    /// Uploads a system. [`Self::configure`] must follow.
    pub async fn new(gpu: &Gpu, job: &Job<'_>, frame: Frame) -> Result<Self> {
        let (state, tuning) = (State::new(gpu, job.system, frame, job.potential.elements())?, job.tuning);
        let lanes = job.lanes(&state);
        let mut physics = job.physics.clone();
        physics.overrides = physics.overrides.and(&prove(gpu).await?);
        let skin = job.skin(&state, lanes, &Motion::of(job.system, Group::ALL));
        Ok(Self {
            lists: Lists::new(&state, skin, (lanes, physics.usage()), tuning.capacity)?,
            schedule: Schedule::new(tuning.rebuilds),
            pace: Pace::new(&state),
            forces: ForceKernels::new(&state, physics)?,
            sampler: Sampler::new(&state, &FixWords::default(), false, 1)?,
            plan: Plan::default(),
            words: FixWords::default(),
            kernels: Kernels::default(),
            bound_without_fixes: None,
            state,
        })
    }

    /// Whether its buffers and kernels serve a system in another frame, with the same potential and tuning.
    pub fn can_reload(&self, system: &System, frame: &Frame) -> bool {
        let variant = |frame: &Frame| (frame.images, frame.period.triclinic);
        self.state.atoms() == system.atoms.len() && variant(&self.state.frame) == variant(frame)
    }

    /// Does what [`Self::new`] does, in the buffers that it has.
    pub fn reload(&mut self, job: &Job<'_>, frame: Frame) -> Result<()> {
        self.state.frame = frame;
        self.state.upload_atoms(job.system)?;
        self.schedule = Schedule::new(job.tuning.rebuilds);
        if self.lists.follow_cell(&self.state)? {
            self.bound_without_fixes = None;
        }
        Ok(())
    }

    /// Takes in a job's fixes and timestep. The run's receiver is given at its first step, and only then.
    pub(super) fn configure(&mut self, job: &mut Job<'_>, receiver: Option<&mut dyn Receiver>) -> Result<()> {
        // The lists know nothing of how the cell has changed since they were built, once this has uploaded it.
        if self.plan.cell_changes {
            self.schedule.restart(false);
        }
        self.plan = Plan::new(job, Occasion { starting: receiver.is_some(), span: self.state.frame.span })?;
        if let Some(receiver) = receiver {
            job.mid_step_samples = receiver.mid_step_samples(&self.plan.fixes_that_end_steps());
        }
        self.plan.schedule(&job.mid_step_samples)?;
        self.upload_fixes(job)?;
        if !job.measure_only {
            job.remote.note_thermostat(self.plan.has_thermostat);
        }
        // Minimisers and calculators come here for every evaluation.
        if job.fixes.is_empty() && self.bound_without_fixes == Some(self.plan.follows_atoms) {
            self.sampler.forget_formulas();
            return self.show(job);
        }
        self.bind(job)
    }

    /// Gives the lists the skin for a run whose atoms start with this motion.
    pub(super) fn choose_skin(&mut self, job: &Job<'_>, motion: &Motion) -> Result<()> {
        if self.lists.follow_skin(&self.state, job.skin(&self.state, self.lists.lanes, motion))? {
            self.schedule = Schedule::new(job.tuning.rebuilds);
            self.bind(job)?;
        }
        Ok(())
    }

    pub(super) fn upload_fixes(&mut self, job: &Job<'_>) -> Result<()> {
        self.words = self.plan.load(job);
        self.state.upload_globals(
            job.system,
            job.clock.timestep,
            self.plan.flip_limit.unwrap_or(f32::MAX),
            job.physics.fast_path.as_ref().map_or(&[], |path| &path.constants),
            &self.words,
        )
    }

    /// Makes the dispatches, for the present plan and lists.
    pub(super) fn bind(&mut self, job: &Job<'_>) -> Result<()> {
        let Self { state, lists, forces, plan, .. } = &*self;
        let mut kernels =
            Kernels { prepare: forces.prepare(state, lists, plan.virial.is_some())?, ..Kernels::default() };
        if plan.tallies.reports > 0 {
            kernels
                .clear_reports
                .push(plan.without_hooks(state.bare_assembly("step")).dispatch("clear_reports", 1)?);
        }
        for (index, stage) in plan.stages.on_atoms.iter().enumerate() {
            let label = if index == 0 { "step".to_owned() } else { format!("stage {}", index + 1) };
            let assembly = plan.stage(state.bare_assembly(&label), index);
            let dispatches = match index {
                0 => lists.dispatches(forces.include(assembly).set("BACKWARDS", true), "advance")?,
                _ => lists.per_atom(
                    assembly.sources(&[wgsl!("dynamics/later_stage"), wgsl!("dynamics/stored_position")]),
                    "advance",
                )?,
            };
            kernels.sequence.push(Work::Stage(stage.actions, dispatches));
            for (&fix, _) in plan.stages.pauses.iter().filter(|&(_, &stage)| stage == index) {
                kernels.sequence.push(Work::MidStepSample(fix));
                for own in plan.fix_kernels.iter().filter(|own| own.fix == fix) {
                    let assembly = plan.own_kernels(state.bare_assembly(&job.fixes[fix].style), own);
                    kernels
                        .sequence
                        .push(Work::FixKernels(own.every, (own.kernels)(assembly, state.atoms())?));
                }
            }
            if let Some(after) = plan.stages.between.get(index).filter(|after| after.actions != 0) {
                let global = plan.global(state.bare_assembly(&label), index).dispatch("global", 1)?;
                kernels.sequence.push(Work::Stage(after.actions, vec![global]));
            }
        }
        let cell_changes = plan.cell_changes || plan.follows_atoms;
        self.bound_without_fixes = job.fixes.is_empty().then_some(plan.follows_atoms);
        self.sampler = Sampler::new(&self.state, &self.words, cell_changes, 1 + job.mid_step_samples.len())?;
        self.kernels = kernels;
        self.show(job)
    }

    pub fn frame(&self) -> &Frame {
        &self.state.frame
    }

    pub fn lists(&self) -> &Lists {
        &self.lists
    }

    #[cfg(test)]
    pub fn positions(&self) -> &crate::gpu::Buffer<crate::state::Entry> {
        &self.state.arrays()[0]
    }

    /// Copies the atoms into the system that was uploaded.
    pub async fn download(&self, system: &mut System) -> Result<()> {
        self.state.download_now(system).await.map(drop)
    }
}
