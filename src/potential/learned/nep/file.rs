//! A NEP model's file: a header of a few lines, and then its numbers, which only their count checks.

use std::sync::Arc;

use super::invariants::{FLAGGED, Invariants};
use super::{Expansion, Nep, Network, Nuclei, Pair, elements};
use crate::error::{Result, bail, ensure, error, unsupported};
use crate::potential::file::open;
use crate::potential::pair::zbl::SCREENING;
use crate::potential::radial::Switch;
use crate::potential::words::{Words, modest_number};
use crate::potential::{Context, Mapping, ordered_pairs};
use crate::text::{Reader, integer};

/// The most functions g_n or f_k, the highest l, and the most neurons.
const MAX_FUNCTIONS: usize = 20;
const MAX_DEGREE: usize = 8;
const MAX_NEURONS: usize = 256;

struct Header {
    version: u8,
    names: Vec<String>,
    /// r_in, r_out and a factor for them, which may be 0.
    zbl: Option<[f64; 3]>,
    cutoffs: Vec<f64>,
    sizes: [[usize; 2]; 2],
    invariants: Invariants,
    neurons: usize,
}

/// The version, and whether there is ZBL.
fn kind(word: &str) -> Result<(u8, bool)> {
    let reason = match word.strip_suffix("_zbl").unwrap_or(word) {
        known @ ("nep3" | "nep4" | "nep5") => return Ok((known.as_bytes()[3] - b'0', known != word)),
        "nep" => "is of version 2, which is retired",
        _ if !word.starts_with("nep") => {
            return Err(error!("expected the kind of a NEP model, such as `nep4`, not `{word}`").about(word));
        }
        _ if word.contains("dipole") || word.contains("polarizability") => "is no potential",
        _ if word.contains("charge") || word.contains("vdw") => {
            "has long-range terms, which are not supported"
        }
        _ => "is not supported",
    };
    Err(unsupported!("a model of the kind `{word}` {reason}").about(word))
}

/// Reads the words after a line's keyword.
fn line<T>(words: &mut Words, keyword: &str, parse: impl FnOnce(&[&str]) -> Result<T>) -> Result<T> {
    let line = words.line()?;
    match &line.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [first, rest @ ..] if *first == keyword => parse(rest),
        _ => Err(error!("expected the line `{keyword}` of a NEP model here")),
    }
    .map_err(|error| words.blame(error))
}

fn lengths(words: &[&str]) -> Result<Vec<f64>> {
    let length = |word: &&str| {
        modest_number(word, "a cutoff").and_then(|value| {
            (value >= 0.0).then_some(value).ok_or_else(|| error!("{word} must not be negative"))
        })
    };
    words.iter().map(length).collect()
}

impl Header {
    fn read(words: &mut Words) -> Result<Self> {
        let (version, has_zbl) = words.parse("the kind of model", kind)?;
        let count = words.parse("the number of elements", |word| {
            integer(word, "the number of elements", 1..=elements::COUNT)
        })?;
        let names = if words.is_at_end_of_line() { Vec::new() } else { words.line()? };
        if names.len() != count {
            return Err(words.blame(error!("expected the names of {count} elements, not of {}", names.len())));
        }
        let zbl = |words: &[&str]| match lengths(words)?[..] {
            [inner, outer, ref factor @ ..] if inner <= outer && factor.len() <= 1 => {
                Ok([inner, outer, factor.iter().sum()])
            }
            _ => bail!("`zbl` needs two rising distances, and perhaps a factor"),
        };
        let zbl = has_zbl.then(|| line(words, "zbl", zbl)).transpose()?;
        let cutoffs = line(words, "cutoff", |words| {
            let numbers = lengths(words)?;
            ensure!(
                [4, 7, 2 * count + 2].contains(&numbers.len()),
                "`cutoff` needs 4 or 7 numbers, or two for each element and two more"
            );
            let cutoffs = &numbers[..if numbers.len() == 7 { 2 } else { numbers.len() - 2 }];
            ensure!(
                cutoffs.iter().all(|cutoff| (0.1..100.0).contains(cutoff)),
                "a cutoff must be from 0.1 to 100"
            );
            Ok(numbers)
        })?;
        let mut two = |keyword: &str| {
            line(words, keyword, |words| match words {
                [first, second] => Ok([
                    integer(first, keyword, 0..=MAX_FUNCTIONS - 1)? + 1,
                    integer(second, keyword, 0..=MAX_FUNCTIONS - 1)? + 1,
                ]),
                _ => bail!("`{keyword}` needs two numbers"),
            })
        };
        let (functions, basis) = (two("n_max")?, two("basis_size")?);
        let invariants = line(words, "l_max", |words| {
            ensure!(
                (1..=1 + FLAGGED.len()).contains(&words.len()),
                "`l_max` needs a degree, and up to {} flags",
                FLAGGED.len()
            );
            let degree = integer(words[0], "l_max", 1..=MAX_DEGREE)?;
            let flags = words[1..]
                .iter()
                .map(|word| Ok(integer(word, "a flag of `l_max`", 0..=MAX_DEGREE)? > 0))
                .collect::<Result<Vec<_>>>()?;
            ensure!(
                FLAGGED.iter().zip(&flags).all(|(degrees, is_set)| !is_set || degrees[2] <= degree),
                "a flag needs an l above l_max"
            );
            Ok(Invariants::new(degree, &flags))
        })?;
        let neurons = line(words, "ANN", |words| match words {
            [neurons] | [neurons, "0"] => integer(neurons, "the number of neurons", 1..=MAX_NEURONS),
            _ => Err(unsupported!("only a network of one hidden layer is supported")),
        })?;
        Ok(Self {
            version,
            names,
            zbl,
            cutoffs,
            sizes: [0, 1].map(|part| [functions[part], basis[part]]),
            invariants,
            neurons,
        })
    }

    fn descriptors(&self) -> usize {
        self.sizes[0][0] + self.sizes[1][0] * self.invariants.count()
    }

    /// How many numbers each part has: a network; all networks; the bias; c, twice; the scaler; and ZBL's.
    fn counts(&self) -> (usize, [usize; 6]) {
        let (elements, network) =
            (self.names.len(), self.neurons * (self.descriptors() + 2) + usize::from(self.version == 5));
        let [radial, angular] = self.sizes.map(|[functions, basis]| functions * basis * elements * elements);
        let flexible = if self.zbl.is_some_and(|[_, outer, _]| outer == 0.0) {
            5 * elements * (elements + 1)
        } else {
            0
        };
        (
            network,
            [
                network * if self.version == 3 { 1 } else { elements },
                1,
                radial,
                angular,
                self.descriptors(),
                flexible,
            ],
        )
    }

    /// The atomic numbers of two elements, and the sum of their sizes.
    fn atoms(&self, pair: [usize; 2]) -> Result<([f64; 2], f64)> {
        let known = |name: &String| {
            elements::number_and_size(name)
                .ok_or_else(|| error!("{name} is not a chemical element from H to Pu"))
        };
        let [one, other] = [known(&self.names[pair[0]])?, known(&self.names[pair[1]])?];
        Ok(([one[0], other[0]], one[1] + other[1]))
    }

    fn cutoffs(&self, pair @ [i, j]: [usize; 2]) -> Result<[f64; 2]> {
        Ok(match self.cutoffs[..] {
            [radial, angular, _, _, first, second, _] if first > 0.0 => {
                let (_, size) = self.atoms(pair)?;
                [radial.min(first * size), angular.min(second * size)].map(|cutoff| cutoff.max(1e-3))
            }
            [radial, angular, _, _] | [radial, angular, _, _, _, _, _] => [radial, angular],
            ref each => [0, 1].map(|part| 0.5 * (each[2 * i + part] + each[2 * j + part])),
        })
    }

    fn nuclei(&self, pair @ [i, j]: [usize; 2], flexible: &[f64]) -> Result<Option<Nuclei>> {
        let Some([inner, outer, factor]) = self.zbl else { return Ok(None) };
        let ((numbers, size), (low, high), mut screening) =
            (self.atoms(pair)?, (i.min(j), i.max(j)), SCREENING);
        let switch = match self.cutoffs[..] {
            _ if !flexible.is_empty() => {
                let row = &flexible[10 * (low * self.names.len() - low * (low + 1) / 2 + high)..][..10];
                screening = std::array::from_fn(|term| [row[2 + 2 * term], row[3 + 2 * term]]);
                Switch { start: row[0], end: row[1] }
            }
            _ if factor > 0.0 => Switch { start: 0.0, end: outer.min(factor * size) },
            [_, _, _, _, _, _, factor] if factor > 0.0 => {
                Switch { start: 0.5 * outer.min(factor * size), end: outer.min(factor * size) }
            }
            _ => Switch { start: inner, end: outer },
        };
        let per_length = 2.134563 * numbers.iter().map(|z| z.powf(0.23)).sum::<f64>();
        Ok(Some(Nuclei { strength: 14.399645 * numbers[0] * numbers[1], per_length, screening, switch }))
    }
}

/// Exactly so many, up to the end of the file.
fn numbers(words: &mut Words, count: usize) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    while numbers.len() < count && words.peek()?.is_some() {
        numbers.push(words.number("a parameter of the model")?);
    }
    let (has_more, file, found) = (words.peek()?.is_some(), words.reader.name(), numbers.len());
    match has_more {
        true => {
            Err(words.blame(error!("{file} has more than the {count} numbers that its header calls for")))
        }
        false if found < count => {
            Err(words
                .blame(error!("{file} ends after {found} of the {count} numbers that its header calls for")))
        }
        false => Ok(numbers),
    }
}

impl Nep {
    /// Without names, the atom types are the file's elements in order.
    pub(super) fn read(
        file: &str,
        of_types: Option<&[&str]>,
        context: &mut Context<'_>,
    ) -> Result<Arc<Self>> {
        let names = match of_types {
            Some(_) => Vec::new(),
            None => Header::read(&mut Words::new(open(file, context)?, ""))?.names,
        };
        let in_order: Vec<_> = names.iter().take(context.types).map(String::as_str).collect();
        ensure!(
            of_types.is_some() || in_order.len() == context.types,
            "{file} has {} elements for {} atom types",
            names.len(),
            context.types
        );
        let words = [&["*", "*", file], of_types.unwrap_or(&in_order)].concat();
        let (_, mapping) = Mapping::parse_up_to(elements::COUNT, &words, context)?;
        context.remembering(open(file, context)?, &words, |reader, _| Self::parse(reader, mapping))
    }

    fn parse(reader: Reader, mapping: Mapping) -> Result<Self> {
        let mut words = Words::new(reader, "");
        let header = Header::read(&mut words)?;
        mapping.check(words.reader.name(), &header.names)?;
        let ((network, counts), count, neurons) = (header.counts(), header.names.len(), header.neurons);
        let numbers = numbers(&mut words, counts.iter().sum())?;
        let mut rest = &numbers[..];
        let [networks, bias, radial, angular, scaler, flexible] =
            counts.map(|count| rest.split_off(..count).unwrap_or_default());

        let used: Vec<_> = mapping
            .names
            .iter()
            .filter_map(|name| header.names.iter().position(|known| known == name))
            .collect();
        let network = |&element: &usize| {
            let (weights, rest) = networks[if header.version == 3 { 0 } else { element * network }..]
                [..network]
                .split_at(neurons * scaler.len());
            Network {
                weights: weights
                    .iter()
                    .zip(scaler.iter().cycle())
                    .map(|(weight, scale)| weight * scale)
                    .collect(),
                biases: rest[..neurons].into(),
                outputs: rest[neurons..2 * neurons].into(),
                offset: -bias[0] - rest[2 * neurons..].iter().sum::<f64>(),
            }
        };
        let pair = |pair: [usize; 2]| {
            let pair @ [i, j] = pair.map(|element| used[element]);
            let (cutoffs, own) = (header.cutoffs(pair)?, |all: &[f64]| {
                all[i * count + j..].iter().step_by(count * count).copied().collect()
            });
            let expansions = [0, 1]
                .map(|part| Expansion { cutoff: cutoffs[part], coefficients: own([radial, angular][part]) });
            Ok(Pair { expansions, nuclei: header.nuclei(pair, flexible)? })
        };
        let (networks, pairs) =
            (used.iter().map(network).collect(), ordered_pairs(used.len()).map(pair).collect::<Result<_>>()?);
        Ok(Self { mapping, sizes: header.sizes, invariants: header.invariants, networks, pairs })
    }
}
