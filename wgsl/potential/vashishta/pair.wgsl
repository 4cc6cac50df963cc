// Vashishta's pair term, for pair/formula.wgsl. The formula is in `src/potential/vashishta.rs`.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let r = lengths.x;
    let second = lengths.y * lengths.y;
    let steric = c.steric * power(square, -0.5 * c.eta);
    let coulomb = c.coulomb * lengths.y * exponential(-c.coulomb_rate * r);
    let dipole = c.dipole * second * second * exponential(-c.dipole_rate * r);
    let dispersion = c.dispersion * second * second * second;
    let r_times_slope = dipole * (4.0 + c.dipole_rate * r) + 6.0 * dispersion - c.eta * steric - coulomb * (1.0 + c.coulomb_rate * r);
    return vec2(steric + coulomb - dipole - dispersion - (c.intercept + c.last_slope * r), (r_times_slope - c.last_slope * r) * second);
}
