//! `fix ti/spring`, which switches between the potential and an Einstein crystal, for a free energy (Freitas, Asta and de
//! Koning, Comput. Mater. Sci. 112, 333).

use crate::dynamics::{Fix, Phase, Reporting, StepBuilder, call};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{Content, Group};

#[derive(Clone, Copy)]
pub(crate) struct TiSpring {
    group: Group,
    stiffness: f64,
    /// The steps of each switch, and of the wait before each.
    switching: f64,
    waiting: f64,
    /// Whether λ starts and ends smoothly.
    is_smooth: bool,
}

impl TiSpring {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let stiffness = args.positive("the spring constant")?;
        let switching = args.integer("the steps of switching", 1..=i64::MAX)? as f64;
        let (waiting, mut is_smooth) = (args.integer("the steps of waiting", 0..=i64::MAX)? as f64, false);
        while args.keyword(&["function"])?.is_some() {
            is_smooth = args.choice("switching function", &[("1", false), ("2", true)])?;
        }
        Ok(move |group| Self { group, stiffness, switching, waiting, is_smooth })
    }

    /// λ and its change in a step of the nearest switch, some steps after the fix's definition.
    fn coupling(&self, steps: f64) -> [f64; 2] {
        let Self { switching, waiting, is_smooth, .. } = *self;
        let (forth, back) = ((steps - waiting) / switching, (steps - 2.0 * waiting - switching) / switching);
        let (t, sense) = if back >= 0.0 { (1.0 - back.min(1.0), -1.0) } else { (forth.clamp(0.0, 1.0), 1.0) };
        let smooth = [
            t.powi(5) * (126.0 + t * (-420.0 + t * (540.0 + t * (-315.0 + t * 70.0)))),
            630.0 * (t * (1.0 - t)).powi(4),
        ];
        let [lambda, slope] = if is_smooth { smooth } else { [t, 1.0] };
        [lambda, sense * slope / switching]
    }
}

impl Fix for TiSpring {
    fn column(&self) -> Option<Content> {
        Some(Content::Place)
    }

    fn counts_from_its_definition(&self) -> bool {
        true
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/ti_spring"));
        let (fix, first) = (*self, step.state.note(0));
        let [lambda, stiffness] = step.values(move |tick| {
            let steps = tick.step as f64 - first;
            Ok([fix.coupling(steps)[0], if steps < fix.waiting { 0.0 } else { fix.stiffness }])
        });
        let (stretch, energy, members) =
            (step.displacement()?, step.reports(1), step.selected(self.group, None)?);
        step.on_atoms(Phase::PostForce, call!(switch_to_spring(lambda, stiffness, stretch, energy)))
            .when(&members);
        Ok(())
    }

    fn report(&self, Reporting { state, step, .. }: Reporting<'_>) -> FixReport {
        let (energy, vector) = (state.report(0), self.coupling(step as f64 - state.note(0)).into());
        FixReport {
            scalar: Some(energy),
            potential: energy,
            vector,
            extensive_entries: 2,
            ..FixReport::default()
        }
    }
}
