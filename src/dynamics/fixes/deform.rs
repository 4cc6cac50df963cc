//! `fix deform`. The cell is a function of the step, which the host works out in `f64`.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec3, Vec3};

use crate::dynamics::shared::Upper;
use crate::dynamics::{Fix, Phase, StepBuilder, call};
use crate::error::{Result, ensure};
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::Clock;
use crate::state::{FixState, Wide};
use crate::system::{Cell, Group, PARAMETERS, TILTS};

/// Just past a half, so that the host, in `f64`, agrees that the tilt needs flipping.
const FLIP_LIMIT: f32 = 0.50001;

/// How a length or a tilt changes. A tilt uses the second of two values, as if it were an upper bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    Final([f64; 2]),
    Delta([f64; 2]),
    Scale(f64),
    Velocity(f64),
    EngineeringRate(f64),
    TrueRate(f64),
    /// Keeps the volume.
    Volume,
}

#[derive(Clone, Debug)]
pub(crate) struct Deform {
    pub group: Group,
    pub every: i64,
    /// By the cell's six parameters.
    pub changes: [Option<Change>; 6],
    /// Whether the group's atoms follow the cell.
    pub remap: bool,
    pub flip: bool,
}

/// The fix's notes.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Start {
    /// The ramp's first step, and the cell at it.
    step: f64,
    lo: [f64; 3],
    hi: [f64; 3],
    tilt: [f64; 3],
    /// The flips since, and what they added to the tilts through lengths that another fix has changed.
    flips: [f64; 3],
    offset: [f64; 3],
}

impl Start {
    fn of(state: &mut FixState) -> Option<&mut Self> {
        bytemuck::try_from_bytes_mut(bytemuck::cast_slice_mut(&mut state.notes)).ok()
    }
}

shared_struct! {
    /// 1 for each number of the period that is imposed.
    struct Parameters as Deform {
        origin: UVec3,
        lengths: UVec3,
        tilt: UVec3,
    }

    /// What the latest change did to the origin and to the edges.
    struct Memory as DeformMemory {
        shift: Vec3,
        change: Upper,
    }
}

impl Deform {
    fn cell_at(&self, start: &Start, template: &Cell, clock: &Clock, step: i64) -> Result<Cell> {
        let first =
            Cell { lo: start.lo.into(), hi: start.hi.into(), tilt: start.tilt.into(), ..template.clone() };
        let (share, time) = (clock.ramp_share(step), (step - clock.ramp[0]) as f64 * clock.timestep);
        let mut cell = first.clone();
        for (axis, change) in self.changes[..3].iter().enumerate() {
            let (lo, hi, length) = (first.lo[axis], first.hi[axis], first.lengths()[axis]);
            match *change {
                Some(Change::Final([to_lo, to_hi])) => {
                    (cell.lo[axis], cell.hi[axis]) = (lo + share * (to_lo - lo), hi + share * (to_hi - hi))
                }
                Some(Change::Delta([by_lo, by_hi])) => {
                    (cell.lo[axis], cell.hi[axis]) = (lo + share * by_lo, hi + share * by_hi)
                }
                Some(Change::Scale(factor)) => cell.resize(axis, length * (1.0 + share * (factor - 1.0))),
                Some(Change::Velocity(speed)) => cell.resize(axis, length + speed * time),
                Some(Change::EngineeringRate(rate)) => cell.resize(axis, length * (1.0 + rate * time)),
                Some(Change::TrueRate(rate)) => cell.resize(axis, length * (rate * time).exp()),
                Some(Change::Volume) | None => {}
            }
        }
        cell.check()?;
        cell.keep_volume(
            first.volume(),
            &(0..3).filter(|&axis| self.changes[axis] == Some(Change::Volume)).collect::<Vec<_>>(),
        );
        for (tilt, change) in self.changes[3..].iter().enumerate() {
            let initial = first.tilt[tilt];
            cell.tilt[tilt] += match *change {
                Some(Change::Final([_, to])) => share * (to - initial),
                Some(Change::Delta([_, by])) => share * by,
                Some(Change::Velocity(speed)) => speed * time,
                Some(Change::EngineeringRate(rate)) => rate * time * first.lengths()[TILTS[tilt][1]],
                Some(Change::TrueRate(rate)) => initial * (rate * time).exp_m1(),
                Some(Change::Scale(_) | Change::Volume) | None => 0.0,
            };
        }
        cell.flip(start.flips);
        cell.tilt += DVec3::from(start.offset);
        Ok(cell)
    }

    fn check(&self, cell: &Cell) -> Result<()> {
        for (parameter, change) in self.changes.iter().enumerate().filter(|(_, change)| change.is_some()) {
            let (name, axis) =
                (PARAMETERS[parameter], if parameter < 3 { parameter } else { TILTS[parameter - 3][1] });
            ensure!(
                !cell.boundary[axis].iter().any(|face| face.follows_atoms()),
                "{name} cannot be deformed, as {} is shrink-wrapped",
                PARAMETERS[axis]
            );
            ensure!(
                parameter < 3 || cell.triclinic,
                "{name} needs a triclinic box: use `change_box all triclinic`"
            );
            let grows_from_nothing = parameter >= 3
                && matches!(change, Some(Change::TrueRate(_)))
                && cell.tilt[parameter - 3] == 0.0;
            ensure!(!grows_from_nothing, "`trate` needs a tilt {name} that is not zero");
        }
        Ok(())
    }

    fn parameters(&self, cell: &Cell) -> Parameters {
        let [x, y, z, xy, xz, yz] = self.changes_cell();
        // A free axis's period starts outside the box, so its tilts move the period's corner.
        let leans = |axis: usize| {
            (0..3).any(|tilt| {
                [xy, xz, yz][tilt] && TILTS[tilt][0] == axis && !cell.periodic().test(TILTS[tilt][1])
            })
        };
        let origin = [0, 1, 2].map(|axis| [x, y, z][axis] || (leans(axis) && cell.periodic().test(axis)));
        // Once yz has flipped, xz follows xy.
        let [origin, lengths, tilt] =
            [origin, [x, y, z], [xy, xz || (xy && yz), yz]].map(|flags| flags.map(u32::from).into());
        Parameters { origin, lengths, tilt }
    }
}

impl Fix for Deform {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let (cell, clock) = (step.system.cell.clone(), step.clock);
        // A run that goes on with an earlier one's `start` keeps the cell that it started from.
        let goes_on = |start: &Start| {
            !step.occasion.starting || (clock.span[0] > clock.ramp[0] && start.step == clock.ramp[0] as f64)
        };
        let start = match Start::of(step.state).map(|start| *start).filter(goes_on) {
            Some(start) => start,
            None => {
                self.check(&cell)?;
                Start {
                    step: clock.ramp[0] as f64,
                    lo: cell.lo.into(),
                    hi: cell.hi.into(),
                    tilt: cell.tilt.into(),
                    ..Start::zeroed()
                }
            }
        };
        step.state.notes = bytemuck::cast_slice(&[start]).to_vec();
        self.cell_at(&start, &cell, &clock, clock.span[1])
            .map_err(|error| error.prefixed("by the run's end, "))?;

        step.source(wgsl!("dynamics/fixes/deform"));
        let (fix, mut memory) = (step.parameters(self.parameters(&cell)), step.memory(Memory::zero()));
        let (deform, span) = (self.clone(), step.occasion.span);
        let first = step.tabulate(18, move |tick, words| {
            let period = deform.cell_at(&start, &cell, &tick.clock, tick.step)?.sliced(span);
            for Wide { low, high } in [period.lo, period.lengths(), period.tilt].map(Wide::new) {
                words.extend([low, high].iter().flat_map(UVec3::to_array));
            }
            Ok(())
        });
        let due = step.due(self.every);
        step.globally(Phase::EndOfStep, call!(deform_cell(fix, &mut memory, first))).when(&due);
        if !self.remap || self.group != Group::ALL {
            let followers = if self.remap { self.group.0 } else { 0 };
            step.on_atoms(Phase::EndOfStep, call!(stay_behind(memory, followers))).when(&due);
        }
        if self.flip {
            step.flip_beyond(FLIP_LIMIT);
        }
        Ok(())
    }

    fn changes_cell(&self) -> [bool; 6] {
        self.changes.map(|change| change.is_some())
    }

    fn flipped(&self, state: &mut FixState, [xy, xz, yz]: [f64; 3], cell: &Cell) {
        let Some(start) = Start::of(state) else { return };
        let flips = [xy, xz + yz * start.flips[0], yz];
        for (tilt, flip) in flips.into_iter().enumerate() {
            let axis = TILTS[tilt][0];
            start.flips[tilt] += flip;
            if self.changes[axis].is_none() {
                start.offset[tilt] += flip * (cell.lengths()[axis] - (start.hi[axis] - start.lo[axis]));
            }
        }
    }
}
