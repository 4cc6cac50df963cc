//! Computes: named quantities that are derived from a sample.

use super::{Needs, Sample};
use crate::system::{Group, System, outer};

pub(crate) trait Compute: Send + Sync {
    fn needs(&self) -> Needs;

    /// The columns of its per-atom array, or 0 for a per-atom vector.
    fn columns(&self) -> usize;

    /// A column's value for the atom at `index` of the sampled system.
    fn per_atom(&self, sample: &Sample, system: &System, index: usize, column: usize) -> f64;
}

/// `compute pe/atom`.
pub(crate) struct EnergyPerAtom {
    pub group: Group,
    /// Whether the pair style's energy counts, as it does by default.
    pub pair: bool,
}

impl Compute for EnergyPerAtom {
    fn needs(&self) -> Needs {
        Needs { energies: true, ..Needs::ATOMS }
    }

    fn columns(&self) -> usize {
        0
    }

    fn per_atom(&self, sample: &Sample, system: &System, index: usize, _: usize) -> f64 {
        if self.pair && system.atoms[index].is_in(self.group) { sample.energies[index] } else { 0.0 }
    }
}

/// `compute stress/atom`: −(m v ⊗ v + W), as pressure × volume.
pub(crate) struct StressPerAtom {
    pub group: Group,
    pub kinetic: bool,
    pub pair: bool,
}

impl Compute for StressPerAtom {
    fn needs(&self) -> Needs {
        Needs { virials: self.pair, ..Needs::ATOMS }
    }

    fn columns(&self) -> usize {
        6
    }

    fn per_atom(&self, sample: &Sample, system: &System, index: usize, column: usize) -> f64 {
        let atom = &system.atoms[index];
        if !atom.is_in(self.group) {
            return 0.0;
        }
        let inertia = if self.kinetic { system.mass(atom) * system.units.mvv_to_energy() } else { 0.0 };
        let virial = if self.pair { sample.virials[index][column] } else { 0.0 };
        -(inertia * outer(atom.velocity, atom.velocity)[column] + virial) * system.units.to_pressure()
    }
}
