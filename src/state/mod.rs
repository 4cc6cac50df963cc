//! The atoms on the GPU.
//!
//! They are stored in an order that keeps neighbours close, and each carries its id. Copying them to the
//! host and back changes no bit, as long as the [`Encoding`] stays.

mod continuation;
mod control;
mod encoding;
mod globals;

use std::sync::LazyLock;

use glam::{DVec2, DVec3, IVec3, UVec3, UVec4, Vec3};
use rayon::prelude::*;

pub(crate) use continuation::{Continuation, FixState, SavedFix};
pub(crate) use control::{
    ARRIVALS_WORD, Batch, Control, EXTENT_WORD, Header, MAX_FIX_VALUES, MAX_SAMPLE_WORDS, MAX_TALLIES,
    MAX_TICK_VALUES, MAX_WALKS, MAXIMA_WORD, MOST_MAXIMA, Orders, Report, SLAB_WORD, Slot, Submitted,
    TALLY_WORDS, action, exact_tally, reason, tallies, tally_value, tally_words,
};
pub(crate) use encoding::{Encoding, check_none_lost, flip_back};
pub(crate) use globals::{MAX_CONSTANTS, MAX_FIX_WORDS, MAX_TABLE_ROWS, Wide, wide_value};

use self::globals::{Geometry, Globals};
use crate::error::{Result, error};
use crate::gpu::{Assembly, Buffer, Dispatch, Gpu, Layout, Readback, Recorder, wgsl};
use crate::system::{ATOMS_A_THREAD, Atom, Column, ColumnId, Content, System};

/// An entry of a per-atom array.
pub(crate) type Entry = [u32; 4];

/// The per-atom arrays that every system has, by their names in WGSL. An atom's charge follows its force. Those of its columns follow them.
const ARRAYS: [&str; 4] = ["positions", "motions", "tags", "forces"];

#[derive(Clone)]
pub(crate) struct Array {
    pub buffer: Buffer<Entry>,
    /// The entries that each atom has in it.
    pub width: usize,
}

/// The widths of the arrays for a system. `wgsl/state/column.wgsl` has the layout of a column. The molecules' ids come last.
fn widths(system: &System, has_molecules: bool) -> impl Iterator<Item = usize> {
    let of_column = |column: &Column| if column.content == Some(Content::Place) { 2 } else { 1 };
    ARRAYS
        .map(|_| 1)
        .into_iter()
        .chain(system.columns.in_use().map(of_column))
        .chain(has_molecules.then_some(1))
}

/// An atom's entry among the positions, and the periods that the encoding has wrapped it by.
fn position_entry(atom: &Atom, encoding: &Encoding, elements: &[u32]) -> (UVec4, IVec3) {
    let (words, wraps) = encoding.encode(atom.position);
    // Multiples of the golden ratio spread any run of ids evenly over the phases.
    let phase = atom.id.wrapping_mul(0x9e37_79b1) >> 17;
    (words.extend(atom.kind | elements[atom.kind as usize] << 8 | phase << 16), wraps)
}

/// Where the fixes' part of the globals starts.
const FIX_WORD: usize = Globals::WORDS;

/// The WGSL of `struct System` and of the geometry of positions. Each struct is a part of its own, so that a fix may declare it too.
pub(crate) fn system_sources() -> Vec<&'static str> {
    static STRUCTS: LazyLock<Vec<String>> = LazyLock::new(Globals::declarations);
    STRUCTS.iter().map(String::as_str).chain([wgsl!("state/system")]).collect()
}

/// The WGSL for a kernel that only reads the system.
pub(crate) const FIXED_SYSTEM: [&str; 2] = [wgsl!("state/fixed_system"), wgsl!("state/atom_types")];

pub(crate) struct State {
    pub gpu: Gpu,
    /// As of the latest snapshot that has been taken in.
    pub encoding: Encoding,
    pub control: Control,
    /// The potential's element for each atom type.
    elements: Vec<u32>,
    /// How many atoms there are. The arrays may have room for more.
    atoms: usize,
    arrays: Vec<Array>,
    /// The columns that have been uploaded.
    columns: Vec<ColumnId>,
    /// Those of them that kernels write.
    written: Vec<ColumnId>,
    globals: Buffer<u32>,
    /// Whether some atoms are kept from seeing each other.
    pub has_exclusions: bool,
    /// Whether the atoms have charges, which the step must then keep beside their forces.
    pub has_charges: bool,
    /// Whether kernels can read each atom's molecule, as the first word of `molecules`.
    has_molecules: bool,
}

/// The words that fixes keep on the GPU.
#[derive(Clone, Default)]
pub(crate) struct FixWords {
    /// Their part of the globals.
    pub structs: Vec<u32>,
    pub tallies: Vec<u32>,
    /// What they only read, in rows of four.
    pub tables: Vec<glam::Vec4>,
}

/// The per-atom arrays on their way to the host.
pub(crate) struct Download {
    arrays: Vec<Readback<Entry>>,
    /// The columns that follow the arrays which every system has.
    columns: Vec<ColumnId>,
}

impl State {
    /// Uploads the atoms, with room for some more. [`Self::upload_globals`] must follow.
    pub fn new(
        gpu: &Gpu,
        system: &System,
        encoding: Encoding,
        elements: &[u32],
        has_molecules: bool,
        spare: usize,
    ) -> Result<Self> {
        let names = ARRAYS.into_iter().chain(std::iter::repeat("per-atom column"));
        let array = |(name, width): (&str, usize)| {
            Ok(Array { buffer: Buffer::zeroed(gpu, name, width * (system.atoms.len() + spare))?, width })
        };
        let arrays = names.zip(widths(system, has_molecules)).map(array);
        let mut state = Self {
            gpu: gpu.clone(),
            encoding,
            control: Control::new(gpu)?,
            elements: elements.to_vec(),
            atoms: 0,
            has_exclusions: !system.exclusions.is_empty(),
            has_charges: system.style.has_charge(),
            has_molecules,
            columns: Vec::new(),
            written: Vec::new(),
            arrays: arrays.collect::<crate::gpu::Result<_>>()?,
            globals: Buffer::zeroed(gpu, "system", FIX_WORD + MAX_FIX_WORDS)?,
        };
        state.upload_atoms(system, 0)?;
        Ok(state)
    }

    pub fn atoms(&self) -> usize {
        self.atoms
    }

    /// What kernels are chosen by: its atoms, with those of the replicas that it shares dispatches with.
    pub fn atoms_in_a_dispatch(&self) -> usize {
        self.gpu.atoms_in_a_dispatch(self.atoms)
    }

    /// The most atoms that its arrays hold.
    pub fn room(&self) -> usize {
        self.arrays[0].buffer.len()
    }

    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// The array of a column, by its place among those in use.
    pub fn column(&self, place: usize) -> &Buffer<Entry> {
        &self.arrays[ARRAYS.len() + place].buffer
    }

    pub fn forces(&self) -> &Buffer<Entry> {
        &self.arrays[3].buffer
    }

    pub fn molecules(&self) -> Option<&Buffer<Entry>> {
        self.arrays.last().filter(|_| self.has_molecules).map(|array| &array.buffer)
    }

    /// Whether it has the columns that a system has now.
    pub fn has_columns_of(&self, system: &System) -> bool {
        system.columns.in_use().map(|column| &column.id).eq(&self.columns)
    }

    /// Whether [`Self::upload_atoms`] can put a system into its arrays.
    pub fn has_room_for(&self, system: &System) -> bool {
        system.atoms.len() <= self.room()
            && widths(system, self.has_molecules).eq(self.arrays.iter().map(|array| array.width))
    }

    pub fn globals(&self) -> &Buffer<u32> {
        &self.globals
    }

    /// The same buffers, for kernels whose ticks and halts are apart from those of the run.
    pub fn with_own_control(&self) -> Result<Self> {
        Ok(Self {
            gpu: self.gpu.clone(),
            encoding: self.encoding.clone(),
            control: Control::new(&self.gpu)?,
            elements: self.elements.clone(),
            atoms: self.atoms,
            has_exclusions: self.has_exclusions,
            has_charges: self.has_charges,
            has_molecules: self.has_molecules,
            arrays: self.arrays.clone(),
            columns: self.columns.clone(),
            written: self.written.clone(),
            globals: self.globals.clone(),
        })
    }

    pub fn upload_globals(
        &self,
        system: &System,
        timestep: f64,
        flip_limit: f32,
        constants: &[[f32; 4]],
        tail: DVec2,
        fixes: &FixWords,
    ) -> Result<()> {
        let mut globals = Globals::new(system, &self.encoding, timestep, flip_limit);
        globals.constants.iter_mut().zip(constants).for_each(|(row, &values)| *row = values.into());
        globals.tail = tail.as_vec2();
        globals.fix_tables[..fixes.tables.len()].copy_from_slice(&fixes.tables);
        // The tables come last, and are mostly unused.
        let used = FIX_WORD - 4 * (MAX_TABLE_ROWS - fixes.tables.len());
        self.globals.write(&self.gpu, 0, &globals.to_words()[..used])?;
        self.globals.write(&self.gpu, FIX_WORD, &fixes.structs)?;
        Ok(self.control.write_tallies(&self.gpu, &fixes.tallies)?)
    }

    /// Uploads the atoms from a place on. It must have those before already, in any order.
    pub fn upload_atoms(&mut self, system: &System, first: usize) -> Result<()> {
        (self.atoms, self.columns) =
            (system.atoms.len(), system.columns.in_use().map(|column| column.id).collect());
        self.written =
            system.columns.in_use().filter(|column| column.is_written).map(|column| column.id).collect();
        let bits = |vector: DVec3| UVec3::from(vector.as_vec3().to_array().map(f32::to_bits));
        let (encoding, elements) = (&self.encoding, &self.elements[..]);
        let entries = |atom: &Atom| {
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
        const PIECE: usize = 1 << 18;
        for (start, atoms) in (first..).step_by(PIECE).zip(system.atoms[first..].chunks(PIECE)) {
            let rows: Vec<_> = atoms.par_iter().with_min_len(ATOMS_A_THREAD).map(entries).collect();
            let (built_in, of_columns) = self.arrays.split_at(ARRAYS.len());
            for (Array { buffer, width }, column) in of_columns.iter().zip(system.columns.in_use()) {
                let entries = column.values[start..][..atoms.len()].iter().flat_map(|&vector| {
                    let Wide { low, high } = Wide::new(vector);
                    let entries = if *width == 2 { [low, high] } else { [bits(vector); 2] };
                    entries.into_iter().take(*width).map(|words| Entry::from(words.extend(0)))
                });
                buffer.write(&self.gpu, width * start, &entries.collect::<Vec<_>>())?;
            }
            for (column, array) in built_in.iter().enumerate() {
                array.buffer.write(
                    &self.gpu,
                    start,
                    &rows.par_iter().with_min_len(ATOMS_A_THREAD).map(|row| row[column]).collect::<Vec<_>>(),
                )?;
            }
            if let Some(molecules) = self.molecules() {
                molecules.write(
                    &self.gpu,
                    start,
                    &atoms.iter().map(|atom| [atom.molecule, 0, 0, 0]).collect::<Vec<_>>(),
                )?;
            }
            // Each piece is staged until it has been submitted, and on some devices in their own memory.
            if atoms.len() == PIECE {
                self.gpu.recorder().submit()?;
            }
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

    /// Uploads a column of plain vectors, given each stored atom's index in the system.
    pub fn upload_column(&self, system: &System, id: ColumnId, order: &[u32]) -> Result<()> {
        let (place, column) = system.columns.find(id)?;
        let entry =
            |&index: &u32| column.values[index as usize].as_vec3().extend(0.0).to_array().map(f32::to_bits);
        Ok(self.column(place).write(&self.gpu, 0, &order.iter().map(entry).collect::<Vec<_>>())?)
    }

    /// A kernel that sees the system, the ticks and the per-atom arrays.
    pub fn assembly(&self, label: &str) -> Assembly<'_> {
        self.bare_assembly(label).sources(&FIXED_SYSTEM).source(wgsl!("state/no_fixes"))
    }

    /// The same, for a kernel that declares `system` and `struct Fixes` itself.
    pub fn bare_assembly(&self, label: &str) -> Assembly<'_> {
        let assembly = Assembly::new(&self.gpu, label)
            .in_background()
            .sources(&system_sources())
            .sources(&[wgsl!("lib/fixed"), wgsl!("lib/sum")])
            .set("TRICLINIC", self.encoding.period.triclinic)
            .bind("system", &self.globals)
            .bind("stored_system", &self.globals);
        ARRAYS.iter().zip(&self.arrays).fold(self.control.include(assembly), |assembly, (name, array)| {
            assembly.bind(*name, &array.buffer)
        })
    }

    /// The kernel that multiplies all velocities by a factor.
    pub fn scaling_velocities(&self, factor: f32) -> Result<Dispatch> {
        let factor = Buffer::from_slice(&self.gpu, "factor", &[factor])?;
        let assembly =
            self.assembly("velocities").source(wgsl!("state/scale_velocities")).bind("factor", &factor);
        Ok(assembly.dispatch("scale_velocities", self.atoms.div_ceil(256))?)
    }

    /// The words of a snapshot: the geometry, then the fixes' words.
    pub fn snapshot_words(fixes: &FixWords) -> usize {
        Geometry::WORDS + fixes.structs.len() + fixes.tallies.len()
    }

    /// The kernel that copies a snapshot to the start of its tick's slot.
    pub fn snapshot(&self, fixes: &FixWords) -> Result<Dispatch> {
        let assembly = self
            .control
            .include(Assembly::new(&self.gpu, "snapshot"))
            .source(wgsl!("state/snapshot"))
            .bind("globals", &self.globals);
        let sizes = [
            ("GEOMETRY_WORDS", Geometry::WORDS),
            ("FIX_WORD", FIX_WORD),
            ("FIX_WORDS", fixes.structs.len()),
            ("TALLY_WORDS", fixes.tallies.len()),
        ];
        Ok(sizes
            .into_iter()
            .fold(assembly, |assembly, (name, size)| assembly.set(name, size as u32))
            .dispatch("snapshot", 1)?)
    }

    /// Updates the encoding and the fixes' words from a snapshot.
    pub fn take_in(&mut self, snapshot: &[u32], fixes: &mut FixWords) {
        let (geometry, rest) = snapshot.split_at(Geometry::WORDS);
        Geometry::read(geometry).update(&mut self.encoding);
        let (structs, rest) = rest.split_at(fixes.structs.len());
        (fixes.structs, fixes.tallies) = (structs.to_vec(), rest[..fixes.tallies.len()].to_vec());
    }

    /// Does the same from the GPU as it is now, even if it has halted.
    pub async fn take_in_now(&mut self, fixes: &mut FixWords) -> Result<()> {
        let (globals, tallies) =
            (self.globals.read(&self.gpu).await?, self.control.read_tallies(&self.gpu).await?);
        self.take_in(
            &[&globals[..Geometry::WORDS], &globals[FIX_WORD..][..fixes.structs.len()], &tallies].concat(),
            fixes,
        );
        Ok(())
    }

    /// Columns that no kernel writes stay behind.
    pub fn download(&self, recorder: &mut Recorder) -> Result<Download> {
        self.download_some(recorder, |_| true)
    }

    fn download_some(
        &self,
        recorder: &mut Recorder,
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
            built_in.iter().chain(wanted).map(|array| recorder.read_start(&array.buffer, self.atoms));
        Ok(Download { arrays: arrays.collect::<crate::gpu::Result<_>>()?, columns })
    }

    /// Copies the atoms to the host. See [`Download::apply`].
    pub async fn download_now(&self, system: &mut System) -> Result<Vec<u32>> {
        let mut recorder = self.gpu.recorder();
        let download = self.download_some(&mut recorder, |id| system.columns.find(id).is_ok())?;
        recorder.submit()?;
        download.apply(&self.encoding, system).await
    }
}

pub(crate) fn floats(entry: &Entry) -> Vec3 {
    Vec3::from_slice(&entry.map(f32::from_bits))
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

impl Download {
    /// Updates the system that was uploaded, and returns each stored atom's index in it.
    pub async fn apply(self, encoding: &Encoding, system: &mut System) -> Result<Vec<u32>> {
        let mut arrays = Vec::new();
        for readback in self.arrays {
            arrays.push(readback.get().await?);
        }
        let [positions, motions, tags, forces] = [0, 1, 2, 3].map(|column| &arrays[column]);
        let order: Option<Vec<u32>> = tags
            .par_iter()
            .with_min_len(ATOMS_A_THREAD)
            .map(|tag| system.index_of(tag[3]).map(|index| index as u32))
            .collect();
        let order = order.ok_or_else(|| error!("the GPU returned an atom that it was never given"))?;
        let mut slots = vec![0; order.len()];
        for (slot, &index) in order.iter().enumerate() {
            slots[index as usize] = slot;
        }
        let words = |entry: &Entry| UVec3::from_slice(entry);
        let lowest = positions.iter().map(words).fold(UVec3::MAX, UVec3::min);
        encoding.update(&mut system.cell, [lowest, positions.iter().map(words).fold(UVec3::MIN, UVec3::max)]);
        for (&id, entries) in self.columns.iter().zip(&arrays[ARRAYS.len()..]) {
            system.columns.set(id, slots.iter().map(|&slot| floats(&entries[slot]).as_dvec3()).collect());
        }
        system.atoms.par_iter_mut().zip(slots).with_min_len(ATOMS_A_THREAD).for_each(|(atom, slot)| {
            encoding.update_atom(atom, [positions, motions, tags, forces].map(|array| &array[slot]));
        });
        Ok(order)
    }
}
