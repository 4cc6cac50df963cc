//! `fix setforce` and `fix addforce`.

use glam::{BVec3, DVec3};

use crate::dynamics::{Fix, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{Group, Tensor, outer};

#[derive(Clone, Debug)]
pub(crate) struct Force {
    group: Group,
    region: Option<String>,
    /// Whether the force is added to the atom's, rather than put in its place.
    adds: bool,
    /// `None` leaves a component alone.
    components: [Option<Expr>; 3],
    every: i64,
    /// Each atom's energy in the added force. By default it is −f·x.
    energy: Option<Expr>,
}

impl Force {
    pub fn parse(args: &mut Args<'_>, adds: bool) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let components = args.components("a force", !adds)?;
        let (mut region, mut every, mut energy) = (None, 1, None);
        while let Some(keyword) = args.keyword(&["region", "every", "energy"][..if adds { 3 } else { 1 }])? {
            match keyword {
                "region" => region = Some(args.text("a region")?),
                "every" => every = args.integer("the interval", 1..=i64::MAX)?,
                _ => energy = Some(args.value("the energy")?),
            }
        }
        Ok(move |group| Self { group, region, adds, components, every, energy })
    }

    fn report_of(&self, force_before: DVec3, energy: f64, virial: Tensor) -> FixReport {
        let vector = force_before.to_array().to_vec();
        FixReport {
            scalar: self.adds.then_some(energy),
            vector,
            extensive_entries: 3,
            potential: energy,
            virial,
            ..FixReport::default()
        }
    }
}

impl Fix for Force {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/force"));
        let (force, reports) =
            (step.per_atom_vector(&self.components)?, step.reports(3 + usize::from(self.adds)));
        let virial = step.virial();
        let given = BVec3::from(self.components.each_ref().map(Option::is_some));
        let call = match &self.energy {
            _ if !self.adds => call!(set_force(given, force, reports)),
            Some(energy) => call!(add_force_of_energy(force, step.per_atom(energy)?, reports, virial)),
            None => call!(add_force(force, reports, virial)),
        };
        let (due, chosen) = (step.due(self.every), step.selected(self.group, self.region.as_ref())?);
        step.on_atoms(Phase::PostForce, call).when(&chosen).when(&due);
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        self.report_of(state.reports_from(0).into(), state.report(3), state.reports_from(4))
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::HUGE_VALUE)
    }
}

impl StaticForce for Force {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        let (atoms, StaticForces { scope, forces, .. }) =
            (at.selected(self.group, self.region.as_ref())?, at);
        let (system, mut virial) = (scope.system()?, [0.0; 6]);
        let (before, mut energy) = (atoms.iter().map(|&index| forces[index]).sum(), 0.0);
        for (axis, expr) in
            self.components.iter().enumerate().filter_map(|(axis, expr)| Some((axis, expr.as_ref()?)))
        {
            let uniform = !scope.names.survey(expr)?.per_atom;
            ensure!(
                uniform || !self.adds || self.energy.is_some(),
                "to minimise under an atom-style force, `addforce` needs its `energy`"
            );
            for (&index, value) in atoms.iter().zip(scope.for_atoms(expr, &atoms)?) {
                forces[index][axis] = value + if self.adds { forces[index][axis] } else { 0.0 };
                if self.adds {
                    let part = outer(system.unwrapped(&system.atoms[index]), value * DVec3::AXES[axis]);
                    (energy, virial) = (energy - part[axis], std::array::from_fn(|i| virial[i] + part[i]));
                }
            }
        }
        if let Some(expr) = &self.energy {
            scope.names.survey(expr)?;
            energy = scope.for_atoms(expr, &atoms)?.iter().sum();
        }
        Ok(self.report_of(before, energy, virial))
    }
}
