//! Minimising the energy.

use super::{Coupling, Simulation};
use crate::error::{Result, error};
use crate::script::call;

const RELAXATION: &str = "minimizer_cell";

/// How to find a minimum, for [`Simulation::minimize`]. It aims for the length of the vector of all forces to be under
/// `tolerance`. The last stretch is in double precision, so 1e-10 eV/Å is within reach.
///
/// ```
/// let patient = moissan::Minimizer::fire(1e-6).iterations(100_000);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Minimizer {
    style: &'static str,
    tolerance: f64,
    iterations: u64,
    cell: Option<(Coupling, f64)>,
}

/// Where a minimisation ended.
#[doc = example!(
    "let minimum = simulation.minimize(&Minimizer::conjugate_gradient(1e-8)).await?;"
    "assert!(minimum.converged, \"{}\", minimum.reason);"
)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Minimum {
    /// Whether the forces are under the tolerance.
    pub converged: bool,
    /// The log's words for why it stopped.
    pub reason: &'static str,
    /// The iterations taken, each of which counts as a step.
    pub iterations: u64,
    /// What was minimised: the potential energy, with the work of fixes and of a pressure on the cell.
    pub energy: f64,
}

impl Minimizer {
    /// Conjugate gradients.
    pub fn conjugate_gradient(tolerance: f64) -> Self {
        Self { style: "cg", tolerance, iterations: 10_000, cell: None }
    }

    /// FIRE, which is damped dynamics with the simulation's timestep. It cannot relax the cell.
    pub fn fire(tolerance: f64) -> Self {
        Self { style: "fire", ..Self::conjugate_gradient(tolerance) }
    }

    /// Gives up after so many iterations. The default is 10,000.
    #[must_use]
    pub fn iterations(self, iterations: u64) -> Self {
        Self { iterations, ..self }
    }

    /// Lets the box change too, until it is at this pressure.
    #[must_use]
    pub fn relax_cell(self, coupling: Coupling, pressure: f64) -> Self {
        Self { cell: Some((coupling, pressure)), ..self }
    }
}

impl Simulation {
    /// Moves the atoms to the nearest minimum of the energy. Running out of iterations is not an error.
    #[doc = example!(
        "simulation.minimize(&Minimizer::conjugate_gradient(1e-8).relax_cell(Coupling::Isotropic, 0.0)).await?;"
        "assert!((simulation.cell().await?.lengths[0] / 2.0 - 5.43095).abs() < 1e-5);"
    )]
    pub async fn minimize(&mut self, minimizer: &Minimizer) -> Result<Minimum> {
        self.session.driver()?;
        let Minimizer { style, tolerance, iterations, cell } = *minimizer;
        let calls = [
            cell.and_then(|(coupling, _)| coupling.preparation()),
            cell.map(|(coupling, pressure)| {
                call!["fix", RELAXATION, "all", "box/relax", coupling.keyword(), pressure]
            }),
            Some(call!["min_style", style]),
            Some(call!["minimize", 0, tolerance, iterations, u64::MAX]),
        ];
        let outcome = self.session.call(&calls.into_iter().flatten().collect::<Vec<_>>()).await;
        if self.session.driver()?.fixes().iter().any(|entry| entry.id == RELAXATION) {
            self.session.call(&[call!["unfix", RELAXATION]]).await?;
        }
        outcome?;
        let found = self.session.minimum().ok_or_else(|| error!("the minimiser gave no result"))?;
        let [_, [force, _]] = found.forces;
        Ok(Minimum {
            converged: force <= tolerance,
            reason: found.reason.text(),
            iterations: found.iterations,
            energy: found.energies[2],
        })
    }
}
