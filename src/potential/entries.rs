//! Parameter files whose entries are three element names and some numbers, and the `pair_coeff` that names one.

use super::Context;
use super::file::{Mapping, energy_scale, open};
use crate::error::{Place, Result, error};
use crate::text::{Reader, number};

pub(super) struct Entry {
    pub values: Vec<f64>,
    pub place: Place,
}

/// The entries for the elements in use.
pub(super) struct Entries {
    pub file: String,
    pub mapping: Mapping,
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
        let (file, mapping) = Mapping::parse(words, context)?;
        let mut reader = open(file, context)?;
        let table = std::iter::repeat_with(|| None).take(mapping.names.len().pow(3)).collect();
        let mut entries = Self { file: reader.name().to_owned(), mapping, energy_scale: 1.0, table };
        reader.advance()?;
        entries.energy_scale = energy_scale(&reader, context).map_err(|error| reader.locate(error))?;
        let found = entries.parse(&mut reader, columns)?;
        entries.mapping.check(file, &found).map(|()| entries)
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
        let index = |index, name| {
            Some(index * self.count() + self.mapping.names.iter().position(|known| known == name)?)
        };
        let Some(index) = triplet.iter().try_fold(0, index) else { return Ok(()) };
        if let Some(first) = &self.table[index] {
            return Err(error!("entry {name} is given twice, first on line {}", first.place.line).at(place));
        }
        self.table[index] = Some(Entry { values, place });
        Ok(())
    }

    /// The number of different elements.
    pub fn count(&self) -> usize {
        self.mapping.names.len()
    }

    /// An entry's values. `broken_rule` says what a column's value must be, if it is not.
    pub fn checked<const N: usize>(
        &self,
        triplet: [usize; 3],
        columns: &Columns,
        broken_rule: impl Fn(&str, f64) -> Option<&'static str>,
    ) -> Result<[f64; N]> {
        let Entry { values, place } = self.get(triplet)?;
        for (name, &value) in columns.names.iter().zip(values) {
            if let Some(rule) = broken_rule(name, value) {
                let cause = error!("{name} of entry {} is {value}, but must be {rule}", self.name(triplet));
                return Err(cause.at(place.clone()));
            }
        }
        Ok(std::array::from_fn(|column| values.get(column).copied().unwrap_or_default()))
    }

    pub fn name(&self, triplet: [usize; 3]) -> String {
        triplet.map(|element| self.mapping.names[element].as_str()).join(" ")
    }

    pub fn get(&self, triplet @ [i, j, k]: [usize; 3]) -> Result<&Entry> {
        let entry = self.table[(i * self.count() + j) * self.count() + k].as_ref();
        entry.ok_or_else(|| error!("{} has no entry for {}", self.file, self.name(triplet)))
    }
}
