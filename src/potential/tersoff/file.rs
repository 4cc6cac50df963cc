//! `pair_style tersoff` and `tersoff/zbl`, and their parameter files.

use std::f64::consts::PI;
use std::sync::Arc;

use super::{Nuclei, Pair, Shell, Tersoff, Triplet};
use crate::error::{Result, bail, ensure, error};
use crate::potential::entries::{Columns, Entries};
use crate::potential::{Context, Modifiers, PairStyle, Potential, no_coefficients};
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
const PLAIN: Columns = Columns { names: NAMES.split_at(14).0, required: 14 };
const WITH_ZBL: Columns = Columns { names: &NAMES, required: 18 };

struct Style {
    zbl: bool,
    shift: f64,
    read: Option<Tersoff>,
}

pub(in crate::potential) fn style(zbl: bool) -> Box<dyn PairStyle> {
    Box::new(Style { zbl, shift: 0.0, read: None })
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
        // LAMMPS's values of ε₀, in e² per energy and Å.
        let permittivity = match context.units {
            Units::Metal => 0.00552635,
            Units::Real => 0.00552635 * 0.043365121,
            Units::Lj => f64::NAN,
        };
        ensure!(!self.zbl || permittivity.is_finite(), "`tersoff/zbl` needs metal or real units");
        let entries = Entries::read(words, if self.zbl { &WITH_ZBL } else { &PLAIN }, context)?;
        let (count, mut pairs, mut triplets) = (entries.count(), Vec::new(), Vec::new());
        for (i, j) in (0..count * count).map(|index| (index / count, index % count)) {
            let [.., n, beta, lambda_2, b, middle, half_width, lambda_1, a, z_i, z_j, switch, sharpness] =
                self.values(&entries, [i, j, j])?;
            let nuclei = self.zbl.then(|| Nuclei {
                strength: z_i * z_j / (4.0 * PI * permittivity),
                screening_length: 0.8854 * 0.529 / (z_i.powf(0.23) + z_j.powf(0.23)),
                switch: [switch, sharpness],
                shift: 0.0,
            });
            let [repulsion, attraction] =
                [[a * entries.energy_scale, lambda_1], [b * entries.energy_scale, lambda_2]];
            let n = if n > 0.0 { n } else { 1.0 };
            pairs.push(Pair { shell: Shell { middle, half_width }, repulsion, attraction, n, nuclei });
            for k in 0..count {
                let [m, gamma, lambda, c, d, cos0, _, _, _, _, middle, half_width, ..] =
                    self.values(&entries, [i, j, k])?;
                // Without c, the angle has no part, and d may be anything.
                let d_squared = if c > 0.0 { d * d } else { 1.0 };
                let (shell, base) = (Shell { middle, half_width }, beta * gamma);
                triplets.push(Triplet {
                    shell,
                    base,
                    gain: base * c * c / d_squared,
                    d_squared,
                    cos0,
                    lambda,
                    m: m as i32,
                });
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

impl Style {
    fn values(&self, entries: &Entries, triplet @ [_, j, k]: [usize; 3]) -> Result<[f64; 18]> {
        let rule = |name: &str, value: f64| match name {
            "m" => (value != 1.0 && value != 3.0).then_some("1 or 3"),
            "lambda3" | "costheta0" => (value.abs() >= 1e9).then_some("from -1e9 to 1e9"),
            "Z_i" | "Z_j" => (!(1.0..1e3).contains(&value)).then_some("from 1 to 1000"),
            _ => (!(0.0..1e9).contains(&value)).then_some("from 0 to 1e9"),
        };
        let values @ [_, _, _, c, d, _, n, beta, _, b, middle, half_width, ..]: [f64; 18] =
            entries.checked(triplet, if self.zbl { &WITH_ZBL } else { &PLAIN }, rule)?;
        let faults = [
            (half_width > middle, "a D that is larger than its R"),
            (c > 0.0 && d == 0.0, "a d of 0, which c is divided by"),
            (j == k && n == 0.0 && beta > 0.0 && b > 0.0, "an n of 0, which its bond order cannot have"),
        ];
        match faults.into_iter().find(|&(is_there, _)| is_there) {
            Some((_, fault)) => {
                Err(error!("entry {} has {fault}", entries.name(triplet))
                    .at(entries.get(triplet)?.place.clone()))
            }
            None => Ok(values),
        }
    }
}
