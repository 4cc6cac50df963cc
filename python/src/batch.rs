//! Many structures in one call, each in its box's own orientation. Per-atom arrays have all structures' atoms, one after the other.

use std::sync::mpsc::{RecvTimeoutError, channel};

use moissan::blocking::{self, Relaxed};
use moissan::{Cell, Coupling, Detail, Minimizer, Precision, SinglePoint, Structure};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::engine::{PotentialParts, potential_from, table, vectors};
use crate::listening::TURN;
use crate::{Device, raise};

#[derive(FromPyObject)]
struct Structures<'py> {
    /// For each structure: its number of atoms; its origin, lengths and tilts; and its periodic axes.
    sizes: Vec<usize>,
    boxes: PyReadonlyArray2<'py, f64>,
    periodic: PyReadonlyArray2<'py, bool>,
    positions: PyReadonlyArray2<'py, f64>,
    types: PyReadonlyArray1<'py, u32>,
    molecules: Option<PyReadonlyArray1<'py, u32>>,
    charges: Option<PyReadonlyArray1<'py, f64>>,
    /// For each type.
    masses: Vec<f64>,
}

impl Structures<'_> {
    fn each(&self) -> PyResult<Vec<Structure>> {
        let (boxes, periodic, positions) =
            (self.boxes.as_array(), self.periodic.as_array(), vectors(&self.positions)?);
        let mut structures = Vec::new();
        let mut atoms = 0..0;
        for (number, size) in self.sizes.iter().enumerate() {
            atoms = atoms.end..atoms.end + size;
            let [origin, lengths, tilts] =
                [0, 3, 6].map(|first| [0, 1, 2].map(|axis| boxes[[number, first + axis]]));
            let cell = Cell::new(lengths)
                .tilted(tilts)
                .at(origin)
                .periodic_along([0, 1, 2].map(|axis| periodic[[number, axis]]));
            let mut structure = Structure::new(cell, &positions[atoms.clone()]);
            structure = structure.types(&self.types.as_slice()?[atoms.clone()]).masses(&self.masses[..]);
            if let Some(molecules) = &self.molecules {
                structure = structure.molecules(&molecules.as_slice()?[atoms.clone()]);
            }
            if let Some(charges) = &self.charges {
                structure = structure.charges(&charges.as_slice()?[atoms.clone()]);
            }
            structures.push(structure);
        }
        Ok(structures)
    }
}

#[pyclass(frozen, module = "moissan._native")]
pub struct Batch(blocking::Batch);

impl Batch {
    /// Does some work on another thread, while this one looks for Ctrl-C.
    fn interruptibly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> moissan::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            std::thread::scope(|threads| {
                let (alive, ended) = channel::<()>();
                let worker = std::thread::Builder::new().spawn_scoped(threads, || (work(), drop(alive)).0)?;
                let mut exception = None;
                while ended.recv_timeout(TURN) == Err(RecvTimeoutError::Timeout) {
                    exception = exception.or_else(|| {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| self.0.stop()).err()
                    });
                }
                let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                exception.map_or_else(|| outcome.map_err(raise), Err)
            })
        })
    }
}

fn results<'py, 'a>(
    py: Python<'py>,
    points: impl Iterator<Item = &'a SinglePoint> + Clone,
) -> PyResult<Bound<'py, PyDict>> {
    let results = PyDict::new(py);
    results
        .set_item("energies", Vec::from_iter(points.clone().map(|point| point.energy)).into_pyarray(py))?;
    results.set_item("virials", table(py, points.clone().map(|point| point.virial).collect()))?;
    results.set_item("forces", table(py, points.flat_map(|point| &point.forces).copied().collect()))?;
    Ok(results)
}

#[pymethods]
impl Batch {
    #[new]
    fn new(device: &Device, potential: PotentialParts) -> Self {
        Self(blocking::Batch::new(&device.0, &potential_from(&potential)))
    }

    fn single_points<'py>(
        &self,
        py: Python<'py>,
        structures: Structures<'_>,
        double: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (structures, precision) =
            (structures.each()?, if double { Precision::Double } else { Precision::Single });
        results(
            py,
            self.interruptibly(py, || self.0.single_points(&structures, precision, Detail::Totals))?.iter(),
        )
    }

    /// `cell` is how the cell is relaxed, if it is, and the pressure.
    fn minimize<'py>(
        &self,
        py: Python<'py>,
        structures: Structures<'_>,
        tolerance: f64,
        iterations: u64,
        cell: Option<(String, f64)>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (structures, mut minimizer) =
            (structures.each()?, Minimizer::conjugate_gradient(tolerance).iterations(iterations));
        if let Some((name, pressure)) = cell {
            let coupling = match &*name {
                "iso" => Coupling::Isotropic,
                "aniso" => Coupling::Anisotropic,
                "tri" => Coupling::Triclinic,
                _ => {
                    return Err(PyValueError::new_err(format!(
                        "cell must be 'iso', 'aniso', 'tri' or None, not '{name}'"
                    )));
                }
            };
            minimizer = minimizer.relax_cell(coupling, pressure);
        }
        let all = self.interruptibly(py, || self.0.minimize(&structures, &minimizer))?;
        let results = results(py, all.iter().map(|relaxed| &relaxed.point))?;
        let parts = |Relaxed { cell, .. }: &Relaxed| (cell.origin, cell.lengths, cell.tilts, cell.periodic);
        results.set_item("boxes", Vec::from_iter(all.iter().map(parts)))?;
        results.set_item("converged", Vec::from_iter(all.iter().map(|relaxed| relaxed.minimum.converged)))?;
        results.set_item(
            "positions",
            table(py, all.into_iter().flat_map(|relaxed| relaxed.positions).collect()),
        )?;
        Ok(results)
    }
}
