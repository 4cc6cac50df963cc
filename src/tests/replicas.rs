//! Simulations that share dispatches.

use crate::gpu::{DeviceChoice, Gpu, side_by_side};
use crate::ops::prove;
use crate::output::Log;
use crate::script::{Script, Session};
use crate::testing::data_files;
use crate::universe::Universe;
use crate::{Remote, Simulation};

/// With the device's own limits, which a pool needs.
fn device() -> Gpu {
    let gpu = pollster::block_on(Gpu::new(&DeviceChoice::Best)).unwrap();
    pollster::block_on(prove(&gpu)).unwrap();
    gpu
}

/// Hot argon of so many cells along z, with a column, a sum, a compute's kernel and a dump of some atoms.
async fn argon(gpu: Gpu, cells: usize, seed: usize) -> (Vec<u8>, f64) {
    let (mut simulation, files) = (Simulation::new(&gpu), data_files());
    simulation.set_files(files.clone());
    let script = format!(
        "lattice fcc 0.{seed}; region cell block 0 4 0 4 0 {cells}; create_box 1 cell; create_atoms 1 box; mass 1 1
        pair_style lj/cut 1.6; pair_coeff * * 1 1; velocity all create 2 {seed}; group few id 1:9
        fix move all nvt temp 1.{seed} 1 0.1; fix tether few spring/self 3; compute near all coord/atom cutoff 1.5
        compute mean all reduce ave c_near; thermo_style custom step pe c_mean; thermo 15
        dump some few custom 20 some.dump id x vx; dump_modify some sort id format float %.17g; run 40"
    );
    simulation.script("argon", &script.replace(';', "\n")).await.unwrap_or_else(|error| panic!("{error}"));
    (files.get("some.dump").unwrap().to_vec(), simulation.evaluate("pe/atoms+c_mean").await.unwrap())
}

#[test]
fn replicas_of_other_sizes_and_cells_share_dispatches_and_change_no_bit_of_each_other() {
    let gpu = device();
    gpu.start_profiling().unwrap();
    let first =
        side_by_side(&gpu, 6, async |number, gpu| argon(gpu, 4 + number % 3, 80 + number).await).unwrap();
    let times = pollster::block_on(gpu.finish_profiling()).unwrap();
    let steps = times.iter().find(|time| time.name == "step: advance").unwrap().calls;
    // Each by itself would take over 40, and stalls add some.
    assert!((40..120).contains(&steps), "{steps}");

    let second =
        side_by_side(&gpu, 6, async |number, gpu| argon(gpu, 6 - number / 2, 85 - number).await).unwrap();
    assert!(first[0] == second[5] && first[5] == second[0] && first[0] != first[3]);
    let (_, alone) = pollster::block_on(argon(gpu, 4, 80));
    assert!((alone - first[0].1).abs() < 1e-4, "{alone} and {}", first[0].1);
}

/// The saddle is the one that the command's tests find with forces in `f64`.
#[test]
fn a_band_with_the_gpus_forces_finds_the_saddle_that_lammps_does() {
    let universe = Universe::new(vec![Remote::default(); 3], None);
    let energies = side_by_side(&device(), 3, async |number, gpu| {
        let mut session =
            Session::new(gpu, std::sync::Arc::new(crate::text::Disk), Log::new(Box::new(()), None));
        session.join(universe.replica(number), Default::default());
        let set_up = include_str!("../../tests/data/hop.in").replace("Cu.eam", "examples/Cu.eam");
        session.run(Script::parse("hop", &set_up).unwrap()).await.unwrap();
        session.synced().await.unwrap().work_as_if_large();
        let band = "fix band all neb 5\nmin_style quickmin\nneb 0 1e-6 10 500 10 final tests/data/hop.final";
        session.run(Script::parse("band", band).unwrap()).await.unwrap();
        let [on_gpu, in_double] = session.minimum().unwrap().evaluations;
        assert!(on_gpu > 5 && in_double > 1, "{on_gpu} {in_double}");
        session.evaluate("pe").await.unwrap()
    });
    let energies = energies.unwrap();
    assert!((energies[1] - energies[0] - 0.72418734).abs() < 1e-7, "{energies:?}");
}
