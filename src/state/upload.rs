//! Sending the host's atoms to the GPU, or each to the rank that owns it.

use glam::{DVec3, IVec3, UVec3, UVec4};
use rayon::prelude::*;

use super::{ARRAYS, Array, Encoding, Entry, State, Wide};
use crate::error::{Result, ensure};
use crate::gpu::Gpu;
use crate::system::{ATOMS_A_THREAD, Atom, System};

/// The atoms that are sent at a time.
const PIECE: usize = 1 << 18;

/// An atom's entry among the positions, and the periods that the encoding has wrapped it by.
fn position_entry(atom: &Atom, encoding: &Encoding, elements: &[u32]) -> (UVec4, IVec3) {
    let (words, wraps) = encoding.encode(atom.position);
    // Multiples of the golden ratio spread any run of ids evenly over the phases.
    let phase = atom.id.wrapping_mul(0x9e37_79b1) >> 17;
    (words.extend(atom.kind | elements[atom.kind as usize] << 8 | phase << 16), wraps)
}

fn bits(vector: DVec3) -> UVec3 {
    UVec3::from(vector.as_vec3().to_array().map(f32::to_bits))
}

impl State {
    /// Uploads the atoms from a place on. It must have those before already, in any order. A split system is uploaded only once.
    pub fn upload_atoms(&mut self, system: &System, first: usize) -> Result<()> {
        (self.atoms, self.columns) =
            (system.atoms.len(), system.columns.in_use().map(|column| column.id).collect());
        self.written =
            system.columns.in_use().filter(|column| column.is_written).map(|column| column.id).collect();
        self.slots = if self.domains().is_some() { self.room() } else { self.atoms };
        let (mut owned, mut in_flight) = (vec![first; self.gpu.ranks()], Vec::new());
        for start in (first..self.atoms).step_by(PIECE) {
            let piece = start..self.atoms.min(start + PIECE);
            for (rank, indices) in self.by_owner(system, piece.clone()).into_iter().enumerate() {
                ensure!(owned[rank] + indices.len() <= self.slots, "rank {rank} has no room for its atoms");
                self.write_atoms(&self.gpu.on_ranks(rank..rank + 1), system, &indices, owned[rank])?;
                owned[rank] += indices.len();
            }
            // Each piece is staged until the device has taken it, and on some devices in their own memory.
            if piece.len() == PIECE {
                let mut recorder = self.gpu.recorder();
                let marks = recorder.read_each::<u32>(&self.gpu, &[], 0)?;
                recorder.submit()?;
                std::mem::replace(&mut in_flight, marks)
                    .into_iter()
                    .try_for_each(|mark| mark.wait_if_possible())?;
            }
        }
        Ok(self.domains().map_or(Ok(()), |domains| domains.hand_out(self, owned))?)
    }

    /// For each rank, those of some places in the system whose atoms it is to own.
    fn by_owner(&self, system: &System, places: std::ops::Range<usize>) -> Vec<Vec<usize>> {
        let Some(domains) = self.domains() else { return vec![places.collect()] };
        let (partition, encoding, mut indices) =
            (&domains.partition, &self.encoding, vec![Vec::new(); self.gpu.ranks()]);
        let atoms = system.atoms[places.clone()].par_iter().with_min_len(ATOMS_A_THREAD);
        let owners: Vec<_> = atoms.map(|atom| partition.owner(encoding.encode(atom.position).0)).collect();
        places.zip(owners).for_each(|(index, owner)| indices[owner].push(index));
        indices
    }

    /// Writes the atoms at some places in the system into the arrays, from a slot on.
    fn write_atoms(&self, gpu: &Gpu, system: &System, indices: &[usize], slot: usize) -> Result<()> {
        let (encoding, elements) = (&self.encoding, &self.elements[..]);
        let entries = |&index: &usize| {
            let atom = &system.atoms[index];
            let (position, wraps) = position_entry(atom, encoding, elements);
            let tag = atom.image.wrapping_add(wraps).as_uvec3().extend(atom.id);
            [
                position,
                bits(atom.velocity).extend(atom.groups),
                tag,
                bits(atom.force).extend((atom.charge as f32).to_bits()),
            ]
            .map(Entry::from)
        };
        let rows: Vec<_> = indices.par_iter().with_min_len(ATOMS_A_THREAD).map(entries).collect();
        let (built_in, of_columns) = self.arrays.split_at(ARRAYS.len());
        for (place, array) in built_in.iter().enumerate() {
            let entries: Vec<_> =
                rows.par_iter().with_min_len(ATOMS_A_THREAD).map(|row| row[place]).collect();
            array.buffer.write(gpu, slot, &entries)?;
        }
        for (Array { buffer, width }, column) in of_columns.iter().zip(system.columns.in_use()) {
            let entries = indices.iter().flat_map(|&index| {
                let Wide { low, high } = Wide::new(column.values[index]);
                let entries = if *width == 2 { [low, high] } else { [bits(column.values[index]); 2] };
                entries.into_iter().take(*width).map(|words| Entry::from(words.extend(0)))
            });
            buffer.write(gpu, width * slot, &entries.collect::<Vec<_>>())?;
        }
        if let Some(molecules) = self.molecules() {
            let entries: Vec<_> =
                indices.iter().map(|&index| [system.atoms[index].molecule, 0, 0, 0]).collect();
            molecules.write(gpu, slot, &entries)?;
        }
        Ok(())
    }

    /// Uploads the positions alone, of atoms that are still in the order that they were uploaded in. Their image counts are then out of date.
    pub fn upload_positions(&self, system: &System) -> Result<()> {
        let (encoding, elements) = (&self.encoding, &self.elements[..]);
        let entry = |atom| Entry::from(position_entry(atom, encoding, elements).0);
        let entries: Vec<_> = system.atoms.par_iter().with_min_len(ATOMS_A_THREAD).map(entry).collect();
        Ok(self.arrays[0].buffer.write(&self.gpu, 0, &entries)?)
    }
}
