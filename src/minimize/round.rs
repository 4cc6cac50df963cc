//! A round: iterations on the GPU, from one evaluation in `f64` to the next.
//!
//! A plain round goes on until the goal is met, or until the forces are as small as their rounding. After that, rounds are
//! *amplified*. So near a minimum, forces are linear in the displacement. The GPU therefore starts from the `f64` forces times a
//! large factor, and relaxes those; the atoms then move by its displacements over that factor. This is iterative refinement:
//! each such round gains two digits for one evaluation in `f64`.

use glam::DVec3;
use rayon::prelude::*;

use super::coordinates::{Coordinates, Point};
use super::steering::{GpuFire, Minimizer, Parameters, Steering, outcome};
use super::{Goal, Norm, Settings, Stop, Style, largest, quickmin};
use crate::dynamics::{Fix, Upper};
use crate::gpu::Layout;
use crate::state::FixState;
use crate::system::{ATOMS_A_THREAD, ColumnId, System, Tensor};

/// Root mean square forces, as shares of the energy per atom over the cutoff: about the GPU's rounding, and what an
/// amplified round starts from. No force is amplified past the last.
pub(crate) const NOISE: f64 = 2e-6;
const AMPLIFIED: [f64; 2] = [3e-3, 3e-2];
/// Where the GPU's forces are coarser, so many times their error takes the place of that energy over the cutoff. Rounds are then amplified
/// from three times the error on.
const COARSE_SCALE: f64 = 1e4;
/// What an amplified round lowers the forces by. Further down, the forces' curvature would mislead it.
const GAIN_OF_A_ROUND: f64 = 1e-2;

/// What one round passes on to the next.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// The distance over the force that the latest line search ended with.
    guess: f64,
    /// FIRE's.
    timestep: f32,
    mixing: f32,
}

impl Habits {
    pub fn new(settings: &Settings) -> Self {
        Self { guess: f64::MAX, timestep: 1.0, mixing: settings.fire.alpha0 as f32 }
    }
}

/// A minimisation as far as it has come.
pub(super) struct Start<'a> {
    pub coordinates: &'a Coordinates,
    pub point: &'a Point,
    pub settings: Settings,
    /// With the iterations and the evaluations that are left.
    pub goal: Goal,
    pub iterations: u64,
    pub habits: Habits,
    pub cutoff: f64,
    pub timestep: f64,
    /// What the GPU's forces are off by besides their rounding, as those of a mesh of charges are.
    pub force_error: f64,
}

pub(crate) struct Round<'a> {
    start: Start<'a>,
    amplification: f64,
    /// What the GPU multiplies forces by, which brings their products into the range of its sums.
    gain: f64,
    noise: f64,
}

/// How far a round has come.
#[derive(Clone, Copy)]
pub(crate) struct Progress(Steering);

impl Progress {
    pub fn of(state: &FixState) -> Self {
        Self(state.memory().unwrap_or(Steering::zero()))
    }

    pub fn iterations(&self) -> u64 {
        self.0.iterations.into()
    }

    pub(super) fn evaluations(&self) -> u64 {
        self.0.evaluations.into()
    }

    pub fn is_over(&self) -> bool {
        self.0.outcome != outcome::GOING
    }
}

fn count(number: u64) -> u32 {
    number.min(i32::MAX as u64) as u32
}

/// Keeps a number well within the range of `f32`.
fn single(number: f64) -> f32 {
    number.clamp(-1e30, 1e30) as f32
}

impl<'a> Round<'a> {
    pub(super) fn new(start: Start<'a>) -> Self {
        let (point, atoms) = (start.point, start.coordinates.atoms() as f64);
        let (rms, strongest) = ((point.square / (3.0 * atoms)).sqrt(), largest(&point.gradient));
        let scale = (point.energy.abs() / (atoms * start.cutoff)).max(COARSE_SCALE * start.force_error);
        let amplification = (AMPLIFIED[0] * scale / rms).min(AMPLIFIED[1] * scale / strongest);
        let amplification =
            if amplification > 10.0 && amplification.is_finite() { amplification } else { 1.0 };
        let noise = match amplification {
            1.0 => (NOISE * scale).max(start.force_error).min(0.1 * rms),
            _ => GAIN_OF_A_ROUND * amplification * rms,
        };
        Self { amplification, gain: (1e3 / (amplification * strongest)).clamp(1e-12, 1e18), noise, start }
    }

    /// Whether the GPU's atoms are not where the system's are, so that nothing can be measured on them.
    pub fn is_amplified(&self) -> bool {
        self.amplification > 1.0
    }

    fn parameters(&self, system: &System) -> Parameters {
        let Self {
            start: Start { coordinates, point, settings, goal, cutoff, timestep, iterations, .. },
            gain,
            ..
        } = *self;
        let (fire, components) = (settings.fire, 3.0 * coordinates.atoms() as f64);
        // The margins make it rare that `f64` finds a tolerance just missed.
        let rounding = self.noise * if settings.norm == Norm::Two { components.sqrt() } else { 5.0 };
        let force_tolerance = self.amplification * goal.force_tolerance;
        // No smaller change shows in an energy in `f64`.
        let energy_tolerance =
            if goal.energy_tolerance > 0.0 { 0.99 * goal.energy_tolerance.max(1e-16) } else { 0.0 };
        let lightest = system.masses.iter().copied().fold(f64::MAX, f64::min);
        let mut parameters = Parameters {
            gain: gain as f32,
            norm: settings.norm as u32,
            force_tolerance: single(gain * (force_tolerance - rounding.min(0.1 * force_tolerance))),
            noise_square: single(components * (gain * self.noise).powi(2)),
            energy_tolerance: single(energy_tolerance),
            least_change: single(energy_tolerance * point.energy * self.amplification.powi(2)),
            most_iterations: count(goal.iterations),
            most_evaluations: count(goal.evaluations),
            // Further moves would be taken for a blow-up.
            max_move: settings.max_move.min(0.2 * cutoff.min(system.cell.least_period())) as f32,
            patience: if settings.style.is_damped_dynamics() { 100 } else { 10 },
            tiny_move: (1e-5 * cutoff) as f32,
            is_amplified: self.is_amplified().into(),
            lightest: lightest as f32,
            unit_stride: single(timestep.powi(2) / (lightest * system.units.mvv_to_energy() * gain)),
            settling: count(if settings.style == Style::Fire {
                fire.delaystep
            } else {
                quickmin::GATHERING_SPEED
            }),
            fire: GpuFire {
                delay: count(fire.delaystep),
                most_uphill: count(fire.vdfmax.max(1)),
                // A round starts from rest, which is no reason to slow down.
                first_shrinking: count(fire.delaystep * u64::from(fire.initialdelay))
                    .max(u32::from(iterations > 0)),
                growth: fire.dtgrow as f32,
                shrinkage: fire.dtshrink as f32,
                longest: fire.tmax as f32,
                shortest: fire.tmin as f32,
                first_mixing: fire.alpha0 as f32,
                mixing_decay: fire.alphashrink as f32,
                step_back: if fire.halfstepback { 0.5 } else { 0.0 },
            },
            ..Parameters::zero()
        };
        coordinates.describe_cell(point, self.amplification, iterations, &mut parameters);
        parameters
    }

    /// The fix that takes the round, and the columns that it adds to the system, which must be at the round's start.
    pub fn fix(&self, system: &mut System, first_step: i64) -> (Box<dyn Fix>, Vec<ColumnId>) {
        let Start { coordinates, habits: Habits { guess, timestep, mixing }, settings, .. } = self.start;
        let mut start = Steering::zero();
        (start.guess, start.timestep, start.mixing) = (single(guess / self.gain), timestep, mixing);
        (start.least_square, start.cell.reference) = (f32::MAX, Upper::of_matrix(coordinates.reference));
        let mut column = |factor: f64| {
            let values = system
                .atoms
                .par_iter()
                .with_min_len(ATOMS_A_THREAD)
                .map(|atom| factor * atom.force)
                .collect();
            system.columns.add_written(values)
        };
        let columns = [column(0.0), column(0.0)];
        let offset = self.is_amplified().then(|| column(self.amplification));
        let (style, parameters, relaxes) = (settings.style, self.parameters(system), coordinates.has_cell());
        let fix = Minimizer { style, parameters, start, first_step, relaxes, columns, offset };
        (Box::new(fix), columns.into_iter().chain(offset).collect())
    }

    fn cell_moves(&self, Progress(steering): &Progress) -> Tensor {
        let [first, second] = steering.cell.moved.map(|moved| moved.get());
        [first.x, first.y, first.z, second.x, second.y, second.z]
    }

    /// The place that the round has reached, given the system as the GPU has it.
    pub(super) fn place(&self, fetched: &System, progress: &Progress, words: DVec3) -> Vec<f64> {
        let Start { coordinates, point, .. } = self.start;
        let mut place = coordinates.place_of(fetched, &point.place, self.cell_moves(progress));
        let (atoms, cell) = place.split_at_mut(3 * coordinates.atoms());
        // A coordinate that a fix holds still has strayed by the rounding of its words, by up to one for each move.
        let strayed = (words * (progress.evaluations() + 1) as f64).to_array();
        let coordinates_of_atoms = atoms.par_iter_mut().zip(&point.place).zip(&point.gradient).enumerate();
        coordinates_of_atoms.with_min_len(ATOMS_A_THREAD).for_each(|(index, ((now, &then), &slope))| {
            let is_held = slope == 0.0 && (*now - then).abs() <= strayed[index % 3];
            *now = if is_held { then } else { then + (*now - then) / self.amplification };
        });
        for (now, then) in cell.iter_mut().zip(&point.place[3 * coordinates.atoms()..]) {
            *now = then + (*now - then) / self.amplification;
        }
        place
    }

    /// Moves a system that has been fetched from the GPU to where the round has reached. `words` is the length of a position's
    /// word along each axis.
    pub fn put(&self, fetched: &mut System, progress: &Progress, words: DVec3) {
        self.start.coordinates.put(&self.place(fetched, progress, words), fetched);
    }

    /// The work that has been done against the target pressure.
    pub fn cell_energy(&self, progress: &Progress) -> f64 {
        let moves = self.cell_moves(progress).map(|moved| moved / self.amplification);
        self.start.coordinates.work_after(&self.start.point.place, moves, progress.0.cell.reference.matrix())
    }

    pub(super) fn habits(&self, Progress(steering): &Progress) -> Habits {
        match steering.iterations {
            0 => self.start.habits,
            _ => Habits {
                guess: f64::from(steering.guess) * self.gain,
                timestep: steering.timestep,
                mixing: steering.mixing,
            },
        }
    }

    /// The change of energy in the latest iteration.
    pub(super) fn last_change(&self, progress: &Progress) -> f64 {
        f64::from(progress.0.last_change) / self.amplification.powi(2)
    }

    /// What the GPU has found a reason to stop, if the host cannot tell that from the forces.
    pub(super) fn stop(&self, progress: &Progress) -> Option<Stop> {
        match progress.0.outcome {
            outcome::ENERGY_SETTLED => Some(Stop::EnergyTolerance),
            outcome::UPHILL => Some(Stop::Uphill),
            _ => None,
        }
    }
}
