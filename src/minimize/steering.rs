//! The minimisers as a fix of the GPU's step, for one [`Round`](super::Round). `wgsl/minimize/steering.wgsl` has the methods.

use glam::Vec3;

use crate::dynamics::{Detail, Fix, Phase, Statics, StepBuilder, Upper, call, member};
use crate::error::Result;
use crate::gpu::{shared_constants, shared_struct, wgsl};
use crate::state::Wide;
use crate::system::ColumnId;

shared_constants! {
    /// In the order of [`Style`](super::Style). Those from `FIRE` on are damped dynamics.
    pub(super) mod style {
        CONJUGATE_GRADIENT = 0;
        FIRE = 2;
    }
}

shared_constants! {
    /// In the order of [`Norm`](super::Norm).
    pub(super) mod norm {
        TWO_NORM = 0;
        MAX_NORM = 1;
    }
}

shared_constants! {
    /// How a round stands.
    pub(super) mod outcome {
        GOING = 0;
        /// The force tolerance is met, or the iterations or evaluations are used up.
        REACHED = 1;
        ENERGY_SETTLED = 2;
        /// Single precision gets no further.
        STALLED = 3;
        /// FIRE has gone uphill too often.
        UPHILL = 4;
    }
}

shared_struct! {
    /// See [`FireSettings`](super::FireSettings).
    pub(super) struct GpuFire as Fire {
        pub delay: u32,
        pub most_uphill: u32,
        /// The iterations before which a stop leaves the timestep alone.
        pub first_shrinking: u32,
        pub growth: f32,
        pub shrinkage: f32,
        pub longest: f32,
        pub shortest: f32,
        pub first_mixing: f32,
        pub mixing_decay: f32,
        /// The share of the last move that a stop takes back.
        pub step_back: f32,
    }

    /// Forces, and the tolerances for them, are multiplied by `gain`.
    pub(super) struct Parameters as Minimizer {
        pub gain: f32,
        pub norm: u32,
        pub force_tolerance: f32,
        /// The sum of the squares of the forces' rounding errors, with a margin.
        pub noise_square: f32,
        /// The energy tolerance, and that times the energy at the start.
        pub energy_tolerance: f32,
        pub least_change: f32,
        pub most_iterations: u32,
        pub most_evaluations: u32,
        pub max_move: f32,
        /// So many iterations in a row, with moves under this that lower the force no further, end the round.
        pub patience: u32,
        pub tiny_move: f32,
        pub is_amplified: u32,
        /// For damped dynamics: the smallest mass, the stride of one timestep, and the iterations after a stop in which a
        /// small change of energy says nothing of a minimum.
        pub lightest: f32,
        pub unit_stride: f32,
        pub settling: u32,
        pub fire: GpuFire,
        /// For `fix box/relax`, as in `coordinates.rs`: the edges at the start, and what a unit of each of the
        /// cell's coordinates adds to them. The six coordinates and their forces are held in an `Upper` too.
        pub edges: Upper,
        pub modes: [Upper; 6],
        pub first_cell_force: Upper,
        pub deviator: Upper,
        pub fixed_point: Vec3,
        pub pressure: f32,
        pub lever: f32,
        pub max_cell_move: f32,
        pub reset_every: u32,
        pub since_reset: u32,
    }

    /// A tick's move. If it `turns`, an iteration begins: the atom goes `back` along its direction, which then becomes
    /// keep × direction + (push + pull × mobility) × force. In any case it goes `stride` along its direction.
    pub(super) struct Plan {
        turns: u32,
        back: f32,
        keep: f32,
        push: f32,
        pull: f32,
        stride: f32,
    }

    /// A line search. The minimum is between `near` and `far`, which is 0 until it is known.
    pub(super) struct Line {
        distance: f32,
        reach: f32,
        near: f32,
        far: f32,
        previous_distance: f32,
        previous_force: f32,
        trials: u32,
    }

    pub(super) struct RelaxedCell {
        direction: Upper,
        earlier: Upper,
        offset: Upper,
        pub reference: Upper,
        /// How far its six coordinates have come.
        pub moved: [Wide; 2],
    }

    /// What the GPU remembers from one evaluation to the next.
    pub(super) struct Steering {
        pub outcome: u32,
        pub iterations: u32,
        pub evaluations: u32,
        /// Whether an iteration is under way.
        is_moving: u32,
        /// In the latest iteration, and in all.
        pub last_change: f32,
        energy_change: f32,
        /// The square of all forces at the latest iteration's start, and the least at any.
        earlier_square: f32,
        pub least_square: f32,
        idle: u32,
        /// The distance that the next line search tries first.
        pub guess: f32,
        pub timestep: f32,
        pub mixing: f32,
        /// The iterations in a row that went down, and that went up.
        downhill: u32,
        uphill: u32,
        plan: Plan,
        line: Line,
        pub cell: RelaxedCell,
    }
}

pub(super) struct Minimizer {
    pub style: super::Style,
    pub parameters: Parameters,
    pub start: Steering,
    /// The step that the round starts at.
    pub first_step: i64,
    pub relaxes: bool,
    /// Each atom's direction, and its force at the iteration's start.
    pub columns: [ColumnId; 2],
    /// In an amplified round, the forces that the atoms are to start with.
    pub offset: Option<ColumnId>,
}

impl Fix for Minimizer {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        [wgsl!("minimize/steering"), style::WGSL, norm::WGSL, outcome::WGSL]
            .into_iter()
            .for_each(|source| step.source(source));
        let (fix, mut memory) = (step.parameters(self.parameters), step.memory(self.start));
        let (style, sums, maxima) = (self.style as u32, step.sums(6), step.maxima(3));
        let (mut direction, mut earlier) = (step.column(self.columns[0])?, step.column(self.columns[1])?);
        let first_step = self.first_step;
        let last = step.count(move |tick| (tick.next_step - first_step) as u32);
        step.only_for_steps();

        if let Some(offset) = self.offset {
            let mut offset = step.column(offset)?;
            step.on_atoms(Phase::PostForce, call!(correct_force(&mut offset, member!(memory.evaluations))));
        }
        step.on_atoms(
            Phase::FinalIntegrate,
            call!(weigh_forces(fix, style, direction, earlier, sums, maxima)),
        );
        step.globally(
            Phase::FinalIntegrate,
            call!(steer(fix, &mut memory, style, self.relaxes, sums, maxima, last)),
        );
        if self.relaxes {
            step.need_virial(Detail::Full);
            step.globally(Phase::FinalIntegrate, call!(strain_cell(fix, &mut memory)));
        }
        let plan = member!(memory.plan);
        step.on_atoms(
            Phase::InitialIntegrate,
            call!(follow_plan(fix, style, plan, &mut direction, &mut earlier)),
        );
        Ok(())
    }

    fn changes_cell(&self) -> [bool; 6] {
        [self.relaxes; 6]
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Steers
    }
}
