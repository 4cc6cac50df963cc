//! Trying a whole device against the `f64` version of a potential.

use super::{Detail, Precision, Simulation};
use crate::MemoryFiles;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::ops::refusal;

/// The crystal is shaken, so that no force is zero by symmetry.
const CRYSTAL: &str = "units metal
lattice diamond 5.431
region cell block 0 3 0 3 0 3
create_box 1 cell
create_atoms 1 box
mass 1 28.0855
displace_atoms all random 0.2 0.2 0.2 1 units box
pair_style sw
pair_coeff * * Si.sw Si";

/// In eV/Å for a force, and in eV for an atom's energy. Rounding gives about 1e-5 and 1e-6.
const BEARABLE: [f64; 2] = [3e-4, 2e-5];

/// Computes the forces on 216 silicon atoms on a device and in double precision, and refuses the device if they differ by
/// more than rounding. Otherwise it returns the largest difference, in eV/Å.
///
/// Every device proves its sums before its first force. This tries the lists and the force kernels too, and takes as
/// long as they take to compile.
///
/// ```
/// # pollster::block_on(async {
/// let gpu = moissan::gpu::Gpu::new(&Default::default()).await?;
/// assert!(moissan::check_device(&gpu).await? < 1e-4);
/// # moissan::Result::Ok(()) }).unwrap();
/// ```
pub async fn check_device(gpu: &Gpu) -> Result<f64> {
    let (mut simulation, files) = (Simulation::new(gpu), MemoryFiles::new());
    files.insert("Si.sw", include_str!("../../examples/Si.sw"));
    simulation.set_files(files);
    simulation.script("the device's check", CRYSTAL).await?;
    let single = simulation.single_point(Precision::Single, Detail::Totals).await?;
    let double = simulation.single_point(Precision::Double, Detail::Totals).await?;
    compare(&single, &double).map_err(|fault| refusal(gpu, &fault).into())
}

fn compare(single: &super::SinglePoint, double: &super::SinglePoint) -> std::result::Result<f64, String> {
    let components = single.forces.as_flattened().iter().zip(double.forces.as_flattened());
    let force = components.map(|(one, other)| (one - other).abs()).max_by(f64::total_cmp).unwrap_or_default();
    let energy = (single.energy - double.energy).abs() / double.forces.len() as f64;
    match force <= BEARABLE[0] && energy <= BEARABLE[1] {
        true => Ok(force),
        false => Err(format!(
            "in a test crystal, a force is off by {force:.1e} eV/Å and the energy by {energy:.1e} eV an atom"
        )),
    }
}

#[cfg(test)]
#[test]
fn a_force_or_an_energy_that_is_off_fails_the_check() {
    let point = |energy, force| super::SinglePoint {
        energy,
        virial: [0.0; 6],
        forces: vec![[1.0, force, 0.0], [0.0; 3]],
        energies: Vec::new(),
        virials: Vec::new(),
    };
    assert_eq!(compare(&point(-8.0, 2f64.powi(-16)), &point(-8.000001, 0.0)), Ok(2f64.powi(-16)));
    for spoilt in [point(-8.0, 1e-3), point(-8.0, f64::NAN), point(-8.001, 0.0), point(f64::NAN, 0.0)] {
        assert!(compare(&spoilt, &point(-8.0, 0.0)).unwrap_err().contains("is off by"));
    }
}
