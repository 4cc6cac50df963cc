//! Ensembles, with their thermostats and barostats.

use super::Simulation;
use crate::error::Result;
use crate::script::{Call, call};

const INTEGRATOR: &str = "integrator";
const THERMOSTAT: &str = "thermostat";

/// How all atoms move, for [`Simulation::set_ensemble`].
///
/// ```
/// # use moissan::{Barostat, Coupling, Ensemble, Thermostat};
/// let quench = Ensemble::npt(
///     Thermostat::nose_hoover(3000.0, 0.1).ramp_to(300.0),
///     Barostat::new(Coupling::Isotropic, 0.0, 1.0),
/// );
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ensemble {
    thermostat: Option<Thermostat>,
    barostat: Option<Barostat>,
}

/// What holds the temperature. `damping` is the time that it takes to relax, often 100 steps.
///
/// ```
/// let bath = moissan::Thermostat::langevin(300.0, 0.1, 4711);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thermostat {
    method: Method,
    temperatures: [f64; 2],
    damping: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    NoseHoover,
    Berendsen,
    Langevin(u32),
    Csvr(u32),
}

/// A Nosé-Hoover barostat.
///
/// ```
/// # use moissan::{Barostat, Coupling};
/// let press = Barostat::new(Coupling::Anisotropic, 0.0, 1.0).ramp_to(50_000.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barostat {
    coupling: Coupling,
    pressures: [f64; 2],
    damping: f64,
}

/// How the box may change under a pressure.
///
/// ```
/// let relax = moissan::Minimizer::conjugate_gradient(1e-8).relax_cell(moissan::Coupling::Triclinic, 0.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coupling {
    /// It keeps its shape.
    Isotropic,
    /// Its three lengths change apart.
    Anisotropic,
    /// Its tilts change too.
    Triclinic,
}

impl Coupling {
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Isotropic => "iso",
            Self::Anisotropic => "aniso",
            Self::Triclinic => "tri",
        }
    }

    /// What the box needs before it can change so.
    pub(super) fn preparation(self) -> Option<Call> {
        (self == Self::Triclinic).then(|| call!["change_box", "all", "triclinic"])
    }
}

impl Thermostat {
    /// A Nosé-Hoover chain, as in `fix nvt`.
    pub fn nose_hoover(temperature: f64, damping: f64) -> Self {
        Self { method: Method::NoseHoover, temperatures: [temperature; 2], damping }
    }

    /// Friction and noise, as in `fix langevin`. A seed is from 1 up.
    pub fn langevin(temperature: f64, damping: f64, seed: u32) -> Self {
        Self { method: Method::Langevin(seed), ..Self::nose_hoover(temperature, damping) }
    }

    /// Canonical sampling through velocity rescaling, as in `fix temp/csvr`.
    pub fn csvr(temperature: f64, damping: f64, seed: u32) -> Self {
        Self { method: Method::Csvr(seed), ..Self::nose_hoover(temperature, damping) }
    }

    /// Berendsen's rescaling, as in `fix temp/berendsen`. It does not give the canonical ensemble.
    pub fn berendsen(temperature: f64, damping: f64) -> Self {
        Self { method: Method::Berendsen, ..Self::nose_hoover(temperature, damping) }
    }

    /// Has the target move evenly to this temperature over each run.
    #[must_use]
    pub fn ramp_to(self, temperature: f64) -> Self {
        Self { temperatures: [self.temperatures[0], temperature], ..self }
    }
}

impl Barostat {
    /// `damping` is the time that the pressure takes to relax, often 1,000 steps.
    pub fn new(coupling: Coupling, pressure: f64, damping: f64) -> Self {
        Self { coupling, pressures: [pressure; 2], damping }
    }

    /// Has the target move evenly to this pressure over each run.
    #[must_use]
    pub fn ramp_to(self, pressure: f64) -> Self {
        Self { pressures: [self.pressures[0], pressure], ..self }
    }
}

impl Ensemble {
    /// Constant energy and volume.
    pub fn nve() -> Self {
        Self { thermostat: None, barostat: None }
    }

    /// Constant temperature and volume.
    pub fn nvt(thermostat: Thermostat) -> Self {
        Self { thermostat: Some(thermostat), barostat: None }
    }

    /// Constant temperature and pressure.
    pub fn npt(thermostat: Thermostat, barostat: Barostat) -> Self {
        Self { thermostat: Some(thermostat), barostat: Some(barostat) }
    }

    /// Constant enthalpy and pressure.
    pub fn nph(barostat: Barostat) -> Self {
        Self { thermostat: None, barostat: Some(barostat) }
    }

    fn calls(&self) -> impl Iterator<Item = Call> {
        let (mut chain, mut apart) = (None, None);
        if let Some(Thermostat { method, temperatures: [start, stop], damping }) = self.thermostat {
            let fix = |style: &str| call!["fix", THERMOSTAT, "all", style, start, stop, damping];
            match method {
                Method::NoseHoover => chain = Some(call!["temp", start, stop, damping]),
                Method::Berendsen => apart = Some(fix("temp/berendsen")),
                Method::Langevin(seed) => apart = Some([fix("langevin"), call![seed]].concat()),
                Method::Csvr(seed) => apart = Some([fix("temp/csvr"), call![seed]].concat()),
            }
        }
        let piston = self.barostat.map(|Barostat { coupling, pressures: [start, stop], damping }| {
            call![coupling.keyword(), start, stop, damping]
        });
        let style = match (&chain, &piston) {
            (None, None) => "nve",
            (Some(_), None) => "nvt",
            (None, Some(_)) => "nph",
            (Some(_), Some(_)) => "npt",
        };
        let integrator = [Some(call!["fix", INTEGRATOR, "all", style]), chain, piston];
        let preparation = self.barostat.and_then(|barostat| barostat.coupling.preparation());
        [preparation, Some(integrator.into_iter().flatten().flatten().collect()), apart].into_iter().flatten()
    }
}

impl Simulation {
    /// Replaces the ensemble of an earlier call. Commands know its fixes as `integrator` and, for a thermostat that is
    /// not Nosé-Hoover, `thermostat`. Other fixes stay.
    #[doc = example!(
        "simulation.set_ensemble(&Ensemble::nvt(Thermostat::langevin(300.0, 0.01, 1))).await?;"
        "simulation.run(100).await?;"
        "assert!(simulation.thermo().await?.temperature > 150.0);"
    )]
    pub async fn set_ensemble(&mut self, ensemble: &Ensemble) -> Result<()> {
        let ids = self.session.driver()?.fixes().iter().map(|entry| entry.id.as_str());
        let removals = ids.filter(|id| [INTEGRATOR, THERMOSTAT].contains(id)).map(|id| call!["unfix", id]);
        let calls: Vec<_> = removals.chain(ensemble.calls()).collect();
        self.session.call(&calls).await
    }
}
