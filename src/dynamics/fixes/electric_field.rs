//! `fix efield`: an electric field, which pushes each atom by its charge.

use glam::DVec3;

use crate::dynamics::{
    Definition, Fix, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call,
};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{AXES, Group, Tensor, Units, outer};

pub(crate) struct ElectricField {
    group: Group,
    region: Option<String>,
    force: [Option<Expr>; 3],
    /// Each atom's. As in LAMMPS, a variable field has none unless the script gives it.
    energy: Option<Expr>,
}

impl ElectricField {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (field, mut region, mut given) = (args.components("the field", false)?, None, Vec::new());
        while let Some(keyword) = args.keyword(&["region", "energy", "potential"])? {
            match keyword {
                "region" => region = Some(args.text("a region")?),
                _ => given.push((keyword, args.value(&format!("the {keyword}"))?)),
            }
        }
        let is_constant = field.iter().flatten().all(|component| matches!(component, Expr::Number(_)));
        ensure!(given.len() <= 1, "it takes only one `energy` or `potential`");
        ensure!(given.is_empty() || !is_constant, "`{}` is for a field that is a variable", given[0].0);
        Ok(move |Definition { group, system, .. }: Definition<'_>| {
            system.checked_charge(0.0)?;
            // Fields are in volts per ångström.
            let charge = Expr::name("q") * system.units.energy_from(Units::Metal).unwrap_or(1.0);
            let force = field.map(|component| component.map(|component| charge.clone() * component));
            let work = force
                .iter()
                .flatten()
                .zip(AXES)
                .map(|(force, axis)| force.clone() * Expr::name(format!("{axis}u")));
            let energy = match given.pop() {
                Some(("potential", potential)) => Some(charge * potential),
                Some((_, energy)) => Some(energy),
                None => is_constant.then(|| Expr::sum(work) * -1.0),
            };
            Ok(Self { group, region, force, energy })
        })
    }
}

fn report_of(force: DVec3, energy: f64, virial: Tensor) -> FixReport {
    let vector = force.to_array().to_vec();
    FixReport {
        scalar: Some(energy),
        vector,
        extensive_entries: 3,
        potential: energy,
        virial,
        ..FixReport::default()
    }
}

impl Fix for ElectricField {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/force"));
        let (force, energy) =
            (step.per_atom_vector(&self.force)?, step.per_atom(self.energy.as_ref().unwrap_or(&0.0.into()))?);
        let (reports, virial) = (step.reports(4), step.virial());
        let chosen = step.selected(self.group, self.region.as_ref())?;
        step.on_atoms(Phase::PostForce, call!(add_field(force, energy, reports, virial))).when(&chosen);
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        report_of(state.reports_from(0).into(), state.report(3), state.reports_from(4))
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::HUGE_VALUE)
    }
}

impl StaticForce for ElectricField {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        let (atoms, StaticForces { scope, forces, .. }) =
            (at.selected(self.group, self.region.as_ref())?, at);
        let energy = self.energy.as_ref().ok_or_else(|| {
            crate::error::error!(
                "to minimise in a variable field, `efield` needs its `energy` or `potential`"
            )
        })?;
        let values = |expr: &Expr| scope.names.survey(expr).and_then(|_| scope.for_atoms(expr, &atoms));
        let components = self.force.iter().flatten().map(values).collect::<Result<Vec<_>>>()?;
        let (system, mut total, mut virial) = (scope.system()?, DVec3::ZERO, [0.0; 6]);
        for (rank, &index) in atoms.iter().enumerate() {
            let force = DVec3::from([0, 1, 2].map(|axis| components[axis][rank]));
            let part = outer(system.unwrapped(&system.atoms[index]), force);
            (forces[index], total, virial) =
                (forces[index] + force, total + force, std::array::from_fn(|i| virial[i] + part[i]));
        }
        Ok(report_of(total, values(energy)?.iter().sum(), virial))
    }
}
