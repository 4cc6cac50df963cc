//! Computes: named quantities that are derived from a sample.

use super::{Needs, Sample, View};
use crate::system::{Group, System, Thermometer, outer};

/// A compute has a global scalar, a global vector or per-atom values, or several of these.
pub(crate) trait Compute: Send + Sync {
    fn group(&self) -> Group {
        Group::ALL
    }

    /// What must be sampled, given the thermometer of thermo output.
    fn needs(&self, thermo: Thermometer) -> Needs;

    fn scalar(&self, _view: &View<'_>) -> Option<f64> {
        None
    }

    fn vector_length(&self) -> usize {
        0
    }

    fn vector(&self, _view: &View<'_>) -> Vec<f64> {
        Vec::new()
    }

    /// Whether its scalar, and its vector, grow with the number of atoms.
    fn is_extensive(&self) -> [bool; 2] {
        [false; 2]
    }

    /// The columns of its per-atom array, or 0 for a per-atom vector.
    fn columns(&self) -> Option<usize> {
        None
    }

    /// A column's value for the atom at `index` of the sampled system.
    fn per_atom(&self, _sample: &Sample, _system: &System, _index: usize, _column: usize) -> f64 {
        0.0
    }

    /// Itself, if it is a temperature.
    fn thermometer(&self) -> Option<Thermometer> {
        None
    }
}

impl Compute for Thermometer {
    fn group(&self) -> Group {
        self.group
    }

    fn needs(&self, _: Thermometer) -> Needs {
        Needs::motion(self.group)
    }

    fn scalar(&self, view: &View<'_>) -> Option<f64> {
        Some(self.temperature(&view.sample.motion(self.group), view.system.units))
    }

    fn vector_length(&self) -> usize {
        6
    }

    fn vector(&self, view: &View<'_>) -> Vec<f64> {
        self.kinetic(&view.sample.motion(self.group)).to_vec()
    }

    fn is_extensive(&self) -> [bool; 2] {
        [false, true]
    }

    fn thermometer(&self) -> Option<Thermometer> {
        Some(*self)
    }
}

/// `thermo_pe`.
pub(super) struct PotentialEnergy;

impl Compute for PotentialEnergy {
    fn needs(&self, _: Thermometer) -> Needs {
        Needs::TOTALS
    }

    fn scalar(&self, view: &View<'_>) -> Option<f64> {
        Some(view.potential_energy())
    }

    fn is_extensive(&self) -> [bool; 2] {
        [true; 2]
    }
}

/// `thermo_press`.
pub(super) struct Pressure;

impl Compute for Pressure {
    fn needs(&self, thermo: Thermometer) -> Needs {
        Needs::TOTALS | Needs::motion(thermo.group)
    }

    fn scalar(&self, view: &View<'_>) -> Option<f64> {
        Some(view.pressure())
    }

    fn vector_length(&self) -> usize {
        6
    }

    fn vector(&self, view: &View<'_>) -> Vec<f64> {
        (0..6).map(|component| view.stress(component)).collect()
    }
}

/// `compute pe/atom`.
pub(crate) struct EnergyPerAtom {
    pub group: Group,
    /// Whether the pair style's energy counts, as it does by default.
    pub pair: bool,
}

impl Compute for EnergyPerAtom {
    fn group(&self) -> Group {
        self.group
    }

    fn needs(&self, _: Thermometer) -> Needs {
        Needs { energies: true, ..Needs::ATOMS }
    }

    fn columns(&self) -> Option<usize> {
        Some(0)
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
    fn group(&self) -> Group {
        self.group
    }

    fn needs(&self, _: Thermometer) -> Needs {
        Needs { virials: self.pair, ..Needs::ATOMS }
    }

    fn columns(&self) -> Option<usize> {
        Some(6)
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
