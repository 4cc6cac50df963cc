//! A device that is lost, or is too small.

use moissan::gpu::{Gpu, adapters, wgpu};
use moissan::{Observer, Thermo};
use pollster::block_on;

use crate::{command, crystal_on, gpu, value};

/// Destroys a device once a step has been shown.
struct Unplug(Gpu, i64);

impl Observer for Unplug {
    fn thermo(&mut self, row: &Thermo) {
        if row.step == self.1 {
            self.0.device().destroy();
        }
    }
}

fn with_limits(limits: wgpu::Limits) -> Gpu {
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    let (device, queue) = block_on(block_on(adapters())[0].request_device(&descriptor)).unwrap();
    Gpu::from_device(device, queue)
}

#[test]
fn a_lost_device_ends_a_run_whose_checkpoint_goes_on_elsewhere() {
    const FIX: &str = "fix bath all nvt temp 600 600 0.1";
    let lost = block_on(Gpu::new(&Default::default())).unwrap();
    let outputs = "thermo 10 \n dump 1 all atom 10 all.dump \n restart 10 saved \n log all.log";
    let (mut simulation, files) = crystal_on(&lost, &format!("{FIX} \n {outputs}"));
    simulation.set_observer(Unplug(lost, 30));
    for next in ["run 100000", "run 1", "write_restart saved.30", "minimize 0 0 5 5", "print $(pe)"] {
        let error = block_on(simulation.command(next)).unwrap_err();
        assert!(error.message().contains("the device was lost"), "{next}: {error}");
    }
    let [dump, log] =
        ["all.dump", "all.log"].map(|name| String::from_utf8(files.get(name).unwrap()).unwrap());
    assert!(dump.contains("TIMESTEP\n30\n") && dump.lines().count().is_multiple_of(216 + 9));
    assert!(log.lines().any(|line| line.trim_start().starts_with("30 ")));

    let (mut whole, _) = crystal_on(gpu(), &format!("{FIX} \n run 100"));
    let mut resumed = moissan::Simulation::new(gpu());
    resumed.set_files(files);
    command(
        &mut resumed,
        &format!("read_restart saved.* \n pair_style sw \n pair_coeff * * Si.sw Si \n {FIX} \n run 100 upto"),
    );
    assert_eq!(block_on(resumed.per_atom("vx")).unwrap(), block_on(whole.per_atom("vx")).unwrap());
}

#[test]
fn a_lost_device_ends_a_minimisation() {
    for lost in [block_on(Gpu::new(&Default::default())).unwrap(), with_limits(wgpu::Limits::default())] {
        let (mut simulation, _) = crystal_on(&lost, "displace_atoms all random 0.05 0.05 0.05 1 \n thermo 1");
        simulation.set_observer(Unplug(lost, 2));
        let error = block_on(simulation.command("minimize 0 0 100 1000")).unwrap_err();
        assert!(error.message().contains("the device was lost"), "{error}");
    }
}

#[test]
fn a_system_past_all_the_largest_buffers_is_refused_and_a_smaller_one_runs() {
    let limits = wgpu::Limits {
        max_buffer_size: 1 << 20,
        max_storage_buffer_binding_size: 1 << 20,
        ..Default::default()
    };
    let (mut simulation, _) =
        crystal_on(&with_limits(limits), "fix move all nve \n run 5 \n replicate 24 24 24");
    let error = block_on(simulation.command("run 5")).unwrap_err();
    assert!(error.message().contains("but this device allows 1048576"), "{error}");
    assert!(error.advice().unwrap().contains("fewer atoms"));
    command(&mut simulation, "group copies id > 216 \n delete_atoms group copies \n run 5");
    assert_eq!(value(&mut simulation, "step"), 10.0);
}
