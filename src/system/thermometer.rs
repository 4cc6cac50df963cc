//! Temperatures: of which atoms, and of what part of their motion.

use glam::{BVec3, DVec3};

use super::{Group, System, Tensor, Units, outer};

/// Sums over the atoms of a group. Masses are in units that make m v² an energy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Motion {
    /// Σ m v ⊗ v.
    pub kinetic: Tensor,
    pub momentum: DVec3,
    pub mass: f64,
    /// Those that count for the degrees of freedom, which includes the [`System::departed`].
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
        Self { kinetic, momentum: DVec3::new(x, y, z), mass, atoms: atoms + system.departed_from(group) }
    }
}

/// `compute temp`, `temp/partial` or `temp/com`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Thermometer {
    pub group: Group,
    /// The components of velocity that count.
    pub axes: BVec3,
    /// Whether the group's drift is left out.
    pub without_drift: bool,
}

impl Default for Thermometer {
    fn default() -> Self {
        Self::of(Group::ALL)
    }
}

impl Thermometer {
    pub fn of(group: Group) -> Self {
        Self { group, axes: BVec3::TRUE, without_drift: false }
    }

    /// The degrees of freedom, less one along each axis for the drift.
    pub fn freedom(&self, atoms: f64) -> f64 {
        f64::from(self.axes.bitmask().count_ones()) * (atoms - 1.0).max(0.0)
    }

    /// Σ m v ⊗ v, of the velocities that count.
    pub fn kinetic(&self, motion: &Motion) -> Tensor {
        let drift =
            if self.without_drift && motion.mass > 0.0 { motion.momentum / motion.mass } else { DVec3::ZERO };
        let (bias, counts) = (outer(motion.momentum, drift), outer(self.axes.into(), self.axes.into()));
        std::array::from_fn(|i| (motion.kinetic[i] - bias[i]) * counts[i])
    }

    /// The kinetic energy that the temperature stands for: none without a degree of freedom.
    pub fn energy(&self, motion: &Motion) -> f64 {
        if self.freedom(motion.atoms) > 0.0 {
            0.5 * self.kinetic(motion)[..3].iter().sum::<f64>()
        } else {
            0.0
        }
    }

    pub fn temperature(&self, motion: &Motion, units: Units) -> f64 {
        2.0 * self.energy(motion) / (self.freedom(motion.atoms).max(1.0) * units.boltzmann())
    }
}
