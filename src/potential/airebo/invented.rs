//! Parameter files for tests. Their lengths suit a silicon crystal, and they bring every switch and spline into play in one.

use std::fmt::Write;

use super::splines::CELLS;

const SCALARS: &str = "2.3 2.2 2.1  3.1 3 2.9  3 2.8 2.9  0.1  2 3  2.4 3.7
    0.3 0.35 0.4  2.5 2.4 2.3  900 600 400  60 3 1  40 0 0  30 0 0  1.6 1 0.9  1.4 0 0  1.3 1 1  0 2.4 2.3
    3.5 3.4 3.3  4.2 4.1 4  0.3 0.3 0.2  1.1 1 0.9  0.01 0.008 0.006  3.3 3.2 3.1  0.3 0.2 0.1";
const MORSE: &str = "0.01 0.008 0.006  1.8 1.5 1.7  3.7 3.6 3.5";
/// Each piece is one quintic, as that is smooth.
const ANGULAR: &str = "3 -1 -0.3 1  0.1 0.2 0.3 0.1 0.05 0.02  0.1 0.2 0.3 0.1 0.05 0.02
    0.15 0.1 0.2 0.1 0 0.03  0.15 0.1 0.2 0.1 0 0.03  2 -1 1  0.2 0.1 0.2 0.05 0.1 0.02";

/// The rising powers, in one cell, of a function that is level at whole numbers and has some values there.
fn cubic(cell: usize, value: impl Fn(f64) -> f64) -> [f64; 4] {
    let x = cell as f64;
    let rise = value(x + 1.0) - value(x);
    [
        value(x) + rise * x * x * (3.0 + 2.0 * x),
        -6.0 * rise * x * (1.0 + x),
        rise * (3.0 + 6.0 * x),
        -2.0 * rise,
    ]
}

/// A product of such functions, in so many arguments.
fn table(arguments: usize, weight: f64) -> String {
    let cells = &CELLS[..arguments];
    let mut text = format!("{}", 2 * arguments);
    cells.iter().for_each(|cells| write!(text, " 0 {cells}").unwrap());
    let digits = |mut index: usize, bases: &[usize]| -> Vec<_> {
        let mut digits: Vec<_> = bases.iter().rev().map(|base| (index % base, index /= base).0).collect();
        digits.reverse();
        digits
    };
    for (cell, term) in (0..cells.iter().product())
        .flat_map(|cell| (0..4usize.pow(arguments as u32)).map(move |term| (cell, term)))
    {
        let factors = digits(cell, cells)
            .into_iter()
            .zip(digits(term, &[4; 3][..arguments]))
            .map(|(cell, power)| cubic(cell, |x| (0.6 * x + 1.0).sin())[power]);
        write!(text, " {}", weight * factors.product::<f64>()).unwrap();
    }
    text + " "
}

/// Each variant's name and text.
pub(crate) fn files() -> [(&'static str, String); 3] {
    let tables = [(2, 0.05), (2, -0.08), (3, 0.04), (3, -0.05), (3, 0.06), (3, -0.03)]
        .map(|(arguments, weight)| table(arguments, weight))
        .concat();
    [("CH.rebo", "REBO2", ""), ("CH.airebo", "AIREBO", ""), ("CH.airebo-m", "AIREBO-M", MORSE)].map(
        |(name, tag, morse)| {
            let numbers = format!("{SCALARS} {morse} {ANGULAR} {tables}");
            (
                name,
                format!(
                    "# UNITS: metal\n# {tag} invented\n{}\n",
                    numbers.split_whitespace().collect::<Vec<_>>().join("\n")
                ),
            )
        },
    )
}
