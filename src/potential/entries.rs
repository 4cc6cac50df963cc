//! Parameter files whose entries are two or three element names and some numbers, and the `pair_coeff` that names one.

use super::Context;
use super::file::{Mapping, check_units, energy_scale, open};
use crate::error::{Error, Place, Result, error};
use crate::text::{Reader, number};

struct Entry {
    values: Vec<f64>,
    place: Place,
}

/// The entries for the elements in use.
pub(super) struct Entries<const NAMES: usize = 3> {
    pub file: String,
    pub mapping: Mapping,
    /// The factor from the file's energies to the simulation's.
    pub energy_scale: f64,
    /// By their elements, the last changing fastest.
    table: Vec<Option<Entry>>,
}

/// The numbers of an entry. Those past `required` may be left out, and are then 0.
pub(super) struct Columns {
    pub names: &'static [&'static str],
    pub required: usize,
    /// Whether a file in other units is converted, rather than refused.
    pub converts: bool,
}

impl<const NAMES: usize> Entries<NAMES> {
    /// Reads what `pair_coeff * * FILE ELEMENTS` names.
    pub fn read(words: &[&str], columns: &Columns, context: &mut Context<'_>) -> Result<Self> {
        let (file, mapping) = Mapping::parse(words, context)?;
        let mut reader = open(file, context)?;
        let table = std::iter::repeat_with(|| None).take(mapping.names.len().pow(NAMES as u32)).collect();
        let mut entries = Self { file: reader.name().to_owned(), mapping, energy_scale: 1.0, table };
        reader.advance()?;
        if !columns.converts {
            check_units(&reader, context.units)?;
        }
        entries.energy_scale = energy_scale(&reader, context).map_err(|error| reader.locate(error))?;
        let found = entries.parse(&mut reader, columns)?;
        entries.mapping.check(file, &found).map(|()| entries)
    }

    /// Reads entries from the current line on, and returns all the elements that the file names.
    fn parse(&mut self, reader: &mut Reader, columns: &Columns) -> Result<Vec<String>> {
        let mut found = std::collections::BTreeSet::new();
        let (mut elements, mut values, mut place) = (Vec::<String>::new(), Vec::new(), reader.place());
        loop {
            // An entry starts a line, may go on over several, and ends where the next name stands.
            for (column, word) in reader.content().split_whitespace().enumerate() {
                let is_number = word.parse::<f64>().is_ok_and(f64::is_finite);
                if column == 0
                    && values.len() >= columns.required
                    && (!is_number || values.len() == columns.names.len())
                {
                    self.insert(
                        &std::mem::take(&mut elements),
                        std::mem::take(&mut values),
                        place.clone(),
                        columns,
                    )?;
                }
                if elements.is_empty() {
                    place = reader.place();
                }
                if elements.len() < NAMES {
                    found.insert(word.to_owned());
                    elements.push(word.to_owned());
                } else if let Some(name) = columns.names.get(values.len()) {
                    let what = format!("{name} of entry {}", elements.join(" "));
                    values.push(number(word, &what).map_err(|error| reader.locate(error))?);
                } else {
                    let error =
                        error!("entry {} has more than {} numbers", elements.join(" "), columns.names.len());
                    return Err(reader.locate(error.about(word).help("is this file for another pair style?")));
                }
            }
            if !reader.advance_to_content()? {
                break;
            }
        }
        if !elements.is_empty() {
            self.insert(&elements, values, place, columns)?;
        }
        Ok(found.into_iter().collect())
    }

    fn insert(
        &mut self,
        elements: &[String],
        mut values: Vec<f64>,
        place: Place,
        columns: &Columns,
    ) -> Result<()> {
        let name = elements.join(" ");
        if values.len() < columns.required {
            return Err(error!("entry {name} ends before its {}", columns.names[values.len()]).at(place));
        }
        values.resize(columns.names.len(), 0.0);
        let index = |index, name| {
            Some(index * self.count() + self.mapping.names.iter().position(|known| known == name)?)
        };
        let Some(index) = elements.iter().try_fold(0, index) else { return Ok(()) };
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
        elements: [usize; NAMES],
        columns: &Columns,
        broken_rule: impl Fn(&str, f64) -> Option<&'static str>,
    ) -> Result<[f64; N]> {
        let Entry { values, place } = self.get(elements)?;
        for (name, &value) in columns.names.iter().zip(values) {
            if let Some(rule) = broken_rule(name, value) {
                let cause = error!("{name} of entry {} is {value}, but must be {rule}", self.name(elements));
                return Err(cause.at(place.clone()));
            }
        }
        Ok(std::array::from_fn(|column| values.get(column).copied().unwrap_or_default()))
    }

    /// The mean of what two entries say of one term. If they differ, there is a warning.
    pub fn mean<const N: usize>(
        &self,
        mirrors: [[usize; NAMES]; 2],
        values: impl Fn([usize; NAMES]) -> Result<[f64; N]>,
        context: &mut Context<'_>,
    ) -> Result<[f64; N]> {
        let [one, other] = [values(mirrors[0])?, values(mirrors[1])?];
        if one.iter().zip(other).any(|(&one, other)| differ(one, other)) {
            self.warn_of_mirrors(mirrors, context);
        }
        Ok(std::array::from_fn(|column| 0.5 * (one[column] + other[column])))
    }

    /// Only the first such warning for a file is kept.
    pub fn warn_of_mirrors(&self, mirrors: [[usize; NAMES]; 2], context: &mut Context<'_>) {
        const ADVICE: &str = "Their average is used; LAMMPS's result depends on the order of the atoms";
        let ([one, other], file) = (mirrors.map(|elements| self.name(elements)), &self.file);
        if !context.warnings.iter().any(|warning| warning.ends_with(ADVICE)) {
            context
                .warnings
                .push(format!("entries {one} and {other} of {file} describe one term but differ. {ADVICE}"));
        }
    }

    /// An error in an entry, from the words that follow "entry Si Si Si has".
    pub fn fault(&self, elements: [usize; NAMES], fault: &str) -> Error {
        self.get(elements).map_or_else(
            |missing| missing,
            |entry| error!("entry {} has {fault}", self.name(elements)).at(entry.place.clone()),
        )
    }

    pub fn name(&self, elements: [usize; NAMES]) -> String {
        elements.map(|element| self.mapping.names[element].as_str()).join(" ")
    }

    fn get(&self, elements: [usize; NAMES]) -> Result<&Entry> {
        let entry =
            self.table[elements.iter().fold(0, |index, element| index * self.count() + element)].as_ref();
        entry.ok_or_else(|| error!("{} has no entry for {}", self.file, self.name(elements)))
    }
}

/// Whether two numbers that should mirror each other differ by more than their files' rounding.
pub(super) fn differ(one: f64, other: f64) -> bool {
    (one - other).abs() > 1e-4 * one.abs().max(other.abs())
}

/// The rule for [`Entries::checked`] of a format in which some columns may be negative, and some may not be 0.
pub(super) fn bounded(
    signed: &'static [&str],
    positive: &'static [&str],
) -> impl Fn(&str, f64) -> Option<&'static str> {
    |name, value| match name {
        _ if signed.contains(&name) => (value.abs() >= 1e9).then_some("from -1e9 to 1e9"),
        _ if positive.contains(&name) => (!(1e-9..1e9).contains(&value)).then_some("from 1e-9 to 1e9"),
        _ => (!(0.0..1e9).contains(&value)).then_some("from 0 to 1e9"),
    }
}
