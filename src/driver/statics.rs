//! Minimising, and measuring in `f64`.

use super::Driver;
use super::running::Purpose;
use super::truth::History;
use crate::dynamics::{FixEntry, Receiver, StaticForces, Statics};
use crate::error::{Kind, Result, ensure, unsupported};
use crate::gpu::{Buffer, Gpu};
use crate::measure::{Clock, Needs, Sample, Scope, Totals};
use crate::minimize::{Goal, Landscape, Outcome, Settings, Stop, minimize};
use crate::neighbor::HostList;
use crate::potential::host;
use crate::potential::host_forces::{self, HostForces};
use crate::system::{Group, System};

/// The most atoms whose static energies are computed on the host. An energy then takes a few seconds on 16 cores.
pub(super) const MOST_ATOMS_IN_DOUBLE: usize = 4_000_000;

/// The most atoms that are minimised wholly on the host. A trip to the GPU and back takes longer than their evaluation.
const MOST_ATOMS_ON_HOST: usize = 4_000;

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
                self.driver.truth.host_caught_up();
                self.driver.drop_engine();
                self.driver.evaluate(None, self.scope, needs).await
            }
            outcome => outcome,
        }
    }

    /// Shows the first or the last step, whose energy is in the precision that `run 0` has, and returns that energy.
    async fn show_end(&mut self, precise: bool) -> Result<f64> {
        let needs = self.receiver.needs(self.driver.step, &self.driver.system)?;
        let (mut sample, energy) = self.sample(precise, needs).await?;
        let found = sample.totals.energy;
        match (precise, self.driver.has_double_statics()) {
            (false, true) => {
                sample.set_energies(host::energies(&*self.driver.field()?, &self.driver.system)?)
            }
            (true, false) => sample.set_energies(self.sample(false, Needs::NOTHING).await?.0.term_energies),
            _ => {}
        }
        let energy = sample.totals.energy + (energy - found);
        self.hand_over(sample).map(|()| energy)
    }

    fn hand_over(&mut self, sample: Sample) -> Result<()> {
        self.receiver.receive(&sample, &self.driver.system)?;
        self.driver.known = Some(sample);
        Ok(())
    }
}

impl Landscape for Minimizing<'_> {
    fn is_always_precise(&self) -> bool {
        // A viewer draws what the GPU has.
        let (driver, is_watched) = (&self.driver, self.driver.remote.is_watched());
        let host_is_faster = driver.system.atoms.len() <= MOST_ATOMS_ON_HOST || self.gpu.is_software();
        host_is_faster && driver.has_double_statics() && !is_watched && !driver.always_starts_on_gpu
    }

    fn system(&mut self) -> &mut System {
        let driver = &mut *self.driver;
        driver.set_engine_aside();
        (driver.continuation.encoding, driver.continuation.signature, driver.unedited) = (None, None, None);
        &mut driver.system
    }

    async fn evaluate(&mut self, precise: bool) -> Result<(Sample, f64)> {
        self.sample(precise, Needs::NOTHING).await
    }

    fn has_output(&mut self) -> Result<bool> {
        Ok(self.receiver.needs(self.driver.step, &self.driver.system)? != Needs::NOTHING)
    }

    async fn show(&mut self, precise: bool) -> Result<()> {
        let needs = self.receiver.needs(self.driver.step, &self.driver.system)?;
        let (sample, _) = self.sample(precise, needs).await?;
        self.hand_over(sample)
    }

    async fn iterated(&mut self, cell_energy: f64) -> bool {
        let driver = &mut *self.driver;
        driver.step += 1;
        driver.iterations_as_time += 1;
        driver
            .fixes
            .iter_mut()
            .filter(|entry| entry.fix.relaxes_cell().is_some())
            .for_each(|entry| entry.state.notes = vec![cell_energy]);
        self.receiver.reached(driver.step);
        let remote = self.driver.remote.clone();
        remote.permission().await;
        remote.take_steps(1);
        !remote.wants_to_stop()
    }
}

impl Driver {
    /// Minimises the energy, by a clock from [`Self::clock_for`]. Each iteration counts as a step.
    pub async fn minimize(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        clock: Clock,
        settings: Settings,
        goal: Goal,
        receiver: &mut dyn Receiver,
    ) -> Result<Outcome> {
        self.sync().await?;
        let cutoff = self.field()?.cutoff();
        if let Some(FixEntry { id, style, .. }) = self.fix_without_static_force(scope) {
            return Err(unsupported!("fix {id} ({style}) is not supported in a minimisation")
                .help("remove it with `unfix` until the minimisation is over"));
        }
        let relaxations: Vec<_> =
            self.fixes.iter().filter_map(|entry| entry.fix.relaxes_cell()).cloned().collect();
        ensure!(relaxations.len() <= 1, "there can be only one `fix box/relax` at a time");
        let (first, precise) = (self.step, self.history == History::Minimised);
        let goal = Goal { iterations: goal.iterations.min(clock.span[1].abs_diff(first)), ..goal };
        self.clock = Clock { epoch: self.clock.epoch, ..clock };
        (self.interruption, self.system.departed) = Default::default();
        self.start_tallies();
        self.announce_single_statics(receiver)?;
        // A minimisation on the host would not otherwise notice that the device is lost, before it or during it.
        let sign_of_life = Buffer::<u32>::zeroed(gpu, "sign of life", 1)?;
        sign_of_life.read(gpu).await?;
        let mut minimizing = Minimizing { driver: self, gpu, scope, receiver };
        minimizing.system().settle();
        let is_on_host = minimizing.is_always_precise();
        if is_on_host {
            // This refuses at once, as the GPU would, a system so dense that it would keep the host busy for hours.
            HostList::for_system(&mut minimizing.driver.host_list, &minimizing.driver.system, cutoff)?;
        }
        let first_energy = minimizing.show_end(precise || is_on_host).await?;
        minimizing.receiver.started();
        let mut outcome = minimize(
            &mut minimizing,
            settings,
            goal,
            relaxations.into_iter().next(),
            [cutoff, clock.timestep],
        )
        .await?;

        let last = minimizing.driver.step;
        // As in LAMMPS, the last step is dumped unless it is only the last that was allowed.
        minimizing.receiver.ends_at(last, outcome.reason != Stop::Iterations);
        let last_energy = minimizing.show_end(true).await? + outcome.cell_energy;
        let [_, next_to_last, found] = outcome.energies;
        outcome.energies = [first_energy, last_energy + (next_to_last - found), last_energy];
        self.history = if self.has_double_statics() { History::Minimised } else { History::Static };
        self.host_list = None;
        sign_of_life.read(gpu).await?;
        Ok(outcome)
    }

    /// A fix that changes forces in a run, but cannot do so on the host.
    pub(super) fn fix_without_static_force(&self, scope: Scope<'_>) -> Option<&FixEntry> {
        let sample = Sample::empty(&self.system, self.step);
        let scope = scope.at(&self.system, &sample, self.clock);
        self.fixes
            .iter()
            .find(|entry| matches!(entry.fix.in_statics(), Statics::Absent) && entry.has_force(scope))
    }

    /// Whether the energies of `run 0` and of a minimisation's ends are in `f64`. If not, they are all the GPU's.
    pub(super) fn has_double_statics(&self) -> bool {
        self.system.atoms.len() <= self.most_atoms_in_double
    }

    pub(super) fn announce_single_statics(&mut self, receiver: &mut dyn Receiver) -> Result<()> {
        if self.has_double_statics() || std::mem::replace(&mut self.has_announced_single, true) {
            return Ok(());
        }
        receiver.notice(&format!(
            "with more than {} atoms, the energies of `run 0` and `minimize` are both in single precision, \
             and off by about 1e-6 of their size",
            self.most_atoms_in_double
        ))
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
            Some(gpu) => {
                self.sample_on_gpu(
                    gpu,
                    scope,
                    needs.of_potential() | Needs::ATOMS,
                    Purpose::MeasureWithoutFixes,
                )
                .await?
            }
            None => self.sample_on_host(needs)?,
        };
        // No step was taken, so the host's atoms are still the truth.
        self.truth.host_caught_up();
        self.set_engine_aside();
        self.continuation.signature = None;
        sample.complete(&self.system, needs);

        let mut forces: Vec<_> =
            sample.system.iter().flat_map(|system| &system.atoms).map(|atom| atom.force).collect();
        let (mut reports, mut energy) = (Vec::new(), sample.totals.energy);
        for entry in &self.fixes {
            let scope = scope.at(&self.system, &sample, self.clock);
            let column = entry.column.map(|id| self.system.columns.find(id)).transpose()?;
            let column = column.map_or(&[][..], |(_, column)| &column.values);
            let adjusted = match entry.fix.in_statics() {
                Statics::Applied(force) => {
                    force.adjust_forces(StaticForces { scope, column, forces: &mut forces }).map(Some)
                }
                Statics::Absent | Statics::Bath => Ok(None),
            };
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
        let Some(gpu) = gpu else { return self.sample_on_host(needs) };
        self.take_in_edits();
        // The GPU's forces are overwritten, so a run must get the last ones from the host.
        self.set_engine_aside();
        let continuation = self.continuation.clone();
        self.continuation.signature = None;
        let sample = self
            .sample_on_gpu(gpu, scope, needs | Needs::TOTALS | Needs::ATOMS, Purpose::MeasureWithoutFixes)
            .await;
        self.continuation = continuation;
        self.truth.host_caught_up();
        self.set_engine_aside();
        sample
    }

    fn sample_on_host(&mut self, needs: Needs) -> Result<Sample> {
        let field = self.field()?;
        self.edit().settle();
        let HostForces { forces, energies, virial } =
            host_forces::evaluate(&field, &self.system, &mut self.host_list)?;
        let mut system = self.system.clone();
        system.atoms.iter_mut().zip(forces).for_each(|(atom, force)| atom.force = force);
        let mut sample = Sample {
            holds: Needs::TOTALS | Needs::ATOMS,
            totals: Totals { virial, ..Totals::default() },
            system: Some(system),
            ..Sample::empty(&self.system, self.step)
        };
        sample.set_energies(energies);
        if !needs.quantities().is_empty() {
            let (shares, _) = host::evaluate(&field, &self.system)?;
            sample.holds = Needs { energies: true, virials: true, centroids: true, ..sample.holds };
            sample.energies = shares.iter().map(|share| share.energy).collect();
            sample.virials = shares.iter().map(|share| share.virial).collect();
            sample.centroids = shares.iter().map(|share| share.centroid).collect();
        }
        Ok(sample)
    }
}
