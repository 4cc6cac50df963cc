//! Both transforms against the library RustFFT.

use glam::DVec2;
use proptest::prelude::*;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use super::{Direction, Fft, host, next_length, waves};
use crate::gpu::{Assembly, Buffer, Gpu};
use crate::system::ParkMiller;

/// The forward transform, in Moissan's order.
fn by_library(points: &[DVec2], sizes: [usize; 3]) -> Vec<DVec2> {
    let (mut points, mut stride) = (points.to_vec(), 1);
    for length in sizes {
        let (library, waves) = (FftPlanner::new().plan_fft_forward(length), waves(length));
        for first in (0..points.len()).filter(|place| place / stride % length == 0) {
            let line = (0..length).map(|place| points[first + place * stride]);
            let mut line: Vec<_> = line.map(|value| Complex64::new(value.x, value.y)).collect();
            library.process(&mut line);
            for (place, wave) in waves.iter().enumerate() {
                let value = line[wave.rem_euclid(length as f64) as usize];
                points[first + place * stride] = DVec2::new(value.re, value.im);
            }
        }
        stride *= length;
    }
    points
}

/// Of a mesh, and if there are four floats, of its negative beside it. It returns the last.
fn on_gpu<const FLOATS: usize>(points: &[DVec2], sizes: [usize; 3], direction: Direction) -> Vec<DVec2> {
    let gpu = Gpu::for_tests();
    let floats = |value: &DVec2| {
        std::array::from_fn(|i| (value[i % 2] * if i + 2 < FLOATS { -1.0 } else { 1.0 }) as f32)
    };
    let points =
        Buffer::<[f32; FLOATS]>::from_slice(&gpu, "points", &points.iter().map(floats).collect::<Vec<_>>())
            .unwrap();
    let assembly = Assembly::new(&gpu, "fft").source("fn is_running() -> bool { return true; }");
    let mut recorder = gpu.recorder();
    recorder.dispatch(&Fft::new(&gpu, sizes).unwrap().dispatch(assembly, &points, direction).unwrap());
    recorder.submit().unwrap();
    let last = |floats: [f32; FLOATS]| glam::Vec2::from_slice(&floats[FLOATS - 2..]).as_dvec2();
    pollster::block_on(points.read(&gpu)).unwrap().into_iter().map(last).collect()
}

fn check(sizes: [usize; 3]) {
    let (count, mut random) = (sizes.iter().product::<usize>(), ParkMiller::new(3));
    let points: Vec<_> = (0..count).map(|_| random.centred_cube().truncate()).collect();
    let (spectrum, scaled) =
        (by_library(&points, sizes), points.iter().map(|value| value * count as f64).collect());
    for (direction, given, right) in
        [(Direction::Forward, &points, &spectrum), (Direction::Backward, &spectrum, &scaled)]
    {
        let mut on_host = given.clone();
        host::transform(&mut on_host, sizes, direction);
        let results = [
            (on_host, 3e-15),
            (on_gpu::<2>(given, sizes, direction), 4e-7),
            (on_gpu::<4>(given, sizes, direction), 4e-7),
        ];
        for (ours, tolerance) in results {
            let misses: f64 = ours.iter().zip(right).map(|(ours, right)| ours.distance_squared(*right)).sum();
            let error = (misses / right.iter().map(|value| value.length_squared()).sum::<f64>()).sqrt();
            assert!(error < tolerance, "{sizes:?} is off by {error:e}");
        }
    }
}

#[test]
fn axes_that_are_longer_than_a_workgroups_memory() {
    [[1024, 2, 3], [1080, 3, 2], [4, 2500, 3], [3, 2, 16_384]].into_iter().for_each(check);
}

proptest! {
    #![proptest_config(crate::testing::seeded(12))]
    #[test]
    fn meshes_of_any_size(sizes in prop::array::uniform3(1..50usize)) {
        check(sizes.map(next_length));
    }
}
