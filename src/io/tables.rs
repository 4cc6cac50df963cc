//! Reading back tables of numbers: the thermo output in a log, or the file of a fix that records.

use crate::error::{Result, ensure};
use crate::text::Reader;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Table {
    pub titles: Vec<String>,
    pub rows: Vec<Vec<f64>>,
}

/// The first titles of the files that have a block of rows for each result.
const ROW_NUMBERS: [&str; 3] = ["Row", "Chunk", "Index"];

fn words(line: &str) -> Vec<String> {
    line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn numbers(line: &str) -> Option<Vec<f64>> {
    words(line).iter().map(|word| word.parse().ok()).collect::<Option<Vec<_>>>().filter(|row| !row.is_empty())
}

/// Whether a line starts the table of a `temper` or a `neb`.
fn is_heading_of_replicas(line: &str) -> bool {
    let mut words = line.split_whitespace();
    matches!((words.next(), words.next()), (Some("Step"), Some("T0" | "MaxReplicaForce")))
}

/// A table for each run of a log, or the one of another file. Of a file in blocks, that is the last.
pub(crate) fn read(reader: &mut Reader) -> Result<Vec<Table>> {
    let (mut runs, mut other) = (Vec::<Table>::new(), Table::default());
    let (mut heading_is_next, mut in_run, mut left_in_block) = (false, false, 0.0);
    while reader.advance()? {
        let line = reader.line().trim();
        match (numbers(line), runs.last_mut()) {
            _ if line.is_empty() => {}
            _ if line.starts_with("Per MPI rank memory") || line.starts_with("Memory usage per") => {
                heading_is_next = true
            }
            (None, _) if std::mem::take(&mut heading_is_next) || is_heading_of_replicas(line) => {
                runs.push(Table { titles: words(line), rows: Vec::new() });
                in_run = true;
            }
            (None, None) if other.rows.is_empty() => other.titles = words(line.trim_start_matches('#')),
            (None, _) => in_run &= !line.starts_with("Loop time"),
            (Some(row), Some(run)) => {
                run.rows.extend((in_run && row.len() == run.titles.len()).then_some(row))
            }
            (Some(row), None) if left_in_block < 1.0 && other.is_in_blocks() => {
                (other.rows, left_in_block) = (Vec::new(), row.get(1).copied().unwrap_or_default());
            }
            (Some(row), None) => {
                left_in_block -= 1.0;
                other
                    .rows
                    .extend(other.rows.first().is_none_or(|first| first.len() == row.len()).then_some(row));
            }
        }
    }
    if let Some(width) = other.rows.first().map(Vec::len).filter(|_| runs.is_empty()) {
        if other.titles.len() != width {
            other.titles = (1..=width).map(|column| column.to_string()).collect();
        }
        runs.push(other);
    }
    runs.retain(|table| !table.rows.is_empty());
    ensure!(!runs.is_empty(), "{} has no thermo output, and no table of numbers", reader.name());
    Ok(runs)
}

impl Table {
    fn is_in_blocks(&self) -> bool {
        self.titles.first().is_some_and(|title| ROW_NUMBERS.contains(&title.as_str()))
    }

    pub fn column(&self, title: &str) -> Option<usize> {
        self.titles.iter().position(|known| known == title)
    }

    /// The column that the others are functions of.
    pub fn argument(&self) -> &str {
        let is_label = |title: &&String| ["Step", "Coord1", "TimeDelta"].contains(&title.as_str());
        // In a table of vectors, such as g(r), the first of several is the argument.
        let usual = usize::from(self.titles[0] == "Row" && self.titles.len() > 2);
        self.titles.iter().find(is_label).unwrap_or(&self.titles[usual])
    }

    /// The columns that are worth drawing.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let titles = self.titles.iter().skip(usize::from(self.is_in_blocks())).map(String::as_str);
        titles.filter(|&title| title != self.argument() && title != "Ncount")
    }
}
