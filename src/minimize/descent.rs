//! Conjugate gradients (Polak-Ribière) and steepest descent.
//!
//! The line search goes by the slope, which stays accurate long after differences of energy have drowned in
//! rounding. The energy only guards against stepping over a hill.

use super::{Ground, Landscape, Point, along, dot, largest};
use crate::error::Result;

/// The share of its first slope that a line may have left.
const FLATNESS: f64 = 0.1;
const MAX_TRIALS: usize = 20;

pub(super) struct Descent {
    conjugate: bool,
    /// The last direction, the gradient that it started from, and how far along it the search went.
    last: Option<(Vec<f64>, Vec<f64>, f64)>,
}

impl Descent {
    pub fn new(conjugate: bool) -> Self {
        Self { conjugate, last: None }
    }

    /// The next point, or `None` if there is no way down.
    pub fn step(&mut self, ground: &mut Ground<'_, impl Landscape>, point: &Point) -> Result<Option<Point>> {
        let downhill: Vec<_> = point.gradient.iter().map(|slope| -slope).collect();
        let last = self.last.take();
        let guess = last.as_ref().map_or(f64::MAX, |&(.., distance)| distance);
        let bent = last.filter(|_| self.conjugate).map(|(direction, gradient, _)| {
            let memory = (dot(&point.gradient, &point.gradient) - dot(&point.gradient, &gradient))
                / dot(&gradient, &gradient);
            along(&downhill, memory.max(0.0), &direction)
        });
        for direction in bent.filter(|bent| dot(bent, &point.gradient) < 0.0).into_iter().chain([downhill]) {
            if let Some((next, distance)) = search(ground, point, &direction, guess)? {
                self.last = Some((direction, point.gradient.clone(), distance));
                return Ok(Some(next));
            }
        }
        Ok(None)
    }
}

/// A lower point along a direction, and the distance to it.
fn search(
    ground: &mut Ground<'_, impl Landscape>,
    start: &Point,
    direction: &[f64],
    guess: f64,
) -> Result<Option<(Point, f64)>> {
    let (first_slope, reach) = (dot(&start.gradient, direction), ground.coordinates.reach(direction));
    // The minimum is between the first two, and the secant goes through the previous trial.
    let (mut near, mut far, mut previous) = (0.0, None, (0.0, first_slope));
    let mut distance = guess.min(reach);
    for _ in 0..MAX_TRIALS {
        if distance * largest(direction) <= f64::EPSILON * largest(&start.place) {
            return Ok(None);
        }
        let trial = ground.at(along(&start.place, distance, direction))?;
        let (slope, lower) =
            (dot(&trial.gradient, direction), trial.energy <= start.energy + ground.noise(start));
        if lower && (slope.abs() <= FLATNESS * -first_slope || (slope < 0.0 && distance >= reach)) {
            return Ok(Some((trial, distance)));
        }
        if lower && slope < 0.0 {
            near = distance;
        } else {
            far = Some(distance);
        }
        let secant = distance - slope * (distance - previous.0) / (slope - previous.1);
        previous = (distance, slope);
        distance = match far {
            Some(far) if near < secant && secant < far => secant,
            Some(far) => 0.5 * (near + far),
            None if secant > near => secant.min(reach),
            None => (4.0 * near).min(reach),
        };
    }
    // A potential with a step in it may have no flat place; any real gain is then good enough.
    if near > 0.0 {
        let trial = ground.at(along(&start.place, near, direction))?;
        return Ok((trial.energy < start.energy - ground.noise(start)).then_some((trial, near)));
    }
    Ok(None)
}
