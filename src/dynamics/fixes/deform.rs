//! `fix deform`. The cell is a function of the step, which the host works out in `f64`.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec3};

use crate::dynamics::shared::{CellChange, Flow, Upper};
use crate::dynamics::{Argument, Fix, Phase, Reporting, StepBuilder, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::{Clock, FixReport, Scope, View};
use crate::state::{FixState, Wide};
use crate::system::{Cell, Group, PARAMETERS, TILTS, Tensor};

/// Just past a half, so that the host, in `f64`, agrees that the tilt needs flipping.
const FLIP_LIMIT: f32 = 0.50001;

/// How a length or a tilt changes. A tilt uses the second of two values, as if it were an upper bound.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Final([f64; 2]),
    Delta([f64; 2]),
    Scale(f64),
    Velocity(f64),
    EngineeringRate(f64),
    TrueRate(f64),
    /// An amplitude and a period.
    Wiggle([f64; 2]),
    /// The change since the start, and its rate.
    Variable([Expr; 2]),
    /// Keeps the volume.
    Volume,
}

#[derive(Clone, Debug)]
pub(crate) struct Deform {
    pub group: Group,
    pub every: i64,
    /// By the cell's six parameters.
    pub changes: [Option<Change>; 6],
    pub remap: Remap,
    pub flip: bool,
}

/// What of the group's atoms follows the cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remap {
    Positions,
    /// Their velocities, as they are wrapped.
    Velocities,
    Nothing,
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
}

impl Deform {
    /// The cell at a number of steps since the ramp's first, given the values of any variables.
    fn cell_at(
        &self,
        start: &Start,
        template: &Cell,
        clock: &Clock,
        steps: f64,
        variables: Tensor,
    ) -> Result<Cell> {
        let first =
            Cell { lo: start.lo.into(), hi: start.hi.into(), tilt: start.tilt.into(), ..template.clone() };
        let (share, time) = (steps / (clock.ramp[1] - clock.ramp[0]).max(1) as f64, steps * clock.timestep);
        let wave = |[amplitude, period]: [f64; 2]| amplitude * (TAU * time / period).sin();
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
                Some(Change::Wiggle(wiggle)) => cell.resize(axis, length + wave(wiggle)),
                Some(Change::Variable(_)) => cell.resize(axis, length + variables[axis]),
                Some(Change::Volume) | None => {}
            }
        }
        cell.check()?;
        cell.keep_volume(
            first.volume(),
            &(0..3).filter(|&axis| matches!(self.changes[axis], Some(Change::Volume))).collect::<Vec<_>>(),
        );
        for (tilt, change) in self.changes[3..].iter().enumerate() {
            let initial = first.tilt[tilt];
            cell.tilt[tilt] += match *change {
                Some(Change::Final([_, to])) => share * (to - initial),
                Some(Change::Delta([_, by])) => share * by,
                Some(Change::Velocity(speed)) => speed * time,
                Some(Change::EngineeringRate(rate)) => rate * time * first.lengths()[TILTS[tilt][1]],
                Some(Change::TrueRate(rate)) => initial * (rate * time).exp_m1(),
                Some(Change::Wiggle(wiggle)) => wave(wiggle),
                Some(Change::Variable(_)) => variables[3 + tilt],
                Some(Change::Scale(_) | Change::Volume) | None => 0.0,
            };
        }
        cell.flip(start.flips);
        cell.tilt += DVec3::from(start.offset);
        Ok(cell)
    }

    /// For each parameter, the value of its variable for the change or for the rate.
    fn variables(&self, scope: &Scope<'_>, which: usize) -> Result<Tensor> {
        let mut values = [0.0; 6];
        for (value, change) in values.iter_mut().zip(&self.changes) {
            if let Some(Change::Variable(formulas)) = change {
                *value = scope.number(&formulas[which])?;
            }
        }
        Ok(values)
    }

    /// The cell at the scope's step, and how it flows. As in LAMMPS, an axis that keeps the volume has no flow.
    fn motion(&self, start: &Start, template: &Cell, scope: &Scope<'_>) -> Result<(Cell, Flow)> {
        const NUDGE: f64 = 1.0 / 64.0;
        let View { clock, sample, .. } = scope.view()?;
        let (steps, changes, rates) =
            ((sample.step - clock.ramp[0]) as f64, self.variables(scope, 0)?, self.variables(scope, 1)?);
        let at = |nudge: f64| {
            let variables = std::array::from_fn(|i| changes[i] + rates[i] * nudge * clock.timestep);
            self.cell_at(start, template, clock, steps + nudge, variables)
        };
        let (before, after) = (at(-NUDGE)?, at(NUDGE)?);
        let is_steady = |change: &Option<Change>| match change {
            Some(Change::Final(_) | Change::Delta(_) | Change::Scale(_)) => clock.ramp[0] == clock.ramp[1],
            _ => matches!(change, Some(Change::Volume)),
        };
        let per_time = self
            .changes
            .each_ref()
            .map(|change| f64::from(!is_steady(change)) / (2.0 * NUDGE * clock.timestep));
        let edges = Upper::values_of(after.edges() - before.edges());
        let at_corner = ((after.lo - before.lo) * DVec3::from_slice(&per_time)).as_vec3();
        Ok((at(0.0)?, Flow { rate: Upper::new(std::array::from_fn(|i| edges[i] * per_time[i])), at_corner }))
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
        let mut has_variables = false;
        for change in self.changes.iter().flatten() {
            let goes_by_time = !matches!(
                change,
                Change::Final(_) | Change::Delta(_) | Change::Scale(_) | Change::Volume | Change::Variable(_)
            );
            ensure!(
                !(step.scope.names.surroundings.timestep_varies
                    && (goes_by_time || self.remap == Remap::Velocities)),
                "a rate of deformation needs a timestep that does not change"
            );
            if let Change::Variable(formulas) = change {
                has_variables = true;
                formulas.iter().try_for_each(|formula| step.needs_on_host(formula))?;
            }
        }
        if !has_variables {
            self.cell_at(&start, &cell, &clock, (clock.span[1] - clock.ramp[0]) as f64, [0.0; 6])
                .map_err(|error| error.prefixed("by the run's end, "))?;
        }
        step.source(wgsl!("dynamics/fixes/deform"));
        let (fix, due) = (step.parameters(self.parameters(&cell)), step.due(self.every));
        let (deform, span, template) = (self.clone(), step.occasion.span, cell.clone());
        let first = step.tabulate(27, move |tick, words| {
            let (cell, Flow { rate, at_corner }) = deform.motion(&start, &template, &tick.scope)?;
            let period = cell.sliced(span);
            for Wide { low, high } in [period.lo, period.lengths(), period.tilt].map(Wide::new) {
                words.extend([low, high].iter().flat_map(UVec3::to_array));
            }
            words.extend(
                [rate.diagonal, rate.shear, at_corner]
                    .iter()
                    .flat_map(|vector| vector.to_array().map(f32::to_bits)),
            );
            Ok(())
        });
        step.globally(Phase::EndOfStep, call!(deform_cell(fix, first))).when(&due);
        step.keep_in_place(
            Phase::EndOfStep,
            (self.remap == Remap::Positions).then_some(self.group),
            |hook| hook.when(&due),
        );
        let is_new = step.occasion.starting && !step.occasion.only_measures && clock.span[0] == clock.ramp[0];
        if is_new || step.recalled::<Flow>().is_none() {
            // A rate that depends on the state is known from the first change on.
            step.remember(self.motion(&start, &cell, &step.scope).map_or(Flow::zero(), |(_, flow)| flow));
        }
        let mut flow = step.memory(Flow::zero());
        step.globally(Phase::EndOfStep, call!(deform_flow(&mut flow, first + 18))).when(&due).may_run_early();
        step.plan.flow = Some(flow.code().text);
        step.plan.flow_followers |= if self.remap == Remap::Velocities { self.group.0 } else { 0 };
        if self.flip {
            step.flip_beyond(FLIP_LIMIT);
        }
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let flow = state
            .memory_at(CellChange::WORDS)
            .map(|Flow { rate, at_corner }| (rate.matrix(), at_corner.as_dvec3()));
        FixReport { flow, ..FixReport::default() }
    }

    fn changes_cell(&self) -> [bool; 6] {
        self.changes.each_ref().map(Option::is_some)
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
