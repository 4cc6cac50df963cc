//! Bringing per-atom values back to the host, where they are in order of id.
//!
//! Those of a small system come with their submission. Those of a large or a split one stay in a copy on the GPU, and are fetched a piece at a time, so
//! the host needs little memory besides its atoms.

use std::ops::Range;

use bytemuck::Pod;
use glam::UVec3;
use rayon::prelude::*;

use super::{ARRAYS, Encoding, Entry, State, floats};
use crate::error::{Result, error};
use crate::gpu::{Buffer, Gpu, Readback, Recorder};
use crate::system::{ATOMS_A_THREAD, Atom, ColumnId, MOST_ATOMS_COPIED, System};

/// Some planes with a value for each atom, as they were at one point of a submission.
pub(crate) struct Planes<T> {
    source: Source<T>,
    planes: usize,
    /// The length of each.
    slots: usize,
}

enum Source<T> {
    Sent(Option<Readback<T>>),
    Kept(Buffer<T>),
}

/// The per-atom arrays on their way to the host.
pub(crate) struct Download {
    arrays: Vec<Planes<Entry>>,
    /// The columns that follow the arrays which every system has.
    columns: Vec<ColumnId>,
    /// Each rank's [`State::holding`], if the system is split.
    holdings: Vec<Readback<u32>>,
}

/// Some consecutive atoms of one rank.
struct Piece {
    rank: usize,
    slots: Range<usize>,
    /// Each one's index in the system.
    indices: Vec<u32>,
}

/// How the atoms were stored when they were fetched.
#[derive(Default)]
pub(crate) struct Storage(Vec<Piece>);

impl State {
    /// The most atoms that are fetched at a time.
    fn piece(&self) -> usize {
        (self.gpu.binding_limit() as usize / 32).min(MOST_ATOMS_COPIED)
    }

    /// Whether the host can ill afford a second copy of the atoms.
    pub fn is_large(&self) -> bool {
        self.atoms > self.piece()
    }

    /// Records what it takes to fetch a buffer's first planes later. If it `may_change` before then, that is a copy.
    pub fn keep<T: Pod>(
        &self,
        recorder: &mut Recorder,
        buffer: &Buffer<T>,
        planes: usize,
        may_change: bool,
    ) -> crate::gpu::Result<Planes<T>> {
        let source = if self.domains().is_none() && !self.is_large() {
            Source::Sent(Some(recorder.read_start(buffer, planes * self.slots)?))
        } else if may_change {
            let copy = Buffer::zeroed(&self.gpu, "copy for the host", buffer.len())?;
            recorder.copy(buffer, &copy)?;
            Source::Kept(copy)
        } else {
            Source::Kept(buffer.clone())
        };
        Ok(Planes { source, planes, slots: self.slots })
    }

    /// Columns that no kernel writes stay behind.
    pub fn download(&self, recorder: &mut Recorder) -> Result<Download> {
        self.download_some(recorder, true, |_| true)
    }

    fn download_some(
        &self,
        recorder: &mut Recorder,
        may_change: bool,
        is_wanted: impl Fn(ColumnId) -> bool,
    ) -> Result<Download> {
        let (built_in, of_columns) = self.arrays.split_at(ARRAYS.len());
        let wanted = self
            .columns
            .iter()
            .zip(of_columns)
            .filter(|&(&id, _)| self.written.contains(&id) && is_wanted(id));
        let (columns, wanted): (_, Vec<_>) = wanted.map(|(&id, array)| (id, array)).unzip();
        let arrays =
            built_in.iter().chain(wanted).map(|array| self.keep(recorder, &array.buffer, 1, may_change));
        let arrays = arrays.collect::<crate::gpu::Result<_>>()?;
        let holdings =
            self.domains().map(|_| recorder.read_each(&self.gpu, &[self.holding()], 4)).transpose()?;
        Ok(Download { arrays, columns, holdings: holdings.unwrap_or_default() })
    }

    /// Copies the atoms to the host. See [`Download::apply`].
    pub async fn download_now(&self, system: &mut System) -> Result<Storage> {
        let mut recorder = self.gpu.recorder();
        let download = self.download_some(&mut recorder, false, |id| system.columns.find(id).is_ok())?;
        recorder.submit()?;
        download.apply(self, system).await
    }

    /// Uploads a column of plain vectors. The atoms must still be where they were stored.
    pub fn upload_column(&self, system: &System, id: ColumnId, storage: &Storage) -> Result<()> {
        let (place, column) = system.columns.find(id)?;
        let entry =
            |&index: &u32| column.values[index as usize].as_vec3().extend(0.0).to_array().map(f32::to_bits);
        for Piece { rank, slots, indices } in &storage.0 {
            let entries: Vec<_> = indices.iter().map(entry).collect();
            self.column(place).write(&self.gpu.on_ranks(*rank..rank + 1), slots.start, &entries)?;
        }
        Ok(())
    }
}

impl<T: Pod> Planes<T> {
    /// Each plane's part in turn. What has been sent can be fetched only once.
    async fn fetch(&mut self, gpu: &Gpu, rank: usize, slots: Range<usize>) -> Result<Vec<T>> {
        let readback = match &mut self.source {
            Source::Sent(readback) => {
                readback.take().ok_or_else(|| error!("the atoms have been fetched before"))?
            }
            Source::Kept(buffer) => {
                let part = |plane: usize| {
                    buffer.part(plane * self.slots + slots.start..plane * self.slots + slots.end)
                };
                let (parts, mut recorder): (Vec<_>, _) =
                    ((0..self.planes).map(part).collect(), gpu.recorder());
                let readback = recorder.read_on(rank, &parts, self.planes * slots.len())?;
                recorder.submit().map(|()| readback)?
            }
        };
        Ok(readback.get().await?)
    }

    /// Gives `take` each plane's number with each atom's index in the system and its value.
    pub async fn for_each(
        mut self,
        gpu: &Gpu,
        storage: &Storage,
        mut take: impl FnMut(usize, usize, T),
    ) -> Result<()> {
        for Piece { rank, slots, indices } in &storage.0 {
            let values = self.fetch(gpu, *rank, slots.clone()).await?;
            for (plane, values) in values.chunks(slots.len().max(1)).enumerate() {
                indices.iter().zip(values).for_each(|(&index, &value)| take(plane, index as usize, value));
            }
        }
        Ok(())
    }
}

impl Storage {
    /// The index in the system of a [culprit](super::Header::culprit), if there is one.
    pub fn index_of(&self, culprit: u32, state: &State) -> Option<usize> {
        let (rank, slot) = ((culprit as usize).checked_div(state.slots)?, culprit as usize % state.slots);
        let piece = self.0.iter().find(|piece| piece.rank == rank && piece.slots.contains(&slot))?;
        Some(piece.indices[slot - piece.slots.start] as usize)
    }
}

impl Encoding {
    /// Brings an atom up to its entries in the four arrays. A position or velocity that has not changed keeps all the digits that
    /// the host had.
    pub fn update_atom(&self, atom: &mut Atom, [position, motion, tag, force]: [&Entry; 4]) {
        let (words, image) = (UVec3::from_slice(position), UVec3::from_slice(tag).as_ivec3());
        let (held, wraps) = self.encode(atom.position);
        if self.deformed || (held, atom.image.wrapping_add(wraps)) != (words, image) {
            (atom.position, atom.image) = (self.decode(words), image);
        }
        if atom.velocity.as_vec3() != floats(motion) {
            atom.velocity = floats(motion).as_dvec3();
        }
        (atom.kind, atom.groups, atom.force) = (position[3] & 0xff, motion[3], floats(force).as_dvec3());
    }
}

/// Brings some atoms up to their entries, on all cores.
fn update_atoms(atoms: &mut [Atom], indices: &[u32], arrays: &[Vec<Entry>], encoding: &Encoding) {
    // Each thread takes a block of the system's atoms.
    let mut places = vec![Vec::new(); atoms.len().div_ceil(ATOMS_A_THREAD)];
    (0u32..).zip(indices).for_each(|(place, &index)| places[index as usize / ATOMS_A_THREAD].push(place));
    atoms.par_chunks_mut(ATOMS_A_THREAD).zip(places).for_each(|(block, places)| {
        for place in places.into_iter().map(|place| place as usize) {
            let atom = &mut block[indices[place] as usize % ATOMS_A_THREAD];
            encoding.update_atom(atom, [0, 1, 2, 3].map(|array| &arrays[array][place]));
        }
    });
}

impl Download {
    /// Updates the system that was uploaded.
    pub async fn apply(mut self, state: &State, system: &mut System) -> Result<Storage> {
        let mut owned = if self.holdings.is_empty() { vec![system.atoms.len()] } else { Vec::new() };
        for holding in self.holdings {
            owned.push(holding.get().await?[1] as usize);
        }
        let stranger = || error!("the GPU returned other atoms than it was given");
        (owned.iter().sum::<usize>() == system.atoms.len()).then_some(()).ok_or_else(stranger)?;
        let (mut storage, mut extent) = (Storage::default(), [UVec3::MAX, UVec3::MIN]);
        for (rank, owned) in owned.into_iter().enumerate() {
            for first in (0..owned).step_by(state.piece()) {
                let (slots, mut arrays) = (first..owned.min(first + state.piece()), Vec::new());
                for array in &mut self.arrays[..ARRAYS.len()] {
                    arrays.push(array.fetch(&state.gpu, rank, slots.clone()).await?);
                }
                let index = |tag: &Entry| system.index_of(tag[3]).map(|index| index as u32);
                let indices: Option<Vec<_>> =
                    arrays[2].par_iter().with_min_len(ATOMS_A_THREAD).map(index).collect();
                let indices = indices.ok_or_else(stranger)?;
                for words in arrays[0].iter().map(|position| UVec3::from_slice(position)) {
                    extent = [extent[0].min(words), extent[1].max(words)];
                }
                update_atoms(&mut system.atoms, &indices, &arrays, &state.encoding);
                storage.0.push(Piece { rank, slots, indices });
            }
        }
        state.encoding.update(&mut system.cell, extent);
        for (id, array) in self.columns.into_iter().zip(self.arrays.split_off(ARRAYS.len())) {
            let mut values = vec![glam::DVec3::ZERO; system.atoms.len()];
            array
                .for_each(&state.gpu, &storage, |_, index, entry| values[index] = floats(&entry).as_dvec3())
                .await?;
            system.columns.set(id, values);
        }
        Ok(storage)
    }
}
