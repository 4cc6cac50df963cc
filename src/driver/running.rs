//! Running dynamics, and measuring between runs.

use super::Driver;
use super::truth::{History, Truth};
use crate::dynamics::{Ending, Engine, FixEntry, Job, Receiver, Start, Statistics};
use crate::error::{Result, bail, error};
use crate::gpu::Gpu;
use crate::measure::{Clock, Needs, Sample, Scope};
use crate::state::Encoding;
use crate::system::System;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Run,
    Measure,
    MeasureWithoutFixes,
    /// Iterating or measuring, with only the fixes that act in a minimisation.
    Minimize,
}

/// Asks for the same at every step, and keeps nothing.
struct Asking(Needs);

impl Receiver for Asking {
    fn needs(&mut self, _: i64, _: &System) -> Result<Needs> {
        Ok(self.0)
    }

    fn receive(&mut self, _: &Sample, _: &System) -> Result<()> {
        Ok(())
    }
}

impl Driver {
    /// The clock of a run from the current step to `last`, with ramps between two steps.
    pub fn clock_for(&self, last: i64, ramp: [i64; 2]) -> Clock {
        let epoch = (self.clock.epoch.0 + self.iterations_as_time, self.clock.epoch.1);
        Clock {
            span: [self.step, last],
            ramp,
            epoch,
            seconds: 0.0,
            earlier_steps: 0,
            previous_row: (self.step, 0.0),
            ..self.clock
        }
    }

    /// Runs by a clock from [`Self::clock_for`], or until the receiver stops it.
    pub async fn run(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        clock: Clock,
        receiver: &mut dyn Receiver,
    ) -> Result<Statistics> {
        let takes_steps = clock.span[1] != self.step;
        if takes_steps {
            self.end_interruption().await?;
            (self.static_energy, self.host_list) = (None, None);
            self.known.iter_mut().for_each(Sample::forget_atoms);
        } else {
            self.announce_single_statics(receiver)?;
            if self.history == History::Stepped {
                self.interrupt().await?;
            }
        }
        (self.clock, self.iterations_as_time) = (clock, 0);
        self.continuation.fixes.clear();
        self.system.columns.drop_unowned();
        self.set_up_fixes(
            scope,
            Start { is_new: clock.ramp[0] == self.step, takes_steps, minimizes: false, is_edited: false },
            receiver,
        )
        .await?;
        self.history = match self.history {
            _ if takes_steps => History::Stepped,
            History::Minimised
                if self.fix_without_static_force(scope).is_none() && self.has_double_statics() =>
            {
                History::Minimised
            }
            _ => History::Static,
        };
        let earlier_notes: Vec<_> = self.fixes.iter().map(|entry| entry.state.notes.clone()).collect();
        if clock.ramp[0] == self.step {
            self.start_tallies();
        }
        let statistics = self.advance(gpu, scope, receiver).await;
        if !takes_steps {
            // Where a tally or a deformation started is for the later pieces of a run, even if the atoms are edited.
            self.fixes.iter_mut().zip(earlier_notes).for_each(|(entry, notes)| entry.state.notes = notes);
            self.interruption.iter_mut().for_each(|kept| kept.notice_forces(&self.continuation));
        }
        statistics
    }

    /// Between two legs of a run, takes the atoms and a thermostat from one temperature to another. The next leg starts from the same forces.
    pub fn move_to_temperature(&mut self, fix: &str, [old, new]: [f64; 2]) -> Result<()> {
        self.fix_mut(fix)?.temper(new);
        let Truth::Gpu(engine) = &self.truth else { bail!("the system is not on the GPU") };
        let (state, factor) = (&engine.evaluator.state, (new / old).sqrt() as f32);
        let mut recorder = state.gpu.recorder();
        recorder.dispatch(&state.scaling_velocities(factor)?);
        Ok(recorder.submit()?)
    }

    pub(super) fn start_tallies(&mut self) {
        for FixEntry { fix, state, .. } in &mut self.fixes {
            if let Some(notes) = fix.tally_start(state) {
                state.notes = notes;
            }
        }
    }

    async fn advance(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<Statistics> {
        if self.history == History::Minimised {
            let sample = self.evaluate(scope, receiver.needs(self.step, &self.system)?).await?;
            receiver.receive(&sample, &self.system)?;
            self.known = Some(sample);
            return Ok(Statistics::default());
        }
        let Ending { statistics, sample, failure } = self
            .drive(gpu, scope, self.clock, Purpose::Run, async |engine, job| engine.run(job, receiver).await)
            .await?;
        self.known = sample;
        failure.map_or(Ok(statistics), Err)
    }

    /// Has the GPU iterate up to a step, with a minimiser as the last fix. The caller counts the steps.
    pub(super) async fn relax(&mut self, gpu: &Gpu, scope: Scope<'_>, until: i64) -> Result<()> {
        self.drive(gpu, scope, self.clock, Purpose::Minimize, async |engine, job| {
            engine.relax(job, until).await
        })
        .await
    }

    /// Gives an engine that has the atoms some work. If that fails, the host has the atoms as they were left, and their step.
    async fn drive<T>(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        clock: Clock,
        purpose: Purpose,
        work: impl AsyncFnOnce(&mut Engine, &mut Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let field = self.field()?;
        let cutoff = field.check_strength().map(|()| field.longest().cutoff)?;
        self.take_in_edits();
        let in_double = self.history != History::Stepped
            && matches!(purpose, Purpose::Run | Purpose::Measure)
            && self.has_double_statics();
        if in_double && self.static_energy.is_none() {
            self.sync().await?;
        }
        if self
            .truth
            .engine()
            .is_some_and(|engine| !engine.serves(&self.system, &field, scope.names, self.tuning))
        {
            self.sync().await?;
            self.set_engine_aside();
        }
        let mut encoding = None;
        if self.truth.engine().is_none() {
            encoding =
                self.continuation.encoding.take().filter(|encoding| encoding.holds(&self.system, cutoff));
            if encoding.is_none() {
                // Atoms that have left before a run do not count in it.
                let freedoms = self.system.freedoms;
                if purpose == Purpose::Run && self.system.drop_lost() {
                    (
                        self.system.freedoms,
                        self.continuation.signature,
                        self.interruption,
                        self.static_energy,
                    ) = (freedoms, None, None, None);
                }
                self.system.settle();
                encoding = Some(Encoding::new(&self.system, cutoff)?);
            }
            field.split(&mut self.system)?;
        }
        let fixes = if purpose != Purpose::MeasureWithoutFixes { &mut self.fixes[..] } else { &mut [] };
        let (system, continuation) = (&mut self.system, &mut self.continuation);
        let mut job = Job {
            system,
            fixes,
            continuation,
            field: &field,
            remote: &self.remote,
            tuning: self.tuning,
            scope,
            clock,
            measure_only: purpose != Purpose::Run,
            minimizes: purpose == Purpose::Minimize,
            mid_step_samples: Default::default(),
            reached: self.step,
            static_energy: in_double.then_some(&mut self.static_energy),
        };
        let engine = match (self.truth.take(), encoding) {
            (Truth::Both(engine) | Truth::Gpu(engine), _) => engine,
            (Truth::Host { spare }, Some(encoding)) => {
                match spare.filter(|spare| spare.can_reload(&job, &encoding)) {
                    Some(mut spare) => spare.reload(&job, encoding).map(|()| spare)?,
                    None => Engine::new(gpu, &job, encoding).await?,
                }
            }
            (Truth::Host { .. }, None) => bail!("the system is not on the GPU"),
        };
        self.truth = Truth::Gpu(engine);
        let Truth::Gpu(engine) = &mut self.truth else { unreachable!() };
        let ending = work(engine, &mut job).await;
        self.step = job.reached;
        if purpose == Purpose::Run {
            self.clock = job.clock;
        }
        if ending.is_err() {
            self.known = None;
            // If the device is lost, so are the atoms, and whatever needs them says so.
            if self.sync().await.is_ok() {
                self.drop_engine();
            }
        }
        ending
    }

    /// Samples the current step on the GPU, leaving the fixes as they are.
    pub(super) async fn sample_on_gpu(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        needs: Needs,
        purpose: Purpose,
    ) -> Result<Sample> {
        let states: Vec<_> = self.fixes.iter().map(|entry| entry.state.clone()).collect();
        let clock = Clock { span: [self.step; 2], ..self.clock };
        let ending = self
            .drive(gpu, scope, clock, purpose, async |engine, job| engine.run(job, &mut Asking(needs)).await)
            .await;
        self.fixes.iter_mut().zip(states).for_each(|(entry, state)| entry.state = state);
        ending?.sample.ok_or_else(|| error!("the step was not sampled"))
    }

    /// Finds out what is needed of the current step, so that [`Self::scope`] has it. A system in sync stays so.
    pub async fn measure(&mut self, gpu: &Gpu, scope: Scope<'_>, needs: Needs) -> Result<&Sample> {
        let mut sample = self.known.take().unwrap_or_else(|| Sample::empty(&self.system, self.step));
        sample.forget_formulas();
        // Whether the atoms happen to have been fetched must not decide this, or output would change a script's numbers.
        self.take_in_edits();
        let is_as_run =
            self.history == History::Stepped && self.continuation.signature.is_some() && self.field.is_ok();
        let sums_on_gpu =
            is_as_run && self.system.atoms.len() > self.most_atoms_summed_on_host && !needs.is_per_atom();
        let needs = needs.without_updates();
        let needs = if sums_on_gpu { needs } else { scope.names.on_host(needs)?.without_updates() };
        let of_gpu = if sums_on_gpu { needs } else { needs.of_potential() };
        let was_in_sync = self.truth.host_is_current();
        if !sample.holds.covers(of_gpu) {
            sample =
                match self.history == History::Minimised && self.fix_without_static_force(scope).is_none() {
                    true => self.evaluate(scope, needs | sample.holds).await?,
                    false => self.sample_on_gpu(gpu, scope, needs | sample.holds, Purpose::Measure).await?,
                };
        }
        if was_in_sync || !sample.holds.covers(needs) {
            self.sync().await?;
        }
        if !sample.holds.covers(needs) {
            if needs.groups != 0 {
                self.system.check_masses()?;
            }
            sample.complete(&self.system, needs);
        }
        Ok(self.known.insert(sample))
    }

    /// A scope for formulas on what has been measured of the current step.
    pub fn scope<'a>(&'a self, scope: Scope<'a>) -> Scope<'a> {
        self.known.as_ref().map_or(scope, |sample| scope.at(&self.system, sample, self.clock))
    }
}
