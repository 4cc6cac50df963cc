//! The fixes that work on the forces that they find: `aveforce`, `planeforce`, `lineforce`, `enforce2d` and `store/force`.

use glam::{BVec3, DVec3, Vec3};

use crate::dynamics::{
    Definition, Fix, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call,
};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{Content, Group};

const SOURCE: &str = wgsl!("dynamics/fixes/filters");

/// Gives each atom the mean of all their forces, and some more.
pub(crate) struct AverageForce {
    group: Group,
    region: Option<String>,
    /// `None` leaves a component alone.
    added: [Option<Expr>; 3],
}

shared_struct! {
    struct Memory as AverageForce {
        total: Vec3,
        atoms: f32,
    }
}

impl AverageForce {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let added = args.components("a force", true)?;
        let region = args.keyword(&["region"])?.map(|_| args.text("a region")).transpose()?;
        Ok(move |group| Self { group, region, added })
    }
}

fn report_of(total: DVec3) -> FixReport {
    FixReport { vector: total.to_array().into(), extensive_entries: 3, ..FixReport::default() }
}

impl Fix for AverageForce {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(SOURCE);
        let (mut memory, sums, chosen) =
            (step.memory(Memory::zero()), step.sums(4), step.selected(self.group, self.region.as_ref())?);
        let (given, added) =
            (BVec3::from(self.added.each_ref().map(Option::is_some)), step.vector(&self.added)?);
        step.on_atoms(Phase::PostForce, call!(weigh_force(sums))).when(&chosen);
        step.globally(Phase::PostForce, call!(keep_total_force(&mut memory, sums)));
        step.on_atoms(Phase::PostForce, call!(share_force(memory, given, added))).when(&chosen);
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        report_of(state.memory().map_or(DVec3::ZERO, |memory: Memory| memory.total.into()))
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }
}

impl StaticForce for AverageForce {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        let atoms = at.selected(self.group, self.region.as_ref())?;
        let (total, mut energy): (DVec3, _) = (atoms.iter().map(|&index| at.forces[index]).sum(), 0.0);
        for (axis, added) in
            self.added.iter().enumerate().filter_map(|(axis, added)| Some((axis, added.as_ref()?)))
        {
            let (added, system) = (at.number(added)?, at.scope.system()?);
            for &index in &atoms {
                at.forces[index][axis] = total[axis] / atoms.len() as f64 + added;
                energy -= added * system.unwrapped(&system.atoms[index])[axis];
            }
        }
        Ok(FixReport { potential: energy, ..report_of(total) })
    }
}

/// Keeps only the part of each force along a direction, or only the rest.
pub(crate) struct Projection {
    group: Group,
    /// A unit vector.
    direction: DVec3,
    keeps_line: bool,
    /// Whether velocities are projected too.
    stops: bool,
}

impl Projection {
    pub fn parse(args: &mut Args<'_>, keeps_line: bool) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let direction = args.direction()?;
        Ok(move |group| Self { group, direction, keeps_line, stops: false })
    }

    /// `fix enforce2d`.
    pub fn onto_plane(Definition { group, system, .. }: Definition<'_>) -> Result<Self> {
        ensure!(system.cell.is_flat, "`enforce2d` needs `dimension 2`");
        Ok(Self { group, direction: DVec3::Z, keeps_line: false, stops: true })
    }
}

impl Fix for Projection {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(SOURCE);
        let (direction, members) =
            (step.parameters(self.direction.as_vec3().extend(0.0)), step.selected(self.group, None)?);
        step.on_atoms(Phase::PostForce, call!(project_force(direction, self.keeps_line))).when(&members);
        if self.stops {
            step.on_atoms(Phase::FinalIntegrate, call!(stop_along(direction)))
                .when(&members)
                .also_at_set_up();
        }
        Ok(())
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }
}

impl StaticForce for Projection {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        for index in at.selected(self.group, None)? {
            let along = at.forces[index].project_onto_normalized(self.direction);
            at.forces[index] = if self.keeps_line { along } else { at.forces[index] - along };
        }
        Ok(FixReport::default())
    }
}

/// Shows each atom's force as it is at the fix's place among the fixes.
pub(crate) struct StoreForce(pub Group);

impl Fix for StoreForce {
    fn column(&self) -> Option<Content> {
        Some(Content::Written)
    }

    fn shows_column(&self) -> bool {
        true
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(SOURCE);
        let (mut column, members) = (step.own_column()?, step.selected(self.0, None)?);
        step.on_atoms(Phase::PostForce, call!(store_force(&mut column, members)));
        Ok(())
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }
}

impl StaticForce for StoreForce {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        *at.written = Some(at.forces.to_vec());
        Ok(FixReport::default())
    }
}
