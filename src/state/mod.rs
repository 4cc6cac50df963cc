//! The atoms on the GPU.
//!
//! They are stored in an order that keeps neighbours close, and each carries its id. Copying them to the
//! host and back changes no bit, as long as the [`Encoding`] stays.

mod continuation;
mod control;
mod download;
mod encoding;
mod globals;
mod upload;

use std::sync::LazyLock;

use glam::{DVec2, Vec3};

pub(crate) use continuation::{Continuation, FixState, SavedFix};
pub(crate) use control::{
    ARRIVALS_WORD, Batch, Control, EXTENT_WORD, Header, MAX_FIX_VALUES, MAX_SAMPLE_WORDS, MAX_TALLIES,
    MAX_TICK_VALUES, MAX_WALKS, MAXIMA_WORD, MOST_MAXIMA, Orders, Report, SLAB_WORD, Slot, Submitted,
    TALLY_WORDS, action, exact_tally, reason, tallies, tally_value, tally_words,
};
pub(crate) use download::{Download, Planes, Storage};
pub(crate) use encoding::{Encoding, WORDS_PER_PERIOD, check_none_lost, flip_back};
pub(crate) use globals::{MAX_CONSTANTS, MAX_FIX_WORDS, MAX_TABLE_ROWS, Wide, wide_value};

use self::globals::{Geometry, Globals, HOLDING};
use crate::domain::{Domains, TickDuties};
use crate::error::Result;
use crate::gpu::{Assembly, Binding, Buffer, Dispatch, Gpu, Layout, wgsl};
use crate::system::{Column, ColumnId, Content, System};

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
    /// See [`Self::atoms`] and [`Self::slots`].
    atoms: usize,
    slots: usize,
    domains: Option<Domains>,
    pub duties: TickDuties,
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

impl State {
    /// Arrays with room for so many atoms, on each rank if there are domains. [`Self::upload_atoms`] and [`Self::upload_globals`] must follow.
    pub fn new(
        gpu: &Gpu,
        system: &System,
        encoding: Encoding,
        elements: &[u32],
        has_molecules: bool,
        room: usize,
        domains: Option<Domains>,
    ) -> Result<Self> {
        let names = ARRAYS.into_iter().chain(std::iter::repeat("per-atom column"));
        let array = |(name, width): (&str, usize)| {
            Ok(Array { buffer: Buffer::zeroed(gpu, name, width * room)?, width })
        };
        let arrays = names.zip(widths(system, has_molecules)).map(array);
        Ok(Self {
            gpu: gpu.clone(),
            encoding,
            control: Control::new(gpu)?,
            elements: elements.to_vec(),
            atoms: system.atoms.len(),
            slots: if domains.is_some() { room } else { system.atoms.len() },
            domains,
            duties: TickDuties::new(gpu)?,
            has_exclusions: !system.exclusions.is_empty(),
            has_charges: system.style.has_charge(),
            has_molecules,
            columns: Vec::new(),
            written: Vec::new(),
            arrays: arrays.collect::<crate::gpu::Result<_>>()?,
            globals: Buffer::zeroed(gpu, "system", FIX_WORD + MAX_FIX_WORDS)?,
        })
    }

    /// Those of the whole system.
    pub fn atoms(&self) -> usize {
        self.atoms
    }

    /// The length of a per-atom array or plane: the atoms, or in a split system the room that each rank has for its own and its ghosts.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// If the system is split. A browser's never is, and its build is smaller for knowing so.
    pub fn domains(&self) -> Option<&Domains> {
        self.domains.as_ref().filter(|_| cfg!(not(target_family = "wasm")))
    }

    /// The words of `slots`, `owned`, `present` and `rank` in the globals, which each rank of a split system keeps for itself.
    pub fn holding(&self) -> Binding<'_> {
        self.globals.part(HOLDING)
    }

    /// The arrays that forces on other atoms depend on. The positions are first.
    pub fn arrays_of_ghosts(&self) -> Vec<Binding<'_>> {
        let [positions, motions, _, forces] = [0, 1, 2, 3].map(|array| &self.arrays[array].buffer);
        let others =
            [self.has_exclusions.then_some(motions), self.has_charges.then_some(forces), self.molecules()];
        [positions].into_iter().chain(others.into_iter().flatten()).map(Buffer::binding).collect()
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
            && self.domains().is_none()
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
            slots: self.slots,
            domains: self.domains.clone(),
            duties: self.duties.clone(),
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
        let words = globals.to_words();
        if self.domains().is_some() {
            self.globals.write(&self.gpu, 0, &words[..HOLDING.start])?;
            self.globals.write(&self.gpu, HOLDING.end, &words[HOLDING.end..used])?;
        } else {
            self.globals.write(&self.gpu, 0, &words[..used])?;
        }
        self.globals.write(&self.gpu, FIX_WORD, &fixes.structs)?;
        Ok(self.control.write_tallies(&self.gpu, &fixes.tallies)?)
    }

    pub fn begin_batch(&self) -> Result<Batch> {
        Ok(self.control.begin(&self.gpu, &self.duties)?)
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
        Ok(assembly.dispatch("scale_velocities", self.slots.div_ceil(256))?)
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
}

pub(crate) fn floats(entry: &Entry) -> Vec3 {
    Vec3::from_slice(&entry.map(f32::from_bits))
}
