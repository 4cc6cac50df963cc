//! What a dump writes at one step, in any format.

use std::io::{self, Write};
use std::sync::Arc;

use rayon::prelude::*;

use crate::system::Cell;
use crate::text::Format;

pub(crate) struct Snapshot {
    pub step: i64,
    pub time: f64,
    pub cell: Cell,
    pub fields: Vec<Field>,
    /// The places of the fields' values, in the order in which they are written.
    pub rows: Vec<u32>,
}

/// A value for each atom.
pub(crate) struct Field {
    pub title: String,
    /// With the text that parts it from the field before.
    pub format: Format,
    pub values: Values,
    /// The words that stand for the values 1, 2 and so on, if they are atom types to be named.
    pub names: Option<Arc<[String]>>,
}

pub(crate) enum Values {
    Listed(Vec<f64>),
    /// Each is worked out as it is written, which takes no memory.
    Derived(Box<dyn Fn(usize) -> f64 + Send + Sync>),
}

impl Values {
    pub fn at(&self, row: u32) -> f64 {
        match self {
            Self::Listed(values) => values[row as usize],
            Self::Derived(value) => value(row as usize),
        }
    }
}

impl Snapshot {
    /// A line for each atom.
    pub fn write_rows(&self, out: &mut dyn Write) -> io::Result<()> {
        let lines = |rows: &[u32]| {
            let mut text = String::new();
            for &row in rows {
                for Field { format, values, names, .. } in &self.fields {
                    match names {
                        Some(names) => format.append_word(&mut text, &names[values.at(row) as usize - 1]),
                        None => format.append(&mut text, values.at(row)),
                    }
                }
                text.push('\n');
            }
            text
        };
        for rows in self.rows.chunks(1 << 16) {
            let pieces: Vec<_> = rows.par_chunks(1 << 11).map(lines).collect();
            pieces.iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
        }
        Ok(())
    }
}
