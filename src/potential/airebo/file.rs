//! `CH.rebo`, `CH.airebo` and `CH.airebo-m`: a number a line, in a fixed order. Whatever follows a number on its line is a comment.

use std::sync::Arc;

use super::splines::{Angular, CELLS, Correction, Tricubic};
use super::{Pair, Parameters, Variant};
use crate::error::{Result, error};
use crate::potential::Context;
use crate::potential::file::{check_units, open};
use crate::potential::radial::Switch;
use crate::potential::words::Words;
use crate::text::{Reader, integer};

/// The most knots of g.
const MAX_KNOTS: usize = 16;

struct Parser(Words);

impl Parser {
    fn number(&mut self, what: &str) -> Result<f64> {
        self.0.number(what).inspect(|_| self.0.end_line())
    }

    fn numbers(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        (0..count).map(|_| self.number(what)).collect()
    }

    /// One for each of CC, CH and HH.
    fn of_pairs(&mut self, name: &str) -> Result<[f64; 3]> {
        Ok([
            self.number(&format!("{name}_CC"))?,
            self.number(&format!("{name}_CH"))?,
            self.number(&format!("{name}_HH"))?,
        ])
    }

    /// The same, for a length or a rate.
    fn sizes(&mut self, name: &str) -> Result<[f64; 3]> {
        let sizes = self.of_pairs(name)?;
        self.check(
            sizes.iter().all(|size| (1e-3..1e3).contains(size)),
            &format!("each {name} must be from 0.001 to 1000"),
        )
        .map(|()| sizes)
    }

    fn check(&self, holds: bool, rule: &str) -> Result<()> {
        holds.then_some(()).ok_or_else(|| self.0.blame(error!("{rule}")))
    }

    /// Reads the ends of three switches.
    fn switches(&mut self, starts: [f64; 3], name: &str) -> Result<[Switch; 3]> {
        let ends = self.sizes(name)?;
        self.check(
            (0..3).all(|pair| starts[pair] <= ends[pair]),
            &format!("a {name} is under the value at which its switch starts"),
        )?;
        Ok([0, 1, 2].map(|pair| Switch { start: starts[pair], end: ends[pair] }))
    }

    fn switch(&mut self, [start, end]: [&str; 2]) -> Result<Switch> {
        let switch = Switch { start: self.number(start)?, end: self.number(end)? };
        self.check(switch.start <= switch.end, &format!("{end} is under {start}")).map(|()| switch)
    }

    fn count(&mut self, what: &str, range: std::ops::RangeInclusive<usize>) -> Result<usize> {
        self.0.parse(what, |word| integer(word, what, range)).inspect(|_| self.0.end_line())
    }

    fn knots(&mut self, name: &str) -> Result<Vec<f64>> {
        let count = self.count(&format!("the number of knots of {name}"), 2..=MAX_KNOTS)?;
        let knots = self.numbers(count, &format!("a knot of {name}"))?;
        let is_fit = knots.is_sorted() && knots[0] <= -1.0 && knots[count - 1] >= 1.0;
        self.check(is_fit, &format!("the knots of {name} must rise from -1 to 1")).map(|()| knots)
    }

    fn angular(&mut self, knots: &[f64], name: &str) -> Result<Angular> {
        Ok(Angular::new(knots, &self.numbers(6 * (knots.len() - 1), &format!("a coefficient of {name}"))?))
    }

    /// The coefficients of a cubic in so many arguments, after its bounds.
    fn cells(&mut self, arguments: usize, name: &str) -> Result<Vec<f64>> {
        self.count(&format!("the number of bounds of {name}"), 2 * arguments..=2 * arguments)?;
        for bound in CELLS[..arguments].iter().flat_map(|&cells| [0, cells]) {
            let given = self.number(&format!("a bound of {name}"))?;
            self.check(given == bound as f64, &format!("this bound of {name} must be {bound}"))?;
        }
        self.numbers(
            CELLS[..arguments].iter().map(|cells| 4 * cells).product(),
            &format!("a coefficient of {name}"),
        )
    }

    fn parameters(&mut self, variant: Variant) -> Result<Parameters> {
        let starts = self.sizes("rcmin")?;
        let (bond, dihedral_bond) = (self.switches(starts, "rcmax")?, self.switches(starts, "rcmaxp")?);
        self.number("smin")?;
        let (conjugation, crowding) = (self.switch(["Nmin", "Nmax"])?, self.switch(["NCmin", "NCmax"])?);
        let (q, alpha, a) = (self.of_pairs("Q")?, self.sizes("alpha")?, self.of_pairs("A")?);
        let (b, beta, rho) = (self.numbers(9, "a BIJc")?, self.numbers(9, "a Beta")?, self.of_pairs("rho")?);
        let near = self.sizes("rcLJmin").and_then(|starts| self.switches(starts, "rcLJmax"))?;
        let bonding = self.of_pairs("bLJmin").and_then(|starts| self.switches(starts, "bLJmax"))?;
        let (epsilon, sigma, torsion) =
            (self.of_pairs("epsilon")?, self.sizes("sigma")?, self.numbers(3, "an epsilonT")?);
        let morse = if variant == Variant::Morse {
            Some([self.of_pairs("epsilonM")?, self.sizes("alphaM")?, self.sizes("reqM")?])
        } else {
            None
        };
        let pairs = [0, 1, 2].map(|pair| Pair {
            bond: bond[pair],
            dihedral_bond: dihedral_bond[pair],
            q: q[pair],
            repulsion: [a[pair], alpha[pair]],
            attraction: [0, 1, 2].map(|term| [b[3 * pair + term], beta[3 * pair + term]]),
            rho: rho[pair],
            near: near[pair],
            bonding: bonding[pair],
            epsilon: epsilon[pair],
            sigma: sigma[pair],
            morse: morse.map(|numbers| numbers.map(|of_pairs| of_pairs[pair])),
            torsion: torsion[pair],
        });
        let knots = self.knots("gC")?;
        let (sparse, dense, knots) =
            (self.angular(&knots, "gC1")?, self.angular(&knots, "gC2")?, self.knots("gH")?);
        let angular = [sparse, dense, self.angular(&knots, "gH")?];
        let mut corrections =
            [self.cells(2, "pCC")?, self.cells(2, "pCH")?].map(|cells| Correction::new(&cells));
        if variant == Variant::Rebo {
            // `CH.rebo` has AIREBO's table, and LAMMPS puts Brenner's values in these three places.
            let Correction(values) = &mut corrections[0];
            (values[0][2], values[1][1], values[2][0]) = (0.007860700, 0.003026697, 0.0);
        }
        let [radicals @ .., rotation] =
            [self.cells(3, "piCC")?, self.cells(3, "piCH")?, self.cells(3, "piHH")?, self.cells(3, "Tij")?]
                .map(|cells| Tricubic::new(&cells));
        let has_more = self.0.peek()?.is_some();
        self.check(!has_more, "the file goes on after its last table")?;
        Ok(Parameters { pairs, conjugation, crowding, angular, corrections, radicals, rotation })
    }
}

impl Parameters {
    pub fn read(file: &str, variant: Variant, context: &mut Context<'_>) -> Result<Arc<Self>> {
        let (style, tag) =
            [("rebo", "REBO2"), ("airebo", "AIREBO"), ("airebo/morse", "AIREBO-M")][variant as usize];
        let parse = |mut reader: Reader, context: &mut Context<'_>| {
            reader.advance()?;
            check_units(&reader, context.units)?;
            while reader.advance()? && reader.line().trim().is_empty() {}
            let is_named =
                reader.content().is_empty() && reader.comment().split_whitespace().next() == Some(tag);
            let mut parser = Parser(Words::new(reader, ""));
            parser.check(
                is_named,
                &format!("{file} is not for `{style}`: its second line must start with `# {tag}`"),
            )?;
            parser.parameters(variant)
        };
        context.remembering(open(file, context)?, variant, parse)
    }
}
