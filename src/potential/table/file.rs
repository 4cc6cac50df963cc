//! Files of pair tables. A section is a keyword, a line of parameters, and rows of a number, r, the energy and the force.

use super::MAX_POINTS;
use crate::error::{Result, bail, ensure, error, unsupported};
use crate::potential::Context;
use crate::potential::file::{energy_scale, open};
use crate::text::{Reader, integer, number};

pub(super) struct Section {
    /// Positive and rising.
    pub distances: Vec<f64>,
    pub energies: Vec<f64>,
    pub forces: Vec<f64>,
    /// `FPRIME`.
    pub force_slopes: Option<[f64; 2]>,
}

#[derive(Default)]
struct Parameters {
    rows: usize,
    /// From `R` or `RSQ`: the power of r that is evenly spaced, and the first and last r.
    grid: Option<(f64, [f64; 2])>,
    force_slopes: Option<[f64; 2]>,
}

impl Parameters {
    fn parse(line: &str) -> Result<Self> {
        let (mut words, mut parameters) = (line.split_whitespace(), Self::default());
        while let Some(keyword) = words.next() {
            let mut next =
                || words.next().ok_or_else(|| error!("a number is missing after `{keyword}`").about(keyword));
            let mut two = || -> Result<_> { Ok([number(next()?, keyword)?, number(next()?, keyword)?]) };
            match keyword {
                "N" => parameters.rows = integer(next()?, "the number of rows", 2..=MAX_POINTS)?,
                "R" => parameters.grid = Some((1.0, two()?)),
                "RSQ" => parameters.grid = Some((2.0, two()?)),
                "FPRIME" => parameters.force_slopes = Some(two()?),
                "BITMAP" => return Err(unsupported!("tables with `BITMAP` are not supported").about(keyword)),
                _ => return Err(error!("expected N, R, RSQ or FPRIME, not `{keyword}`").about(keyword)),
            }
        }
        ensure!(parameters.rows > 0, "expected `N` and the number of rows");
        ensure!(
            parameters.grid.is_none_or(|(_, [first, last])| 0.0 < first && first < last),
            "the distances must be positive, and rise"
        );
        Ok(parameters)
    }

    fn distance(&self, row: usize) -> Option<f64> {
        let (power, [first, last]) = self.grid?;
        let (way, [low, high]) = (row as f64 / (self.rows - 1) as f64, [first, last].map(|r| r.powf(power)));
        Some(if row + 1 == self.rows { last } else { (low + way * (high - low)).powf(power.recip()) })
    }
}

impl Section {
    pub fn read(file: &str, keyword: &str, context: &mut Context<'_>) -> Result<Self> {
        let mut reader = open(file, context)?;
        reader.advance()?;
        let scale = energy_scale(&reader, context).map_err(|error| reader.locate(error))?;
        let mut others = Vec::new();
        loop {
            match reader.content().split_whitespace().next() {
                Some(word) if word == keyword => break,
                Some(word) if word != "N" && word.parse::<f64>().is_err() && others.len() < 100 => {
                    others.push(word.to_owned())
                }
                _ => {}
            }
            if !reader.advance_to_content()? {
                return Err(error!("{file} has no table {keyword}")
                    .about(keyword)
                    .listing(others.iter().map(String::as_str).collect()));
            }
        }
        Self::parse(&mut reader, scale)
            .map_err(|error| reader.locate(error.prefixed(&format!("in table {keyword}, "))))
    }

    /// From the line of its keyword on.
    fn parse(reader: &mut Reader, scale: f64) -> Result<Self> {
        ensure!(reader.advance_to_content()?, "the file ends before the line of parameters");
        let parameters = Parameters::parse(reader.content())?;
        let (mut distances, mut energies, mut forces) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..parameters.rows {
            ensure!(
                reader.advance_to_content()?,
                "the file ends before row {} of {}",
                row + 1,
                parameters.rows
            );
            let [_, r, energy, force, ..] = reader.content().split_whitespace().collect::<Vec<_>>()[..]
            else {
                bail!(
                    "expected row {} of {} here: its number, r, the energy and the force",
                    row + 1,
                    parameters.rows
                )
            };
            let r = parameters.distance(row).map_or_else(|| number(r, "r"), Ok)?;
            ensure!(r > distances.last().copied().unwrap_or(0.0), "the distances must be positive, and rise");
            let [energy, force] =
                [number(energy, "the energy")?, number(force, "the force")?].map(|value| scale * value);
            ensure!(
                r < 1e9 && energy.abs().max(force.abs()) < 1e30,
                "r must be under 1e9, and the energy and the force under 1e30"
            );
            distances.push(r);
            energies.push(energy);
            forces.push(force);
        }
        Ok(Self {
            distances,
            energies,
            forces,
            force_slopes: parameters.force_slopes.map(|slopes| slopes.map(|slope| scale * slope)),
        })
    }
}
