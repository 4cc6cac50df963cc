//! A system that is split into domains has the bits of a whole one. The ranks here are threads; `tests/command/ranks.rs` has MPI.

use std::sync::Arc;

use glam::DVec3;

use crate::Simulation;
use crate::domain::Census;
use crate::driver::Driver;
use crate::evaluator::Tuning;
use crate::gpu::Gpu;
use crate::measure::{Needs, Sample};
use crate::neighbor::Capacity;
use crate::potential::Potential;
use crate::system::System;
use crate::testing::{
    EVERYTHING, crystal, data_files, every_potential, heated, layered, nve, over_ranks, run, sheared,
    silicon, watch,
};

fn census(driver: &Driver) -> Vec<Census> {
    pollster::block_on(driver.census()).unwrap()
}

/// All that a sample has.
fn contents(sample: &Sample) -> String {
    let Sample { cell, totals, term_energies, motions, system, energies, virials, centroids, .. } = sample;
    format!("{:?}", (cell, totals, term_energies, motions, system, energies, virials, centroids))
}

#[test]
fn every_potential_needs_no_more_ghosts_than_it_gets() {
    let gpu = Gpu::for_tests();
    for (name, potential) in every_potential() {
        // It is long enough that each rank lacks some atoms.
        let depth = crate::potential::ForceField::from(potential.clone()).depths().outer;
        let system = crystal([3, 2, (1.1 * depth) as i32 + 3], Default::default(), 0.1, 1);
        let finish = |gpu: &Gpu| {
            let mut driver = nve(layered(heated(system.clone(), 3000.0)), potential.clone());
            let (_, samples) = watch(gpu, &mut driver, 12, 12, Needs::TOTALS).unwrap();
            (samples.iter().map(contents).collect::<Vec<_>>(), driver)
        };
        let ((expected, whole), (samples, split)) = (finish(&gpu), finish(&over_ranks(&gpu, 2)));
        assert!(samples == expected && split.system() == whole.system(), "{name}");
        let ranks = census(&split);
        assert!(
            ranks.len() == 2 && ranks.iter().all(|rank| rank.owned + rank.ghosts < system.atoms.len() as f64),
            "{name}"
        );
    }
}

#[test]
fn stalls_overflows_sorts_and_values_for_each_atom() {
    let gpu = Gpu::for_tests();
    let families =
        every_potential().into_iter().filter(|(name, _)| ["eam/fs", "lj/cut", "tersoff"].contains(name));
    for (ranks, potential) in (2..).zip(families.map(|(_, potential)| potential).chain([silicon()])) {
        let finish = |gpu: &Gpu, tuning| {
            let melt = heated(
                sheared(crystal([3, 6, 7], Default::default(), 0.0, 1), DVec3::new(1.0, -2.0, 3.0)),
                9000.0,
            );
            let mut driver = nve(melt, potential.clone());
            driver.set_tuning(tuning);
            let (statistics, samples) = watch(gpu, &mut driver, 60, 20, EVERYTHING).unwrap();
            (statistics, samples.iter().map(contents).collect::<Vec<_>>())
        };
        let capacity = Some(Capacity { list: [1; _], neighbors: [1; _] });
        let troubled = Tuning { skin: Some(0.2), rebuilds: Some((1000, 2)), capacity, ..Tuning::default() };
        let (statistics, samples) = finish(&over_ranks(&gpu, ranks), troubled);
        assert!(statistics.stalls > 5 && statistics.overflows > 0, "{statistics:?}");
        assert!(samples == finish(&gpu, Tuning::default()).1, "{ranks} ranks");
    }
}

/// It flies further than it is long, so the first domains would leave all of it to one rank.
#[test]
fn domains_follow_a_flying_wire() {
    let gpu = Gpu::for_tests();
    let finish = |gpu: &Gpu| {
        let mut wire = heated(crystal([2, 2, 16], Default::default(), 0.0, 1), 300.0);
        wire.cell.hi *= 5.0;
        wire.atoms.iter_mut().for_each(|atom| atom.velocity.z += 250.0);
        let mut driver = nve(wire, silicon());
        run(gpu, &mut driver, 400);
        driver
    };
    let split = finish(&over_ranks(&gpu, 3));
    assert!(split.system() == finish(&gpu).system());
    assert!(census(&split).iter().all(|rank| rank.owned < 400.0), "{:?}", census(&split));
}

/// The rows have formulas of the computes, which the host would round otherwise.
#[test]
fn analysis_stays_on_the_gpu_as_the_atoms_thin_out() {
    let rows = |gpu: &Gpu| {
        let (mut simulation, files) = (Simulation::new(gpu), data_files());
        simulation.set_files(files.clone());
        let script = "units metal; lattice fcc 3.615; region cell block 0 4 0 4 0 40; create_box 1 cell; create_atoms 1 box
            pair_style eam/alloy; pair_coeff * * Cu.eam.alloy Cu; velocity all create 900 1; fix move all nve
            fix pull all deform 1 x scale 2; compute kind all structure/atom; compute centro all centro/atom fcc
            variable mixed atom (c_kind+c_centro)*vx; compute sum all reduce sum v_mixed; compute shells all rdf 9 cutoff 11
            fix rows all print 10 \"$(c_sum) $(c_shells[9][2])\" file rows screen no; run 40";
        pollster::block_on(simulation.script("in", &script.replace(';', "\n"))).unwrap();
        String::from_utf8(files.get("rows").unwrap()).unwrap()
    };
    assert_eq!(rows(&over_ranks(&Gpu::for_tests(), 2)), rows(&Gpu::for_tests()));
}

#[test]
fn a_rank_without_atoms_keeps_in_step() {
    let ending = |gpu: &Gpu| {
        let mut simulation = Simulation::new(gpu);
        simulation.set_files(data_files());
        let script = "units metal; region cell block 0 30 0 30 0 30; create_box 1 cell; mass 1 28
            create_atoms 1 single 13 5 5; create_atoms 1 single 15.4 5 5; pair_style sw; pair_coeff * * Si.sw Si
            velocity all set 40 0 0; fix move all npt temp 300 300 1 iso 0 0 5; run 500";
        pollster::block_on(simulation.script("in", &script.replace(';', "\n"))).unwrap();
        pollster::block_on(simulation.evaluate("xcm(all,x)+pe+lx+ecouple")).unwrap()
    };
    assert_eq!(ending(&over_ranks(&Gpu::for_tests(), 2)), ending(&Gpu::for_tests()));
}

#[test]
fn an_error_on_one_rank_names_its_atom() {
    let (gpu, system) = (Gpu::for_tests(), crystal([2, 2, 8], Default::default(), 0.0, 1));
    let spoilers: [fn(&mut System); 2] = [
        |system| system.atoms[250].velocity.x = 1e5,
        |system| system.atoms[250].position = system.atoms[251].position,
    ];
    for spoil in spoilers {
        let fail = |gpu: &Gpu| {
            let mut system = system.clone();
            spoil(&mut system);
            watch(gpu, &mut nve(system, silicon()), 9, 9, Needs::TOTALS).unwrap_err().message().to_owned()
        };
        let message = fail(&over_ranks(&gpu, 3));
        assert!(
            message.contains("25")
                && (message == fail(&gpu) || message.contains("251") && message.contains("252")),
            "{message}"
        );
    }
}

#[test]
fn arrays_past_a_binding_are_split_on_one_gpu() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 460_000, ..Default::default() };
    let cramped = Gpu::for_tests_with(wgpu::Features::empty(), limits);
    let results = |gpu: &Gpu, cells: usize, computes: &str| {
        let (mut simulation, files) = (Simulation::new(gpu), data_files());
        simulation.set_files(files.clone());
        let script = format!(
            "units metal; lattice diamond 5.431; region cell block 0 6 0 6 0 {cells}; create_box 1 cell; create_atoms 1 box
            mass 1 28; pair_style tersoff; pair_coeff * * Si.tersoff Si; velocity all create 900 1; fix move all nve; run 2
            {computes}; dump_modify all format float %.17g; restart 5 saved; log log; run 3"
        );
        pollster::block_on(simulation.script("in", &script.replace(';', "\n"))).unwrap();
        let is_split = !String::from_utf8(files.get("log").unwrap()).unwrap().contains(" on 1 procs");
        (is_split, files.get("all.dump").unwrap(), files.get("saved.5").unwrap())
    };
    // The sums of forces take 24 bytes an atom, and the stresses 56.
    let stress = "compute stress all stress/atom NULL; dump all all custom 5 all.dump id x vy c_stress[3]";
    for (cells, computes) in [(70, "dump all all custom 5 all.dump id x vy fz"), (30, stress)] {
        let (whole, split) =
            (results(&Gpu::for_tests(), cells, computes), results(&cramped, cells, computes));
        assert!(!whole.0 && split.0 && whole.1 == split.1 && whole.2 == split.2);
    }
}

#[test]
fn a_rank_that_fails_ends_the_work_of_all() {
    let (gpu, potential): (_, Arc<dyn Potential>) = (over_ranks(&Gpu::for_tests(), 3), silicon());
    let mut driver = nve(heated(crystal([2, 2, 8], Default::default(), 0.0, 1), 300.0), potential);
    run(&gpu, &mut driver, 5);
    // The others do not have this buffer.
    let own = crate::gpu::Buffer::<u32>::zeroed(&gpu.on_ranks(0..1), "own", 1).unwrap();
    own.write(&gpu.on_ranks(2..3), 0, &[1]).unwrap();
    let error = watch(&gpu, &mut driver, 5, 5, Needs::TOTALS).unwrap_err();
    assert!(error.message().contains("on rank 2, "), "{error}");
    assert!(gpu.team().unwrap().dismiss().is_err());
}
