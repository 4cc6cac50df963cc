//! `temp` and its kin, `ke`, `pe` and `pressure`, which come from the totals that any sample can have.

use crate::error::Result;
use crate::expr::{Expr, OfSystem};
use crate::measure::spelled_out::pressure;
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape, Totals};
use crate::system::{Group, Thermometer};

const SCALAR: Shape = Shape { scalar: true, vector: 0, array: [0; 2], per_atom: None, varies: false };
const SCALAR_AND_TENSOR: Shape = Shape { vector: 6, ..SCALAR };

impl Compute for Thermometer {
    fn as_temperature(&self) -> Option<Thermometer> {
        Some(self.clone())
    }

    fn group(&self) -> Group {
        self.group
    }

    fn shape(&self) -> Shape {
        SCALAR_AND_TENSOR
    }

    fn needs(&self, names: &Names) -> Result<Needs> {
        self.needs_in(names)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let view = scope.view()?;
        let motion = self.motion(view)?;
        let scalar = Some(self.temperature(&motion, view.system));
        Ok(Reading { scalar, ..Reading::of(self.kinetic(&motion).into(), vec![true; 6]) })
    }

    fn as_formula(&self, scope: &Scope<'_>, entry: Option<usize>) -> Result<Option<Expr>> {
        let system = scope.view()?.system;
        let formula = || {
            entry
                .map_or_else(|| self.temperature_formula(system), |entry| self.kinetic_formula(system, entry))
        };
        Ok(self.has_formula(system).then(formula))
    }
}

pub(crate) struct KineticEnergy(pub Group);

impl Compute for KineticEnergy {
    fn group(&self) -> Group {
        self.0
    }

    fn shape(&self) -> Shape {
        SCALAR
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(Needs::motion(self.0))
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let twice: f64 = scope.view()?.sample.motion(self.0).kinetic[..3].iter().sum();
        Ok(Reading::of(vec![0.5 * twice], vec![true]))
    }

    fn as_formula(&self, scope: &Scope<'_>, _: Option<usize>) -> Result<Option<Expr>> {
        let system = scope.view()?.system;
        Ok(Some(Expr::sum((0..3).map(|axis| Thermometer::of(self.0).kinetic_formula(system, axis))) * 0.5))
    }
}

/// With the terms that count.
pub(crate) struct PotentialEnergy {
    pub pair: bool,
    pub long_range: bool,
    pub fixes: bool,
}

impl Compute for PotentialEnergy {
    fn group(&self) -> Group {
        Group::ALL
    }

    fn shape(&self) -> Shape {
        SCALAR
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(Needs::TOTALS)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let sample = scope.view()?.sample;
        let fixes = sample.fixes.iter().filter(|_| self.fixes).map(|fix| fix.potential);
        let Totals { energy, long_range, .. } = sample.totals;
        let of_field = match (self.pair, self.long_range) {
            (true, true) => energy,
            (true, false) => energy - long_range,
            (false, true) => long_range,
            (false, false) => 0.0,
        };
        let energy = fixes.fold(of_field, |sum, part| sum + part);
        Ok(Reading::of(vec![energy], vec![true]))
    }

    fn as_formula(&self, scope: &Scope<'_>, _: Option<usize>) -> Result<Option<Expr>> {
        let is_whole = self.pair && (self.long_range || !scope.names.has_solver());
        Ok(is_whole.then(|| OfSystem::Energy { with_fixes: self.fixes }.into()))
    }
}

/// With the terms that count.
#[derive(Clone)]
pub(crate) struct Pressure {
    pub kinetic: bool,
    pub pair: bool,
    pub fixes: bool,
    /// The id of its temperature, or `None` for that of thermo output.
    pub temperature: Option<String>,
}

impl Pressure {
    pub const OF_THERMO: Self = Self { kinetic: true, pair: true, fixes: true, temperature: None };

    pub fn thermometer(&self, names: &Names) -> Result<Thermometer> {
        self.temperature
            .as_ref()
            .map_or(Ok(names.thermometers.for_pressure.clone()), |id| names.temperature(id))
    }
}

impl Compute for Pressure {
    fn as_pressure(&self) -> Option<&Pressure> {
        Some(self)
    }

    fn group(&self) -> Group {
        Group::ALL
    }

    fn shape(&self) -> Shape {
        SCALAR_AND_TENSOR
    }

    fn needs(&self, names: &Names) -> Result<Needs> {
        let of_motion = if self.kinetic { self.thermometer(names)?.needs_in(names)? } else { Needs::NOTHING };
        Ok(of_motion | Needs { totals: self.pair || self.fixes, ..Needs::NOTHING })
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let view = scope.view()?;
        let thermometer = self.thermometer(scope.names)?;
        let motion = if self.kinetic { thermometer.motion(view)? } else { Default::default() };
        let virial = view.virial(self.pair, self.fixes);
        let scalar = view.pressure_of(thermometer.energy(&motion, view.system), virial);
        let parts = thermometer.kinetic(&motion).into_iter().zip(virial);
        let vector = parts.map(|(kinetic, virial)| view.per_volume(kinetic + virial)).collect();
        Ok(Reading { scalar: Some(scalar), vector, ..Reading::default() })
    }

    fn as_formula(&self, scope: &Scope<'_>, entry: Option<usize>) -> Result<Option<Expr>> {
        let thermometer = self.kinetic.then(|| self.thermometer(scope.names)).transpose()?;
        let system = scope.view()?.system;
        let has_formula = thermometer.iter().all(|own| own.has_formula(system))
            && (self.pair == self.fixes || !scope.names.surroundings.has_virial_of_fixes);
        Ok(has_formula.then(|| pressure(system, thermometer.as_ref(), self.pair, entry)))
    }
}
