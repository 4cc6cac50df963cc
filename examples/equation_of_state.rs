//! The lattice constant and the bulk modulus of Stillinger-Weber silicon, from 41 volumes in one call.

use moissan::blocking::Batch;
use moissan::gpu::Gpu;
use moissan::{Detail, Lattice, Potential, Precision, Structure};

const GPA_PER_EV_PER_CUBIC_ANGSTROM: f64 = 160.217_663;

fn main() -> moissan::Result<()> {
    let gpu = pollster::block_on(Gpu::new(&Default::default()))?;
    let silicon =
        Potential::stillinger_weber(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/Si.sw"), &["Si"]);
    let constants: Vec<_> = (0..=40).map(|rank| 5.23 + 0.01 * f64::from(rank)).collect();
    let crystal = |&constant| Structure::crystal(Lattice::Diamond, constant, [2; 3]).masses([28.0855]);
    let crystals: Vec<_> = constants.iter().map(crystal).collect();
    let points = Batch::new(&gpu, &silicon).single_points(&crystals, Precision::Single, Detail::Totals)?;

    println!("   a/Å   eV an atom      P/GPa");
    let mut curve = Vec::new();
    for (&constant, point) in constants.iter().zip(&points) {
        let pressure = point.virial[0] / (2.0 * constant).powi(3) * GPA_PER_EV_PER_CUBIC_ANGSTROM;
        println!("{constant:6.2} {:12.6} {pressure:10.4}", point.energy / 64.0);
        curve.push((constant, pressure));
    }
    for &[(smaller, above), (larger, below)] in curve.array_windows() {
        if above > 0.0 && below <= 0.0 {
            let slope = (below - above) / (larger - smaller);
            let constant = smaller - above / slope;
            println!("a = {constant:.4} Å, and the bulk modulus is {:.0} GPa", -slope * constant / 3.0);
        }
    }
    Ok(())
}
