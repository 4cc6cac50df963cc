//! Reading the snapshots of a text dump in LAMMPS's format.

use glam::DVec3;

use crate::error::{Result, bail, ensure, error};
use crate::system::{Cell, MAX_ATOMS};
use crate::text::{Reader, integer, number};

/// A snapshot's first lines.
pub(crate) struct FrameHeader {
    pub step: i64,
    pub atoms: usize,
    /// Its boundary means nothing.
    pub cell: Cell,
    pub titles: Vec<String>,
}

fn next_line(reader: &mut Reader) -> Result<&str> {
    ensure!(reader.advance_to_content()?, "{} ends in the middle of a snapshot", reader.name());
    Ok(reader.content())
}

fn read_cell(reader: &mut Reader, is_triclinic: bool) -> Result<Cell> {
    let [mut lo, mut hi, mut tilt] = [DVec3::ZERO; 3];
    for axis in 0..3 {
        let numbers = next_line(reader)?
            .split_whitespace()
            .map(|word| number(word, "a bound of the box"))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            numbers.len() == 2 + usize::from(is_triclinic),
            "a line of the box's bounds has {} numbers",
            2 + usize::from(is_triclinic)
        );
        (lo[axis], hi[axis], tilt[axis]) = (numbers[0], numbers[1], numbers.get(2).copied().unwrap_or(0.0));
    }
    // The file has the bounding box.
    let [below, above] = crate::system::bounds(DVec3::ZERO, DVec3::ZERO, tilt);
    Cell::new(lo - below, hi - above, is_triclinic.then_some(tilt), Default::default())
}

impl FrameHeader {
    /// The next one, unless the file has ended. The atoms of the last must have been read or passed.
    pub fn read(reader: &mut Reader) -> Result<Option<Self>> {
        Self::parse(reader).map_err(|error| reader.locate(error))
    }

    fn parse(reader: &mut Reader) -> Result<Option<Self>> {
        if !reader.advance_to_content()? {
            return Ok(None);
        }
        let (mut step, mut atoms, mut cell) = (None, None, None);
        loop {
            match reader.content().split_whitespace().collect::<Vec<_>>()[..] {
                ["ITEM:", "TIMESTEP"] => step = Some(integer(next_line(reader)?, "the step", 0..=i64::MAX)?),
                ["ITEM:", "NUMBER", "OF", "ATOMS"] => {
                    atoms = Some(integer(next_line(reader)?, "the number of atoms", 0..=MAX_ATOMS)?)
                }
                ["ITEM:", "TIME" | "UNITS"] => drop(next_line(reader)?),
                ["ITEM:", "BOX", "BOUNDS", "abc", ..] => {
                    bail!("a dump with a general triclinic box is not supported")
                }
                ["ITEM:", "BOX", "BOUNDS", ref rest @ ..] => {
                    let is_triclinic = rest.first() == Some(&"xy");
                    cell = Some(read_cell(reader, is_triclinic)?);
                }
                ["ITEM:", "ATOMS", ref titles @ ..] => {
                    let known = step.zip(atoms).zip(cell);
                    let ((step, atoms), cell) = known.ok_or_else(|| {
                        error!("this snapshot lacks its step, its number of atoms or its box")
                    })?;
                    return Ok(Some(Self {
                        step,
                        atoms,
                        cell,
                        titles: titles.iter().map(|&title| title.to_owned()).collect(),
                    }));
                }
                _ => bail!("expected a line `ITEM: ...` of a text dump's heading"),
            }
            next_line(reader)?;
        }
    }

    /// Reads its atoms, and gives `take` the numbers in some columns of each.
    pub fn read_atoms(
        &self,
        reader: &mut Reader,
        columns: &[usize],
        mut take: impl FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let mut row = |reader: &mut Reader| {
            let words: Vec<_> = next_line(reader)?.split_whitespace().collect();
            ensure!(
                words.len() == self.titles.len(),
                "an atom's line must have {} columns, not {}",
                self.titles.len(),
                words.len()
            );
            take(
                &columns
                    .iter()
                    .map(|&column| number(words[column], &self.titles[column]))
                    .collect::<Result<Vec<_>>>()?,
            )
        };
        (0..self.atoms).try_for_each(|_| row(reader).map_err(|error| reader.locate(error)))
    }

    pub fn pass_atoms(&self, reader: &mut Reader) -> Result<()> {
        (0..self.atoms).try_for_each(|_| next_line(reader).map(drop).map_err(|error| reader.locate(error)))
    }
}
