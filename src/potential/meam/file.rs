//! `pair_coeff * * LIBRARY ELEMENTS PARAMETERS ELEMENTS`, and its two files.

use std::sync::Arc;

use glam::DVec3;

use super::Meam;
use super::lattice::Lattice;
use super::parameters::{Averaging, Element, Pair, Parameters};
use crate::error::{Result, bail, ensure, error, unsupported};
use crate::potential::file::{MAX_ELEMENTS, open, open_in_our_units};
use crate::potential::radial::Switch;
use crate::potential::words::{Words, modest_number};
use crate::potential::{Context, Mapping, Potential, ordered_pairs, ordered_triplets};
use crate::text::{integer, unknown};

/// What follows an entry's name and lattice in a library.
const COLUMNS: [&str; 17] = [
    "z", "ielement", "atwt", "alpha", "b0", "b1", "b2", "b3", "alat", "esub", "asub", "t0", "t1", "t2", "t3",
    "rozero", "ibar",
];

const OTHER_FORMAT: &str = "is the library for `meam/ms`, which has more columns and is not supported?";

/// The keywords of a parameter file, each with its number of indices.
const KEYWORDS: [(&str, usize); 21] = [
    ("rc", 0),
    ("delr", 0),
    ("augt1", 0),
    ("gsmooth_factor", 0),
    ("ialloy", 0),
    ("mixture_ref_t", 0),
    ("erose_form", 0),
    ("emb_lin_neg", 0),
    ("bkgd_dyn", 0),
    ("rho0", 1),
    ("Ec", 2),
    ("alpha", 2),
    ("re", 2),
    ("delta", 2),
    ("lattce", 2),
    ("attrac", 2),
    ("repuls", 2),
    ("nn2", 2),
    ("zbl", 2),
    ("Cmin", 3),
    ("Cmax", 3),
];

pub(in crate::potential) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
    let usage = || {
        error!(
            "`meam` needs `pair_coeff * * LIBRARY ELEMENTS PARAMETERS ELEMENTS`, where PARAMETERS is a file or NULL"
        )
    };
    let ["*", "*", library, rest @ ..] = words else { return Err(usage()) };
    // If no word is a file, the error is best told of the one that stands where the file should.
    let is_file = |word: &&str| *word == "NULL" || open(word, context).is_ok();
    let place = rest
        .iter()
        .position(is_file)
        .or(rest.len().checked_sub(context.types + 1))
        .filter(|&place| place > 0)
        .ok_or_else(usage)?;
    let (names, of_types) = (&rest[..place], [&["*", "*"], &rest[place..]].concat());
    let (file, mapping) = Mapping::parse(&of_types, context)?;
    ensure!(
        names.len() <= MAX_ELEMENTS,
        "{} elements are more than the limit of {MAX_ELEMENTS}",
        names.len()
    );
    if let Some(place) = (0..names.len()).find(|&place| names[..place].contains(&names[place])) {
        return Err(error!("{} is named twice for the library", names[place]).about(names[place]));
    }
    let mut parameters = Parameters::from_library(library, names, context)?;
    let mut augments_t1 = true;
    if file != "NULL" {
        parameters.read(file, &mut augments_t1, context)?;
    }
    parameters.complete(augments_t1, names).map_err(|error| error.prefixed(&format!("in {file}, ")))?;

    let place_of = |name: &String| {
        let missing = || {
            error!("{name} is not among the elements that are named for the library")
                .about(name)
                .listing(names.to_vec())
        };
        names.iter().position(|known| known == name).ok_or_else(missing)
    };
    let (used, mut pairs) = (mapping.names.iter().map(place_of).collect::<Result<Vec<_>>>()?, Vec::new());
    for [i, j] in ordered_pairs(used.len()) {
        let pair @ [a, b] = [used[i].min(used[j]), used[i].max(used[j])];
        let function =
            if j < i { pairs.get(j * used.len() + i).cloned() } else { parameters.pair_function(pair) };
        pairs.push(function.ok_or_else(|| {
            error!("the parameters of {} and {} give no finite pair function", names[a], names[b])
        })?);
    }
    for (element, &place) in used.iter().enumerate() {
        context.masses.extend(
            mapping
                .kinds_of(element, context)
                .into_iter()
                .map(|kind| (kind, parameters.elements[place].mass)),
        );
    }
    Ok(Arc::new(Meam { mapping, parameters, used, pairs }))
}

/// A library's entry, after its name.
fn entry(words: &mut Words, name: &str) -> Result<(Element, Pair)> {
    let lattice = words.parse(&format!("the lattice of {name}"), |word| Lattice::parse(word, true))?;
    let mut values = [0.0; COLUMNS.len()];
    for (value, column) in values.iter_mut().zip(COLUMNS) {
        *value = words.number(&format!("{column} of {name}"))?;
        let broken_rule = match column {
            "z" => (*value != lattice.coordination())
                .then(|| format!("{} for its lattice", lattice.coordination())),
            "t0" => (*value != 1.0).then(|| "1".into()),
            "ibar" => (![0.0, 1.0, 3.0, 4.0, -5.0].contains(value)).then(|| "0, 1, 3, 4 or -5".into()),
            "ielement" | "atwt" | "alat" | "rozero" => (*value <= 0.0).then(|| "positive".into()),
            _ => None,
        };
        if let Some(rule) = broken_rule {
            return Err(
                words.blame(error!("{column} of {name} is {value}, but must be {rule}").help(OTHER_FORMAT))
            );
        }
    }
    let [
        _,
        atomic_number,
        mass,
        alpha,
        b0,
        b1,
        b2,
        b3,
        spacing,
        cohesion,
        strength,
        _,
        t1,
        t2,
        t3,
        density,
        ibar,
    ] = values;
    Ok((
        Element {
            atomic_number,
            mass,
            beta: [b0, b1, b2, b3],
            strength,
            t: DVec3::new(t1, t2, t3),
            density,
            ibar: ibar as i32,
        },
        Pair { lattice, cohesion, distance: spacing * lattice.nearest(), alpha, ..Pair::default() },
    ))
}

impl Parameters {
    /// The first entry of a name counts, and the others may be nonsense.
    fn from_library(file: &str, names: &[&str], context: &Context<'_>) -> Result<Self> {
        let mut words = Words::new(open_in_our_units(file, context)?, "'\"").including_current_line();
        let (count, mut found, mut entries) = (names.len(), Vec::new(), Vec::new());
        entries.resize_with(count, || None);
        while words.peek()?.is_some() && entries.iter().any(Option::is_none) {
            let name = words.word("an element")?;
            match names.iter().position(|wanted| *wanted == name).filter(|&place| entries[place].is_none()) {
                Some(place) => entries[place] = Some(entry(&mut words, &name)?),
                None => (0..=COLUMNS.len())
                    .try_for_each(|_| words.word(&format!("the end of the entry of {name}")).map(drop))?,
            }
            if !words.is_at_end_of_line() {
                return Err(
                    words.blame(error!("the entry of {name} has more than its 19 words").help(OTHER_FORMAT))
                );
            }
            found.push(name);
        }
        let (mut elements, mut pairs) = (Vec::new(), vec![Pair::default(); count * count]);
        for (place, (entry, name)) in entries.into_iter().zip(names).enumerate() {
            let missing = || {
                error!("{file} has no element {name}")
                    .about(name)
                    .suggest(name, found.iter().map(String::as_str))
            };
            let (element, pair) = entry.ok_or_else(missing)?;
            elements.push(element);
            pairs[place * count + place] = pair;
        }
        Ok(Self {
            elements,
            pairs,
            limits: vec![Switch { start: 2.0, end: 2.8 }; count.pow(3)],
            cutoff: 4.0,
            cutoff_width: 0.1,
            smoothing: 99.0,
            averaging: Averaging::Plain,
            rose_form: 0,
            mixes_reference: false,
            has_plain_background: false,
            is_linear_when_negative: false,
        })
    }

    /// Takes in a parameter file.
    fn read(&mut self, file: &str, augments_t1: &mut bool, context: &mut Context<'_>) -> Result<()> {
        let mut words = Words::new(open_in_our_units(file, context)?, "'\"=(),").including_current_line();
        if words.peek()?.is_none() {
            context.warnings.push(format!("{file} has no parameters, so all of MEAM's have their defaults"));
        }
        while let [keyword, rest @ ..] = &words.line()?[..] {
            self.set(keyword, rest, augments_t1).map_err(|error| words.blame(error))?;
        }
        Ok(())
    }

    /// Takes in one line of that: a keyword, its indices, and a value.
    fn set(&mut self, keyword: &str, words: &[String], augments_t1: &mut bool) -> Result<()> {
        let count = self.elements.len();
        let Some(&(_, arity)) = KEYWORDS.iter().find(|(known, _)| *known == keyword) else {
            return Err(match keyword {
                "theta" => {
                    unsupported!("`theta`, for the reference lattices `zig` and `tri`, is not supported")
                        .about(keyword)
                }
                _ => unknown(keyword, "keyword of MEAM", KEYWORDS.map(|(known, _)| known)),
            });
        };
        let Some((word, indices)) = words.split_last().filter(|(_, indices)| indices.len() >= arity) else {
            bail!("`{keyword}` needs {arity} indices and a value")
        };
        let what =
            format!("an index of `{keyword}`, which counts the elements that are named for the library,");
        let mut indices = indices[..arity]
            .iter()
            .map(|word| Ok(integer(word, &what, 1..=count)? - 1))
            .collect::<Result<Vec<_>>>()?;
        if matches!(keyword, "nn2" | "zbl") {
            indices.sort();
        }
        let place = indices.iter().fold(0, |place, index| place * count + index);
        if keyword == "lattce" {
            return Lattice::parse(word, indices[0] == indices[1])
                .map(|lattice| self.pairs[place].lattice = lattice);
        }
        let value = modest_number(word, &format!("`{keyword}`"))?;
        let that = |holds: bool, rule: &str| {
            holds.then_some(value).ok_or_else(|| error!("`{keyword}` must be {rule}, not {word}").about(word))
        };
        let (positive, flag) = (
            || that(value > 0.0, "positive"),
            || that(value == 0.0 || value == 1.0, "0 or 1").map(|value| value == 1.0),
        );
        let choice = || that([0.0, 1.0, 2.0].contains(&value), "0, 1 or 2").map(|value| value as usize);
        match keyword {
            "rc" => self.cutoff = positive()?,
            "delr" => self.cutoff_width = that(value >= 0.0, "0 or more")?,
            "augt1" => *augments_t1 = flag()?,
            "gsmooth_factor" => self.smoothing = positive()?,
            "ialloy" => self.averaging = [Averaging::Plain, Averaging::Weighted, Averaging::None][choice()?],
            "mixture_ref_t" => self.mixes_reference = flag()?,
            "erose_form" => self.rose_form = choice()? as u32,
            "emb_lin_neg" => self.is_linear_when_negative = flag()?,
            "bkgd_dyn" => self.has_plain_background = flag()?,
            "rho0" => self.elements[place].density = positive()?,
            "Ec" => self.pairs[place].cohesion = value,
            "alpha" => self.pairs[place].alpha = value,
            "re" => {
                self.pairs[place].distance =
                    that(value > 0.0 || (value == 0.0 && indices[0] != indices[1]), "positive")?
            }
            "delta" => self.pairs[place].delta = value,
            "attrac" => self.pairs[place].attraction = value,
            "repuls" => self.pairs[place].repulsion = value,
            "nn2" => self.pairs[place].has_second_shell = flag()?,
            "zbl" => self.pairs[place].lacks_zbl = !flag()?,
            "Cmin" => self.limits[place].start = value,
            _ => self.limits[place].end = value,
        }
        Ok(())
    }

    /// Gives unlike pairs the means of what they have not been given.
    fn complete(&mut self, augments_t1: bool, names: &[&str]) -> Result<()> {
        let count = self.elements.len();
        self.elements.iter_mut().filter(|_| augments_t1).for_each(|element| element.t.x += 0.6 * element.t.z);
        for [i, j] in ordered_pairs(count).filter(|[i, j]| i < j) {
            let ([one, other], pair) =
                ([i, j].map(|element| *self.pair([element; 2])), &mut self.pairs[i * count + j]);
            let share = match pair.lattice {
                Lattice::L12 => 0.75,
                Lattice::C11 if one.lattice == Lattice::Diamond => 2.0 / 3.0,
                Lattice::C11 => 1.0 / 3.0,
                _ => 0.5,
            };
            for (value, default) in [
                (&mut pair.cohesion, share * one.cohesion + (1.0 - share) * other.cohesion - pair.delta),
                (&mut pair.distance, 0.5 * (one.distance + other.distance)),
                (&mut pair.alpha, 0.5 * (one.alpha + other.alpha)),
            ] {
                *value = if *value == 0.0 { default } else { *value };
            }
        }
        let crossed =
            ordered_triplets(count).find(|&triplet| self.limits(triplet).start > self.limits(triplet).end);
        crossed.map_or(Ok(()), |triplet| {
            Err(error!("Cmin of {} is above its Cmax", triplet.map(|element| names[element]).join(" ")))
        })
    }
}
