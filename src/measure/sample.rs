//! What is known of the system at one step.

use crate::state::Continuation;
use crate::system::{Cell, Group, Motion, System, Tensor};

/// What a sample must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    /// The potential's totals, those of the forces, and the fixes' reports.
    pub totals: bool,
    /// The bits of the groups whose motion is summed.
    pub groups: u32,
    pub atoms: bool,
    pub energies: bool,
    pub virials: bool,
}

impl Needs {
    pub const NOTHING: Self =
        Self { totals: false, groups: 0, atoms: false, energies: false, virials: false };
    pub const TOTALS: Self = Self { totals: true, ..Self::NOTHING };
    pub const ATOMS: Self = Self { atoms: true, ..Self::NOTHING };

    pub fn motion(group: Group) -> Self {
        Self { groups: group.0, ..Self::NOTHING }
    }

    /// Whether whole arrays must be read back.
    pub fn is_per_atom(self) -> bool {
        self.atoms || self.energies || self.virials
    }

    /// The part that takes the potential.
    pub fn of_potential(self) -> Self {
        Self { groups: 0, atoms: false, ..self }
    }

    pub fn covers(self, other: Self) -> bool {
        self | other == self
    }
}

impl std::ops::BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            totals: self.totals || other.totals,
            groups: self.groups | other.groups,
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
    /// The length of the vector of all forces.
    pub force_norm: f64,
    /// The largest component of any force.
    pub force_max: f64,
}

/// What a fix has to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FixReport {
    pub id: String,
    /// `f_ID`, which is extensive.
    pub scalar: Option<f64>,
    /// `f_ID[N]`.
    pub vector: Vec<f64>,
    pub vector_is_extensive: bool,
    /// Its part of `ecouple`: the energy that it has taken from the atoms.
    pub coupling: f64,
    /// Its part of the potential energy.
    pub potential: f64,
}

/// Whatever was not asked for is zero or empty.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub step: i64,
    pub holds: Needs,
    pub cell: Cell,
    pub totals: Totals,
    pub motions: Vec<(Group, Motion)>,
    pub fixes: Vec<FixReport>,
    pub system: Option<System>,
    /// Each atom's potential energy and virial, in order of id.
    pub energies: Vec<f64>,
    pub virials: Vec<Tensor>,
    /// With the atoms, this makes a checkpoint.
    pub continuation: Continuation,
}

impl Sample {
    pub fn empty(system: &System, step: i64) -> Self {
        Self {
            step,
            holds: Needs::NOTHING,
            cell: system.cell.clone(),
            totals: Totals::default(),
            motions: Vec::new(),
            fixes: Vec::new(),
            system: None,
            energies: Vec::new(),
            virials: Vec::new(),
            continuation: Continuation::default(),
        }
    }

    /// Adds what is needed and missing, as far as the host's atoms tell it without the potential.
    pub fn complete(&mut self, system: &System, needs: Needs) {
        self.motions.extend(
            Group::each(needs.groups & !self.holds.groups).map(|group| (group, Motion::of(system, group))),
        );
        if needs.is_per_atom() && self.system.is_none() {
            self.system = Some(system.clone());
        }
        self.holds =
            self.holds | Needs { groups: needs.groups, atoms: needs.is_per_atom(), ..Needs::NOTHING };
    }

    pub fn motion(&self, group: Group) -> Motion {
        self.motions
            .iter()
            .find(|(sampled, _)| *sampled == group)
            .map(|&(_, motion)| motion)
            .unwrap_or_default()
    }
}
