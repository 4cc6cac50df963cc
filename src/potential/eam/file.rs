//! The DYNAMO formats: funcfl, for one element, and setfl, for several.

use std::sync::Arc;

use super::adp::AngularDependent;
use super::{EmbeddedAtom, Format, Mapping};
use crate::error::{Error, Result, ensure, error};
use crate::potential::file::{check_units, energy_scale, open};
use crate::potential::spline::{MIN_POINTS, Spline};
use crate::potential::{Context, Potential};
use crate::text::{Reader, integer, number};

/// The most points of one table, and of all those in use.
const MAX_POINTS: usize = 1_000_000;
pub(super) const MAX_POINTS_IN_ALL: usize = 4_000_000;

/// The spacing and the number of points, for densities and for distances, and the cutoff.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grids {
    pub density: (f64, usize),
    pub distance: (f64, usize),
    pub cutoff: f64,
}

impl Grids {
    pub fn check_size(&self, elements: usize) -> Result<()> {
        let points = elements as f64 * (self.density.1 as f64 + elements as f64 * self.distance.1 as f64);
        ensure!(
            points <= MAX_POINTS_IN_ALL as f64,
            "the tables for {elements} elements have {points} points, and the limit is {MAX_POINTS_IN_ALL}"
        );
        Ok(())
    }
}

/// A funcfl file. Its pair term is the product of two effective charges over r.
#[derive(Debug)]
pub(super) struct Element {
    pub mass: f64,
    pub grids: Grids,
    pub embedding: Vec<f64>,
    /// Scaled so that the product of two is r φ.
    pub charge: Vec<f64>,
    pub density: Vec<f64>,
}

struct Parser {
    reader: Reader,
    format: Format,
    energy_scale: f64,
}

impl Parser {
    /// Passes a file's lines of comments.
    fn new(mut reader: Reader, format: Format, context: &mut Context<'_>) -> Result<Self> {
        reader.advance()?;
        if format == Format::Angular {
            check_units(&reader, context.units)?;
        }
        let comments = if format == Format::Single { 1 } else { 3 };
        let energy_scale = energy_scale(&reader, context).map_err(|error| reader.locate(error))?;
        (1..comments).try_for_each(|_| reader.advance().map(drop))?;
        Ok(Self { reader, format, energy_scale })
    }

    /// Reads the next line's words, of which there must be `least`.
    fn line<T>(&mut self, what: &str, least: usize, parse: impl FnOnce(&[&str]) -> Result<T>) -> Result<T> {
        let present = self.reader.advance_to_content()?;
        let words: Vec<_> = self.reader.content().split_whitespace().collect();
        let outcome = match (present, words.len() >= least) {
            (false, _) => Err(error!("{} ends before {what}", self.reader.name())),
            (_, false) => Err(error!("expected {what} here")),
            _ => parse(&words),
        };
        outcome.map_err(|error| self.blame(error))
    }

    /// Points an error at the current line.
    fn blame(&self, error: Error) -> Error {
        self.reader
            .locate(error.help("is the file for this pair style: eam, eam/alloy, eam/fs, eam/he or adp?"))
    }

    fn positive(word: &str, what: &str) -> Result<f64> {
        let value = number(word, what)?;
        let is_fit = (1e-12..1e12).contains(&value);
        is_fit.then_some(value).ok_or_else(|| error!("{what} must be positive, not {word}").about(word))
    }

    fn mass(&mut self, element: &str) -> Result<f64> {
        self.line(&format!("the atomic number and the mass of {element}"), 2, |words| {
            integer(words[0], &format!("the atomic number of {element}"), 0..=999)?;
            Self::positive(words[1], &format!("the mass of {element}"))
        })
    }

    /// With the highest density.
    fn grids(&mut self, elements: usize) -> Result<(Grids, f64)> {
        let is_helium = self.format == Format::Helium;
        let what = if is_helium {
            "Nrho, drho, Nr, dr, the cutoff and rhomax"
        } else {
            "Nrho, drho, Nr, dr and the cutoff"
        };
        self.line(what, 5 + usize::from(is_helium), |words| {
            let points = |word, what| integer(word, what, MIN_POINTS..=MAX_POINTS);
            let density = (Self::positive(words[1], "drho")?, points(words[0], "Nrho")?);
            let distance = (Self::positive(words[3], "dr")?, points(words[2], "Nr")?);
            let grids = Grids { density, distance, cutoff: Self::positive(words[4], "the cutoff")? };
            let highest = if is_helium {
                Self::positive(words[5], "rhomax")?
            } else {
                density.0 * (density.1 - 1) as f64
            };
            grids.check_size(elements).map(|()| (grids, highest))
        })
    }

    /// A table starts a line. As in LAMMPS, what follows it on its last line is not read. A function of the distance may
    /// have no usable value at 0, which no run reaches; it gets the next.
    fn table(&mut self, what: &str, points: usize, scale: f64) -> Result<Vec<f64>> {
        let (mut values, may_diverge) = (Vec::new(), what.contains("(r)"));
        let is_usable = |value: f64| value.abs() < 1e30;
        while values.len() < points {
            if !self.reader.advance_to_content()? {
                let (file, place) = (self.reader.name(), values.len() + 1);
                return Err(self.blame(error!("{file} ends before value {place} of the {points} of {what}")));
            }
            for word in self.reader.content().split_whitespace().take(points - values.len()) {
                let value =
                    word.parse().ok().filter(|&value| is_usable(value) || (may_diverge && values.is_empty()));
                let place = values.len() + 1;
                let unfit =
                    || error!("expected a number under 1e30 for value {place} of {what}, not `{word}`");
                values.push(value.ok_or_else(|| self.blame(unfit().about(word)))?);
            }
        }
        if !is_usable(values[0]) {
            values[0] = values[1];
        }
        Ok(values.into_iter().map(|value| scale * value).collect())
    }

    /// Refuses a whole further table, which a file for another style would have.
    fn end(&mut self, points: usize) -> Result<()> {
        let (place, mut numbers) = (self.reader.place(), 0);
        while numbers < points && self.reader.advance_to_content()? {
            numbers +=
                self.reader.content().split_whitespace().filter(|word| word.parse::<f64>().is_ok()).count();
        }
        let surplus = || error!("{} goes on after its last table, which ends here", self.reader.name());
        if numbers < points {
            Ok(())
        } else {
            Err(surplus().at(place).help("is the file for another style of eam?"))
        }
    }
}

impl Element {
    pub fn read(file: &str, context: &mut Context<'_>) -> Result<Self> {
        // The format's values of the hartree, in eV, and of the Bohr radius, in Å.
        const CHARGE_SQUARED: f64 = 27.2 * 0.529;
        let mut parser = Parser::new(open(file, context)?, Format::Single, context)?;
        let (mass, grids, scale) = (parser.mass("the element")?, parser.grids(1)?.0, parser.energy_scale);
        let embedding = parser.table("F(rho)", grids.density.1, scale)?;
        let charge = parser.table("Z(r)", grids.distance.1, (scale * CHARGE_SQUARED).sqrt())?;
        let density = parser.table("rho(r)", grids.distance.1, 1.0)?;
        parser.end(grids.distance.1).map(|()| Self { mass, grids, embedding, charge, density })
    }
}

/// Reads the setfl file that the words of a `pair_coeff` name.
pub(super) fn read_set(
    words: &[&str],
    format: Format,
    context: &mut Context<'_>,
) -> Result<Arc<dyn Potential>> {
    let (file, mapping) = Mapping::parse(words, context)?;
    let parse = |reader, context: &mut Context<'_>| {
        parse_set(file, Parser::new(reader, format, context)?, mapping, context)
    };
    context.remembering(open(file, context)?, (words, format), parse).map(Arc::unwrap_or_clone)
}

fn parse_set(
    file: &str,
    mut parser: Parser,
    mapping: Mapping,
    context: &mut Context<'_>,
) -> Result<Arc<dyn Potential>> {
    // Whether an element gives each other one a density of its own.
    let (format, by_pair) = (parser.format, matches!(parser.format, Format::FinnisSinclair | Format::Helium));
    let names: Vec<String> = parser.line("the number of elements and their names", 2, |words| {
        let count = integer(words[0], "the number of elements", 1..=200)?;
        ensure!(
            words.len() == count + 1,
            "expected the names of {count} elements, not of {}",
            words.len() - 1
        );
        Ok(words[1..].iter().map(|&name| name.to_owned()).collect())
    })?;
    mapping.check(file, &names)?;
    let (count, scale) = (mapping.names.len(), parser.energy_scale);
    let (
        Grids { density: (density_spacing, density_points), distance: (spacing, points), cutoff },
        highest_density,
    ) = parser.grids(count)?;
    let place = |name: &String| names.iter().position(|known| known == name);
    let used: Vec<_> = (0..names.len())
        .map(|index| mapping.names.iter().position(|name| place(name) == Some(index)))
        .collect();

    let unread = |count: usize| vec![Spline::default(); count];
    let (mut embeddings, mut densities) = (unread(count), unread(count * count));
    for (name, &giver) in names.iter().zip(&used) {
        let mass = parser.mass(name)?;
        let embedding = parser.table(&format!("F(rho) of {name}"), density_points, scale)?;
        let mut density = Vec::new();
        for (index, &taker) in used.iter().enumerate() {
            if by_pair || index == 0 {
                let at = if by_pair { format!(" at {}", names[index]) } else { String::new() };
                density = parser.table(&format!("rho(r) of {name}{at}"), points, 1.0)?;
            }
            if let Some((giver, taker)) = giver.zip(taker) {
                densities[taker * count + giver] = Spline::new(spacing, &density);
            }
        }
        let Some(element) = giver else { continue };
        embeddings[element] = Spline::new(density_spacing, &embedding);
        embeddings[element].start = highest_density - density_spacing * (density_points - 1) as f64;
        context.masses.extend(mapping.kinds_of(element, context).into_iter().map(|kind| (kind, mass)));
    }
    let mut of_pairs = |function: &str| -> Result<Vec<Spline>> {
        let mut splines = unread(count * count);
        for (i, j) in (0..names.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let values =
                parser.table(&format!("{function} of {} and {}", names[i], names[j]), points, scale)?;
            if let Some((one, other)) = used[i].zip(used[j]) {
                splines[one * count + other] = Spline::new(spacing, &values);
                splines[other * count + one] = splines[one * count + other].clone();
            }
        }
        Ok(splines)
    };
    let pairs = of_pairs("r*phi(r)")?;
    let embedded = EmbeddedAtom {
        mapping,
        cutoff,
        embeddings,
        highest_density,
        format,
        densities,
        pairs,
        kernels: Default::default(),
    };
    let potential: Arc<dyn Potential> = match format {
        Format::Angular => Arc::new(AngularDependent {
            embedded,
            dipoles: of_pairs("u(r)")?,
            quadrupoles: of_pairs("w(r)")?,
        }),
        _ => Arc::new(embedded),
    };
    parser.end(points).map(|()| potential)
}
