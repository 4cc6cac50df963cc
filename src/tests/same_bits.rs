//! Nothing but the physics may change a bit of a trajectory.

use std::sync::Arc;

use crate::driver::Driver;
use crate::dynamics::Statistics;
use crate::evaluator::Tuning;
use crate::gpu::Gpu;
use crate::neighbor::Capacity;
use crate::ops::Lanes;
use crate::potential::{Potential, Scratch, Way};
use crate::system::{Face, System};
use crate::testing::{
    EVERYTHING, alloy, crystal, every_potential, factored, heated, layered, nve, run, silicon, watch,
    with_nve,
};

const STEPS: i64 = 150;

fn melt(potential: &Arc<dyn Potential>) -> Driver {
    nve(heated(crystal([3, 3, 4], Default::default(), 0.0, 1), 9000.0), potential.clone())
}

fn tuned(gpu: &Gpu, potential: &Arc<dyn Potential>, tuning: Tuning) -> (Driver, Statistics) {
    let mut driver = melt(potential);
    driver.set_tuning(tuning);
    let statistics = run(gpu, &mut driver, STEPS);
    (driver, statistics)
}

/// Runs a check, which returns the system after [`STEPS`], on each way to the forces.
fn keeps_the_bits(variant: impl Fn(&Gpu, &Arc<dyn Potential>) -> Driver) {
    let gpu = Gpu::for_tests();
    let families = every_potential()
        .into_iter()
        .filter(|(name, _)| ["eam/fs", "lj/cut", "sw", "tersoff"].contains(name));
    for potential in families.map(|(_, potential)| potential).chain([silicon(), factored()]) {
        let (plain, _) = tuned(&gpu, &potential, Tuning::default());
        assert_ne!(plain.system(), melt(&potential).system());
        assert!(variant(&gpu, &potential).system() == plain.system());
    }
}

/// These go through bonds, masks or several lists, in orders of their own.
#[test]
fn lanes_skins_and_overflows_under_potentials_of_several_walks() {
    let gpu = Gpu::for_tests();
    for (name, potential) in every_potential() {
        let finish = |tuning| {
            let mut driver = nve(
                layered(heated(crystal([3, 2, 2], Default::default(), 0.1, 1), 3000.0)),
                potential.clone(),
            );
            driver.set_tuning(tuning);
            run(&gpu, &mut driver, 20);
            driver.system().clone()
        };
        let capacity = Some(Capacity { list: [1; _], neighbors: [1; _] });
        let other = Tuning {
            lanes: Some(Lanes(4)),
            skin: Some(0.25),
            rebuilds: Some((3, 1)),
            capacity,
            ..Tuning::default()
        };
        if ["airebo", "ilp/graphene/hbn", "meam", "meam/spline", "nep", "pace", "snap", "vashishta"]
            .contains(&name)
        {
            assert!(finish(Tuning::default()) == finish(other), "{name}");
        }
    }
}

#[test]
fn stalls() {
    keeps_the_bits(|gpu, potential| {
        let (driver, statistics) =
            tuned(gpu, potential, Tuning { skin: Some(0.2), rebuilds: Some((1000, 3)), ..Tuning::default() });
        assert!(statistics.stalls > 20, "{statistics:?}");
        driver
    });
}

#[test]
fn lists_that_overflow_at_the_start() {
    keeps_the_bits(|gpu, potential| {
        let tuning =
            Tuning { capacity: Some(Capacity { list: [1; _], neighbors: [0; _] }), ..Tuning::default() };
        let (driver, statistics) = tuned(gpu, potential, tuning);
        // A step with forces between pairs finds no bonds, so only its lists can overflow.
        assert!(
            statistics.overflows
                > u64::from(matches!(
                    potential.walks()[0].way,
                    Way::Centred(_, Scratch::Derived | Scratch::Stored(_))
                )),
            "{statistics:?}"
        );
        driver
    });
}

/// With one lane for each atom, four bonds hold the crystal but not the melt.
#[test]
fn lists_that_overflow_during_a_run() {
    let (gpu, roomy) = (Gpu::for_tests(), Tuning { lanes: Some(Lanes(1)), ..Tuning::default() });
    for potential in [silicon(), alloy()] {
        let tight = Tuning { capacity: Some(Capacity { list: [12; _], neighbors: [4; _] }), ..roomy };
        let (driver, statistics) = tuned(&gpu, &potential, tight);
        assert!(statistics.overflows >= 1, "{statistics:?}");
        assert!(driver.system() == tuned(&gpu, &potential, roomy).0.system());
    }
}

#[test]
fn sorting_on_every_step() {
    keeps_the_bits(|gpu, potential| {
        let (driver, statistics) =
            tuned(gpu, potential, Tuning { rebuilds: Some((1, 1)), ..Tuning::default() });
        assert_eq!(statistics.rebuilds, STEPS as u64);
        driver
    });
}

#[test]
fn a_tiny_binding_limit() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 460_000, ..Default::default() };
    let cramped = Gpu::for_tests_with(wgpu::Features::empty(), limits);
    keeps_the_bits(|_, potential| {
        let (driver, _) = tuned(
            &cramped,
            potential,
            Tuning { capacity: Some(Capacity { list: [400; _], neighbors: [16; _] }), ..Tuning::default() },
        );
        assert!(driver.engine().unwrap().lists().ranges() > 3);
        driver
    });
}

#[test]
fn records_past_one_binding() {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 460_000,
        max_storage_buffers_per_shader_stage: 10,
        ..Default::default()
    };
    let [whole, split] =
        [Gpu::for_tests(), Gpu::for_tests_with(wgpu::Features::empty(), limits)].map(|gpu| {
            let mut driver = nve(heated(crystal([11; 3], Default::default(), 0.0, 1), 3000.0), silicon());
            run(&gpu, &mut driver, 30);
            driver
        });
    assert!(48 * split.system().atoms.len() > 460_000 && whole.system() == split.system());
}

#[test]
fn output() {
    keeps_the_bits(|gpu, potential| {
        let mut driver = melt(potential);
        let (_, samples) = watch(gpu, &mut driver, STEPS, 3, EVERYTHING).unwrap();
        assert!(samples.iter().map(|sample| sample.step).eq((0..=STEPS).step_by(3)));
        driver
    });
}

#[test]
fn a_run_in_pieces_with_round_trips_through_the_host() {
    keeps_the_bits(|gpu, potential| {
        let mut driver = melt(potential);
        for steps in [1, 0, 49, 100] {
            run(gpu, &mut driver, steps);
            driver.edit();
        }
        driver
    });
}

#[test]
fn a_cluster_that_outgrows_its_frame() {
    let gpu = Gpu::for_tests();
    let exploded = |skin, pieces: &[i64]| -> System {
        let mut driver = nve(heated(crystal([2; 3], [[Face::Shrink; 2]; 3], 0.0, 1), 60_000.0), silicon());
        for &steps in pieces {
            driver.set_tuning(Tuning { skin: Some(skin), ..Tuning::default() });
            run(&gpu, &mut driver, steps);
        }
        driver.system().clone()
    };
    let whole = exploded(1.0, &[900]);
    assert!(whole.cell.lengths().min_element() > 80.0);
    assert!(whole == exploded(0.3, &[250, 400, 250]));
}

#[test]
fn an_engine_that_is_reused_for_edited_atoms_in_another_cell() {
    let gpu = Gpu::for_tests();
    let buffer = |driver: &Driver| driver.engine().unwrap().positions().raw().clone();
    for potential in [silicon(), alloy()] {
        let mut driver = melt(&potential);
        run(&gpu, &mut driver, 10);
        let first = buffer(&driver);
        for scale in [1.001, 0.95, 1.2] {
            let system = driver.edit();
            let old = system.cell.clone();
            system.cell.resize(0, scale * old.lengths().x);
            system.remap(crate::system::Group::ALL, &old);
            // Moves are rounded by the count of steps so far.
            let mut start = pollster::block_on(Driver::new(system.clone()).checkpoint(None)).unwrap();
            start.continuation.steps_taken = driver.step() as u64;
            let mut fresh = with_nve(Driver::resume(start), potential.clone());
            run(&gpu, &mut driver, 20);
            run(&gpu, &mut fresh, 20);
            assert!(driver.system() == fresh.system() && buffer(&driver) == first);
        }
    }
}
