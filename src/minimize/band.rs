//! The nudged elastic band, with the tangent of Henkelman and Jónsson (J. Chem. Phys. 113, 9978) and the climbing image of Henkelman,
//! Uberuaga and Jónsson (J. Chem. Phys. 113, 9901). This is its arithmetic; `driver/band.rs` has the loop.

use bytemuck::cast_slice;
use glam::DVec3;

use super::fire::Fire;
use super::quickmin::Quickmin;
use super::{Settings, Style, Whole, largest};
use crate::dynamics::fixes::Springs;
use crate::error::Result;
use crate::universe::Replica;

/// What the replicas meet in.
pub(crate) const COMMAND: &str = "neb";

pub(crate) fn dot(one: &[DVec3], other: &[DVec3]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one.dot(*other)).sum()
}

pub(crate) fn norm(vector: &[DVec3]) -> f64 {
    dot(vector, vector).sqrt()
}

/// The cosine of the angle between two vectors, unless one has no length.
pub(crate) fn cosine(one: &[DVec3], other: &[DVec3]) -> Option<f64> {
    Some(dot(one, other) / (norm(one) * norm(other)))
        .filter(|cosine| cosine.is_finite())
        .map(|cosine| cosine.clamp(-1.0, 1.0))
}

/// What each image must know of all.
#[derive(Clone, Copy)]
pub(crate) struct Knot {
    pub energy: f64,
    /// Its distance from the image before.
    pub spacing: f64,
}

/// One image's place in the band.
pub(crate) struct Image<'a> {
    pub number: usize,
    pub knots: &'a [Knot],
    /// The ways from the image before and to the one after. They are zero for atoms outside the springs' group, and beyond an end.
    pub ways: [&'a [DVec3]; 2],
    pub climber: Option<usize>,
    /// Its energy at the start.
    pub first_energy: f64,
}

/// What the band does to one image's forces.
pub(crate) struct Nudge {
    /// Of unit length, or zero where images coincide.
    pub tangent: Vec<DVec3>,
    along: Along,
    /// A force across the path, or nothing.
    across: Vec<DVec3>,
    /// The forces that it was last applied to.
    pub true_forces: Vec<DVec3>,
}

/// What becomes of the force along the tangent.
#[derive(Clone, Copy)]
enum Along {
    Kept,
    Reversed,
    Replaced(f64),
    /// Replaced by a force of this size in the same direction, which is downhill.
    Downhill(f64),
}

impl Image<'_> {
    fn tangent(&self) -> Vec<DVec3> {
        let energy =
            |number: usize| self.knots.get(number).map(|knot| knot.energy - self.knots[self.number].energy);
        let weights = match (energy(self.number.wrapping_sub(1)), energy(self.number + 1)) {
            (Some(before), Some(after)) if before < 0.0 && after > 0.0 => [0.0, 1.0],
            (Some(before), Some(after)) if before > 0.0 && after < 0.0 => [1.0, 0.0],
            (Some(before), Some(after)) if before != 0.0 || after != 0.0 => {
                let (least, most) = (before.abs().min(after.abs()), before.abs().max(after.abs()));
                if after > before { [least, most] } else { [most, least] }
            }
            _ => [1.0, 1.0],
        };
        let mixed: Vec<_> = self.ways[0]
            .iter()
            .zip(self.ways[1])
            .map(|(&from, &to)| weights[0] * from + weights[1] * to)
            .collect();
        let length = norm(&mixed);
        mixed.into_iter().map(|part| if length > 0.0 { part / length } else { DVec3::ZERO }).collect()
    }

    /// How far it is past its place on an evenly spaced path, in mean spacings. The two sides of a climber are spaced apart.
    fn lead(&self) -> f64 {
        let [first, last] = match self.climber {
            Some(climber) if climber > self.number => [0, climber],
            climber => [climber.unwrap_or(0), self.knots.len() - 1],
        };
        let length = |to: usize| self.knots[first + 1..=to].iter().map(|knot| knot.spacing).sum::<f64>();
        let spacing = length(last) / (last - first) as f64;
        if spacing > 0.0 { length(self.number) / spacing - (self.number - first) as f64 } else { 0.0 }
    }

    pub fn nudge(&self, springs: &Springs) -> Nudge {
        let (&Self { number, knots, ways: [from, to], .. }, tangent) = (self, self.tangent());
        let end = [0, knots.len() - 1].iter().position(|&end| end == number);
        let along = match end.map(|end| springs.ends[end]) {
            Some(None) => Along::Kept,
            Some(Some(stiffness)) => {
                let target = if number > 0 && springs.last_follows_first {
                    knots[0].energy
                } else {
                    self.first_energy
                };
                Along::Downhill(stiffness * (knots[number].energy - target))
            }
            None if self.climber == Some(number) => Along::Reversed,
            None if springs.is_ideal => Along::Replaced(-0.5 * springs.stiffness * self.lead()),
            None => Along::Replaced(springs.stiffness * (knots[number + 1].spacing - knots[number].spacing)),
        };
        let mut across = Vec::new();
        // As in LAMMPS, it acts on the climber too. An end has no angle.
        if let Some(cosine) = (springs.straightening > 0.0).then(|| cosine(from, to)).flatten() {
            // The switch of Jónsson, Mills and Jacobsen (1998): 0 on a straight path, and 1 at a right angle or a sharper one.
            let strength =
                0.5 * springs.straightening * (1.0 + libm::cos(std::f64::consts::PI * cosine.max(0.0)));
            let bend: Vec<_> = from.iter().zip(to).map(|(from, to)| to - from).collect();
            let parallel = dot(&bend, &tangent);
            across =
                bend.iter().zip(&tangent).map(|(bend, unit)| strength * (bend - parallel * unit)).collect();
        }
        Nudge { tangent, along, across, true_forces: Vec::new() }
    }
}

impl Nudge {
    pub fn apply(&mut self, forces: &mut [DVec3]) {
        forces.clone_into(&mut self.true_forces);
        let parallel = dot(forces, &self.tangent);
        let change = match self.along {
            Along::Kept => return,
            Along::Reversed => -2.0 * parallel,
            Along::Replaced(force) => force - parallel,
            Along::Downhill(force) => {
                if parallel < 0.0 {
                    -force - parallel
                } else {
                    force - parallel
                }
            }
        };
        forces.iter_mut().zip(&self.tangent).for_each(|(force, unit)| *force += change * unit);
        forces.iter_mut().zip(&self.across).for_each(|(force, across)| *force += across);
    }
}

/// One image's part of the damped dynamics that move the whole band as one vector. Its forces are no gradient, so a line search cannot serve.
pub(crate) struct Damped {
    method: Method,
    band: AllImages,
}

enum Method {
    Fire(Fire),
    Quickmin(Quickmin),
}

struct AllImages {
    replica: Replica,
    max_move: f64,
}

impl Whole for AllImages {
    async fn sums(&self, own: [f64; 2]) -> Result<[f64; 2]> {
        let all = self.replica.meet(COMMAND, own).await?;
        Ok([0, 1].map(|sum| all.iter().map(|parts| parts[sum]).sum()))
    }

    async fn reach(&self, velocity: &[f64]) -> Result<f64> {
        Ok(self.max_move / largest(&self.replica.meet(COMMAND, largest(velocity)).await?))
    }
}

impl Damped {
    /// It starts from rest. `mobility` is each coordinate's acceleration by a unit of force.
    pub fn new(replica: Replica, settings: Settings, mobility: Vec<f64>, timestep: f64) -> Self {
        let method = match settings.style {
            Style::Fire => Method::Fire(Fire::new(mobility, settings.fire, timestep)),
            _ => Method::Quickmin(Quickmin::new(mobility, timestep)),
        };
        Self { method, band: AllImages { replica, max_move: settings.max_move } }
    }

    /// The image's next positions, and whether the move to them is fast enough for a small change of energy to mean a minimum. There are none
    /// once FIRE has gone uphill too often.
    pub async fn step(
        &mut self,
        positions: &[DVec3],
        forces: &[DVec3],
    ) -> Result<Option<(Vec<DVec3>, bool)>> {
        let (place, gradient) = (cast_slice(positions), Vec::from_iter(forces.iter().map(|force| -force)));
        let moved = match &mut self.method {
            Method::Fire(fire) => fire
                .step(place, cast_slice(&gradient), &self.band)
                .await?
                .map(|next| (next, fire.is_settled())),
            Method::Quickmin(quickmin) => {
                Some((quickmin.step(place, cast_slice(&gradient), &self.band).await?, quickmin.is_settled()))
            }
        };
        Ok(moved.map(|(next, is_settled)| (cast_slice(&next).to_vec(), is_settled)))
    }
}

#[cfg(test)]
#[test]
fn a_held_end_is_pushed_along_the_path_towards_its_energy() {
    let (group, ends) = (crate::system::Group::ALL, [Some(2.0); 2]);
    let springs = Springs {
        group,
        stiffness: 1.0,
        straightening: 0.0,
        is_ideal: false,
        ends,
        last_follows_first: true,
    };
    let knots = [1.0, 5.0, 0.25].map(|energy| Knot { energy, spacing: 1.0 });
    // The path rises from both ends. The first is 0.5 above its target, and the last 0.75 below the first.
    for (number, ways, slope, expected) in
        [(0, [DVec3::ZERO, DVec3::X], -3.0, -1.0), (2, [DVec3::X, DVec3::ZERO], 3.0, -1.5)]
    {
        let image =
            Image { number, knots: &knots, ways: [&ways[..1], &ways[1..]], climber: None, first_energy: 0.5 };
        let mut forces = [DVec3::new(slope, 7.0, 0.0)];
        image.nudge(&springs).apply(&mut forces);
        assert_eq!(forces, [DVec3::new(expected, 7.0, 0.0)]);
    }
}
