//! Minimising, and measuring in `f64`.

use super::Driver;
use crate::dynamics::Receiver;
use crate::dynamics::fixes::BoxRelax;
use crate::error::{Kind, Result, ensure};
use crate::gpu::Gpu;
use crate::measure::{Clock, Needs, Sample, Scope, Totals};
use crate::minimize::{Goal, Landscape, Outcome, Settings, minimize};
use crate::potential::host::{self, Share};
use crate::system::{Group, System};

struct Minimizing<'a> {
    driver: &'a mut Driver,
    gpu: &'a Gpu,
    scope: Scope<'a>,
    receiver: &'a mut dyn Receiver,
}

impl Minimizing<'_> {
    async fn sample(&mut self, precise: bool, needs: Needs) -> Result<(Sample, f64)> {
        match self.driver.evaluate((!precise).then_some(self.gpu), self.scope, needs).await {
            // Overlapping atoms are what people minimise to get rid of.
            Err(error) if error.kind() == Kind::OutOfRange => {
                self.driver.stale = false;
                self.driver.drop_engine();
                self.driver.evaluate(None, self.scope, needs).await
            }
            outcome => outcome,
        }
    }

    async fn show(&mut self, precise: bool) -> Result<()> {
        let step = self.driver.step;
        let needs = self.receiver.needs(step, &self.driver.system)?;
        let (sample, _) = self.sample(precise, needs).await?;
        self.receiver.receive(&sample, &self.driver.system)?;
        self.driver.known = Some(sample);
        Ok(())
    }
}

impl Landscape for Minimizing<'_> {
    fn system(&mut self) -> &mut System {
        let driver = &mut *self.driver;
        driver.set_engine_aside();
        (driver.continuation.frame, driver.continuation.signature, driver.unedited) = (None, None, None);
        &mut driver.system
    }

    async fn evaluate(&mut self, precise: bool) -> Result<(Sample, f64)> {
        self.sample(precise, Needs::NOTHING).await
    }

    async fn iterated(&mut self, precise: bool, cell_energy: f64) -> Result<bool> {
        let driver = &mut *self.driver;
        driver.step += 1;
        driver
            .fixes
            .iter_mut()
            .filter(|entry| entry.downcast::<BoxRelax>().is_some())
            .for_each(|entry| entry.state.notes = vec![cell_energy]);
        let step = driver.step;
        // The last row is shown once the minimiser has ended, in `f64`.
        if self.receiver.needs(step, &driver.system)? != Needs::NOTHING && step < driver.clock.span[1] {
            self.show(precise).await?;
        }
        self.receiver.reached(step);
        let remote = self.driver.remote.clone();
        remote.permission().await;
        remote.take_steps(1);
        Ok(!remote.wants_to_stop())
    }
}

impl Driver {
    /// Minimises the energy, by a clock from [`Self::clock_for`]. Each iteration counts as a step, though not as time.
    pub async fn minimize(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        clock: Clock,
        (settings, goal): (Settings, Goal),
        receiver: &mut dyn Receiver,
    ) -> Result<Outcome> {
        self.sync().await?;
        let cutoff = self.potential()?.0.cutoff();
        let relaxations: Vec<_> =
            self.fixes.iter().filter_map(|entry| entry.downcast::<BoxRelax>()).cloned().collect();
        ensure!(relaxations.len() <= 1, "there can be only one `fix box/relax` at a time");
        let (first, precise) = (self.step, self.precise);
        let goal = Goal { iterations: goal.iterations.min(clock.span[1].abs_diff(first)), ..goal };
        self.clock = clock;
        let mut minimizing = Minimizing { driver: self, gpu, scope, receiver };
        minimizing.system().settle();
        minimizing.show(precise).await?;
        minimizing.receiver.started();
        let outcome = minimize(
            &mut minimizing,
            settings,
            goal,
            relaxations.into_iter().next(),
            [cutoff, clock.timestep],
        )
        .await?;

        let last = minimizing.driver.step;
        minimizing.receiver.ends_at(last, last < clock.span[1]);
        minimizing.show(true).await?;
        self.clock.epoch = (last, clock.time(first));
        self.precise = true;
        Ok(outcome)
    }

    /// Samples the current step with the forces that a minimiser sees, and gives the energy that they belong to.
    /// The potential is evaluated on the GPU if one is given, and otherwise in `f64`.
    pub(super) async fn evaluate(
        &mut self,
        gpu: Option<&Gpu>,
        scope: Scope<'_>,
        needs: Needs,
    ) -> Result<(Sample, f64)> {
        let needs = scope.names.on_host(needs)? | Needs::TOTALS | Needs::ATOMS | Needs::motion(Group::ALL);
        self.sync().await?;
        let mut sample = match gpu {
            Some(gpu) => self.sample_on_gpu(gpu, scope, needs.of_potential() | Needs::ATOMS, false).await?,
            None => self.sample_on_host()?,
        };
        // No step was taken, so the host's atoms are still the truth.
        self.stale = false;
        self.set_engine_aside();
        self.continuation.signature = None;
        sample.complete(&self.system, needs);

        let mut forces: Vec<_> =
            sample.system.iter().flat_map(|system| &system.atoms).map(|atom| atom.force).collect();
        let (mut reports, mut energy) = (Vec::new(), sample.totals.energy);
        for entry in &self.fixes {
            let adjusted = entry.fix.adjust_forces(&scope.at(&self.system, &sample, self.clock), &mut forces);
            let adjusted = adjusted.map_err(|error| error.prefixed(&format!("fix {}: ", entry.id)))?;
            energy += adjusted.as_ref().map_or(0.0, |report| report.potential);
            reports.push(
                adjusted.map_or_else(
                    || entry.report(&self.system, &sample.cell),
                    |report| entry.labelled(report),
                ),
            );
        }
        for system in sample.system.iter_mut().chain([&mut self.system]) {
            system.atoms.iter_mut().zip(&forces).for_each(|(atom, &force)| atom.force = force);
        }
        sample.fixes = reports;
        sample.totals.force_norm = forces.iter().map(|force| force.length_squared()).sum::<f64>().sqrt();
        sample.totals.force_max = forces.iter().map(|force| force.abs().max_element()).fold(0.0, f64::max);
        sample.continuation = self.continuation_now();
        Ok((sample, energy))
    }

    /// Samples the potential alone, on the GPU if one is given and otherwise in `f64`. A run goes on after it as it
    /// would have without it.
    pub async fn single_point(
        &mut self,
        gpu: Option<&Gpu>,
        scope: Scope<'_>,
        needs: Needs,
    ) -> Result<Sample> {
        self.sync().await?;
        let Some(gpu) = gpu else { return self.sample_on_host() };
        self.take_in_edits();
        // The GPU's forces are overwritten, so a run must get the last ones from the host.
        self.set_engine_aside();
        let continuation = self.continuation.clone();
        self.continuation.signature = None;
        let sample = self.sample_on_gpu(gpu, scope, needs | Needs::TOTALS | Needs::ATOMS, false).await;
        (self.stale, self.continuation) = (false, continuation);
        self.set_engine_aside();
        sample
    }

    fn sample_on_host(&mut self) -> Result<Sample> {
        let potential = self.potential()?.0.clone();
        self.edit().settle();
        let shares = host::evaluate(&*potential, &self.system)?;
        let mut system = self.system.clone();
        system.atoms.iter_mut().zip(&shares).for_each(|(atom, share)| atom.force = share.force);
        let Share { energy, virial, .. } = pairwise_sum(&shares);
        Ok(Sample {
            holds: Needs { totals: true, energies: true, virials: true, centroids: true, ..Needs::ATOMS },
            totals: Totals { energy, virial, ..Totals::default() },
            energies: shares.iter().map(|share| share.energy).collect(),
            virials: shares.iter().map(|share| share.virial).collect(),
            centroids: shares.iter().map(|share| share.centroid).collect(),
            system: Some(system),
            ..Sample::empty(&self.system, self.step)
        })
    }
}

/// Its rounding grows with the logarithm of the count, so that large systems keep their last digits.
fn pairwise_sum(shares: &[Share]) -> Share {
    let (left, right) = shares.split_at(shares.len() / 2);
    if left.is_empty() {
        return right.first().copied().unwrap_or_default();
    }
    let mut sum = pairwise_sum(left);
    sum += pairwise_sum(right);
    sum
}
