//! `fix spring`, between a group's centre of mass and a point or another group's.

use glam::{BVec3, DVec3, Vec2, Vec3};

use crate::dynamics::{
    Definition, Fix, Phase, Reporting, StaticForce, StaticForces, Statics, StepBuilder, call,
};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::Group;
use crate::system::velocity::Body;

pub(crate) struct Spring {
    group: Group,
    other: Option<Group>,
    stiffness: Expr,
    /// The point, or where the other group is to be relative to this one. The spring has no part along an axis without a value.
    target: [Option<Expr>; 3],
    /// Its length at rest.
    length: Expr,
}

shared_struct! {
    struct Memory as Spring {
        /// The force on the first group, and its size, which is negative if the spring is squeezed.
        force: Vec3,
        tension: f32,
        /// 1 / each group's mass.
        shares: Vec2,
        energy: f32,
    }
}

impl Spring {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let couples = args.one_of("style of `spring`", &["tether", "couple"])? == "couple";
        let other = couples.then(|| args.text("a second group")).transpose()?;
        let (stiffness, target) =
            (args.value("the spring constant")?, args.components("a coordinate", true)?);
        let length = args.value("the spring's length")?;
        ensure!(
            !matches!(length, Expr::Number(length) if length < 0.0),
            "the spring's length must be zero or more"
        );
        Ok(move |Definition { group, system, .. }: Definition<'_>| {
            let other = other.map(|name| system.groups.find(&name)).transpose()?;
            ensure!(other != Some(group), "a spring cannot couple a group to itself");
            Ok(Self { group, other, stiffness, target, length })
        })
    }
}

fn report_of(force: DVec3, tension: f64, energy: f64) -> FixReport {
    let vector = force.extend(tension).to_array().into();
    FixReport {
        scalar: Some(energy),
        potential: energy,
        vector,
        extensive_entries: 4,
        ..FixReport::default()
    }
}

impl Fix for Spring {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/spring"));
        let (mut memory, sums) = (step.memory(Memory::zero()), step.sums(8));
        let (target, axes) =
            (step.vector(&self.target)?, BVec3::from(self.target.each_ref().map(Option::is_some)));
        let (stiffness, length, groups) = (
            step.input(&self.stiffness)?,
            step.input(&self.length)?,
            [self.group.0, self.other.map_or(0, |other| other.0)],
        );
        step.on_atoms(Phase::PostForce, call!(spring_weigh(groups, target, sums)));
        step.globally(
            Phase::PostForce,
            call!(spring_stretch(&mut memory, groups, axes, stiffness, length, sums)),
        );
        step.on_atoms(Phase::PostForce, call!(spring_pull(memory, groups)));
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let Memory { force, tension, energy, .. } = state.memory().unwrap_or(Memory::zero());
        report_of(force.into(), tension.into(), energy.into())
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Applied(self)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("a spring that is too stiff for the timestep, or far from its length")
    }
}

impl StaticForce for Spring {
    fn adjust_forces(&self, at: StaticForces<'_>) -> Result<FixReport> {
        let system = at.scope.system()?;
        let [own, other] = [Some(self.group), self.other]
            .map(|group| group.map(|group| (group, Body::of(system, |atom| atom.is_in(group)))));
        let centre = |end: Option<(Group, Body)>| end.map_or(DVec3::ZERO, |(_, body)| body.centre);
        let mut way = DVec3::ZERO;
        for (axis, target) in
            self.target.iter().enumerate().filter_map(|(axis, target)| Some((axis, target.as_ref()?)))
        {
            way[axis] = centre(other)[axis] - centre(own)[axis]
                + at.number(target)? * if other.is_some() { -1.0 } else { 1.0 };
        }
        let (stiffness, stretch) = (at.number(&self.stiffness)?, way.length() - at.number(&self.length)?);
        let force = stiffness * stretch * way.normalize_or_zero();
        for ((group, body), force) in [own, other].into_iter().flatten().zip([force, -force]) {
            for index in system.indices(group) {
                at.forces[index] += force * system.mass(&system.atoms[index]) / body.mass;
            }
        }
        Ok(report_of(force, force.length().copysign(stretch), 0.5 * stiffness * stretch * stretch))
    }
}
