//! Energy minimisation. Forces come from the GPU while they are well above its noise, and from the `f64`
//! potential after that, or throughout where that is faster. A minimisation always ends in `f64`, so its reason for stopping is true.

mod coordinates;
mod descent;
mod fire;
mod quickmin;

use self::coordinates::{Coordinates, Point};
use self::descent::Descent;
use self::fire::Fire;
pub(crate) use self::fire::FireSettings;
use self::quickmin::Quickmin;
use crate::dynamics::fixes::BoxRelax;
use crate::error::{Result, ensure};
use crate::measure::Sample;
use crate::system::System;

/// The root mean square force, as a share of the energy per atom over the cutoff, under which the GPU's
/// rounding, about 2e-6 on that scale, would mislead a search.
const NOISE_FLOOR: f64 = 3e-5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Style {
    #[default]
    ConjugateGradient,
    SteepestDescent,
    Fire,
    Quickmin,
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

#[derive(Clone, Copy, Debug)]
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
    /// Whether every evaluation is to be in `f64`.
    fn is_always_precise(&self) -> bool;

    /// The system, to be moved.
    fn system(&mut self) -> &mut System;

    /// The atoms with their total forces, and the energy that those belong to: in `f64` if `precise`.
    async fn evaluate(&mut self, precise: bool) -> Result<(Sample, f64)>;

    /// Whether the latest iteration is one that output is due at.
    fn has_output(&mut self) -> Result<bool>;

    /// Gives that output, with the system at the iteration's end.
    async fn show(&mut self, precise: bool) -> Result<()>;

    /// Told that the system is at an iteration's end, with the work done on its cell. Says whether to go on.
    async fn iterated(&mut self, cell_energy: f64) -> bool;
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

/// The landscape as a function of a vector.
struct Ground<'a, L> {
    landscape: &'a mut L,
    coordinates: Coordinates,
    precise: bool,
    evaluations: [u64; 2],
}

impl<L: Landscape> Ground<'_, L> {
    async fn at(&mut self, place: Vec<f64>) -> Result<Point> {
        self.coordinates.put(&place, self.landscape.system());
        self.landscape.system().cell.check()?;
        let (sample, energy) = self.landscape.evaluate(self.precise).await?;
        self.evaluations[usize::from(self.precise)] += 1;
        Ok(self.coordinates.point(place, &sample, energy))
    }

    /// How much of a difference between two energies may be rounding.
    fn noise(&self, point: &Point) -> f64 {
        point.energy.abs()
            * if self.precise { 1e-13 } else { 1e-6 / (self.coordinates.atoms() as f64).sqrt() }
    }
}

enum Method {
    Descent(Descent),
    Fire(Fire),
    Quickmin(Quickmin),
}

pub(crate) async fn minimize(
    landscape: &mut impl Landscape,
    settings: Settings,
    goal: Goal,
    relax: Option<BoxRelax>,
    [cutoff, timestep]: [f64; 2],
) -> Result<Outcome> {
    ensure!(
        !matches!(settings.style, Style::Fire | Style::Quickmin) || relax.is_none(),
        "`fix box/relax` needs the minimiser cg or sd, not fire or quickmin"
    );
    let reset_every = relax.as_ref().map_or(0, |relax| relax.reset_every);
    let (coordinates, start) = Coordinates::new(landscape.system(), relax, settings.max_move)?;
    let mut method = match settings.style {
        Style::Fire => Method::Fire(Fire::new(landscape.system(), settings.fire, timestep)),
        Style::Quickmin => Method::Quickmin(Quickmin::new(landscape.system(), timestep)),
        style => Method::Descent(Descent::new(style == Style::ConjugateGradient)),
    };
    let mut ground =
        Ground { precise: landscape.is_always_precise(), landscape, coordinates, evaluations: [0; 2] };
    let mut point = ground.at(start).await?;
    let norms = |coordinates: &Coordinates, point: &Point| {
        [Norm::Two, Norm::Infinity].map(|norm| coordinates.norm(point, norm))
    };
    let (first_energy, first_forces, atoms) =
        (point.energy, norms(&ground.coordinates, &point), ground.coordinates.atoms() as f64);
    let (mut iterations, mut previous_energy, mut ended) = (0, point.energy, None);

    let reason = loop {
        let force = ground.coordinates.norm(&point, settings.norm);
        let reasons = [
            (force < goal.force_tolerance, Stop::ForceTolerance),
            (force == 0.0, Stop::ZeroForces),
            (iterations > 0 && ground.evaluations.iter().sum::<u64>() > goal.evaluations, Stop::Evaluations),
            (iterations >= goal.iterations, Stop::Iterations),
        ];
        let reason = ended.take().or(reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason)));
        let rms = (dot(&point.gradient, &point.gradient) / (3.0 * atoms)).sqrt();
        if !ground.precise && (reason.is_some() || rms < NOISE_FLOOR * point.energy.abs() / (atoms * cutoff))
        {
            ground.precise = true;
            previous_energy -= point.energy;
            point = ground.at(point.place).await?;
            previous_energy += point.energy;
            continue;
        }
        if let Some(reason) = reason {
            break reason;
        }
        let (next, settled) = match &mut method {
            Method::Descent(descent) => (descent.step(&mut ground, &point).await?, true),
            Method::Fire(fire) => (fire.step(&mut ground, &point).await?, fire.is_settled()),
            Method::Quickmin(quickmin) => {
                (Some(quickmin.step(&mut ground, &point).await?), quickmin.is_settled())
            }
        };
        let Some(next) = next else {
            ended = Some(if settings.style == Style::Fire { Stop::Uphill } else { Stop::LineSearch });
            continue;
        };
        // An iteration is shown only now that it is known not to be the last, which is shown in another precision.
        if iterations > 0 && ground.landscape.has_output()? {
            ground.coordinates.put(&point.place, ground.landscape.system());
            ground.landscape.show(ground.precise).await?;
            ground.coordinates.put(&next.place, ground.landscape.system());
        }
        (previous_energy, point, iterations) = (point.energy, next, iterations + 1);
        let scale = 0.5 * (point.energy.abs() + previous_energy.abs() + 1e-8);
        ended = (settled && (point.energy - previous_energy).abs() < goal.energy_tolerance * scale)
            .then_some(Stop::EnergyTolerance);
        ground.coordinates.follow_thickness(&mut point);
        if !ground.landscape.iterated(point.cell_energy).await {
            break Stop::Interrupted;
        }
        if iterations.checked_rem(reset_every) == Some(0) && ground.coordinates.renew_reference(&point.place)
        {
            point = ground.at(point.place).await?;
        }
    };
    ground.coordinates.put(&point.place, ground.landscape.system());
    let forces = [first_forces, norms(&ground.coordinates, &point)];
    Ok(Outcome {
        reason,
        energies: [first_energy, previous_energy, point.energy],
        cell_energy: point.cell_energy,
        forces,
        iterations,
        evaluations: ground.evaluations,
    })
}

/// Stops the atoms, as LAMMPS's damped dynamics leave them, and returns each coordinate's acceleration by a unit of force.
fn stop_atoms(system: &mut System) -> Vec<f64> {
    system.atoms.iter_mut().for_each(|atom| atom.velocity = glam::DVec3::ZERO);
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
