// Runs the arithmetic that all kernels share on known values, for the host to check. Needs fixed.wgsl, sum.wgsl,
// floating_sum.wgsl and dither.wgsl.

struct Trial {
    terms: vec4<f32>,
    // A change of each of the first three terms that is under its last bit.
    changes: vec3<f32>,
    random: u32,
    // A number that may be infinite or not a number.
    wild: f32,
    // These are 1 and 0, which the compiler cannot know.
    one: f32,
    zero: u32,
    steps_taken: u32,
}

struct Answer {
    // The terms as a `Sum`, and its value.
    whole: vec4<i32>,
    rest: vec4<i32>,
    value: vec4<f32>,
    // Of the first term.
    limbs: vec4<i32>,
    dithered: vec3<f32>,
    is_within: u32,
    words: vec3<i32>,
    // The sum of the terms' magnitudes.
    floating: f32,
    // The first term in fixed point, and back.
    fixed: vec2<u32>,
    @size(8) unfixed: f32,
}

var<storage, read> trials: array<Trial>;
var<storage, read_write> answers: array<Answer>;

fn answer(trial: Trial) -> Answer {
    // In a force kernel, terms are products too.
    let terms = trial.terms * trial.one;
    let sum = sum_add(Sum(), terms);
    let floating = floating_add(floating_add(floating_add(floating_add(FloatingSum(), terms.x), terms.y), terms.z), terms.w);
    let fixed = fixed_from(terms.x);
    return Answer(
        sum.whole,
        sum.rest,
        sum_value(sum),
        limbs_of(terms.x),
        add_dithered(trial.terms.xyz, trial.changes * trial.one, vec3(trial.random), trial.zero),
        u32(is_within(trial.wild * trial.one, 0x1p21f)),
        whole_words(terms.xyz, trial.steps_taken, trial.random >> 10u),
        floating_value(floating),
        fixed,
        fixed_to_float(fixed),
    );
}

@compute @workgroup_size(64)
fn prove(invocation: Invocation) {
    let index = thread_index(invocation, 64u);
    answers[index] = answer(trials[index]);
}
