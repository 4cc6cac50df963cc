//! `.yace` files. They count elements from 0, and n from 1.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::basis::{Bond, Family};
use super::yaml::{Entry, Node};
use super::{Ace, Centre, Channel, DENSITIES};
use crate::error::{Result, ensure, error, unsupported};
use crate::potential::file::open;
use crate::potential::learned::harmonics::factor;
use crate::potential::learned::products::{Product, product};
use crate::potential::radial::Switch;
use crate::potential::{Context, Mapping, ordered_pairs};
use crate::text::{Reader, choose};

/// The most functions g_k or n, the highest l and rank, and the most moments of an atom.
const MAX_FUNCTIONS: usize = 64;
const MAX_DEGREE: usize = 8;
const MAX_RANK: usize = 8;
const MAX_MOMENTS: usize = 2048;
/// The most functions of the distance, over all pairs of elements in use.
const MAX_CURVES: usize = 16_000;

impl Ace {
    pub(super) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<Self>> {
        let (file, mapping) = Mapping::parse(words, context)?;
        ensure!(context.units == crate::system::Units::Metal, "`pace` needs metal units");
        if file.trim_end_matches(".gz").ends_with(".ace") {
            return Err(unsupported!(
                "{file} is in the older format `.ace`, which is not supported: convert it to `.yace`"
            )
            .about(file));
        }
        context.remembering(open(file, context)?, words, |reader, _| Self::parse(reader, mapping))
    }

    fn parse(mut reader: Reader, mapping: Mapping) -> Result<Self> {
        let tree = Node::read(&mut reader)?;
        let (file, model) = (reader.name(), tree.entry(reader.name()));
        if model.optional("species").is_some() {
            return Err(unsupported!(
                "{file} is the trainer's `.yaml`, which is not supported: convert it with `pace_yaml2yace`"
            ));
        }
        let names: Vec<_> = model.get("elements")?.items().map(|name| name.text().to_owned()).collect();
        mapping.check(file, &names)?;
        let used: Vec<_> =
            mapping.names.iter().filter_map(|name| names.iter().position(|known| known == name)).collect();
        let bond = |pair: [usize; 2]| bond(model.get("bonds")?.of(&pair.map(|element| used[element]))?);
        let bonds = ordered_pairs(used.len()).map(bond).collect::<Result<Vec<_>>>()?;
        let offsets = model.get("E0")?.list(names.len(), Entry::number)?;
        let densities = model.get("embeddings")?.of(&used[..1])?.get("ndensity")?.count(1, DENSITIES)?;
        let centre = |&element: &usize| {
            let mut centre =
                embedding(model.get("embeddings")?.of(&[element])?, densities, offsets[element])?;
            centre.add_functions(model.get("functions")?.of(&[element])?, &used, names.len()).map(|()| centre)
        };
        let model = Self { centres: used.iter().map(centre).collect::<Result<_>>()?, mapping, bonds };
        ensure!(
            model.curves() <= MAX_CURVES,
            "{file} has {} functions of the distance for these elements, and the limit is {MAX_CURVES}",
            model.curves()
        );
        Ok(model)
    }
}

fn bond(entry: Entry<'_>) -> Result<Bond> {
    let families = [
        ("ChebPow", Family::ChebyshevPower),
        ("ChebLinear", Family::ChebyshevLinear),
        ("ChebExpCos", Family::ChebyshevExponential),
        ("SBessel", Family::Bessel),
    ];
    let name = entry.get("radbasename")?.text();
    let family = choose(name, "radial basis", &families)
        .map_err(|_| entry.blame(unsupported!("the radial basis `{name}` is not supported")))?;
    let hands_over = match entry.optional("inner_cutoff_type").map_or("density", Entry::text) {
        "density" => false,
        "distance" => true,
        other => return Err(entry.blame(unsupported!("`inner_cutoff_type: {other}` is not supported"))),
    };
    let (number, optional) =
        (|key| entry.get(key)?.number(), |key| entry.optional(key).map_or(Ok(0.0), Entry::number));
    let (functions, degree) =
        (entry.get("nradmax")?.count(0, MAX_FUNCTIONS)?, entry.get("lmax")?.count(0, MAX_DEGREE)?);
    let size = entry.get("nradbasemax")?.count(1, MAX_FUNCTIONS)?;
    let coefficients = entry
        .get("radcoefficients")?
        .list(functions, |rows| rows.list(degree + 1, |row| row.list(size, Entry::number)))?;
    let lambda = entry.get("radparameters")?.items().next().map_or(Ok(1.0), Entry::number)?;
    let (cutoff, cutoff_width, inner, inner_width) =
        (number("rcut")?, number("dcut")?, optional("rcut_in")?, optional("dcut_in")?);
    let needs_lambda = matches!(family, Family::ChebyshevPower | Family::ChebyshevExponential);
    if !(0.1..100.0).contains(&cutoff)
        || cutoff_width.min(inner_width) < 0.0
        || (needs_lambda && !(1e-3..1e2).contains(&lambda))
    {
        return Err(entry.blame(error!(
            "rcut must be from 0.1 to 100, radparameters from 0.001 to 100, and dcut and dcut_in not negative"
        )));
    }
    let (core, inner) =
        ([number("prehc")?, number("lambdahc")?], Switch { start: inner - inner_width, end: inner });
    Ok(Bond { family, size, lambda, coefficients, cutoff, cutoff_width, core, inner, hands_over })
}

/// A centre that has no functions yet.
fn embedding(entry: Entry<'_>, densities: usize, offset: f64) -> Result<Centre> {
    if entry.get("ndensity")?.count(1, DENSITIES)? != densities {
        return Err(entry.blame(unsupported!("elements that differ in ndensity are not supported")));
    }
    let forms = [("FinnisSinclairShiftedScaled", true), ("FinnisSinclair", false)];
    let is_shifted = choose(entry.get("npoti")?.text(), "embedding function", &forms)
        .map_err(|error| entry.blame(error))?;
    let embeddings = entry.get("FS_parameters")?.list(2 * densities, Entry::number)?.as_chunks().0.to_vec();
    let (end, width) = (entry.get("rho_core_cutoff")?.number()?, entry.get("drho_core_cutoff")?.number()?);
    if width < 0.0 || embeddings.iter().any(|[_, m]| !(0.01..=10.0).contains(m)) {
        return Err(entry.blame(error!(
            "each exponent of FS_parameters must be from 0.01 to 10, and drho_core_cutoff not negative"
        )));
    }
    let core = Switch { start: end - width, end };
    Ok(Centre {
        offset,
        embeddings,
        is_shifted,
        core,
        channels: Vec::new(),
        direct: Vec::new(),
        products: Vec::new(),
    })
}

impl Centre {
    /// Those that need an element which is not in use are left out.
    fn add_functions(&mut self, functions: Entry<'_>, used: &[usize], elements: usize) -> Result<()> {
        let (densities, mut degrees, mut listed) =
            (self.embeddings.len(), BTreeMap::<_, usize>::new(), Vec::new());
        self.direct = vec![vec![DVec3::ZERO; MAX_FUNCTIONS]; used.len()];
        for function in functions.items() {
            let (rank, combinations) =
                (function.get("rank")?.count(1, MAX_RANK)?, function.get("num_ms_combs")?.count(1, 1 << 24)?);
            let each = |key, least, most| function.get(key)?.list(rank, |item| item.count(least, most));
            let (ends, ns, ls) =
                (each("mus", 0, elements - 1)?, each("ns", 1, MAX_FUNCTIONS)?, each("ls", 0, MAX_DEGREE)?);
            let orders = function
                .get("ms_combs")?
                .list(rank * combinations, |item| item.whole(-(MAX_DEGREE as i32)..=MAX_DEGREE as i32))?;
            if orders.iter().zip(ls.iter().cycle()).any(|(m, &l)| m.unsigned_abs() as usize > l) {
                return Err(function.blame(error!("an m of ms_combs is larger than its l")));
            }
            let weights = function.get("ctildes")?.list(densities * combinations, Entry::number)?;
            let weights = weights
                .chunks(densities)
                .map(|row| DVec3::from([0, 1, 2].map(|p| row.get(p).copied().unwrap_or(0.0))));
            let channel =
                |(end, n): (&usize, &usize)| Some((used.iter().position(|known| known == end)?, n - 1));
            match ends.iter().zip(&ns).map(channel).collect::<Option<Vec<_>>>().as_deref() {
                None => {}
                Some(&[(element, k)]) => self.direct[element][k] += weights.sum::<DVec3>(),
                Some(channels) => {
                    for (&channel, &l) in channels.iter().zip(&ls) {
                        degrees.entry(channel).and_modify(|degree| *degree = l.max(*degree)).or_insert(l);
                    }
                    listed.push((channels.to_vec(), ls, orders, weights.collect::<Vec<_>>()));
                }
            }
        }
        for ((element, n), degree) in degrees {
            self.channels.push(Channel { element, n, degree, first: self.moments() });
        }
        if self.moments() > MAX_MOMENTS {
            return Err(functions.blame(error!(
                "an atom has {} moments with these elements, and the limit is {MAX_MOMENTS}",
                self.moments()
            )));
        }
        listed.sort_by_key(|(channels, ..)| channels.len());
        for (channels, ls, orders, weights) in listed {
            let first = |key| {
                self.channels[self.channels.partition_point(|channel| (channel.element, channel.n) < key)]
                    .first
            };
            let (firsts, norm) = (
                channels.into_iter().map(first).collect::<Vec<_>>(),
                ls.iter().map(|l| ((2 * l + 1) as f64).sqrt()).product(),
            );
            for (orders, weights) in orders.chunks(ls.len()).zip(weights) {
                let Product { factors, weight } =
                    product(norm, (0..ls.len()).map(|place| factor(firsts[place], ls[place], orders[place])));
                self.products.push(Product { factors, weight: weight * weights });
            }
        }
        Ok(())
    }
}
