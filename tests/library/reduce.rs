use moissan::gpu::{Error, Gpu};
use moissan::ops::{reduce, reduce_forces};
use proptest::prelude::*;

use crate::*;

/// Multiples of 1/16 sum exactly in `f32`, so the result cannot depend on the order of the sum.
fn sixteenths(seed: u64, index: usize) -> f32 {
    (uniform(seed, index) * 64.0).round() / 16.0
}

fn check(gpu: &Gpu, len: usize, copies: usize, with_forces: bool, seed: u64) {
    let before: Vec<[f32; 4]> =
        (0..len * copies + 2).map(|i| std::array::from_fn(|axis| sixteenths(seed, 4 * i + axis))).collect();
    let fixed: Vec<_> = (0..3 * len).map(|i| (sixteenths(!seed, i) * 16.0) as i64 * (1 << 28)).collect();
    let mut expected = before.clone();
    for i in 0..len {
        for axis in 0..4 {
            expected[i][axis] = (0..copies).map(|copy| before[copy * len + i][axis]).sum();
            if with_forces && axis < 3 {
                expected[i][axis] += fixed[axis * len + i] as f32 / 2f32.powi(32);
            }
        }
    }
    let (whole, forces) = (upload(gpu, &before), upload(gpu, &fixed));
    let vectors = front(&whole, len * copies);
    let dispatch = if with_forces {
        reduce_forces(gpu, &vectors, copies, &forces)
    } else {
        reduce(gpu, &vectors, copies)
    };
    run(gpu, &dispatch.unwrap());
    assert!(download(gpu, &whole) == expected, "{copies} copies of {len}");
    assert!(download(gpu, &forces) == fixed);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn matches_a_host_loop(len in prop_oneof![0usize..4, 0usize..1100], copies in 1usize..15, forces: bool, seed: u64) {
        check(&GPU, len, copies, forces, seed);
    }
}

#[test]
fn past_65535_workgroups() {
    check(&NARROW, 70_001, 3, false, 1);
    check(&NARROW, 70_001, 2, true, 2);
}

#[test]
fn more_copies_than_one_thread_may_loop_over() {
    check(&GPU, 1, 300_000, true, 3);
    check(&GPU, 3, 65_537, true, 4);
    check(&GPU, 2, 65_538, false, 5);
}

#[test]
fn fixed_point_forces_of_any_size_are_converted() {
    let mut fixed = vec![0, 1, -1, i64::MAX, i64::MIN, 1 << 31, -1 << 31, (1 << 32) - 1, 1 - (1 << 32)];
    fixed.extend((0..630).map(|i| noise(6, i) as i64 >> (i % 63)));
    let len = fixed.len() / 3;
    let vectors = upload(&GPU, &vec![[0.0; 4]; len]);
    run(&GPU, &reduce_forces(&GPU, &vectors, 1, &upload(&GPU, &fixed)).unwrap());
    let found = download(&GPU, &vectors);
    for (i, &value) in fixed.iter().enumerate() {
        let (found, exact) = (f64::from(found[i % len][i / len]), value as f64 / 2f64.powi(32));
        // Two roundings, each of up to 2⁻²⁴.
        assert!((found - exact).abs() <= exact.abs() * 2f64.powi(-23), "{found} for {exact}");
    }
}

#[test]
fn lengths_that_do_not_fit_are_refused() {
    let vectors = upload(&GPU, &[[1.0; 4]; 6]);
    assert_fails!(reduce(&GPU, &vectors, 0), Error::Argument(_));
    assert_fails!(reduce(&GPU, &vectors, 4), Error::Argument(_));
    assert_fails!(reduce_forces(&GPU, &vectors, 2, &upload(&GPU, &[0; 8])), Error::Argument(_));
    let alias = Buffer::from_raw(vectors.raw().clone(), 9).unwrap();
    assert_fails!(reduce_forces(&GPU, &vectors, 2, &alias), Error::Argument(_));
    check(&GPU, 3, 2, true, 7);
}
