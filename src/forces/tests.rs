//! What the public interface cannot reach. The rest is in `tests/library`.

use pollster::block_on;

use super::builder::Shape;
use super::*;
use crate::gpu::{Buffer, Gpu, INVOCATION_WGSL, Overrides, Shader, assert_layout, wgsl};
use crate::ops::from_fixed;

fn potential() -> StillingerWeber {
    StillingerWeber::parse("X X X 2 2 1.8 21 1.2 -0.3 7 0.6 4.5 0.5", &["X"]).unwrap()
}

#[test]
fn the_shape_has_its_shaders_layout() {
    assert_layout!(
        Shader::new("list", wgsl!("forces/list")).with(INVOCATION_WGSL),
        "Shape",
        Shape { atoms, types, rows, entries, row_step, entry_step, room, overlap_squared, elements }
    );
}

#[test]
fn the_polynomials_give_a_pairs_energy_and_force() {
    let gpu = Gpu::for_tests();
    let pair = |r: f64| 14.0 * (0.6 * (2.0 / r).powf(4.5) - (2.0 / r).sqrt()) * (2.0 / (r - 3.6)).exp();
    let words = |words: &[u32]| Buffer::from_slice(&gpu, "list", words).unwrap();
    let (owned, offsets, entries) = (words(&[0, 1]), words(&[0, 1, 2]), words(&[1, 0]));
    let math = Overrides::new().set("POLYNOMIAL_EXP", true).set("POLYNOMIAL_LOG", true);
    for r in [1.75, 2.25, 3.0, 3.375] {
        let positions =
            Buffer::from_slice(&gpu, "positions", &[[0.0; 4], [r as f32, 0.0, 0.0, 0.0]]).unwrap();
        let sums = Buffer::zeroed(&gpu, "forces", 6).unwrap();
        let (potential, list) = (potential(), NeighborList::packed(&owned, &offsets, &entries));
        let forces = potential.forces(&positions, list, &sums).energy(Tally::Total);
        let forces = forces.build_with(&gpu, &math).unwrap();
        let mut recorder = gpu.recorder();
        recorder.dispatch(forces.dispatch());
        recorder.submit().unwrap();
        let energy = block_on(forces.check(&gpu)).unwrap().energy.unwrap();
        let force = from_fixed(block_on(sums.read(&gpu)).unwrap()[0]);
        assert!((energy - pair(r)).abs() < 3e-6, "{energy} at {r}");
        assert!((force - (pair(r + 1e-6) - pair(r - 1e-6)) / 2e-6).abs() < 1e-5, "{force} at {r}");
    }
}
