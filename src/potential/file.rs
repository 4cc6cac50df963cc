//! What all parameter files share: where they are found, their units, and the elements that a script picks from them.

use super::Context;
use crate::error::{Error, Result, bail, ensure, error};
use crate::system::Units;
use crate::text::Reader;

/// The most elements in one simulation: what `wgsl/neighbor/short_list.wgsl` has room for.
pub(super) const MAX_ELEMENTS: usize = 32;

/// The different elements in use, and which of them each atom type is.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub names: Vec<String>,
    pub elements: Vec<u32>,
}

impl Mapping {
    /// From the name of each atom type's element. A type without one gets the first, and must be acted on by no term of it.
    pub fn new<'a>(of_types: impl IntoIterator<Item = Option<&'a str>>, most: usize) -> Result<Self> {
        let mut names: Vec<String> = Vec::new();
        let index_of = |name: Option<&str>| {
            let Some(name) = name else { return 0 };
            names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name.to_owned());
                names.len() - 1
            }) as u32
        };
        let elements = of_types.into_iter().map(index_of).collect();
        ensure!(names.len() <= most, "{} elements are more than the limit of {most}", names.len());
        Ok(Self { names, elements })
    }

    /// For a style that takes no elements from a file. Each atom type is one.
    pub fn of_types(types: usize) -> Self {
        Self {
            names: (1..=types).map(|kind| format!("type {kind}")).collect(),
            elements: (0..types as u32).collect(),
        }
    }

    /// Reads `pair_coeff * * FILE ELEMENTS`, and returns the file's name too.
    pub fn parse<'a>(words: &[&'a str], context: &mut Context<'_>) -> Result<(&'a str, Self)> {
        Self::parse_up_to(MAX_ELEMENTS, words, context)
    }

    /// The same, for a style that has no short list, and so another limit.
    pub fn parse_up_to<'a>(
        most: usize,
        words: &[&'a str],
        context: &mut Context<'_>,
    ) -> Result<(&'a str, Self)> {
        let types = context.types;
        let ["*", "*", file, mapped @ ..] = words else {
            bail!("this pair style needs `pair_coeff * * FILE ELEMENTS`")
        };
        ensure!(
            mapped.len() == types,
            "name one element for each of the {types} atom types, not {}",
            mapped.len()
        );
        if mapped.contains(&"NULL") && !context.is_hybrid {
            return Err(
                error!("an element of NULL is for the sub-styles of a hybrid pair style").about("NULL")
            );
        }
        let named: Vec<_> = mapped.iter().map(|&name| Some(name).filter(|&name| name != "NULL")).collect();
        context.pairs = pairs_of_types("*", "*", types)?;
        context.pairs.retain(|pair| pair.iter().all(|&kind| named[kind].is_some()));
        context.replaces_earlier = true;
        ensure!(!context.pairs.is_empty(), "name an element for at least one atom type");
        Ok((file, Self::new(named, most)?))
    }

    /// The atom types that the latest `pair_coeff` has given an element.
    pub fn kinds_of(&self, element: usize, context: &Context<'_>) -> Vec<usize> {
        context
            .pairs
            .iter()
            .filter(|&&[i, j]| i == j && self.elements[i] as usize == element)
            .map(|&[kind, _]| kind)
            .collect()
    }

    /// Refuses an element that is not among those of a file.
    pub fn check(&self, file: &str, found: &[String]) -> Result<()> {
        self.names.iter().find(|name| !found.contains(name)).map_or(Ok(()), |name| {
            Err(error!("{file} has no element {name}")
                .about(name)
                .listing(found.iter().map(String::as_str).collect()))
        })
    }
}

/// The atom types, counted from 0, that a word such as `2` or `1*3` stands for.
pub(super) fn kinds(word: &str, types: usize) -> Result<std::ops::Range<usize>> {
    let range = crate::text::range(word, "the atom type")?;
    let last = if *range.end() == usize::MAX { types } else { *range.end() };
    if last.max(*range.start()) > types {
        return Err(error!("`{word}` goes beyond the box's {types} atom types").about(word));
    }
    Ok(range.start() - 1..last)
}

/// The pairs of atom types, the lower first, that two such words stand for.
pub(super) fn pairs_of_types(first: &str, second: &str, types: usize) -> Result<Vec<[usize; 2]>> {
    let (mut lower, mut higher) = (kinds(first, types)?, kinds(second, types)?);
    // LAMMPS takes two plain types in either order, but of ranges only the pairs with I ≤ J.
    if !(first.contains('*') || second.contains('*')) && lower.start > higher.start {
        (lower, higher) = (higher, lower);
    }
    ensure!(lower.start < higher.end, "`{first} {second}` has no pair of types whose first is the lower");
    Ok(lower.flat_map(|i| (i.max(higher.start)..higher.end).map(move |j| [i, j])).collect())
}

/// Opens a parameter file, here or else in a folder of `LAMMPS_POTENTIALS`.
pub(super) fn open(file: &str, context: &Context<'_>) -> Result<Reader> {
    Reader::open(context.files, file).or_else(|error: Error| {
        let folders = context.files.environment("LAMMPS_POTENTIALS").unwrap_or_default();
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let mut folders =
            folders.split(if cfg!(windows) { ';' } else { ':' }).filter(|folder| !folder.is_empty());
        let found = folders.find_map(|folder| Reader::open(context.files, &format!("{folder}/{name}")).ok());
        found.ok_or_else(|| {
            error.help("parameter files are also looked for in the folder that LAMMPS_POTENTIALS names")
        })
    })
}

fn units_tag(reader: &Reader) -> Option<&str> {
    reader.line().split_whitespace().skip_while(|&word| word != "UNITS:").nth(1)
}

/// Follows a `UNITS:` tag on the first line, which must be the current one.
pub(super) fn energy_scale(reader: &Reader, context: &mut Context<'_>) -> Result<f64> {
    let Some(tag) = units_tag(reader) else { return Ok(1.0) };
    let (file, ours) = (reader.name(), context.units.name());
    let theirs = Units::NAMES.iter().find(|(name, _)| *name == tag);
    let scale = theirs.and_then(|&(_, units)| context.units.energy_from(units));
    let scale = scale.ok_or_else(|| {
        error!("{file} is in {tag} units, which cannot be converted to {ours} units").about(tag)
    })?;
    if tag != ours {
        context.warnings.push(format!("converting {file} from {tag} to {ours} units"));
    }
    Ok(scale)
}

/// The same, for a format that is not converted.
pub(crate) fn check_units(reader: &Reader, units: Units) -> Result<()> {
    let Some(tag) = units_tag(reader).filter(|&tag| tag != units.name()) else { return Ok(()) };
    Err(reader.locate(
        error!("{} is in {tag} units, and is not converted to {} units", reader.name(), units.name())
            .about(tag),
    ))
}

/// Opens a parameter file whose format is not converted, and moves to its first line.
pub(super) fn open_in_our_units(file: &str, context: &Context<'_>) -> Result<Reader> {
    let mut reader = open(file, context)?;
    reader.advance()?;
    check_units(&reader, context.units).map(|()| reader)
}
