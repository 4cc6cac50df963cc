//! Forces from the surface of a region: `fix indent`, the flat walls such as `wall/lj93`, and `wall/region`.

use std::f64::consts::{SQRT_2, TAU};

use glam::{BVec3, DVec3, Vec3};

use crate::dynamics::{
    Argument, Code, Fix, Handle, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call,
};
use crate::error::{Error, Result, error};
use crate::expr::Expr;
use crate::gpu::{shared_constants, wgsl};
use crate::measure::{FixReport, Scope, lookup};
use crate::system::{Contact, Group, Region, Shape, Tensor, outer};

/// The most faces that one wall may have.
const MOST_FACES: usize = 64;

shared_constants! {
    /// How an atom's energy depends on its distance from a face.
    pub(crate) mod law {
        INDENTER = 0;
        LJ_9_3 = 1;
        LJ_12_6 = 2;
        LJ_10_4_3 = 3;
        HARMONIC = 4;
        MORSE = 5;
    }
}

pub(super) enum Surface {
    Own(Box<Region<Expr>>),
    /// The id of a script's region.
    Named(String),
}

/// The atoms are meant to be in its region.
pub(super) struct Barrier {
    pub surface: Surface,
    /// An energy, a length, the cutoff, and for Morse's law the steepness.
    pub coefficients: [Expr; 4],
    /// The components of the force on it that the fix shows.
    pub shown: Vec<usize>,
}

pub(crate) struct Wall {
    pub(super) group: Group,
    pub(super) law: u32,
    pub(super) barriers: Vec<Barrier>,
}

/// The energy at a distance, before it is shifted to 0 at the cutoff, and the force away from the face.
fn repulsion(law: u32, [energy, length, cutoff, steepness]: [f64; 4], r: f64) -> [f64; 2] {
    let power = |exponent| (length / r).powi(exponent);
    let [value, force] = match law {
        law::INDENTER => [-r.powi(3) / 3.0, r * r],
        law::LJ_9_3 => [2.0 / 15.0 * power(9) - power(3), (1.2 * power(9) - 3.0 * power(3)) / r],
        law::LJ_12_6 => [4.0 * (power(12) - power(6)), (48.0 * power(12) - 24.0 * power(6)) / r],
        law::LJ_10_4_3 => {
            let depth = r + 0.61 / SQRT_2 * length;
            let bulk = SQRT_2 * (length / depth).powi(3);
            [
                TAU * (0.4 * power(10) - power(4) - bulk / 3.0),
                TAU * (4.0 * (power(10) - power(4)) / r - bulk / depth),
            ]
        }
        law::HARMONIC => [(cutoff - r).powi(2), 2.0 * (cutoff - r)],
        _ => {
            let decay = (-steepness * (r - length)).exp();
            [decay * (decay - 2.0), 2.0 * steepness * decay * (decay - 1.0)]
        }
    };
    [energy * value, energy * force]
}

/// It goes on from `atom 7 `.
fn passed_through() -> Error {
    error!("is on or beyond a wall")
        .help("start with all atoms on the wall's inner side; or make it stiffer, or the timestep shorter")
}

impl Barrier {
    fn region<'r>(&'r self, scope: Scope<'r>) -> Result<&'r Region<Expr>> {
        match &self.surface {
            Surface::Own(region) => Ok(region),
            Surface::Named(id) => lookup(&scope.names.regions, "region", id),
        }
    }
}

/// An indenter acts on the image of each atom that is nearest to this point, along the axes that come with it.
fn centre_of<T>(law: u32, region: &Region<T>) -> Option<(&[T; 3], BVec3)> {
    match &region.shape {
        Shape::Sphere { centre, .. } if law == law::INDENTER => Some((centre, BVec3::TRUE)),
        Shape::Cylinder { centre, axis, .. } if law == law::INDENTER => {
            Some((centre, [0, 1, 2].map(|other| other != *axis).into()))
        }
        _ => None,
    }
}

impl Wall {
    /// From the force on each barrier.
    fn report_of(&self, energy: f64, loads: impl Iterator<Item = DVec3>, virial: Tensor) -> FixReport {
        let shown = |(barrier, load): (&Barrier, DVec3)| {
            barrier.shown.iter().map(|&axis| load[axis]).collect::<Vec<_>>()
        };
        let vector: Vec<_> = self.barriers.iter().zip(loads).flat_map(shown).collect();
        FixReport {
            scalar: Some(energy),
            potential: energy,
            extensive_entries: vector.len(),
            vector,
            virial,
            ..FixReport::default()
        }
    }
}

impl Fix for Wall {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        [law::WGSL, wgsl!("dynamics/fixes/wall")].into_iter().for_each(|source| step.source(source));
        let (members, energy) = (step.selected(self.group, None)?, step.reports(1));
        let loads: Vec<_> = self.barriers.iter().map(|_| step.reports(3)).collect();
        let (virial, is_through) = (step.virial(), step.failure_of_atom(passed_through()));
        for (barrier, load) in self.barriers.iter().zip(loads) {
            let (formulas, periodic) = (barrier.region(step.scope)?.clone(), step.system.cell.periodic());
            let (region, coefficients) =
                (step.region(&formulas)?, step.four(barrier.coefficients.each_ref())?);
            let point = match centre_of(self.law, &formulas) {
                Some((centre, across)) => Handle::<Vec3>::new(call!(image_nearest(
                    step.vector(&centre.clone().map(Some))?,
                    across,
                    periodic
                )))
                .code(),
                None => call!(cartesian()),
            };
            if self.law != law::INDENTER {
                step.on_atoms(
                    Phase::PostForce,
                    call!(wall_check(Code::new(region.contains(&point.text)), is_through)),
                )
                .when(&members);
            }
            let contacts = (formulas.size() <= MOST_FACES).then(|| region.contacts(&point.text, true));
            let contacts = contacts.filter(|contacts| contacts.len() <= MOST_FACES);
            for (contact, conditions) in
                contacts.ok_or_else(|| error!("a wall may have at most {MOST_FACES} faces"))?
            {
                let push = call!(wall_push(
                    self.law,
                    coefficients,
                    Code::new(contact),
                    energy,
                    load,
                    virial,
                    is_through
                ));
                let hook = step.on_atoms(Phase::PostForce, push);
                conditions
                    .into_iter()
                    .fold(hook, |hook, holds| hook.when(&Handle::from_text(holds)))
                    .when(&members);
            }
        }
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let loads = (0..).map(|barrier| state.reports_from(1 + 3 * barrier).into());
        self.report_of(state.report(0), loads, state.reports_from(1 + 3 * self.barriers.len()))
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("atoms that start too close to its surface, or deep inside an indenter")
    }
}

impl StaticForce for Wall {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        let (system, members) = (at.scope.system()?, at.selected(self.group, None)?);
        let (mut energy, mut loads, mut virial) = (0.0, Vec::new(), [0.0; 6]);
        for barrier in &self.barriers {
            let (region, load) =
                (at.scope.region_now(barrier.region(at.scope)?)?, loads.push_mut(DVec3::ZERO));
            let [strength, length, cutoff, steepness] =
                barrier.coefficients.each_ref().map(|coefficient| at.number(coefficient));
            let coefficients @ [_, _, cutoff, _] = [strength?, length?, cutoff?, steepness?];
            let [shift, _] = repulsion(self.law, coefficients, cutoff);
            for &index in &members {
                let atom = &system.atoms[index];
                let centre = centre_of(self.law, &region)
                    .map(|(&centre, across)| DVec3::select(across, centre.into(), atom.position));
                let point = centre
                    .map_or(atom.position, |centre| centre + system.cell.separation(centre, atom.position));
                let mut is_through = !region.contains(point);
                region.contacts(point, true, &mut |Contact { distance, normal }| {
                    if distance < cutoff {
                        let [value, force] = repulsion(self.law, coefficients, distance);
                        let part = outer(distance * normal, force * normal);
                        (energy, virial) =
                            (energy + value - shift, std::array::from_fn(|i| virial[i] + part[i]));
                        (at.forces[index], *load) =
                            (at.forces[index] + force * normal, *load - force * normal);
                        is_through |= distance <= 0.0;
                    }
                });
                if is_through && self.law != law::INDENTER {
                    return Err(passed_through().prefixed(&format!("atom {} ", atom.id)));
                }
            }
        }
        Ok(self.report_of(energy, loads.into_iter(), virial))
    }
}
