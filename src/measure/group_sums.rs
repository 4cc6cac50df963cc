//! Group functions such as `xcm`, from sums that the GPU takes for a run's output.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{DMat3, DVec3};

use super::{Names, Sums};
use crate::expr::{Expr, OfAtom};
use crate::system::velocity::Body;
use crate::system::{AXES, COMPONENTS, Group, symmetric};

/// The most sets of sums. They share their handles with computes, and any further one fetches the atoms.
const MOST_SETS: usize = 32;

/// What the group functions of some atoms are made of. Only what one of them needs is filled in.
#[derive(Clone, Copy, Default)]
pub(super) struct Collective {
    pub count: f64,
    pub charge: f64,
    /// Σ m v².
    pub twice_kinetic: f64,
    pub body: Body,
    pub force: DVec3,
    /// About the centre of mass.
    pub torque: DVec3,
    pub bounds: [DVec3; 2],
    /// Whether the moments were summed from terms in single precision.
    pub is_single: bool,
}

/// Group functions that share their sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// Totals, and means by mass.
    Plain,
    /// Moments about the centre of mass.
    Moments,
    Bounds,
}

fn vector(prefix: &str) -> [Expr; 3] {
    AXES.map(|axis| Expr::name(format!("{prefix}{axis}")))
}

fn place(is_unwrapped: bool) -> [Expr; 3] {
    [0, 1, 2].map(|axis| OfAtom::Coordinate { axis, is_unwrapped }.into())
}

pub(super) fn cross(a: &[Expr; 3], b: &[Expr; 3]) -> [Expr; 3] {
    [[1, 2], [2, 0], [0, 1]].map(|[i, j]| a[i].clone() * b[j].clone() - a[j].clone() * b[i].clone())
}

impl Family {
    /// `charge` is the host's, which has all its digits.
    pub fn of(name: &str) -> Option<Self> {
        match name {
            "count" | "mass" | "ke" | "xcm" | "vcm" | "fcm" => Some(Self::Plain),
            "gyration" | "inertia" | "angmom" | "omega" | "torque" => Some(Self::Moments),
            "bound" => Some(Self::Bounds),
            _ => None,
        }
    }

    fn terms(self) -> Vec<Expr> {
        let (mass, velocity, force) = (Expr::name("mass"), vector("v"), vector("f"));
        let weighted = |vector: &[Expr; 3]| vector.clone().map(|part| mass.clone() * part);
        let first_moments = |place: &[Expr; 3]| {
            [&[mass.clone()][..], &weighted(place), &weighted(&velocity), &force].concat()
        };
        match self {
            Self::Plain => {
                let kinetic = mass.clone() * Expr::sum(velocity.clone().map(Expr::squared));
                [first_moments(&place(true)), vec![1.0.into(), kinetic]].concat()
            }
            Self::Moments => {
                // Far from the origin, second moments about it would lose their digits.
                let arm = [0, 1, 2].map(|axis| Expr::from(OfAtom::FromCorner(axis)));
                let second =
                    COMPONENTS[..6].iter().map(|&[i, j]| mass.clone() * arm[i].clone() * arm[j].clone());
                let turning = weighted(&cross(&arm, &velocity)).into_iter().chain(cross(&arm, &force));
                first_moments(&arm).into_iter().chain(turning).chain(second).collect()
            }
            Self::Bounds => [place(false).map(|place| place * -1.0), place(false)].concat(),
        }
    }

    /// From the sums of [`Self::terms`].
    pub fn collective(self, sums: &[f64]) -> Collective {
        let at = |first: usize| DVec3::from_slice(&sums[first..]);
        if self == Self::Bounds {
            return Collective { bounds: [0.0 - at(0), at(3)], ..Collective::default() };
        }
        let (mass, force) = (sums[0], at(7));
        let [centre, velocity] =
            [at(1), at(4)].map(|moment| if mass > 0.0 { moment / mass } else { DVec3::ZERO });
        let body = Body { mass, centre, velocity, ..Body::default() };
        if self == Self::Plain {
            return Collective {
                count: sums[10],
                twice_kinetic: sums[11],
                body,
                force,
                ..Collective::default()
            };
        }
        let about_centre = |component: usize| {
            let [i, j] = COMPONENTS[component];
            sums[16 + component] - mass * centre[i] * centre[j]
        };
        let second = symmetric(std::array::from_fn(about_centre));
        let inertia = DMat3::IDENTITY * (second.x_axis.x + second.y_axis.y + second.z_axis.z) - second;
        let body = Body { angular_momentum: at(10) - mass * centre.cross(velocity), inertia, ..body };
        Collective { body, torque: at(13) - centre.cross(force), is_single: true, ..Collective::default() }
    }
}

/// The sums that group functions, thermometers and single atoms' values have asked for, each by a text that says what it sums.
#[derive(Default)]
pub(super) struct SharedSums(Mutex<HashMap<String, Arc<Sums>>>);

impl Names {
    /// Sums that whoever gives the same key shares.
    pub(super) fn shared_sums(&self, key: String, make: impl FnOnce() -> Sums) -> Arc<Sums> {
        let mut known = self.shared_sums.0.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = known.len() < MOST_SETS;
        known
            .entry(key)
            .or_insert_with(|| if has_room { self.register(make()) } else { Arc::new(make()) })
            .clone()
    }

    /// The sums for a family of group functions, over a group and perhaps a region, unless the host must take them.
    pub(super) fn group_sums(
        &self,
        family: Family,
        group: &str,
        region: Option<&String>,
    ) -> Option<Arc<Sums>> {
        let names: Vec<_> = [group.to_owned()].into_iter().chain(region.cloned()).collect();
        let sums = self.shared_sums(format!("{family:?} {names:?}"), || {
            let chosen = Expr::Query(if region.is_some() { "grmask" } else { "gmask" }.into(), names);
            Sums::new(Group::ALL, family.terms()).binned(chosen, 1).of_largest(family == Family::Bounds)
        });
        Some(sums).filter(|sums| sums.bit != 0)
    }

    /// The sums for one atom's value: that value, and 1 if there is such an atom.
    pub(super) fn sums_of_atom(&self, parts @ [value, id]: &[Expr; 2]) -> Arc<Sums> {
        self.shared_sums(format!("{parts:?}"), || {
            Sums::new(Group::ALL, vec![value.clone(), 1.0.into()])
                .binned(Expr::call("==", [Expr::name("id"), id.clone()]), 1)
        })
    }

    /// Makes room for the shared sums of another run. No needs from before may be used after it.
    pub fn forget_shared_sums(&self) {
        self.shared_sums.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}
