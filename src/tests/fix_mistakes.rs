//! The mistakes that the author of a fix can make are errors, and not wrong numbers.

use crate::dynamics::{Code, Fix, FixEntry, Phase, StepBuilder, call};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::measure::{Names, Needs, Scope};
use crate::minimize::{Goal, Settings};
use crate::system::{Boundary, Face, Group};
use crate::testing::{Watcher, crystal, nve, silicon};
use crate::text::MemoryFiles;

const SOURCE: &str = "fn push() { atom.force.x += 1.0; }
    fn brake() { nudge(-atom.velocity); }
    fn stop(velocity: ptr<private, vec3<f32>>) { *velocity = vec3(0.0); }
    fn halt() { stop(&atom.velocity); }
    fn jump() { atom.position[0] = 0u; }
    fn compare() { if atom.force.x == 1.0 || atom.velocity.y <= 0.0 { check_force(); } }
    fn weigh(sums: Sums) { add3_to(sums, 0u, atom.velocity); }
    fn look_at(sums: Sums) { let total = sum_of(sums, 0u); }";

struct Hooks(fn(&mut StepBuilder<'_, '_>));

impl Fix for Hooks {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(SOURCE);
        self.0(step);
        Ok(())
    }
}

/// What a run and then a minimisation make of some hooks.
fn outcome(hooks: fn(&mut StepBuilder<'_, '_>)) -> String {
    let boundary: Boundary = [[Face::Periodic; 2]; 3];
    let (gpu, mut driver) = (Gpu::for_tests(), nve(crystal([2; 3], boundary, 0.05, 1), silicon()));
    driver.add_fix(FixEntry::new("new", "trial", Group::ALL, Box::new(Hooks(hooks))));
    let (names, files) = (Names::default(), MemoryFiles::new());
    let (scope, watcher) =
        (Scope::new(&names, &files), &mut Watcher { every: 1, needs: Needs::STEP, samples: Vec::new() });
    let goal = Goal { energy_tolerance: 0.0, force_tolerance: 0.0, iterations: 1, evaluations: 9 };
    let outcome = pollster::block_on(async {
        driver.run(&gpu, scope, driver.clock_for(2, [0, 2]), watcher).await?;
        driver.minimize(&gpu, scope, driver.clock_for(3, [2, 3]), Settings::default(), goal, watcher).await
    });
    outcome.map_or_else(|error| error.to_string(), |_| "fine".into())
}

fn add(step: &mut StepBuilder<'_, '_>, phase: Phase, call: Code) {
    step.on_atoms(phase, call);
}

fn with_sums(step: &mut StepBuilder<'_, '_>, count: usize) {
    let sums = step.sums(count);
    step.on_atoms(Phase::EndOfStep, call!(weigh(sums)));
    step.globally(Phase::EndOfStep, call!(look_at(sums)));
}

#[test]
fn each_mistake_is_named() {
    type Case = (fn(&mut StepBuilder<'_, '_>), &'static str);
    let cases: [Case; 10] = [
        (|step| add(step, Phase::AfterForces, call!(compare())), "fine"),
        (|step| with_sums(step, 3), "fine"),
        (|step| add(step, Phase::EndOfStep, call!(push())), "fix new: `push` changes `atom.force`"),
        (|step| add(step, Phase::PostForce, call!(brake())), "`brake` changes `atom.velocity`"),
        (|step| add(step, Phase::AfterForces, call!(halt())), "`halt` changes `atom.velocity`"),
        (|step| add(step, Phase::EndOfStep, call!(jump())), "`jump` changes `atom.position`"),
        (|step| add(step, Phase::PostForce, call!(pull())), "fix new: a hook calls `pull`"),
        (|step| with_sums(step, 2), "more sums"),
        (
            |step| {
                let sums = step.sums(3);
                add(step, Phase::EndOfStep, call!(weigh(sums)));
            },
            "the hook `weigh` takes must be read",
        ),
        (
            |step| add(step, Phase::PostForce, call!(push())),
            "fix new (trial) is not supported in a minimisation",
        ),
    ];
    for (hooks, expected) in cases {
        let found = outcome(hooks);
        assert!(found.contains(expected), "{found}");
    }
}
