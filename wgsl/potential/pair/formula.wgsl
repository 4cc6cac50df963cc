// A pair function that is a formula. Its own file gives
//     fn pair_function(c: Coefficients, square: f32) -> vec2<f32>
// which is the energy at a squared distance, and its derivative by the distance over that distance.

override ELEMENTS: u32;

struct Pair {
    @align(16) cutoff_squared: f32,
    coefficients: Coefficients,
    // What is taken off the energy.
    shift: f32,
}

var<storage, read> tables: array<Pair>;

fn pair_of(centre: u32, end: u32) -> Pair {
    return tables[select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u)];
}

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_of(centre, end).cutoff_squared;
}

fn pair_energy(centre: u32, end: u32, square: f32) -> vec2<f32> {
    let pair = pair_of(centre, end);
    return pair_function(pair.coefficients, square) - vec2(pair.shift, 0.0);
}
