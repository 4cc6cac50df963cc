//! `fix box/relax`: lets the minimiser change the cell. It has no part in dynamics.

use crate::dynamics::{Fix, PressureTarget, Reporting, StepBuilder};
use crate::error::Result;
use crate::measure::FixReport;

#[derive(Clone, Debug)]
pub(crate) struct BoxRelax {
    pub target: PressureTarget,
    /// The largest strain in one iteration.
    pub max_strain: f64,
    /// The iterations after which the cell becomes the reference again, or 0 for never.
    pub reset_every: u64,
}

impl Fix for BoxRelax {
    fn join(&self, _: &mut StepBuilder<'_, '_>) -> Result<()> {
        Ok(())
    }

    fn relaxes_cell(&self) -> Option<&BoxRelax> {
        Some(self)
    }

    /// The minimiser notes the work done against the target pressure.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let energy = state.notes.first().copied().unwrap_or(0.0);
        FixReport { scalar: Some(energy), potential: energy, ..FixReport::default() }
    }
}
