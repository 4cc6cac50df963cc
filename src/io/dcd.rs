//! CHARMM's binary trajectory format: Fortran records, here little-endian.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::error::{Result, ensure};
use crate::text::{Output, Rewritten};

/// The bytes before the first frame.
const HEADER: u64 = 276;
/// The version of CHARMM from which on a frame may have a cell.
const VERSION: i32 = 24;

/// A file that frames are being added to. Its header is brought up to date after each.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trajectory {
    atoms: usize,
    frames: i32,
    first_step: i64,
    interval: i64,
    timestep: f64,
}

fn record(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    let length = (bytes.len() as u32).to_le_bytes();
    [&length, bytes, &length].iter().try_for_each(|part| out.write_all(part))
}

impl Trajectory {
    pub fn new(first: &Snapshot, interval: i64, timestep: f64) -> Self {
        Self { atoms: first.rows.len(), frames: 0, first_step: first.step, interval, timestep }
    }

    /// The snapshot's fields are x, y and z.
    pub fn append(&mut self, file: &mut Output, snapshot: &Snapshot) -> Result<()> {
        let atoms = self.atoms;
        ensure!(snapshot.rows.len() == atoms, "a dcd file's frames must all have its first's {atoms} atoms");
        if self.frames == 0 {
            file.will_rewrite(Rewritten { head: HEADER, from: None });
            file.add_record(|out| self.write_header(out, snapshot.step))?;
        }
        let (edges, [alpha, beta, gamma]) = (snapshot.cell.edges(), snapshot.cell.angles());
        let [a, b, c] = [0, 1, 2].map(|edge| edges.col(edge).length());
        let cosine = |degrees: f64| (90.0 - degrees).to_radians().sin();
        file.add_record(|out| {
            record(
                out,
                [a, cosine(gamma), b, cosine(beta), cosine(alpha), c].map(f64::to_le_bytes).as_flattened(),
            )?;
            snapshot.fields.iter().try_for_each(|field| {
                let values =
                    snapshot.rows.iter().flat_map(|&row| (field.values.at(row) as f32).to_le_bytes());
                record(out, &values.collect::<Vec<_>>())
            })
        })?;
        self.frames = self.frames.saturating_add(1);
        file.go_to(0, false)?;
        file.write(|out| self.write_header(out, snapshot.step))?;
        file.go_to(HEADER + self.frames as u64 * (56 + 3 * (8 + 4 * atoms as u64)), false)
    }

    fn write_header(&self, out: &mut dyn Write, last_step: i64) -> io::Result<()> {
        let mut control = [0; 20];
        let steps = [self.first_step, self.interval, last_step].map(|step| step.min(i32::MAX.into()) as i32);
        control[1..4].copy_from_slice(&steps);
        (control[0], control[9], control[10], control[19]) =
            (self.frames, (self.timestep as f32).to_bits() as i32, 1, VERSION);
        record(out, &[b"CORD", control.map(i32::to_le_bytes).as_flattened()].concat())?;
        record(out, &[&2i32.to_le_bytes(), format!("{:160}", "Written by Moissan").as_bytes()].concat())?;
        record(out, &(self.atoms as i32).to_le_bytes())
    }
}
