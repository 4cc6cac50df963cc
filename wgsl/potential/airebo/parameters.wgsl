// AIREBO's parameters. The formulas are in `src/potential/airebo/`, and switches are as radial.wgsl takes them.

const CARBON = 0u;
const HYDROGEN = 1u;

override HAS_HYDROGEN: bool;
override HAS_TORSION: bool;
override MORSE: bool;
// Of g.
override CARBON_PIECES: u32;
override HYDROGEN_PIECES: u32;

// The rows of each pair: CC, CH and HH.
const SWITCHES = 0u;   // w and w′
const WEIGHTS = 1u;    // B₁, B₂, B₃ and A, each times its decay at a typical length
const RATES = 2u;      // β₁, β₂, β₃ and α
const LENGTHS = 3u;    // that length, Q, ρ, and where w starts to fall
const GATES = 4u;      // S_r and S_b
const WELL = 5u;       // ε and σ², or ε, α and r_eq; and the square of where S_r starts to fall
const RANGES = 6u;     // V's switch, the square of V's cutoff, and that of the longest pair that bonds can matter to
const TORSION = 7u;    // ε for a dihedral with this pair at its ends
const PAIR_ROWS = 8u;

// Then the switches of N_conj and of g; the corners of P's cells; the cells of each π and of T; and the pieces of each g.
const COUNT_SWITCHES = 3u * PAIR_ROWS;
const FIRST_CORRECTION = COUNT_SWITCHES + 1u;
const FIRST_TRICUBIC = FIRST_CORRECTION + 2u * 16u;
const TRICUBIC_ROWS = 4u * 4u * 9u * 16u;
const FIRST_ANGULAR = FIRST_TRICUBIC + 4u * TRICUBIC_ROWS;

var<storage, read> tables: array<vec4<f32>>;

// The element, in a form from which the compiler can tell when there is only carbon.
fn known(element: u32) -> u32 {
    return select(CARBON, element, HAS_HYDROGEN);
}

fn pair_row(one: u32, other: u32, row: u32) -> vec4<f32> {
    return tables[PAIR_ROWS * (known(one) + known(other)) + row];
}

// w.
fn bond_weight(one: u32, other: u32, r: f32) -> vec2<f32> {
    return cosine_switch(pair_row(one, other, SWITCHES).xy, r);
}
