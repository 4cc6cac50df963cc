//! Atoms, and the system that they make with a cell.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    AXES, Atoms, Cell, Columns, Freedoms, Group, GroupNames, Leaving, MOST_ATOMS_COPIED, Splitting, Units,
};
use crate::error::{Result, bail, ensure};

/// The most atoms that a system may have. A fuzzer would take the work of a large one for a hang.
pub(crate) const MAX_ATOMS: usize = if cfg!(fuzzing) { 1 << 11 } else { 1 << 27 };
/// The largest atom id.
pub(crate) const MAX_ID: u32 = i32::MAX as u32;
/// The most atom types.
pub(crate) const MAX_TYPES: usize = 256;

/// The fewest atoms that are worth a thread of the host.
pub(crate) const ATOMS_A_THREAD: usize = 8192;

/// Which columns a data file has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum AtomStyle {
    #[default]
    Atomic,
    Charge,
    Molecular,
    Full,
}

impl AtomStyle {
    pub const NAMES: [(&str, Self); 4] = [
        ("atomic", Self::Atomic),
        ("charge", Self::Charge),
        ("molecular", Self::Molecular),
        ("full", Self::Full),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn has_molecule(self) -> bool {
        matches!(self, Self::Molecular | Self::Full)
    }

    pub fn has_charge(self) -> bool {
        matches!(self, Self::Charge | Self::Full)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Atom {
    pub id: u32,
    /// The type, counted from 0.
    pub kind: u32,
    pub groups: u32,
    pub molecule: u32,
    pub image: IVec3,
    pub position: DVec3,
    pub velocity: DVec3,
    /// The total force when it was last computed.
    pub force: DVec3,
    pub charge: f64,
}

impl Atom {
    pub fn new(id: u32, kind: u32, position: DVec3) -> Self {
        Self { id, kind, groups: Group::ALL.0, position, ..Self::default() }
    }

    pub fn is_in(&self, group: Group) -> bool {
        self.groups & group.0 != 0
    }
}

/// Checkpoints have the fields that are skipped here in sections of their own, or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct System {
    pub units: Units,
    pub style: AtomStyle,
    pub cell: Cell,
    /// One for each type, 0 until it is set.
    pub masses: Vec<f64>,
    pub groups: GroupNames,
    /// In order of id.
    pub atoms: Atoms,
    /// The start of [`Self::storage_order`]. Later atoms follow in order of id.
    #[serde(skip)]
    pub stored_first: Arc<[u32]>,
    #[serde(skip)]
    pub columns: Columns,
    /// For each atom type its label, which may be empty. There are none until one is given.
    #[serde(skip)]
    pub labels: Vec<String>,
    #[serde(skip)]
    pub freedoms: Freedoms,
    /// The bits of the groups whose members change during a run. The host knows them only when it has fetched the atoms.
    #[serde(skip)]
    pub dynamic_groups: u32,
    #[serde(skip)]
    pub leaving: Leaving,
    /// How many atoms have been dropped for passing a fixed face.
    #[serde(skip)]
    pub lost: u64,
    #[serde(skip)]
    pub exclusions: Vec<Exclusion>,
    /// How Coulomb's law is shared between the pair style and the long-range solver, once a force field with one has been used.
    #[serde(skip)]
    pub splitting: Option<Splitting>,
}

/// Two sets of atoms that do not see each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exclusion {
    Groups([Group; 2]),
    /// Types, counted from 0.
    Kinds([u32; 2]),
}

impl Exclusion {
    /// The most that a system may have.
    pub const MOST: usize = 32;

    /// The bits of the groups that it names.
    pub fn groups(&self) -> u32 {
        if let Self::Groups([first, second]) = self { first.0 | second.0 } else { 0 }
    }
}

impl System {
    pub fn new(units: Units, style: AtomStyle, cell: Cell, types: usize) -> Result<Self> {
        ensure!((1..=MAX_TYPES).contains(&types), "there must be 1 to {MAX_TYPES} atom types, not {types}");
        Ok(Self {
            units,
            style,
            cell,
            masses: vec![0.0; types],
            groups: GroupNames::default(),
            atoms: Atoms::default(),
            stored_first: Arc::default(),
            columns: Columns::default(),
            labels: Vec::new(),
            freedoms: Freedoms::default(),
            dynamic_groups: 0,
            leaving: Leaving::Fails,
            lost: 0,
            exclusions: Vec::new(),
            splitting: None,
        })
    }

    pub fn types(&self) -> usize {
        self.masses.len()
    }

    pub fn mass(&self, atom: &Atom) -> f64 {
        self.masses[atom.kind as usize]
    }

    /// Whether no exclusion keeps the atoms at two places from seeing each other. An atom always sees its own images.
    pub fn lets_see(&self, first: usize, second: usize) -> bool {
        let excludes = |exclusion: &Exclusion, [one, other]: [usize; 2]| match (
            *exclusion,
            &self.atoms[one],
            &self.atoms[other],
        ) {
            (Exclusion::Groups([first, second]), one, other) => one.is_in(first) && other.is_in(second),
            (Exclusion::Kinds(kinds), one, other) => kinds == [one.kind, other.kind],
        };
        first == second
            || !self
                .exclusions
                .iter()
                .any(|rule| excludes(rule, [first, second]) || excludes(rule, [second, first]))
    }

    /// Gives an atom type, counted from 0, a label.
    pub fn set_label(&mut self, kind: usize, label: &str) -> Result<()> {
        ensure!(crate::text::is_label(label), "a label cannot start as a number does, unlike `{label}`");
        let holder = self.labels.iter().position(|known| known == label);
        ensure!(holder.is_none_or(|holder| holder == kind), "two atom types have the label `{label}`");
        self.labels.resize(self.types(), String::new());
        self.labels[kind] = label.to_owned();
        Ok(())
    }

    /// An atom type as a script counts it, checked and counted from 0.
    pub fn kind(&self, number: usize) -> Result<u32> {
        ensure!(
            (1..=self.types()).contains(&number),
            "there is no atom type {number}: the box has {}",
            self.types()
        );
        Ok(number as u32 - 1)
    }

    /// A charge that an atom is to get.
    pub fn checked_charge(&self, charge: f64) -> Result<f64> {
        ensure!(
            self.style.has_charge(),
            "`atom_style {}` has no charges: use `charge` or `full`",
            self.style.name()
        );
        ensure!(charge.abs() < 1e9, "a charge must be within 1e9 of zero, not {charge}");
        Ok(charge)
    }

    pub fn check_masses(&self) -> Result<()> {
        match self.masses.iter().position(|&mass| mass <= 0.0) {
            Some(kind) => bail!("atom type {} has no mass: set it with `mass`", kind + 1),
            None => Ok(()),
        }
    }

    pub fn members(&self, group: Group) -> impl Iterator<Item = &Atom> + Clone {
        self.atoms.iter().filter(move |atom| atom.is_in(group))
    }

    pub fn members_mut(&mut self, group: Group) -> impl Iterator<Item = &mut Atom> {
        self.atoms.iter_mut().filter(move |atom| atom.is_in(group))
    }

    /// Changes each of a group's atoms, on all cores.
    pub fn change(&mut self, group: Group, change: impl Fn(&mut Atom) + Sync + Send) {
        self.atoms
            .par_iter_mut()
            .with_min_len(ATOMS_A_THREAD)
            .filter(|atom| atom.is_in(group))
            .for_each(change);
    }

    /// Sums some numbers over the chosen atoms, on all cores. The result does not depend on how many there are.
    pub fn sum<const N: usize>(
        &self,
        is_chosen: impl Fn(&Atom) -> bool + Sync,
        terms: impl Fn(&Atom) -> [f64; N] + Sync,
    ) -> [f64; N] {
        let add = |sum: [f64; N], terms: [f64; N]| std::array::from_fn(|i| sum[i] + terms[i]);
        let of_piece =
            |atoms: &[Atom]| atoms.iter().filter(|atom| is_chosen(atom)).map(&terms).fold([0.0; N], add);
        self.atoms
            .par_chunks(ATOMS_A_THREAD)
            .map(of_piece)
            .collect::<Vec<_>>()
            .into_iter()
            .fold([0.0; N], add)
    }

    pub fn unwrapped(&self, atom: &Atom) -> DVec3 {
        self.cell.unwrapped(atom.position, atom.image)
    }

    /// The place of an id in [`Self::atoms`].
    pub fn index_of(&self, id: u32) -> Option<usize> {
        if self.largest_id() as usize == self.atoms.len() {
            return (1..=self.largest_id()).contains(&id).then(|| id as usize - 1);
        }
        self.atoms.binary_search_by_key(&id, |atom| atom.id).ok()
    }

    pub fn largest_id(&self) -> u32 {
        self.atoms.last().map_or(0, |atom| atom.id)
    }

    /// Makes room for about `more` atoms, or says why there is none.
    pub fn reserve(&mut self, more: f64) -> Result<()> {
        let total = self.atoms.len() as f64 + more;
        ensure!(total <= MAX_ATOMS as f64, "that would make {total:.3e} atoms, and the limit is {MAX_ATOMS}");
        let (needed, is_much) = (more * size_of::<Atom>() as f64, more > MOST_ATOMS_COPIED as f64);
        let available = (is_much && cfg!(target_os = "linux")).then(super::memory::available).flatten();
        ensure!(
            available.is_none_or(|bytes| needed < bytes as f64)
                && self.atoms.try_reserve(more as usize).is_ok(),
            "there is not enough memory for {total:.0} atoms: the new ones take {:.1} GB on the host",
            needed / 1e9
        );
        Ok(())
    }

    /// Appends an atom with the next id.
    pub fn add(&mut self, kind: u32, position: DVec3) -> Result<()> {
        self.add_all(&[(kind, position)])
    }

    /// The same for several, each given by its type and its position.
    pub fn add_all(&mut self, new: &[(u32, DVec3)]) -> Result<()> {
        let largest = self.largest_id();
        ensure!(
            new.len() <= MAX_ID.saturating_sub(largest) as usize,
            "there is no id left for a new atom: the largest is {MAX_ID}"
        );
        self.reserve(new.len() as f64)?;
        let atom =
            |(rank, &(kind, position)): (usize, _)| Atom::new(largest + 1 + rank as u32, kind, position);
        self.atoms.par_extend(new.par_iter().enumerate().with_min_len(ATOMS_A_THREAD).map(atom));
        self.fill_columns();
        Ok(())
    }

    /// The places in [`Self::atoms`], in the order in which LAMMPS on one process stores the atoms until it first sorts
    /// them. That is the order of their creation, but for deletions, and it decides the ids after one.
    pub fn storage_order(&self) -> impl Iterator<Item = usize> {
        self.stored_first.iter().map(|&index| index as usize).chain(self.stored_first.len()..self.atoms.len())
    }

    fn set_storage_order(&mut self, order: Vec<u32>) {
        self.stored_first = if order.is_sorted() { Arc::default() } else { order.into() };
    }

    /// Puts atoms that are in the order of their creation into the order of their ids.
    pub fn sort_by_id(&mut self) {
        let mut order = Vec::new();
        if !self.atoms.is_sorted_by_key(|atom| atom.id) {
            let created: Vec<_> = self.atoms.iter().map(|atom| atom.id).collect();
            self.atoms.par_sort_by_key(|atom| atom.id);
            order.extend(created.into_iter().filter_map(|id| self.index_of(id)).map(|index| index as u32));
        }
        self.set_storage_order(order);
    }

    /// Removes the atoms at some places. As in LAMMPS, the last stored atom fills each hole, and
    /// `renumber` gives out ids from 1 in that order.
    pub fn delete(&mut self, doomed: &[usize], renumber: bool) {
        doomed.iter().for_each(|&index| self.atoms[index].groups = 0);
        let (mut origins, mut place): (Vec<_>, _) = (self.storage_order().collect(), 0);
        while let Some(&index) = origins.get(place) {
            if self.atoms[index].is_in(Group::ALL) {
                place += 1;
            } else {
                origins.swap_remove(place);
            }
        }
        self.arrange(origins, renumber);
    }

    /// Appends atoms that have ids of their own, in the order in which they were stored.
    pub fn merge(&mut self, new: Vec<Atom>) -> Result<()> {
        if let Some(atom) = new.iter().find(|atom| self.index_of(atom.id).is_some()) {
            bail!("there is an atom with the id {} already", atom.id);
        }
        self.reserve(new.len() as f64)?;
        self.atoms.extend(new);
        self.fill_columns();
        self.arrange(self.storage_order().collect(), false);
        Ok(())
    }

    /// Keeps only the atoms at some places, and stores them in that order. `renumber` gives out ids from 1 in it.
    pub fn arrange(&mut self, mut origins: Vec<usize>, renumber: bool) {
        let ids: Vec<_> = if renumber || self.columns.all.is_empty() {
            Vec::new()
        } else {
            self.atoms.iter().map(|atom| atom.id).collect()
        };
        self.atoms = origins
            .par_iter()
            .with_min_len(ATOMS_A_THREAD)
            .map(|&index| self.atoms[index])
            .collect::<Vec<_>>()
            .into();
        if renumber {
            self.atoms.iter_mut().zip(1..).for_each(|(atom, id)| atom.id = id);
        } else if !ids.is_empty() {
            origins.sort_unstable_by_key(|&origin| ids[origin]);
        }
        self.sort_by_id();
        self.columns.keep(&origins);
    }

    /// The places of a group's atoms in [`Self::atoms`].
    pub fn indices(&self, group: Group) -> Vec<usize> {
        (0..self.atoms.len()).filter(|&index| self.atoms[index].is_in(group)).collect()
    }

    /// Wraps the atoms into the cell, and the cell around the atoms.
    pub fn settle(&mut self) {
        let cell = self.cell.clone();
        self.change(Group::ALL, |atom| cell.wrap(&mut atom.position, &mut atom.image));
        if let Some(extent) = self.cell.follows_atoms().then(|| self.extent()).flatten() {
            self.cell.shrink_wrap(extent.map(|fractional| self.cell.levels(fractional)));
        }
    }

    /// The lowest and highest fractional coordinates of any atom.
    pub fn extent(&self) -> Option<[DVec3; 2]> {
        let fractions = self
            .atoms
            .par_iter()
            .with_min_len(ATOMS_A_THREAD)
            .map(|atom| [self.cell.fractional(atom.position); 2]);
        fractions.reduce_with(|[lowest, highest], [low, high]| [lowest.min(low), highest.max(high)])
    }

    /// Repeats the system along its edges. Copy (i, j, k) adds `largest id × (i + nx·j + nx·ny·k)` to ids.
    pub fn replicate(&mut self, copies: IVec3) -> Result<()> {
        let count = copies.as_dvec3().element_product();
        self.reserve((count - 1.0) * self.atoms.len() as f64)?;
        let largest_molecule = self.atoms.iter().map(|atom| atom.molecule).max().unwrap_or(0);
        let largest = self.largest_id().max(largest_molecule).max(1);
        ensure!(
            count * f64::from(largest) <= f64::from(MAX_ID),
            "the copies' ids would pass the limit of {MAX_ID}"
        );

        let old = self.cell.clone();
        let scale = copies.as_dvec3();
        self.cell.hi = old.lo + old.lengths() * scale;
        self.cell.tilt *= DVec3::new(scale.y, scale.z, scale.z);
        self.cell.original = [self.cell.lo, self.cell.hi];
        let (id_stride, originals) = (self.largest_id(), self.atoms.clone());
        // LAMMPS stores the copies with k counting fastest.
        let (mut order, stored): (_, Vec<_>) = (Vec::new(), self.storage_order().collect());
        for copy in 0..if originals.is_empty() { 0 } else { count as i32 } {
            let [i, j, k] = [copy / copies.z / copies.y, copy / copies.z % copies.y, copy % copies.z];
            let first = (i + copies.x * (j + copies.y * k)) as usize * stored.len();
            order.extend(stored.iter().map(|index| (first + index) as u32));
        }
        self.set_storage_order(order);
        self.atoms.clear();
        let atom = |index: usize| {
            let (copy, original) = ((index / originals.len()) as i32, originals[index % originals.len()]);
            let shift = IVec3::new(copy % copies.x, copy / copies.x % copies.y, copy / copies.x / copies.y);
            let mut atom = Atom { id: original.id + id_stride * copy as u32, image: IVec3::ZERO, ..original };
            atom.molecule += if atom.molecule > 0 { largest_molecule * copy as u32 } else { 0 };
            atom.position = old.unwrapped(old.unwrapped(original.position, original.image), shift);
            self.cell.wrap(&mut atom.position, &mut atom.image);
            atom
        };
        let all = (0..originals.len() * count as usize).into_par_iter();
        self.atoms.par_extend(all.with_min_len(ATOMS_A_THREAD).map(atom));
        self.fill_columns();
        Ok(())
    }

    /// The axis along which a point lies outside a fixed face, if there is one.
    pub fn outside_along(&self, point: DVec3) -> Option<&'static str> {
        let fractional = self.cell.fractional(point);
        let outside = |&axis: &usize| {
            let [lower, upper] = self.cell.boundary[axis].map(|face| face == super::Face::Fixed);
            (lower && fractional[axis] < -1e-12) || (upper && fractional[axis] > 1.0 + 1e-12)
        };
        (0..3).find(outside).map(|axis| AXES[axis])
    }
}
