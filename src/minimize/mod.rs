//! Energy minimisation. It starts and ends with forces in `f64`, so its reason for stopping is true. Between those, the GPU
//! iterates in rounds (`round.rs`). The host iterates in `f64` where it is faster, and where the GPU gets no further.

pub(crate) mod band;
mod coordinates;
mod descent;
mod fire;
mod minimization;
mod quickmin;
mod round;
mod steering;

use self::coordinates::Point;
pub(crate) use self::fire::FireSettings;
use self::minimization::Ground;
pub(crate) use self::minimization::minimize;
pub(crate) use self::round::{NOISE, Progress, Round};
use crate::error::Result;
use crate::measure::Sample;
use crate::system::System;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Style {
    #[default]
    ConjugateGradient,
    SteepestDescent,
    Fire,
    Quickmin,
}

impl Style {
    pub fn is_damped_dynamics(self) -> bool {
        matches!(self, Self::Fire | Self::Quickmin)
    }
}

/// How forces are compared with their tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Norm {
    /// The length of the vector of all forces.
    #[default]
    Two,
    /// The largest force on an atom.
    Max,
    /// The largest component.
    Infinity,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub style: Style,
    /// The furthest that an atom may move along an axis in one iteration.
    pub max_move: f64,
    pub norm: Norm,
    pub fire: FireSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self { style: Style::default(), max_move: 0.1, norm: Norm::default(), fire: FireSettings::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// The relative change of energy in one iteration that is small enough.
    pub energy_tolerance: f64,
    pub force_tolerance: f64,
    pub iterations: u64,
    pub evaluations: u64,
}

/// What is minimised.
pub(crate) trait Landscape {
    fn prefers_gpu(&self) -> bool;

    /// The system, to be moved.
    fn system(&mut self) -> &mut System;

    fn atoms(&self) -> &System;

    /// Leaves the total forces on the atoms, and gives their sample and the energy that they belong to, all in `f64`.
    fn evaluate(&mut self) -> Result<(Sample, f64)>;

    /// Told that the system is at an iteration's end, which may have output if another iteration follows.
    fn hold_output(&mut self) -> Result<()>;

    /// Told of an iteration on the host, with the work done on the cell. Says whether to go on.
    async fn iterated(&mut self, cell_energy: f64) -> Result<bool>;

    /// Has the GPU take a round, from the latest evaluation, and leaves the system as the GPU has it.
    async fn take_round(&mut self, round: &Round<'_>) -> Result<RoundEnd>;
}

/// The vector that damped dynamics move. A band's is spread over its replicas, which each move their own part.
pub(crate) trait Whole {
    /// Sums over all of it, from those over this part.
    async fn sums(&self, own: [f64; 2]) -> Result<[f64; 2]>;

    /// The longest that a move may last, given this part's velocity.
    async fn reach(&self, velocity: &[f64]) -> Result<f64>;
}

pub(crate) struct RoundEnd {
    pub progress: Progress,
    /// The length of a position's word along each axis.
    pub word_lengths: glam::DVec3,
    pub is_interrupted: bool,
}

/// Why a minimisation has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    ForceTolerance,
    ZeroForces,
    EnergyTolerance,
    Evaluations,
    Iterations,
    /// FIRE has gone uphill too often.
    Uphill,
    LineSearch,
    Interrupted,
}

impl Stop {
    /// As LAMMPS's log has it.
    pub fn text(self) -> &'static str {
        match self {
            Self::ForceTolerance => "force tolerance",
            Self::ZeroForces => "forces are zero",
            Self::EnergyTolerance => "energy tolerance",
            Self::Evaluations => "max force evaluations",
            Self::Iterations => "max iterations",
            Self::Uphill => "max iterations with v.f negative",
            Self::LineSearch => "linesearch alpha is zero",
            Self::Interrupted => "interrupted",
        }
    }
}

/// How a minimisation went, in LAMMPS's terms.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub reason: Stop,
    /// At the start, one iteration before the end, and at the end.
    pub energies: [f64; 3],
    /// The part of the last that is work against the target pressure.
    pub cell_energy: f64,
    /// At the start and at the end: the length of the vector of all forces, and its largest component.
    pub forces: [[f64; 2]; 2],
    pub iterations: u64,
    /// On the GPU, and in `f64`.
    pub evaluations: [u64; 2],
}

/// Each coordinate's acceleration by a unit of force.
pub(crate) fn mobilities(system: &System) -> Vec<f64> {
    let mobility = |atom| [(system.mass(atom) * system.units.mvv_to_energy()).recip(); 3];
    system.atoms.iter().flat_map(mobility).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `place + distance × direction`.
fn along(place: &[f64], distance: f64, direction: &[f64]) -> Vec<f64> {
    place.iter().zip(direction).map(|(place, direction)| place + distance * direction).collect()
}

/// The largest magnitude in a vector, and never zero.
fn largest(vector: &[f64]) -> f64 {
    vector.iter().fold(1e-300, |largest, value| value.abs().max(largest))
}
