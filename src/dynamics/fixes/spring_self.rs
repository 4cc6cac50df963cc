//! `fix spring/self`, which tethers each atom to where it was when the fix was defined.

use glam::{BVec3, DVec3};

use crate::dynamics::{Fix, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{AXES, Content, Group};

pub(crate) struct SpringSelf {
    group: Group,
    stiffness: Expr,
    axes: BVec3,
}

impl SpringSelf {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let stiffness = match args.peek() {
            Some(word) if word.starts_with("v_") => args.value("the spring constant")?,
            _ => args.positive("the spring constant")?.into(),
        };
        let directions = ["xyz", "xy", "xz", "yz", "x", "y", "z"];
        let given = args.peek().map_or(Ok("xyz"), |_| args.one_of("direction", &directions))?;
        let axes = AXES.map(|axis| given.contains(axis)).into();
        Ok(move |group| Self { group, stiffness, axes })
    }
}

fn report_of(energy: f64) -> FixReport {
    FixReport { scalar: Some(energy), potential: energy, ..FixReport::default() }
}

impl Fix for SpringSelf {
    fn column(&self) -> Option<Content> {
        Some(Content::Place)
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/spring_self"));
        let (stiffness, stretch, energy) =
            (step.per_atom(&self.stiffness)?, step.displacement()?, step.reports(1));
        let members = step.selected(self.group, None)?;
        step.on_atoms(Phase::PostForce, call!(spring_self(self.axes, stiffness, stretch, energy)))
            .when(&members);
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        report_of(state.report(0))
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("springs that are too stiff for the timestep")
    }
}

impl StaticForce for SpringSelf {
    fn adjust_forces(
        &self,
        StaticForces { scope, column, forces, .. }: StaticForces<'_>,
    ) -> Result<FixReport> {
        let (system, mut energy) = (scope.system()?, 0.0);
        let members = system.indices(self.group);
        scope.names.survey(&self.stiffness)?;
        for (&index, stiffness) in members.iter().zip(scope.for_atoms(&self.stiffness, &members)?) {
            let way = (system.unwrapped(&system.atoms[index]) - column[index]) * DVec3::from(self.axes);
            forces[index] -= stiffness * way;
            energy += 0.5 * stiffness * way.length_squared();
        }
        Ok(report_of(energy))
    }
}
