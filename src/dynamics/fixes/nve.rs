//! `fix nve`, which is velocity Verlet, and `nve/limit` and `nve/noforce`.

use crate::dynamics::{Fix, Phase, Reporting, StepBuilder, call};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::state::FixState;
use crate::system::Group;

pub(crate) struct Nve {
    pub group: Group,
    pub variant: Verlet,
}

#[derive(Clone, Copy)]
pub(crate) enum Verlet {
    Plain,
    /// No atom moves further than this in a step.
    Limited(f64),
    WithoutForces,
}

impl Fix for Nve {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/nve"));
        let (first, last) = (Phase::InitialIntegrate, Phase::FinalIntegrate);
        let hooks = match self.variant {
            Verlet::Plain => {
                vec![(first, call!(nve_initial(self.group))), (last, call!(nve_final(self.group)))]
            }
            Verlet::WithoutForces => vec![(first, call!(nve_drift(self.group)))],
            Verlet::Limited(longest) => {
                let kick = call!(nve_limited(self.group, step.by_type(longest, &[]), step.totals(1)));
                vec![(first, kick.clone()), (first, call!(nve_drift(self.group))), (last, kick)]
            }
        };
        for (phase, call) in hooks {
            step.on_atoms(phase, call);
        }
        Ok(())
    }

    fn integrates(&self) -> bool {
        true
    }

    /// `nve/limit` shows the velocities that it has capped since the run began. Its note is the count before that.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let scalar = matches!(self.variant, Verlet::Limited(_)).then(|| state.total(0) - state.note(0));
        FixReport { scalar, ..FixReport::default() }
    }

    fn tally_start(&self, state: &FixState) -> Option<Vec<f64>> {
        matches!(self.variant, Verlet::Limited(_)).then(|| vec![state.total(0)])
    }
}
