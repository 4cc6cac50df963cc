use moissan::gpu::{INVOCATION_WGSL, Overrides, Shader};
use moissan::ops::{ACCUMULATE_BOUND, ACCUMULATE_WGSL, probe_accuracy};
use proptest::prelude::*;

use crate::*;

const KERNELS: &str = "
    override GROUP: u32;
    struct Term { index: u32, value: f32 }
    var<storage, read> terms: array<Term>;

    @compute @workgroup_size(GROUP)
    fn numbers(invocation: Invocation) {
        let i = thread_index(invocation, GROUP);
        if i < arrayLength(&terms) { accumulate(terms[i].index, terms[i].value); }
    }

    @compute @workgroup_size(GROUP)
    fn forces(invocation: Invocation) {
        let i = thread_index(invocation, GROUP);
        if i < arrayLength(&terms) { accumulate_force(terms[i].index, terms[i].value * vec3(1.0, 2.0, -1.0)); }
    }";

/// The sums, which start at zero, and whether the flag was raised.
fn accumulate(entry: &str, group: u32, len: usize, terms: &[(u32, f32)]) -> (Vec<i64>, bool) {
    let shader = Shader::new("caller", KERNELS).with(INVOCATION_WGSL).with(ACCUMULATE_WGSL);
    let kernel = GPU.kernel(&shader, entry, &Overrides::new().set("GROUP", group)).unwrap();
    let words =
        upload(&GPU, &terms.iter().map(|(index, value)| [*index, value.to_bits()]).collect::<Vec<_>>());
    let (whole, flag) = (upload(&GPU, &vec![0i64; len + 1]), upload(&GPU, &[0u32]));
    let sums = front(&whole, len);
    let buffers =
        [("terms", words.binding()), ("accumulators", sums.binding()), ("accumulate_flag", flag.binding())];
    run(&GPU, &kernel.bind(&GPU, &buffers, (terms.len() as u32).div_ceil(group)).unwrap());
    let mut sums = download(&GPU, &whole);
    assert_eq!(sums.pop(), Some(0), "the guard");
    (sums, download(&GPU, &flag) != [0])
}

fn check(group: u32, len: usize, terms: &[(u32, f32)]) {
    let mut expected = vec![0i64; len];
    for &(index, value) in terms {
        expected[index as usize] += (f64::from(value) * 2f64.powi(32)).round_ties_even() as i64;
    }
    assert_eq!(accumulate("numbers", group, len, terms), (expected, false));
}

/// Both signs, and magnitudes from 2⁻⁴⁰ to the bound.
fn mixed_terms(seed: u64, count: usize, len: usize) -> Vec<(u32, f32)> {
    let term = |i| 0.999 * uniform(seed, i) * 2f32.powi((noise(!seed, i) % 62) as i32 - 40);
    (0..count).map(|i| ((noise(seed ^ 1, i) % len as u64) as u32, term(i))).collect()
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn sums_are_exact_under_contention(len in prop_oneof![1usize..4, 1usize..300], count in 1usize..100_000, seed: u64) {
        check(64, len, &mixed_terms(seed, count, len));
    }
}

#[test]
fn past_65535_workgroups() {
    check(1, 2, &mixed_terms(1, 140_003, 2));
}

#[test]
fn each_term_is_rounded_to_the_nearest_unit() {
    let unit = 2f32.powi(-32);
    let sizes =
        [0.0, 1e-42, 0.49 * unit, 0.5 * unit, 0.51 * unit, 1.5 * unit, 2.5 * unit, 1f32.next_down(), 1.0];
    let terms: Vec<_> = (0..).zip(sizes.into_iter().flat_map(|size| [size, -size])).collect();
    check(64, terms.len(), &terms);
}

#[test]
fn the_stated_number_of_largest_terms_fits() {
    let largest = ACCUMULATE_BOUND.next_down();
    check(64, 2, &[[(0, largest), (1, -largest)]; 1024].concat());
}

#[test]
fn a_bad_term_raises_the_flag_and_adds_nothing() {
    let values = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, ACCUMULATE_BOUND, -ACCUMULATE_BOUND];
    for bad in values.map(|value| (0, value)).into_iter().chain([(2, 1.0), (1 << 31, 1.0)]) {
        assert_eq!(accumulate("numbers", 64, 2, &[(0, 1.0), bad]), (vec![1 << 32, 0], true), "{bad:?}");
    }
}

#[test]
fn forces_go_to_three_planes() {
    let expected = [0, 3, 0, 6, 0, -3].map(|whole: i64| whole << 32).to_vec();
    assert_eq!(accumulate("forces", 64, 6, &[(1, 1.0), (1, 2.0)]), (expected, false));
    assert_eq!(accumulate("forces", 64, 6, &[(2, 1.0)]), (vec![0; 6], true));
}

#[test]
fn the_probe_finds_errors_between_rounding_and_wgsls_bounds() {
    let found = block_on(probe_accuracy(&GPU)).unwrap();
    // Some result is always nearly half a unit in the last place off. WGSL's loosest bound, for `exp` at 20,
    // is 43 such units.
    for error in [found.sqrt, found.inverse_sqrt, found.reciprocal, found.exp, found.log, found.log_near_one]
    {
        assert!((1e-8..43.0 * f64::from(f32::EPSILON)).contains(&error), "{found:?}");
    }
}
