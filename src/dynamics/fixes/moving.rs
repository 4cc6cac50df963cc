//! `fix move`, which puts atoms where a rule says, counting from where and when it was defined.

use std::f64::consts::TAU;

use glam::{BVec3, DMat3, DVec3};

use crate::dynamics::{Definition, Fix, Phase, StepBuilder, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::script::Args;
use crate::state::Wide;
use crate::system::{Content, Group};

pub(crate) struct Move {
    group: Group,
    rule: Rule,
    /// The components that the rule sets. The others are integrated as by `nve`.
    given: BVec3,
}

enum Rule {
    Rigid(RigidMotion),
    /// The displacement and the velocity.
    Formulas(Box<[[Option<Expr>; 3]; 2]>),
}

/// A drift, a wiggle, and a turn about a pivot that moves with those.
#[derive(Clone, Copy, Default)]
struct RigidMotion {
    velocity: DVec3,
    amplitude: DVec3,
    pivot: DVec3,
    /// A unit vector, or zero.
    axis: DVec3,
    /// In radians per time, of the wiggle or the turn.
    frequency: f64,
}

impl RigidMotion {
    /// The words that `move_rigidly` reads, for a time.
    fn words(&self, time: f64) -> Vec<u32> {
        let (sine, cosine) = (self.frequency * time).sin_cos();
        let Wide { low, high } = Wide::new(self.velocity * time + self.amplitude * sine);
        let rotation = if self.axis == DVec3::ZERO {
            DMat3::IDENTITY
        } else {
            DMat3::from_axis_angle(self.axis, self.frequency * time)
        };
        let DMat3 { x_axis, y_axis, z_axis } = rotation - DMat3::IDENTITY;
        let vectors = [
            self.velocity + self.amplitude * self.frequency * cosine,
            self.axis * self.frequency,
            x_axis,
            y_axis,
            z_axis,
        ];
        let floats = vectors.map(|vector| vector.as_vec3().to_array().map(f32::to_bits));
        [&[low.to_array(), high.to_array()][..], &floats].concat().concat()
    }
}

impl Move {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let style =
            args.one_of("style of `move`", &["linear", "wiggle", "rotate", "transrot", "variable"])?;
        let (mut motion, mut given, mut formulas) = (RigidMotion::default(), BVec3::TRUE, None);
        match style {
            "linear" => (motion.velocity, given) = args.nullable_vector("a velocity")?,
            "wiggle" => (motion.amplitude, given) = args.nullable_vector("an amplitude")?,
            "transrot" => motion.velocity = args.vector("a velocity")?,
            "variable" => {
                let [places, velocities] = formulas
                    .insert([args.components("a displacement", true)?, args.components("a velocity", true)?]);
                given = [0, 1, 2].map(|axis| places[axis].is_some() || velocities[axis].is_some()).into();
            }
            _ => {}
        }
        if ["rotate", "transrot"].contains(&style) {
            (motion.pivot, motion.axis) = (args.vector("a point of the axis")?, args.direction()?);
        }
        if ["wiggle", "rotate", "transrot"].contains(&style) {
            let period = args.number("the period")?;
            ensure!(period != 0.0, "the period must not be zero");
            motion.frequency = TAU / period;
        }
        let mut in_lattice_units = true;
        while args.keyword(&["units"])?.is_some() {
            in_lattice_units = args.in_lattice_units()?;
        }
        Ok(move |at: Definition<'_>| {
            let RigidMotion { velocity, amplitude, pivot, .. } = &mut motion;
            [velocity, amplitude, pivot].into_iter().for_each(|vector| *vector *= at.scale(in_lattice_units));
            Ok(Self {
                group: at.group,
                given,
                rule: formulas.map_or(Rule::Rigid(motion), |formulas| Rule::Formulas(Box::new(formulas))),
            })
        })
    }
}

impl Fix for Move {
    fn column(&self) -> Option<Content> {
        Some(Content::Place)
    }

    fn shows_column(&self) -> bool {
        true
    }

    fn counts_from_its_definition(&self) -> bool {
        true
    }

    fn allows_reset(&self) -> bool {
        true
    }

    /// Its second note is the timestep of its first step.
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/moving"));
        let (first, timestep, origin) = (step.state.note(0), step.clock.timestep, step.origin()?);
        if step.clock.span[0] as f64 == first || step.state.note(1) == 0.0 {
            step.state.notes = vec![first, timestep];
        }
        ensure!(
            !step.scope.names.surroundings.timestep_varies
                && (step.state.note(1) == timestep || step.clock.span[0] == step.clock.span[1]),
            "the timestep may not change under `fix move`: define the fix again after `timestep`"
        );
        step.look_ahead();
        let call = match &self.rule {
            &Rule::Rigid(motion) => {
                let words = step.tabulate(21, move |tick, words| {
                    words.extend(motion.words((tick.next_step as f64 - first) * timestep));
                    Ok(())
                });
                let pivot = step.parameters(Wide::new(motion.pivot));
                call!(move_rigidly(self.given, origin, pivot, words))
            }
            Rule::Formulas(formulas) => {
                let [has_place, has_velocity] =
                    formulas.each_ref().map(|vector| BVec3::from(vector.each_ref().map(Option::is_some)));
                call!(move_by_formulas(
                    origin,
                    has_place,
                    step.per_atom_vector(&formulas[0])?,
                    has_velocity,
                    step.per_atom_vector(&formulas[1])?
                ))
            }
        };
        let members = step.selected(self.group, None)?;
        step.on_atoms(Phase::InitialIntegrate, call).when(&members);
        if !self.given.all() {
            step.on_atoms(Phase::FinalIntegrate, call!(kick_unless(self.given))).when(&members);
        }
        Ok(())
    }

    fn integrates(&self) -> bool {
        true
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("a displacement that jumps, or atoms that were displaced after the fix was defined")
    }
}
