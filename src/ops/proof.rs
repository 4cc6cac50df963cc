//! A device proves its arithmetic before any force is computed on it.
//!
//! Shader compilers may regroup floats, and a driver may simply be wrong. Either would spoil every sum without a sign, so
//! the shared sums and conversions are run once on known values, and a device that gets one wrong is refused.

use bytemuck::{Pod, Zeroable};

use super::probe_accuracy;
use crate::gpu::{Assembly, Buffer, Dispatch, Error, Gpu, Overrides, Proof, Result, wgsl};

/// A multiple of the kernel's 64 threads.
const TRIALS: usize = 256;

/// The relative error of a square root or a reciprocal past which a device is broken. WGSL allows about 5e-7.
const COARSEST: f64 = 4e-6;

/// The sources of the kernel `prove`.
pub(super) const SOURCES: [&str; 5] = [
    wgsl!("ops/proof"),
    wgsl!("lib/fixed"),
    wgsl!("lib/sum"),
    wgsl!("lib/floating_sum"),
    wgsl!("lib/dither"),
];

/// `Trial` of `wgsl/ops/proof.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Trial {
    terms: [f32; 4],
    changes: [f32; 3],
    random: u32,
    wild: f32,
    one: f32,
    zero: u32,
    steps_taken: u32,
}

/// `Answer` of `wgsl/ops/proof.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Answer {
    whole: [i32; 4],
    rest: [i32; 4],
    value: [f32; 4],
    limbs: [i32; 4],
    dithered: [f32; 3],
    is_within: u32,
    words: [i32; 3],
    floating: f32,
    fixed: [u32; 2],
    unfixed: [f32; 2],
}

/// Refuses a device whose arithmetic is wrong, and otherwise gives the constants for a shader that includes
/// `wgsl/lib/math.wgsl`. A device that has passed is not tried again.
pub(crate) async fn prove(gpu: &Gpu) -> Result<Overrides> {
    // A fuzzer's device computes nothing.
    if cfg!(fuzzing) {
        return Ok(Overrides::new());
    }
    if let Some(proof) = gpu.proof().get() {
        return Ok(proof.math.clone());
    }
    prove_sums(gpu, Assembly::new(gpu, "proof").sources(&SOURCES)).await?;
    let accuracy = probe_accuracy(gpu).await?;
    let worst = accuracy.sqrt.max(accuracy.inverse_sqrt).max(accuracy.reciprocal);
    if worst > COARSEST {
        return Err(refusal(gpu, &format!("a square root or a reciprocal is off by a relative {worst:.1e}")));
    }
    let consecutive_threads = consecutive_threads(gpu, wgsl!("ops/subgroups")).await?;
    Ok(gpu.proof().get_or_init(|| Proof { math: accuracy.overrides(), consecutive_threads }).math.clone())
}

pub(crate) fn refusal(gpu: &Gpu, fault: &str) -> Error {
    Error::Device(format!(
        "{} computes wrongly, so it is refused: {fault}. Update its driver, or choose another device",
        gpu.name()
    ))
}

async fn run<T: Pod>(gpu: &Gpu, dispatch: &Dispatch, results: &Buffer<T>) -> Result<Vec<T>> {
    let mut recorder = gpu.recorder();
    recorder.dispatch(dispatch);
    let results = recorder.read(results)?;
    recorder.submit()?;
    results.get().await
}

async fn prove_sums(gpu: &Gpu, assembly: Assembly<'_>) -> Result<()> {
    let (given, answers) =
        (Buffer::from_slice(gpu, "trials", &trials())?, Buffer::zeroed(gpu, "answers", TRIALS)?);
    let dispatch =
        assembly.bind("trials", &given).bind("answers", &answers).dispatch("prove", TRIALS / 64)?;
    first_fault(&run(gpu, &dispatch, &answers).await?).map_or(Ok(()), |fault| Err(refusal(gpu, &fault)))
}

/// How many consecutive threads can add up their sums by subgroup shuffles.
async fn consecutive_threads(gpu: &Gpu, source: &'static str) -> Result<u32> {
    let Some(width) = gpu.subgroup_size() else { return Ok(0) };
    let in_order = Buffer::<u32>::zeroed(gpu, "threads in order", 4 * 128)?;
    let assembly = Assembly::new(gpu, "subgroups").source(source).set("WIDTH", width);
    let in_order =
        run(gpu, &assembly.bind("in_order", &in_order).dispatch("subgroups", 4)?, &in_order).await?;
    Ok(if in_order.contains(&0) { 0 } else { width })
}

pub(super) fn trials() -> Vec<Trial> {
    // Steps of the golden ratio cover a range evenly, and share no pattern with binary fractions.
    let spread = |index: usize| 2.0 * (index as f64 * 0.618_033_988_749_895).fract() - 1.0;
    let trial = |index: usize| {
        // Sizes go from 2⁻¹² to 2²⁰, and differ within a trial.
        let size = |column: usize| 2f64.powi((index + 5 * column) as i32 % 33 - 12);
        let terms = [0, 1, 2, 3].map(|column| (spread(4 * index + column + 1) * size(column)) as f32);
        Trial {
            terms,
            changes: [0, 1, 2]
                .map(|column| (0.4 * spread(7 * index + column) * last_bit(terms[column])) as f32),
            random: (index as u32).wrapping_mul(0x9e37_79b1),
            wild: [f32::NAN, f32::INFINITY, -3e6, -2e6, 0.0][index % 5],
            one: 1.0,
            zero: 0,
            steps_taken: (index as u32).wrapping_mul(0x0101_0101),
        }
    };
    (0..TRIALS).map(trial).collect()
}

fn last_bit(value: f32) -> f64 {
    f64::from(f32::from_bits(value.to_bits() & 0x7f80_0000) * f32::EPSILON)
}

/// The first thing that is wrong in the answers to [`trials`].
pub(super) fn first_fault(answers: &[Answer]) -> Option<String> {
    trials().iter().zip(answers).find_map(|(trial, answer)| {
        let terms = trial.terms.map(f64::from);
        let in_units =
            |digits: &[i32]| digits.iter().fold(0.0, |sum, &digit| sum * 2f64.powi(22) + f64::from(digit));
        let sum = |column: usize| in_units(&[answer.whole[column], answer.rest[column]]) / 2f64.powi(22);
        let fixed = super::from_fixed(i64::from(answer.fixed[1] as i32) << 32 | i64::from(answer.fixed[0]));
        let magnitudes: f64 = terms.iter().map(|term| term.abs()).sum();
        let chance = f64::from(trial.random as i32 >> 8) / 2f64.powi(24);
        let dithered = |column: usize| {
            let blurred = f64::from(trial.changes[column]) + chance * last_bit(trial.terms[column]);
            f64::from(trial.terms[column] + blurred as f32)
        };
        let words = |column: usize| {
            let units = (terms[column] * 2f64.powi(22)).round_ties_even() as i64;
            let owed =
                (units as u32).wrapping_mul(trial.steps_taken).wrapping_add(trial.random >> 10) % (1 << 22);
            ((units + i64::from(owed)) >> 22) as f64
        };
        // What is computed, what it should be, and by how much it may be off.
        let mut checks = vec![
            ("a term of a sum over atoms", in_units(&answer.limbs) / 2f64.powi(44), terms[0], 2f64.powi(-45)),
            ("a fixed-point number", fixed, terms[0], 2f64.powi(-33)),
            ("a fixed-point number's value", answer.unfixed[0].into(), fixed, 2e-7 * fixed.abs()),
            ("a sum of positive terms", answer.floating.into(), magnitudes, 4e-7 * magnitudes),
            ("a test of range", answer.is_within.into(), (trial.wild.abs() < 2_097_152.0).into(), 0.0),
        ];
        for (column, term) in terms.into_iter().enumerate() {
            checks.push(("a term of a force", sum(column), term, 2f64.powi(-23)));
            checks.push(("a force's value", answer.value[column].into(), sum(column), 2e-7 * term.abs()));
        }
        for column in 0..3 {
            checks.push((
                "a small change of velocity",
                answer.dithered[column].into(),
                dithered(column),
                0.0,
            ));
            checks.push(("a move", answer.words[column].into(), words(column), 0.0));
        }
        let is_right = |&(_, found, right, allowed): &(_, f64, f64, f64)| (found - right).abs() <= allowed;
        let (what, found, right, _) = checks.into_iter().find(|check| !is_right(check))?;
        Some(format!("{what} came out as {found} instead of {right}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{INVOCATION_WGSL, Shader, assert_layout};

    #[test]
    fn structs_match_the_shader() {
        let shader = SOURCES.into_iter().fold(Shader::new("proof", INVOCATION_WGSL), Shader::with);
        assert_layout!(shader, "Trial", Trial { terms, changes, random, wild, one, zero, steps_taken });
        assert_layout!(
            shader,
            "Answer",
            Answer { whole, rest, value, limbs, dithered, is_within, words, floating, fixed, unfixed }
        );
    }

    #[test]
    fn a_device_is_proved_once_and_keeps_the_probes_choice() {
        let gpu = Gpu::for_tests();
        let chosen = pollster::block_on(prove(&gpu)).unwrap();
        assert_eq!(chosen, pollster::block_on(probe_accuracy(&gpu)).unwrap().overrides());
        assert_eq!(gpu.proof().get().unwrap().math, chosen);
    }

    /// Each is what a compiler or a driver might make of a line.
    #[test]
    fn a_device_that_spoils_any_of_the_arithmetic_is_refused() {
        let spoilings = [
            ("(term + vec4<f32>(to_three))", "(vec4(3.0))", "a term of a"),
            ("value + as_stored(", "value + 0.0 * as_stored(", "a small change of velocity"),
            ("(magnitude - whole) * 0x1p32f", "0.0", "a fixed-point number came"),
            ("f32(bitcast<i32>(value.x))", "f32(value.x)", "a fixed-point number's value"),
            (
                "(bitcast<u32>(value) & 0x7fffffffu) <",
                "(bitcast<u32>(value) & 0x3fffffffu) <",
                "a test of range",
            ),
            ("vec3(1.0, 0x1p-16f, 0x1p-32f)", "vec3(1.0, 0.0, 0.0)", "a sum of positive terms"),
            ("let whole = round(words);", "let whole = words;", "a move"),
        ];
        let gpu = Gpu::for_tests();
        for (line, spoilt, fault) in spoilings {
            let assembly = Assembly::new(&gpu, "proof").source(SOURCES.concat().replace(line, spoilt));
            let error = pollster::block_on(prove_sums(&gpu, assembly)).unwrap_err().to_string();
            assert!(error.contains("computes wrongly") && error.contains(fault), "{spoilt}: {error}");
        }
    }

    #[test]
    fn subgroups_are_not_used_where_their_threads_are_in_another_order() {
        let gpu = Gpu::for_tests_with(wgpu::Features::SUBGROUP, wgpu::Limits::default());
        let dealt = wgsl!("ops/subgroups").replace("invocation.local", "local").replace(
            "var strays",
            "let local = invocation.local % 32u * 4u + invocation.local / 32u; var strays",
        );
        let found = [wgsl!("ops/subgroups"), dealt.leak()]
            .map(|source| pollster::block_on(consecutive_threads(&gpu, source)).unwrap());
        assert_eq!(found, [gpu.subgroup_size().unwrap_or(0), 0]);
    }
}
