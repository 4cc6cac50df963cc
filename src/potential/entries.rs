//! Parameter files whose entries are three element names and some numbers, and the `pair_coeff` that names one.

use super::Context;
use crate::error::{Error, Place, Result, bail, ensure, error};
use crate::system::Units;
use crate::text::{Reader, number};

/// The most elements in one simulation.
const MAX_ELEMENTS: usize = 32;

pub(super) struct Entry {
    pub values: Vec<f64>,
    pub place: Place,
}

/// The entries for the elements in use.
pub(super) struct Entries {
    pub file: String,
    pub names: Vec<String>,
    /// The element of each atom type.
    pub elements: Vec<u32>,
    /// The factor from the file's energies to the simulation's.
    pub energy_scale: f64,
    /// By (I × n + J) × n + K.
    table: Vec<Option<Entry>>,
}

/// The numbers of an entry. Those past `required` may be left out, and are then 0.
pub(super) struct Columns {
    pub names: &'static [&'static str],
    pub required: usize,
}

impl Entries {
    /// Reads what `pair_coeff * * FILE ELEMENTS` names.
    pub fn read(words: &[&str], columns: &Columns, context: &mut Context<'_>) -> Result<Self> {
        let ["*", "*", file, mapped @ ..] = words else {
            bail!("this pair style needs `pair_coeff * * FILE ELEMENTS`")
        };
        let types = context.types;
        ensure!(
            mapped.len() == types,
            "name one element for each of the {types} atom types, not {}",
            mapped.len()
        );
        if mapped.contains(&"NULL") {
            return Err(
                error!("an element of NULL is for hybrid pair styles, which are not supported").about("NULL")
            );
        }
        let mut names: Vec<String> = Vec::new();
        let mut index_of = |name: &&str| {
            names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push((*name).to_owned());
                names.len() - 1
            }) as u32
        };
        let elements = mapped.iter().map(&mut index_of).collect();
        ensure!(
            names.len() <= MAX_ELEMENTS,
            "{} elements are more than the limit of {MAX_ELEMENTS}",
            names.len()
        );

        let mut reader = open(file, context)?;
        let table = std::iter::repeat_with(|| None).take(names.len().pow(3)).collect();
        let mut entries = Self { file: reader.name().to_owned(), names, elements, energy_scale: 1.0, table };
        reader.advance()?;
        entries.energy_scale = energy_scale(&reader, context).map_err(|error| reader.locate(error))?;
        let found = entries.parse(&mut reader, columns)?;
        match entries.names.iter().find(|name| !found.contains(name)) {
            Some(name) => {
                Err(error!("{file} has no element {name}").suggest(name, found.iter().map(String::as_str)))
            }
            None => Ok(entries),
        }
    }

    /// Reads entries from the current line on, and returns all the elements that the file names.
    fn parse(&mut self, reader: &mut Reader, columns: &Columns) -> Result<Vec<String>> {
        let mut found = std::collections::BTreeSet::new();
        let (mut triplet, mut values, mut place) = (Vec::<String>::new(), Vec::new(), reader.place());
        loop {
            // An entry starts a line, may go on over several, and ends where the next name stands.
            for (column, word) in reader.content().split_whitespace().enumerate() {
                let is_number = word.parse::<f64>().is_ok_and(f64::is_finite);
                if column == 0
                    && values.len() >= columns.required
                    && (!is_number || values.len() == columns.names.len())
                {
                    self.insert(
                        &std::mem::take(&mut triplet),
                        std::mem::take(&mut values),
                        place.clone(),
                        columns,
                    )?;
                }
                if triplet.is_empty() {
                    place = reader.place();
                }
                if triplet.len() < 3 {
                    found.insert(word.to_owned());
                    triplet.push(word.to_owned());
                } else if let Some(name) = columns.names.get(values.len()) {
                    let what = format!("{name} of entry {}", triplet.join(" "));
                    values.push(number(word, &what).map_err(|error| reader.locate(error))?);
                } else {
                    let error =
                        error!("entry {} has more than {} numbers", triplet.join(" "), columns.names.len());
                    return Err(reader.locate(error.about(word).help("is this file for another pair style?")));
                }
            }
            if !reader.advance_to_content()? {
                break;
            }
        }
        if !triplet.is_empty() {
            self.insert(&triplet, values, place, columns)?;
        }
        Ok(found.into_iter().collect())
    }

    fn insert(
        &mut self,
        triplet: &[String],
        mut values: Vec<f64>,
        place: Place,
        columns: &Columns,
    ) -> Result<()> {
        let name = triplet.join(" ");
        if values.len() < columns.required {
            return Err(error!("entry {name} ends before its {}", columns.names[values.len()]).at(place));
        }
        values.resize(columns.names.len(), 0.0);
        let index =
            |index, name| Some(index * self.names.len() + self.names.iter().position(|known| known == name)?);
        let Some(index) = triplet.iter().try_fold(0, index) else { return Ok(()) };
        if let Some(first) = &self.table[index] {
            return Err(error!("entry {name} is given twice, first on line {}", first.place.line).at(place));
        }
        self.table[index] = Some(Entry { values, place });
        Ok(())
    }

    pub fn name(&self, triplet: [usize; 3]) -> String {
        triplet.map(|element| self.names[element].as_str()).join(" ")
    }

    pub fn get(&self, triplet @ [i, j, k]: [usize; 3]) -> Result<&Entry> {
        let entry = self.table[(i * self.names.len() + j) * self.names.len() + k].as_ref();
        entry.ok_or_else(|| error!("{} has no entry for {}", self.file, self.name(triplet)))
    }
}

/// Opens a parameter file, here or else in a folder of `LAMMPS_POTENTIALS`.
fn open(file: &str, context: &Context<'_>) -> Result<Reader> {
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

/// Follows a `UNITS:` tag on the first line.
fn energy_scale(reader: &Reader, context: &mut Context<'_>) -> Result<f64> {
    let Some(tag) = reader.line().split_whitespace().skip_while(|&word| word != "UNITS:").nth(1) else {
        return Ok(1.0);
    };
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
