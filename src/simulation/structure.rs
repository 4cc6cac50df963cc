//! The atoms that a simulation starts from.

use glam::DVec3;

use super::atoms::{check_count, check_types, place};
use super::{Cell, Simulation};
use crate::error::{Result, ensure};
use crate::script::{Call, call};
use crate::system::{AtomStyle, System, Units};

/// A kind of crystal, with LAMMPS's conventional cell and order of basis atoms.
///
/// ```
/// # use moissan::{Lattice, Structure};
/// let copper = Structure::crystal(Lattice::Fcc, 3.615, [10, 10, 10]).masses([63.546]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lattice {
    /// Simple cubic, with 1 atom in a cell.
    Sc,
    /// Body-centred cubic, with 2.
    Bcc,
    /// Face-centred cubic, with 4.
    Fcc,
    /// Ideal hexagonal close packing, with 4 in a cell of a × √3 a × √(8/3) a.
    Hcp,
    /// Diamond, with 8: one face-centred sublattice, then the other.
    Diamond,
}

impl Lattice {
    /// Its name in a script, and the atoms in a cell.
    fn style(self) -> (&'static str, usize) {
        match self {
            Self::Sc => ("sc", 1),
            Self::Bcc => ("bcc", 2),
            Self::Fcc => ("fcc", 4),
            Self::Hcp => ("hcp", 4),
            Self::Diamond => ("diamond", 8),
        }
    }
}

/// A box with its atoms, for [`Simulation::set_structure`]. Atom types are counted from 1, as in scripts.
///
/// ```
/// # use moissan::{Cell, Lattice, Structure};
/// let carbide = Structure::crystal(Lattice::Diamond, 4.36, [4, 4, 4])
///     .types([1, 1, 1, 1, 2, 2, 2, 2])
///     .masses([28.0855, 12.011]);
/// let open = Cell::new([10.0; 3]).periodic_along([false; 3]);
/// let dimer = Structure::new(open, [[0.0; 3], [2.35, 0.0, 0.0]]).masses([28.0855]);
/// ```
#[derive(Clone, Debug)]
pub struct Structure {
    sites: Sites,
    types: Option<Vec<u32>>,
    molecules: Option<Vec<u32>>,
    charges: Option<Vec<f64>>,
    masses: Vec<f64>,
    units: Units,
}

#[derive(Clone, Debug)]
enum Sites {
    Crystal { lattice: Lattice, size: f64, cells: [usize; 3] },
    Listed { cell: Cell, positions: Vec<[f64; 3]> },
}

impl Structure {
    /// Atoms at these positions, with ids from 1 in this order. They may lie outside the cell.
    pub fn new(cell: Cell, positions: impl Into<Vec<[f64; 3]>>) -> Self {
        Self::of(Sites::Listed { cell, positions: positions.into() })
    }

    /// A periodic block of unit cells. `size` is the lattice constant, or in reduced units the density.
    pub fn crystal(lattice: Lattice, size: f64, cells: [usize; 3]) -> Self {
        Self::of(Sites::Crystal { lattice, size, cells })
    }

    fn of(sites: Sites) -> Self {
        Self { sites, types: None, molecules: None, charges: None, masses: Vec::new(), units: Units::Metal }
    }

    /// Gives the type of each atom, or for a crystal of each atom of the unit cell. By default all are 1.
    #[must_use]
    pub fn types(self, types: impl Into<Vec<u32>>) -> Self {
        Self { types: Some(types.into()), ..self }
    }

    /// Gives the molecule id of each listed atom, as `atom_style molecular` has them. A crystal takes none.
    #[must_use]
    pub fn molecules(self, molecules: impl Into<Vec<u32>>) -> Self {
        Self { molecules: Some(molecules.into()), ..self }
    }

    /// Gives the charge of each atom, or for a crystal of each atom of the unit cell, as `atom_style charge` has them.
    #[must_use]
    pub fn charges(self, charges: impl Into<Vec<f64>>) -> Self {
        Self { charges: Some(charges.into()), ..self }
    }

    /// Gives the mass of each type, and so the number of types. They can be left to an EAM file.
    #[must_use]
    pub fn masses(self, masses: impl Into<Vec<f64>>) -> Self {
        Self { masses: masses.into(), ..self }
    }

    /// Chooses the simulation's units. The default is [`Units::Metal`].
    #[must_use]
    pub fn units(self, units: Units) -> Self {
        Self { units, ..self }
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn atoms(&self) -> usize {
        match &self.sites {
            Sites::Crystal { lattice, cells, .. } => {
                cells.iter().copied().fold(lattice.style().1, usize::saturating_mul)
            }
            Sites::Listed { positions, .. } => positions.len(),
        }
    }

    fn style(&self) -> AtomStyle {
        match (&self.molecules, &self.charges) {
            (None, None) => AtomStyle::Atomic,
            (None, Some(_)) => AtomStyle::Charge,
            (Some(_), None) => AtomStyle::Molecular,
            (Some(_), Some(_)) => AtomStyle::Full,
        }
    }

    /// Also checks that there is a type and a charge for each site, if there are any.
    fn count_types(&self, sites: usize) -> Result<usize> {
        self.charges.iter().try_for_each(|charges| check_count("charges", charges.len(), sites))?;
        let given = self.types.as_deref();
        let largest = given.and_then(|types| types.iter().max()).map_or(1, |&largest| largest as usize);
        let count = if self.masses.is_empty() { largest.max(1) } else { self.masses.len() };
        given.map_or(Ok(()), |types| check_types(types, sites, count)).map(|()| count)
    }

    fn crystal_calls(&self, lattice: Lattice, size: f64, cells: [usize; 3]) -> Result<Vec<Call>> {
        const REGION: &str = "structure";
        let (style, sites) = lattice.style();
        ensure!(self.molecules.is_none(), "molecule ids are for a structure whose atoms are listed");
        ensure!(!cells.contains(&0), "a crystal needs at least one cell along each axis, not {cells:?}");
        let basis = self.types.iter().flatten().zip(1..).flat_map(|(kind, site)| call!["basis", site, kind]);
        Ok(vec![
            call!["atom_style", self.style().name()],
            call!["lattice", style, size],
            call!["region", REGION, "block", 0, cells[0], 0, cells[1], 0, cells[2]],
            call!["create_box", self.count_types(sites)?, REGION],
            call!["create_atoms", 1, "box"].into_iter().chain(basis).collect(),
            call!["region", REGION, "delete"],
        ])
    }

    fn system(&self, cell: &Cell, positions: &[[f64; 3]]) -> Result<System> {
        let types = self.count_types(positions.len())?;
        let (atoms, ids) = (positions.len(), self.molecules.as_ref().map_or(positions.len(), Vec::len));
        ensure!(ids == atoms, "there are {ids} molecule ids for {atoms} atoms");
        let mut system = System::new(self.units, self.style(), cell.build(None)?, types)?;
        system.reserve(positions.len() as f64)?;
        for index in 0..positions.len() {
            system.add(self.types.as_ref().map_or(0, |types| types[index] - 1), DVec3::ZERO)?;
        }
        system
            .atoms
            .iter_mut()
            .zip(self.molecules.iter().flatten())
            .for_each(|(atom, &id)| atom.molecule = id);
        place(&mut system, positions).map(|()| system)
    }
}

impl Simulation {
    /// Puts a structure in the place of the one that it was given, and keeps its potential and its buffers. It does nothing, and says so,
    /// unless the two differ only in their listed atoms and their periodic cells.
    #[cfg(not(target_family = "wasm"))]
    pub(super) async fn exchange_structure(&mut self, old: &Structure, new: &Structure) -> Result<bool> {
        let Sites::Listed { cell, positions } = &new.sites else { return Ok(false) };
        let (mut system, driver) = (new.system(cell, positions)?, self.session.synced().await?);
        let kind = |system: &System| (system.units, system.style, system.types(), system.cell.boundary);
        if kind(&system) != kind(driver.system()) || old.masses != new.masses {
            return Ok(false);
        }
        system.masses = driver.system().masses.clone();
        *driver.edit() = system;
        if let Some(charges) = &new.charges {
            self.set_charges(charges).await?;
        }
        Ok(true)
    }

    /// Starts afresh, as `clear` does, with a box and its atoms at rest.
    #[doc = example!(
        "simulation.set_structure(&Structure::crystal(Lattice::Bcc, 2.87, [3, 3, 3]).masses([55.845])).await?;"
        "assert_eq!(simulation.ids()?.len(), 54);"
    )]
    pub async fn set_structure(&mut self, structure: &Structure) -> Result<()> {
        let start = [call!["clear"], call!["units", structure.units.name()]];
        match &structure.sites {
            &Sites::Crystal { lattice, size, cells } => {
                self.session
                    .call(&[&start[..], &structure.crystal_calls(lattice, size, cells)?].concat())
                    .await?
            }
            Sites::Listed { cell, positions } => {
                let system = structure.system(cell, positions)?;
                self.session.call(&start).await?;
                self.session.start(system);
            }
        }
        if let Some(charges) = &structure.charges {
            let atoms = self.session.driver()?.system().atoms.len();
            self.set_charges(&charges.iter().copied().cycle().take(atoms).collect::<Vec<_>>()).await?;
        }
        if structure.masses.is_empty() { Ok(()) } else { self.set_masses(&structure.masses).await }
    }
}
