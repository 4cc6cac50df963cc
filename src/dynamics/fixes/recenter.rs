//! `fix recenter`, which shifts atoms so that a group's centre of mass stays at a point.

use glam::{BVec3, DVec3, Vec3};

use crate::dynamics::{Definition, Fix, HostEvent, Phase, Reporting, Start, StepBuilder, Steps, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::FixState;
use crate::system::velocity::Body;
use crate::system::{AXES, Cell, Group};

/// The longest shift that the GPU makes in a step, as a share of the force field's range. A run's first may be longer, and the host
/// then makes the rest of it.
const LONGEST: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Free,
    /// Where the centre is at a run's start.
    Initial,
    At(f64),
    /// A share of the box's length.
    Fraction(f64),
}

#[derive(Clone, Copy)]
pub(crate) struct Recenter {
    group: Group,
    shifted: Group,
    targets: [Target; 3],
}

shared_struct! {
    struct Memory as RecenterMemory {
        shift: Vec3,
    }
}

impl Recenter {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let mut target = || match () {
            () if args.take("NULL") => Ok(Target::Free),
            () if args.take("INIT") => Ok(Target::Initial),
            () => args.number("a coordinate (or NULL, or INIT)").map(Target::At),
        };
        let (given, mut shifted, mut units) = ([target()?, target()?, target()?], None, "lattice");
        while let Some(keyword) = args.keyword(&["shift", "units"])? {
            match keyword {
                "shift" => shifted = Some(args.text("a group")?),
                _ => units = args.one_of("value of `units`", &["lattice", "box", "fraction"])?,
            }
        }
        Ok(move |at @ Definition { group, system, .. }: Definition<'_>| {
            let targets = [0, 1, 2].map(|axis| match given[axis] {
                Target::At(share) if units == "fraction" => Target::Fraction(share),
                Target::At(place) => Target::At(place * at.scale(units == "lattice")[axis]),
                other => other,
            });
            Ok(Self { group, shifted: shifted.map_or(Ok(group), |name| system.groups.find(&name))?, targets })
        })
    }

    /// The shift that would take the centre to its target.
    fn way(&self, centre: DVec3, state: &FixState, cell: &Cell) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| match self.targets[axis] {
            Target::Free => centre[axis],
            Target::Initial => state.note(axis),
            Target::At(place) => place,
            Target::Fraction(share) => cell.lo[axis] + share * cell.lengths()[axis],
        })) - centre
    }
}

impl Fix for Recenter {
    fn sets_up(&self, state: &FixState, start: Start) -> bool {
        !start.minimizes && ((start.is_new && start.takes_steps) || state.notes.is_empty())
    }

    /// Its notes are the centre at the run's start, and the step of a long first shift or −1.
    fn set_up(&self, HostEvent { system, state, step, field, .. }: HostEvent<'_>) -> Result<bool> {
        let Body { mass, centre, .. } = Body::of(system, |atom| atom.is_in(self.group));
        ensure!(mass > 0.0 || system.dynamic_groups & self.group.0 != 0, "its group has no atoms");
        state.notes = centre.to_array().into();
        let is_far = self.way(centre, state, &system.cell).length() > 0.5 * LONGEST * field.longest().cutoff;
        state.notes.push(if is_far { step as f64 + 1.0 } else { -1.0 });
        Ok(false)
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/recenter"));
        let (mut memory, sums, long_step) =
            (step.memory(Memory::zero()), step.sums(4), step.state.note(3) as i64);
        step.look_ahead();
        let places = [0, 1, 2].map(|axis| match self.targets[axis] {
            Target::Free => None,
            Target::Initial => Some(step.state.note(axis).into()),
            Target::At(place) => Some(place.into()),
            Target::Fraction(share) => {
                Some(Expr::name(format!("{}lo", AXES[axis])) + Expr::name(format!("l{}", AXES[axis])) * share)
            }
        });
        let (target, axes) = (step.vector(&places)?, BVec3::from(places.each_ref().map(Option::is_some)));
        let longest = step.by_type(LONGEST, &[]);
        step.on_atoms(Phase::InitialIntegrate, call!(recenter_weigh(self.group, target, sums)));
        step.globally(Phase::InitialIntegrate, call!(recenter_aim(&mut memory, axes, longest, sums)));
        step.on_atoms(Phase::InitialIntegrate, call!(recenter_shift(self.shifted, memory)));
        let fix = *self;
        if long_step > step.clock.span[0] {
            step.on_host(Steps::only(long_step), move |HostEvent { system, state, .. }| {
                let rest =
                    fix.way(Body::of(system, |atom| atom.is_in(fix.group)).centre, state, &system.cell);
                system.change(fix.shifted, |atom| atom.position += rest);
                system.settle();
                let made = state.memory().map_or(Vec3::ZERO, |Memory { shift }| shift);
                state.memory = Memory { shift: made + rest.as_vec3() }.to_words();
                Ok(true)
            });
        }
        Ok(())
    }

    /// The latest shift, and its length.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let shift = state.memory().map_or(DVec3::ZERO, |Memory { shift }| shift.into());
        FixReport {
            scalar: Some(shift.length()),
            vector: shift.to_array().into(),
            extensive_entries: 3,
            ..FixReport::default()
        }
    }
}
