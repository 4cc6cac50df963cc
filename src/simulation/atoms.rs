//! Reading and changing the atoms and their box. Every list of atoms is in order of id.

use glam::{DVec3, IVec3};

use super::{Cell, Simulation};
use crate::error::{Result, bail, ensure};
use crate::measure::Needs;
use crate::script::call;
use crate::system::{Group, System, Units};

/// How many lengths of the cell an atom may be from it, so that its image counts fit their words.
const FURTHEST: f64 = 1e9;

pub(super) fn check_count(what: &str, given: usize, atoms: usize) -> Result<()> {
    ensure!(given == atoms, "there are {given} {what} for {atoms} atoms");
    Ok(())
}

pub(super) fn check_types(types: &[u32], atoms: usize, count: usize) -> Result<()> {
    check_count("types", types.len(), atoms)?;
    match types.iter().find(|&&kind| !(1..=count).contains(&(kind as usize))) {
        Some(kind) => bail!("there is no atom type {kind}: types go from 1 to {count}"),
        None => Ok(()),
    }
}

/// Moves the atoms to unwrapped positions. One that is there already keeps its bits.
pub(super) fn place(system: &mut System, positions: &[[f64; 3]]) -> Result<()> {
    check_count("positions", positions.len(), system.atoms.len())?;
    let System { cell, atoms, .. } = system;
    for (atom, &position) in atoms.iter().zip(positions) {
        ensure!(
            cell.fractional(position.into()).abs().cmplt(DVec3::splat(FURTHEST)).all(),
            "the position of atom {} is out of range: {position:?}",
            atom.id
        );
    }
    for (atom, &position) in atoms.iter_mut().zip(positions) {
        if cell.unwrapped(atom.position, atom.image) != position.into() {
            (atom.position, atom.image) = (position.into(), IVec3::ZERO);
            cell.wrap(&mut atom.position, &mut atom.image);
        }
    }
    Ok(())
}

impl Simulation {
    fn system(&self) -> Result<&System> {
        Ok(self.session.driver()?.system())
    }

    /// The units of all its values. Like all that concerns atoms, it is an error until there is a box.
    #[doc = example!("assert_eq!(simulation.units()?, Units::Metal);")]
    pub fn units(&self) -> Result<Units> {
        Ok(self.system()?.units)
    }

    /// The atoms' ids, which rise, and may have gaps.
    #[doc = example!("assert!(simulation.ids()?.into_iter().eq(1..=64));")]
    pub fn ids(&self) -> Result<Vec<u32>> {
        Ok(self.system()?.atoms.iter().map(|atom| atom.id).collect())
    }

    /// Each atom's type, counted from 1.
    #[doc = example!("assert_eq!(simulation.types()?, [1; 64]);")]
    pub fn types(&self) -> Result<Vec<u32>> {
        Ok(self.system()?.atoms.iter().map(|atom| atom.kind + 1).collect())
    }

    /// Gives each atom one of the box's types.
    #[doc = example!(
        "let error = simulation.set_types(&[2; 64]).await.unwrap_err();"
        "assert_eq!(error.message(), \"there is no atom type 2: types go from 1 to 1\");"
    )]
    pub async fn set_types(&mut self, types: &[u32]) -> Result<()> {
        check_types(types, self.system()?.atoms.len(), self.system()?.types())?;
        let atoms = &mut self.session.synced().await?.edit().atoms;
        atoms.iter_mut().zip(types).for_each(|(atom, kind)| atom.kind = kind - 1);
        Ok(())
    }

    /// Each atom's charge, which is 0 if the atoms have none.
    #[doc = example!("assert_eq!(simulation.charges().await?, [0.0; 64]);")]
    pub async fn charges(&mut self) -> Result<Vec<f64>> {
        Ok(self.session.synced().await?.system().atoms.iter().map(|atom| atom.charge).collect())
    }

    /// Changes the charges of atoms that [have some](super::Structure::charges).
    #[doc = example!(
        "let pair = Structure::new(Cell::new([20.0; 3]), [[0.0; 3], [2.0, 0.0, 0.0]]).masses([23.0]).charges([1.0, 1.0]);"
        "simulation.set_structure(&pair).await?;"
        "simulation.set_potential(&Potential::new(&[\"coul/cut\", \"5\"]).coefficients(&[\"*\", \"*\"])).await?;"
        "simulation.set_charges(&[1.0, -2.0]).await?;"
        "assert_eq!(simulation.single_point(Precision::Double, Detail::Totals).await?.energy, -14.399645);"
    )]
    pub async fn set_charges(&mut self, charges: &[f64]) -> Result<()> {
        let system = self.system()?;
        check_count("charges", charges.len(), system.atoms.len())?;
        charges.iter().try_for_each(|&charge| system.checked_charge(charge).map(drop))?;
        let atoms = &mut self.session.synced().await?.edit().atoms;
        atoms.iter_mut().zip(charges).for_each(|(atom, &charge)| atom.charge = charge);
        Ok(())
    }

    /// The mass of each type, which is 0 until it is set.
    #[doc = example!("assert_eq!(simulation.masses()?, [28.0855]);")]
    pub fn masses(&self) -> Result<Vec<f64>> {
        Ok(self.system()?.masses.clone())
    }

    /// Sets the mass of each type.
    #[doc = example!(
        "simulation.set_masses(&[30.0]).await?;"
        "assert_eq!(simulation.evaluate(\"mass(all)\").await?, 64.0 * 30.0);"
    )]
    pub async fn set_masses(&mut self, masses: &[f64]) -> Result<()> {
        let types = self.system()?.types();
        ensure!(masses.len() == types, "there are {} masses for {types} atom types", masses.len());
        let calls: Vec<_> = masses.iter().zip(1..).map(|(mass, kind)| call!["mass", kind, mass]).collect();
        self.session.call(&calls).await
    }

    /// The box.
    #[doc = example!("assert_eq!(simulation.cell().await?, Cell::new([2.0 * 5.431; 3]));")]
    pub async fn cell(&mut self) -> Result<Cell> {
        Ok(Cell::of(&self.session.synced().await?.system().cell))
    }

    /// Changes the box, and carries the atoms along with it.
    #[doc = example!(
        "simulation.set_cell(&Cell::new([10.7; 3])).await?;"
        "assert!(simulation.thermo().await?.pressure > 10_000.0);"
    )]
    pub async fn set_cell(&mut self, cell: &Cell) -> Result<()> {
        let driver = self.session.synced().await?;
        let new = cell.build(Some(&driver.system().cell))?;
        if Cell::of(&driver.system().cell) != *cell {
            let system = driver.edit();
            let old = std::mem::replace(&mut system.cell, new);
            system.remap(Group::ALL, &old);
            let periodic = system.cell.periodic();
            system
                .atoms
                .iter_mut()
                .for_each(|atom| atom.image = IVec3::select(periodic, atom.image, IVec3::ZERO));
        }
        Ok(())
    }

    /// The positions, unwrapped: an atom that has crossed a periodic face is outside the box.
    #[doc = example!("assert_eq!(simulation.positions().await?[1], [0.0, 0.5 * 5.431, 0.5 * 5.431]);")]
    pub async fn positions(&mut self) -> Result<Vec<[f64; 3]>> {
        let system = self.session.synced().await?.system();
        Ok(system.atoms.iter().map(|atom| system.unwrapped(atom).into()).collect())
    }

    /// Moves the atoms to unwrapped positions.
    #[doc = example!(
        "let mut positions = simulation.positions().await?;"
        "positions[0][0] += 0.1;"
        "simulation.set_positions(&positions).await?;"
        "assert!(simulation.forces().await?[0][0] < -1.0);"
    )]
    pub async fn set_positions(&mut self, positions: &[[f64; 3]]) -> Result<()> {
        place(self.session.synced().await?.edit(), positions)
    }

    /// The velocities.
    #[doc = example!("assert_eq!(simulation.velocities().await?, [[0.0; 3]; 64]);")]
    pub async fn velocities(&mut self) -> Result<Vec<[f64; 3]>> {
        Ok(self.session.synced().await?.system().atoms.iter().map(|atom| atom.velocity.into()).collect())
    }

    /// Sets the velocities.
    #[doc = example!(
        "simulation.set_velocities(&[[2.0, 0.0, 0.0]; 64]).await?;"
        "assert!((simulation.evaluate(\"vcm(all,x)\").await? - 2.0).abs() < 1e-12);"
    )]
    pub async fn set_velocities(&mut self, velocities: &[[f64; 3]]) -> Result<()> {
        let atoms = &self.system()?.atoms;
        check_count("velocities", velocities.len(), atoms.len())?;
        for (atom, &velocity) in atoms.iter().zip(velocities) {
            let fits = DVec3::from(velocity).as_vec3().is_finite();
            ensure!(fits, "the velocity of atom {} is out of range: {velocity:?}", atom.id);
        }
        let atoms = &mut self.session.synced().await?.edit().atoms;
        atoms.iter_mut().zip(velocities).for_each(|(atom, &velocity)| atom.velocity = velocity.into());
        Ok(())
    }

    /// The forces, with those of fixes such as a Langevin thermostat. [`Self::single_point`] has the potential's alone.
    #[doc = example!("assert!(simulation.forces().await?.as_flattened().iter().all(|force| force.abs() < 1e-4));")]
    pub async fn forces(&mut self) -> Result<Vec<[f64; 3]>> {
        self.system()?;
        let scope = self.session.measured(Needs::TOTALS | Needs::ATOMS).await?;
        Ok(scope.system()?.atoms.iter().map(|atom| atom.force.into()).collect())
    }
}
