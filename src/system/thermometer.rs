//! Temperatures: of which atoms, and of what part of their motion.

use glam::{BVec3, DVec3, UVec3};
use serde::{Deserialize, Serialize};

use super::{Group, System, Tensor, outer};

/// Sums over the atoms of a group. Masses are in units that make m v² an energy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Motion {
    /// Σ m v ⊗ v.
    pub kinetic: Tensor,
    pub momentum: DVec3,
    pub mass: f64,
    pub atoms: f64,
}

impl Motion {
    pub fn of(system: &System, group: Group) -> Self {
        let [kinetic @ .., x, y, z, mass, atoms] = system.sum(
            |atom| atom.is_in(group),
            |atom| {
                let mass = system.mass(atom) * system.units.mvv_to_energy();
                let momentum = mass * atom.velocity;
                let [xx, yy, zz, xy, xz, yz] = outer(momentum, atom.velocity);
                [xx, yy, zz, xy, xz, yz, momentum.x, momentum.y, momentum.z, mass, 1.0]
            },
        );
        Self { kinetic, momentum: DVec3::new(x, y, z), mass, atoms }
    }
}

/// One of the computes of a temperature.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thermometer {
    pub group: Group,
    /// The components of velocity that count.
    pub axes: BVec3,
    pub bias: Bias,
    /// The degrees of freedom that are taken off for the whole. By default there is one for each component of the drift
    /// that no profile has taken already.
    pub extra_freedom: Option<f64>,
    /// Whether the degrees of freedom follow the atoms that come and go during a run.
    pub counts_anew: bool,
}

/// The part of the atoms' velocities that is not heat.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bias {
    None,
    /// That of the group's centre of mass.
    Drift,
    /// All of it, for an atom outside the region with this id.
    Region(String),
    Ramp(Ramp),
    /// Some components of the velocity of the centre of mass of each bin of a grid over the box.
    Profile {
        components: BVec3,
        bins: UVec3,
    },
    /// The flow of a box that `fix deform` changes.
    Flow,
}

/// A component of a vector that changes linearly between two coordinates along an axis, and is constant beyond them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub component: usize,
    pub values: [f64; 2],
    pub axis: usize,
    pub bounds: [f64; 2],
}

impl Ramp {
    pub fn at(&self, point: DVec3) -> f64 {
        let (Self { values: [first, last], bounds: [lo, hi], .. }, place) = (self, point[self.axis]);
        first + ((place - lo) / (hi - lo)).clamp(0.0, 1.0) * (last - first)
    }

    /// The same, given the length of its unit of distance along each axis.
    pub fn scaled(self, scale: DVec3) -> Self {
        let values = self.values.map(|value| value * scale[self.component]);
        Self { values, bounds: self.bounds.map(|bound| bound * scale[self.axis]), ..self }
    }
}

impl Bias {
    /// Whether it differs from place to place, so that a group's [`Motion`] does not tell the temperature.
    pub fn is_local(&self) -> bool {
        !matches!(self, Self::None | Self::Drift)
    }
}

impl Default for Thermometer {
    fn default() -> Self {
        Self::of(Group::ALL)
    }
}

impl Thermometer {
    pub fn of(group: Group) -> Self {
        Self { group, axes: BVec3::TRUE, bias: Bias::None, extra_freedom: None, counts_anew: false }
    }

    /// Whether it sees less than the whole velocity of each of its atoms.
    pub fn has_bias(&self) -> bool {
        self.bias != Bias::None || !self.axes.all()
    }

    /// Whether the atoms that it sees can be others at each step, with no visit to the host.
    pub fn counts_at_each_step(&self, system: &System) -> bool {
        system.dynamic_groups & self.group.0 != 0 || matches!(self.bias, Bias::Region(_))
    }

    /// The degrees of freedom are the first of these for each atom, and the second.
    pub fn freedom_line(&self, system: &System) -> [f64; 2] {
        let dimension = system.cell.dimension();
        let count = |axes: BVec3| (0..dimension).filter(|&axis| axes.test(axis)).count() as f64;
        let is_of_group = !self.counts_at_each_step(system);
        let departed = if is_of_group && !self.counts_anew { system.departed_from(self.group) } else { 0.0 };
        let constrained = if is_of_group { system.freedoms.constrained[self.group.place()] } else { 0 };
        let (streaming, bins) = match self.bias {
            Bias::Profile { components, bins } => (count(components), bins.as_dvec3().element_product()),
            _ => (0.0, 0.0),
        };
        let extra = self.extra_freedom.unwrap_or(dimension as f64 - streaming);
        let removed = extra + f64::from(constrained) + streaming * bins;
        [count(self.axes), count(self.axes) * (departed - removed / dimension as f64)]
    }

    pub fn freedom(&self, atoms: f64, system: &System) -> f64 {
        let [for_each_atom, besides] = self.freedom_line(system);
        (for_each_atom * atoms + besides).max(0.0)
    }

    /// Σ m v ⊗ v, of the velocities that count. A local bias must have been taken out of the motion already.
    pub fn kinetic(&self, motion: &Motion) -> Tensor {
        let drift = if self.bias == Bias::Drift && motion.mass > 0.0 {
            motion.momentum / motion.mass
        } else {
            DVec3::ZERO
        };
        let (bias, counts) = (outer(motion.momentum, drift), outer(self.axes.into(), self.axes.into()));
        std::array::from_fn(|i| (motion.kinetic[i] - bias[i]) * counts[i])
    }

    /// The kinetic energy that the temperature stands for: none without a degree of freedom.
    pub fn energy(&self, motion: &Motion, system: &System) -> f64 {
        if self.freedom(motion.atoms, system) > 0.0 {
            0.5 * self.kinetic(motion)[..3].iter().sum::<f64>()
        } else {
            0.0
        }
    }

    pub fn temperature(&self, motion: &Motion, system: &System) -> f64 {
        let freedom = self.freedom(motion.atoms, system);
        if freedom > 0.0 {
            2.0 * self.energy(motion, system) / (freedom * system.units.boltzmann())
        } else {
            0.0
        }
    }
}
