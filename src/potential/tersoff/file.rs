//! `pair_style tersoff` and its variants, and their parameter files.

use std::f64::consts::PI;
use std::sync::Arc;

use super::{Nuclei, Pair, Shell, Tersoff, Triplet};
use crate::error::{Result, bail, ensure};
use crate::potential::entries::{Columns, Entries, bounded};
use crate::potential::{Context, Modifiers, PairStyle, Potential, no_coefficients, ordered_pairs};
use crate::system::Units;

const NAMES: [&str; 18] = [
    "m",
    "gamma",
    "lambda3",
    "c",
    "d",
    "costheta0",
    "n",
    "beta",
    "lambda2",
    "B",
    "R",
    "D",
    "lambda1",
    "A",
    "Z_i",
    "Z_j",
    "ZBLcut",
    "ZBLexpscale",
];
const MODIFIED_NAMES: [&str; 18] = [
    "beta",
    "alpha",
    "h",
    "eta",
    "beta_ters",
    "lambda2",
    "B",
    "R",
    "D",
    "lambda1",
    "A",
    "n",
    "c1",
    "c2",
    "c3",
    "c4",
    "c5",
    "c0",
];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::potential) enum Variant {
    Plain,
    Zbl,
    Modified,
    ModifiedWithConstant,
}

struct Style {
    variant: Variant,
    shift: f64,
    read: Option<Tersoff>,
}

pub(in crate::potential) fn style(variant: Variant) -> Box<dyn PairStyle> {
    Box::new(Style { variant, shift: 0.0, read: None })
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        self.shift = match words {
            [] => 0.0,
            ["shift", distance] => crate::text::number(distance, "the shift")?,
            _ => bail!("this pair style takes only `shift DISTANCE`, so not `{}`", words.join(" ")),
        };
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let (variant, units) = (self.variant, context.units);
        ensure!(variant != Variant::Zbl || units != Units::Lj, "`tersoff/zbl` needs metal or real units");
        let names = match variant {
            Variant::Plain => &NAMES[..14],
            Variant::Zbl => &NAMES,
            Variant::Modified => &MODIFIED_NAMES[..17],
            Variant::ModifiedWithConstant => &MODIFIED_NAMES,
        };
        let columns = Columns { names, required: names.len(), converts: true };
        let entries = Entries::read(words, &columns, context)?;
        let entry = |triplet| match variant {
            Variant::Plain | Variant::Zbl => original(&entries, &columns, triplet, units),
            _ => modified(&entries, &columns, triplet),
        };
        let (mut pairs, mut triplets) = (Vec::new(), Vec::new());
        for [i, j] in ordered_pairs(entries.count()) {
            let (pair, beta, _) = entry([i, j, j])?;
            pairs.push(pair);
            for k in 0..entries.count() {
                let (.., triplet) = entry([i, j, k])?;
                triplets.push(Triplet { base: beta * triplet.base, gain: beta * triplet.gain, ..triplet });
            }
        }
        let potential = Tersoff { mapping: entries.mapping, pairs, triplets };
        ensure!(
            potential.cutoff() > 0.0,
            "every pair of these elements has a cutoff of zero in {}",
            entries.file
        );
        self.read = Some(potential);
        Ok(())
    }

    fn potential(&self, _: &crate::potential::TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let (mut potential, shift) = (self.read.clone().ok_or_else(no_coefficients)?, self.shift);
        ensure!(shift.abs() < potential.cutoff(), "the shift must be shorter than the cutoff");
        potential.triplets.iter_mut().for_each(|triplet| triplet.shell.middle -= shift);
        for Pair { shell, repulsion, attraction, nuclei, .. } in &mut potential.pairs {
            shell.middle -= shift;
            [repulsion, attraction].into_iter().for_each(|[weight, rate]| *weight *= (-*rate * shift).exp());
            nuclei.iter_mut().for_each(|nuclei| nuclei.shift = shift);
        }
        Ok(Arc::new(potential))
    }
}

/// What an entry says of its pair, its β, and what it says of its triplet, without any β.
type Entry = (Pair, f64, Triplet);

fn first_fault(entries: &Entries, triplet: [usize; 3], faults: &[(bool, &str)]) -> Result<()> {
    faults
        .iter()
        .find(|(is_there, _)| *is_there)
        .map_or(Ok(()), |(_, fault)| Err(entries.fault(triplet, fault)))
}

fn original(
    entries: &Entries,
    columns: &Columns,
    triplet @ [_, j, k]: [usize; 3],
    units: Units,
) -> Result<Entry> {
    let rule = |name: &str, value: f64| match name {
        "m" => (value != 1.0 && value != 3.0).then_some("1 or 3"),
        "Z_i" | "Z_j" => (!(1.0..1e3).contains(&value)).then_some("from 1 to 1000"),
        _ => bounded(&["lambda3", "costheta0"], &[])(name, value),
    };
    let [
        m,
        gamma,
        lambda,
        c,
        d,
        cos0,
        n,
        beta,
        lambda_2,
        b,
        middle,
        half_width,
        lambda_1,
        a,
        z_i,
        z_j,
        switch,
        sharpness,
    ] = entries.checked(triplet, columns, rule)?;
    let faults = [
        (half_width > middle, "a D that is larger than its R"),
        (c > 0.0 && d == 0.0, "a d of 0, which c is divided by"),
        (j == k && n == 0.0 && beta > 0.0 && b > 0.0, "an n of 0, which its bond order cannot have"),
    ];
    first_fault(entries, triplet, &faults)?;
    // LAMMPS's values of ε₀, in e² per energy and Å.
    let permittivity = 0.00552635 * if units == Units::Real { 0.043365121 } else { 1.0 };
    let nuclei = (z_i > 0.0).then(|| Nuclei {
        strength: z_i * z_j / (4.0 * PI * permittivity),
        screening_length: 0.8854 * 0.529 / (z_i.powf(0.23) + z_j.powf(0.23)),
        switch: [switch, sharpness],
        shift: 0.0,
    });
    let [repulsion, attraction] =
        [[a * entries.energy_scale, lambda_1], [b * entries.energy_scale, lambda_2]];
    let (shell, n) = (Shell { middle, half_width, is_modified: false }, if n > 0.0 { n } else { 1.0 });
    // Without c, the angle has no part, and d may be anything.
    let d_squared = if c > 0.0 { d * d } else { 1.0 };
    let triplet = Triplet {
        shell,
        base: gamma,
        gain: gamma * c * c / d_squared,
        d_squared,
        cos0,
        bump: [0.0; 2],
        lambda,
        m: m as i32,
    };
    Ok((Pair { shell, repulsion, attraction, constant: 0.0, eta: n, n, nuclei }, beta, triplet))
}

fn modified(entries: &Entries, columns: &Columns, triplet @ [_, j, k]: [usize; 3]) -> Result<Entry> {
    let rule = |name: &str, value: f64| match name {
        "beta" => (value != 1.0 && value != 3.0).then_some("1 or 3"),
        _ => bounded(&["alpha", "h", "c0", "c4"], &[])(name, value),
    };
    let [
        m,
        lambda,
        cos0,
        eta,
        beta,
        lambda_2,
        b,
        middle,
        half_width,
        lambda_1,
        a,
        n,
        base,
        gain,
        c3,
        c4,
        c5,
        c0,
    ] = entries.checked(triplet, columns, rule)?;
    let faults = [
        (half_width > middle, "a D that is larger than its R"),
        (gain > 0.0 && c3 == 0.0, "a c3 of 0, which c2 is divided by"),
        (j == k && n * eta == 0.0 && b > 0.0, "an n or an eta of 0, which its bond order cannot have"),
    ];
    first_fault(entries, triplet, &faults)?;
    let ([eta, n, d_squared], scale) =
        ([eta, n, c3].map(|value| if value > 0.0 { value } else { 1.0 }), entries.energy_scale);
    let (shell, repulsion, attraction) =
        (Shell { middle, half_width, is_modified: true }, [a * scale, lambda_1], [b * scale, lambda_2]);
    let triplet = Triplet { shell, base, gain, d_squared, cos0, bump: [c4, c5], lambda, m: m as i32 };
    Ok((Pair { shell, repulsion, attraction, constant: c0 * scale, eta, n, nuclei: None }, beta, triplet))
}
