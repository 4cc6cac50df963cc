//! The potential's energy and its derivatives, for another code's optimiser or integrator.

use super::Simulation;
use crate::error::Result;
use crate::measure::Needs;

/// Where a [`SinglePoint`] is computed.
#[doc = example!(
    "let single = simulation.single_point(Precision::Single, Detail::Totals).await?;"
    "let double = simulation.single_point(Precision::Double, Detail::Totals).await?;"
    "assert!((single.energy / double.energy - 1.0).abs() < 1e-6);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// On the GPU, with terms in `f32` and exact sums.
    Single,
    /// On the CPU, in `f64`.
    Double,
}

/// What a [`SinglePoint`] holds.
#[doc = example!(
    "let point = simulation.single_point(Precision::Single, Detail::PerAtom).await?;"
    "assert!(point.energies.iter().all(|energy| (energy + 4.3366).abs() < 1e-4));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// The energy, the virial and the forces.
    Totals,
    /// Also each atom's share of the energy and the virial.
    PerAtom,
}

/// What the potential gives for the atoms as they are, in order of id.
#[doc = example!(
    "let point = simulation.single_point(Precision::Double, Detail::Totals).await?;"
    "assert_eq!((point.forces.len(), point.energies.len()), (64, 0));"
)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SinglePoint {
    /// The potential energy.
    pub energy: f64,
    /// Σ r ⊗ f, an energy, as xx, yy, zz, xy, xz, yz. Over the volume it is the pressure of atoms at rest.
    pub virial: [f64; 6],
    /// The force on each atom.
    pub forces: Vec<[f64; 3]>,
    /// Each atom's energy. It is empty without [`Detail::PerAtom`].
    pub energies: Vec<f64>,
    /// Each atom's virial. It is empty without [`Detail::PerAtom`].
    pub virials: Vec<[f64; 6]>,
}

impl Simulation {
    /// Evaluates the potential, without any fix. Calls with changes of positions, types or cell between them share
    /// their GPU buffers and kernels.
    #[doc = example!(
        "simulation.set_cell(&Cell::new([11.0; 3])).await?;"
        "let stretched = simulation.single_point(Precision::Single, Detail::Totals).await?;"
        "assert!(stretched.virial[0] < 0.0);"
    )]
    pub async fn single_point(&mut self, precision: Precision, detail: Detail) -> Result<SinglePoint> {
        let per_atom = detail == Detail::PerAtom;
        let needs = Needs { energies: per_atom, virials: per_atom, ..Needs::NOTHING };
        let mut sample = self.session.single_point(precision == Precision::Single, needs).await?;
        let forces = sample.take_forces().into_iter().map(Into::into).collect();
        let (energies, virials) =
            if per_atom { (sample.energies, sample.virials) } else { Default::default() };
        Ok(SinglePoint {
            energy: sample.totals.energy,
            virial: sample.totals.virial,
            forces,
            energies,
            virials,
        })
    }
}
