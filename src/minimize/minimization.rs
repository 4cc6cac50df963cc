//! The loop of a minimisation, which chooses between a round on the GPU and an iteration on the host, and says when to stop.

use super::coordinates::{Coordinates, Point};
use super::descent::Descent;
use super::fire::Fire;
use super::quickmin::Quickmin;
use super::round::{Habits, Round, Start};
use super::{Goal, Landscape, Norm, Outcome, RoundEnd, Settings, Stop, Style, mobilities};
use crate::dynamics::fixes::BoxRelax;
use crate::error::{Result, ensure};
use crate::system::System;

/// The landscape as a function of a vector.
pub(super) struct Ground<'a, L> {
    landscape: &'a mut L,
    pub coordinates: Coordinates,
    /// On the GPU, and in `f64`.
    evaluations: [u64; 2],
}

impl<L: Landscape> Ground<'_, L> {
    pub fn at(&mut self, place: Vec<f64>) -> Result<Point> {
        self.coordinates.put(&place, self.landscape.system());
        self.landscape.atoms().cell.check()?;
        self.here(place)
    }

    /// The same, for the place that the system is at.
    fn here(&mut self, place: Vec<f64>) -> Result<Point> {
        let (sample, energy) = self.landscape.evaluate()?;
        self.evaluations[1] += 1;
        Ok(self.coordinates.point(place, self.landscape.atoms(), &sample, energy))
    }

    /// How much of a difference between two energies may be rounding.
    pub fn noise(&self, point: &Point) -> f64 {
        1e-13 * point.energy.abs()
    }
}

enum Method {
    Descent(Descent),
    Fire(Fire),
    Quickmin(Quickmin),
}

impl Method {
    fn new(system: &System, settings: Settings, timestep: f64) -> Self {
        match settings.style {
            Style::Fire => Self::Fire(Fire::new(mobilities(system), settings.fire, timestep)),
            Style::Quickmin => Self::Quickmin(Quickmin::new(mobilities(system), timestep)),
            style => Self::Descent(Descent::new(style == Style::ConjugateGradient)),
        }
    }
}

/// A minimisation under way. Between iterations, the system is at its point.
struct Minimization<'a, L> {
    ground: Ground<'a, L>,
    settings: Settings,
    goal: Goal,
    cutoff: f64,
    timestep: f64,
    point: Point,
    iterations: u64,
    /// The change of energy in the latest iteration.
    last_change: f64,
    /// What the host's iterations have learnt since the latest round, and what the rounds have.
    method: Option<Method>,
    habits: Habits,
    /// The iteration up to which the host goes on after a round that was of no use, and how many it takes after the next.
    host_until: u64,
    host_spell: u64,
}

impl<L: Landscape> Minimization<'_, L> {
    fn reason_to_stop(&self) -> Option<Stop> {
        let (force, goal) = (self.ground.coordinates.norm(&self.point, self.settings.norm), self.goal);
        let reasons = [
            (force < goal.force_tolerance, Stop::ForceTolerance),
            (force == 0.0, Stop::ZeroForces),
            (self.iterations > 0 && self.evaluations() > goal.evaluations, Stop::Evaluations),
            (self.iterations >= goal.iterations, Stop::Iterations),
        ];
        reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }

    fn evaluations(&self) -> u64 {
        self.ground.evaluations.iter().sum()
    }

    fn meets_energy_tolerance(&self, tolerance: f64) -> bool {
        let scale = 0.5 * (self.point.energy.abs() + (self.point.energy - self.last_change).abs() + 1e-8);
        self.last_change.abs() < tolerance * scale
    }

    async fn iterate_on_host(&mut self) -> Result<Option<Stop>> {
        let Self { ground, point, settings, timestep, .. } = self;
        let method =
            self.method.get_or_insert_with(|| Method::new(ground.landscape.atoms(), *settings, *timestep));
        let (next, is_settled) = match method {
            Method::Descent(descent) => (descent.step(ground, point)?, true),
            Method::Fire(fire) => {
                let place = fire.step(&point.place, &point.gradient, &ground.coordinates).await?;
                (place.map(|place| ground.at(place)).transpose()?, fire.is_settled())
            }
            Method::Quickmin(quickmin) => {
                let place = quickmin.step(&point.place, &point.gradient, &ground.coordinates).await?;
                (Some(ground.at(place)?), quickmin.is_settled())
            }
        };
        let Some(next) = next else {
            ground.coordinates.put(&point.place, ground.landscape.system());
            return Ok(Some(if settings.style == Style::Fire { Stop::Uphill } else { Stop::LineSearch }));
        };
        (self.last_change, self.point) = (next.energy - point.energy, next);
        self.iterations += 1;
        let has_settled = is_settled && self.meets_energy_tolerance(self.goal.energy_tolerance);
        self.ground.coordinates.follow_thickness(&mut self.point);
        if !self.ground.landscape.iterated(self.point.cell_energy).await? {
            return Ok(Some(Stop::Interrupted));
        }
        if self.ground.coordinates.renew_reference(&self.point.place, [self.iterations - 1, self.iterations])
        {
            self.point = self.ground.here(std::mem::take(&mut self.point.place))?;
        }
        Ok(has_settled.then_some(Stop::EnergyTolerance))
    }

    async fn take_round(&mut self) -> Result<Option<Stop>> {
        let Self { settings, iterations: before, habits, cutoff, timestep, .. } = *self;
        let goal = Goal {
            iterations: self.goal.iterations - before,
            evaluations: self.goal.evaluations.saturating_sub(self.evaluations()),
            ..self.goal
        };
        let (Ground { landscape, coordinates, evaluations }, point) = (&mut self.ground, &self.point);
        let round = Round::new(Start {
            coordinates,
            point,
            settings,
            goal,
            iterations: before,
            habits,
            cutoff,
            timestep,
            force_error: landscape.atoms().splitting.map_or(0.0, |splitting| splitting.errors[1]),
        });
        let RoundEnd { progress, word_lengths, is_interrupted } = landscape.take_round(&round).await?;
        let (place, iterations) =
            (round.place(landscape.atoms(), &progress, word_lengths), progress.iterations());
        let (is_amplified, stop) = (round.is_amplified(), round.stop(&progress));
        (self.habits, self.method, self.iterations) = (round.habits(&progress), None, before + iterations);
        if iterations > 0 {
            self.last_change = round.last_change(&progress);
        }
        evaluations[0] += progress.evaluations();
        coordinates.renew_reference(&place, [before, self.iterations]);

        let mut next = self.ground.at(place)?;
        let (has_halved, rise) = (next.square < 0.5 * self.point.square, next.energy - self.point.energy);
        // Where a potential has a kink, amplified forces are not linear, and such a round may go astray.
        let has_strayed = is_amplified && !has_halved && rise > self.ground.noise(&next);
        if has_strayed {
            next = self.ground.at(std::mem::take(&mut self.point.place))?;
        }
        self.point = next;
        self.ground.coordinates.follow_thickness(&mut self.point);
        if iterations == 0 || !(has_halved || (iterations >= 10 && rise < -self.ground.noise(&self.point))) {
            (self.host_until, self.host_spell) =
                (self.iterations + self.host_spell, self.host_spell.saturating_mul(4));
        }
        Ok(match stop {
            _ if is_interrupted => Some(Stop::Interrupted),
            // The GPU has only estimated the energy that the tolerance is a share of.
            Some(Stop::EnergyTolerance)
                if has_strayed || !self.meets_energy_tolerance(self.goal.energy_tolerance.max(1e-16)) =>
            {
                None
            }
            stop => stop,
        })
    }
}

pub(crate) async fn minimize(
    landscape: &mut impl Landscape,
    settings: Settings,
    goal: Goal,
    relax: Option<BoxRelax>,
    [cutoff, timestep]: [f64; 2],
) -> Result<Outcome> {
    ensure!(
        !settings.style.is_damped_dynamics() || relax.is_none(),
        "`fix box/relax` needs the minimiser cg or sd, not fire or quickmin"
    );
    let (coordinates, start) = Coordinates::new(landscape.atoms(), relax, settings.max_move)?;
    let mut ground = Ground { landscape, coordinates, evaluations: [0; 2] };
    let point = ground.here(start)?;
    let norms = |ground: &Ground<'_, _>, point: &Point| {
        [Norm::Two, Norm::Infinity].map(|norm| ground.coordinates.norm(point, norm))
    };
    let (first_energy, first_forces, habits) = (point.energy, norms(&ground, &point), Habits::new(&settings));
    let mut minimization = Minimization {
        ground,
        settings,
        goal,
        cutoff,
        timestep,
        point,
        iterations: 0,
        last_change: 0.0,
        method: None,
        habits,
        host_until: 0,
        host_spell: 4,
    };
    let reason = loop {
        if let Some(reason) = minimization.reason_to_stop() {
            break reason;
        }
        let Minimization { ground: Ground { landscape, .. }, iterations, host_until, .. } = &mut minimization;
        if *iterations > 0 {
            landscape.hold_output()?;
        }
        let ended = match landscape.prefers_gpu() && iterations >= host_until {
            true => minimization.take_round().await?,
            false => minimization.iterate_on_host().await?,
        };
        if let Some(reason) = ended {
            break reason;
        }
    };
    let Minimization { ground, point, iterations, last_change, .. } = minimization;
    Ok(Outcome {
        reason,
        energies: [first_energy, point.energy - last_change, point.energy],
        cell_energy: point.cell_energy,
        forces: [first_forces, norms(&ground, &point)],
        iterations,
        evaluations: ground.evaluations,
    })
}
