//! What is known of the system at one step.

use crate::system::{Cell, System, Tensor};

/// What a sample must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub totals: bool,
    pub atoms: bool,
    pub energies: bool,
    pub virials: bool,
}

impl Needs {
    pub const NOTHING: Self = Self { totals: false, atoms: false, energies: false, virials: false };
    pub const TOTALS: Self = Self { totals: true, ..Self::NOTHING };
    pub const ATOMS: Self = Self { atoms: true, ..Self::NOTHING };

    /// Whether whole arrays must be read back.
    pub fn is_per_atom(self) -> bool {
        self.atoms || self.energies || self.virials
    }
}

impl std::ops::BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            totals: self.totals || other.totals,
            atoms: self.atoms || other.atoms,
            energies: self.energies || other.energies,
            virials: self.virials || other.virials,
        }
    }
}

/// Sums over all atoms, in the simulation's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    pub energy: f64,
    /// Σ r ⊗ f.
    pub virial: Tensor,
    /// Σ m v ⊗ v, as an energy.
    pub kinetic: Tensor,
    /// The length of the vector of all forces.
    pub force_norm: f64,
    /// The largest component of any force.
    pub force_max: f64,
}

/// Whatever was not asked for is zero or empty.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub step: i64,
    pub cell: Cell,
    pub totals: Totals,
    pub system: Option<System>,
    /// Each atom's potential energy and virial, in order of id.
    pub energies: Vec<f64>,
    pub virials: Vec<Tensor>,
}

impl Sample {
    /// What the host knows without computing anything.
    pub fn of(system: &System, step: i64, needs: Needs) -> Self {
        let count = |needed: bool| if needed { system.atoms.len() } else { 0 };
        Self {
            step,
            cell: system.cell.clone(),
            totals: Totals::default(),
            system: needs.is_per_atom().then(|| system.clone()),
            energies: vec![0.0; count(needs.energies)],
            virials: vec![[0.0; 6]; count(needs.virials)],
        }
    }
}
