//! A plain search for neighbours on the host, in `f64`, through any number of periodic images.

use glam::{DVec3, I64Vec3, IVec3};
use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::system::{ATOMS_A_THREAD, Atom, Cell, Group, System};

/// The most periods beyond the nearest image that a cutoff may reach.
const MAX_IMAGES: f64 = 15.0;

/// Refuses a cell so thin that a search would have to visit a vast number of images.
pub(crate) fn check_thickness(cell: &Cell, cutoff: f64) -> Result<()> {
    let width = cell.least_period();
    ensure!(
        cutoff <= MAX_IMAGES * width,
        "the box is {width:.4} thick, under 1/{MAX_IMAGES} of the cutoff of {cutoff:.4}"
    );
    Ok(())
}

/// Bins in a cutoff, along each axis. A row of bins along x is searched in one sweep, so there they can be short.
const BINS_IN_A_CUTOFF: DVec3 = DVec3::new(4.0, 2.0, 2.0);

pub(crate) struct HostSearch {
    cell: Cell,
    cutoff: f64,
    /// Bins per length of the cell. Along a free axis they go on beyond it.
    density: DVec3,
    /// The bins on either side that can hold a neighbour.
    reach: I64Vec3,
    /// The bins that are stored. A sparse system is folded over them, and atoms from far apart then share one.
    stored: I64Vec3,
    /// Wrapped into the cell.
    positions: Vec<DVec3>,
    /// The atoms in order of their bins, with their positions, and where each bin starts.
    sorted: Vec<(DVec3, u32)>,
    starts: Vec<u32>,
    /// For each bin, the atoms that have been inserted since.
    inserted: Vec<Vec<(DVec3, u32)>>,
}

/// Some consecutive stored bins along one axis, and the periods that their atoms' images are shifted by.
#[derive(Clone, Copy)]
struct Stretch {
    first: i64,
    length: i64,
    periods: i64,
}

impl HostSearch {
    pub fn new(system: &System, cutoff: f64) -> Result<Self> {
        Self::with_room(system, cutoff, 0)
    }

    /// One that so many more atoms may be inserted into.
    pub fn with_room(system: &System, cutoff: f64, room: usize) -> Result<Self> {
        let cell = system.cell.clone();
        check_thickness(&cell, cutoff)?;
        let fit = (cell.widths() / cutoff * BINS_IN_A_CUTOFF).min(DVec3::splat(1e9));
        let density = DVec3::select(cell.periodic(), fit.floor().max(DVec3::ONE), fit);
        let reach = (density / fit * BINS_IN_A_CUTOFF).ceil().as_i64vec3();
        // No search may come to one stored bin twice with the same shift.
        let fewest = DVec3::select(cell.periodic(), density, DVec3::MAX).min((2 * reach + 1).as_dvec3());
        let mut stored = density.ceil().max(fewest);
        while stored.element_product() > (2.0 * (system.atoms.len() + room) as f64).max(4096.0) {
            let axis = (stored / fewest).max_position();
            stored[axis] = (0.5 * stored[axis]).floor().max(fewest[axis]);
        }
        let wrapped = |atom: &Atom| {
            let mut position = atom.position;
            cell.wrap(&mut position, &mut IVec3::default());
            position
        };
        let positions: Vec<_> = system.atoms.par_iter().with_min_len(ATOMS_A_THREAD).map(wrapped).collect();
        let bins = stored.element_product() as usize;
        let mut search = Self {
            sorted: vec![Default::default(); positions.len()],
            starts: vec![0; bins + 1],
            inserted: vec![Vec::new(); if room > 0 { bins } else { 0 }],
            stored: stored.as_i64vec3(),
            cell,
            cutoff,
            density,
            reach,
            positions,
        };
        search.sort();
        Ok(search)
    }

    fn sort(&mut self) {
        let positions = self.positions.par_iter().with_min_len(ATOMS_A_THREAD);
        let keys: Vec<_> = positions.map(|&position| self.key_of(position)).collect();
        keys.iter().for_each(|&key| self.starts[key] += 1);
        (1..self.starts.len()).for_each(|key| self.starts[key] += self.starts[key - 1]);
        for (index, &key) in keys.iter().enumerate().rev() {
            self.starts[key] -= 1;
            self.sorted[self.starts[key] as usize] = (self.positions[index], index as u32);
        }
    }

    /// Adds an atom, with the next index. It must have been made [`Self::with_room`].
    pub fn insert(&mut self, mut position: DVec3) {
        self.cell.wrap(&mut position, &mut IVec3::default());
        let key = self.key_of(position);
        self.inserted[key].push((position, self.positions.len() as u32));
        self.positions.push(position);
    }

    fn bin_of(&self, position: DVec3) -> I64Vec3 {
        let bin = (self.cell.fractional(position) * self.density).floor();
        let last = (self.density - 1.0).max(DVec3::ZERO);
        DVec3::select(
            self.cell.periodic(),
            bin.clamp(DVec3::ZERO, last),
            bin.clamp(DVec3::splat(-1e18), DVec3::splat(1e18)),
        )
        .as_i64vec3()
    }

    fn key_of(&self, position: DVec3) -> usize {
        let bin = self.bin_of(position).rem_euclid(self.stored);
        ((bin.z * self.stored.y + bin.y) * self.stored.x + bin.x) as usize
    }

    /// Calls `visit` with the index of, and the vector to, every image of an atom within the cutoff of `centre`.
    pub fn around(&self, centre: usize, mut visit: impl FnMut(usize, DVec3)) {
        self.search(self.positions[centre], Some(centre), |other, delta, _| visit(other, delta));
    }

    /// The same, with the periods that the image is shifted by in place of the vector.
    pub fn images_around(&self, centre: usize, mut visit: impl FnMut(usize, IVec3)) {
        self.search(self.positions[centre], Some(centre), |other, _, periods| visit(other, periods));
    }

    /// Where an atom is, wrapped into the cell.
    pub fn position(&self, index: usize) -> DVec3 {
        self.positions[index]
    }

    /// Whether any atom is within the cutoff of a point of the cell.
    pub fn has_any_near(&self, point: DVec3) -> bool {
        let mut found = false;
        self.search(point, None, |_, _, _| found = true);
        found
    }

    /// The bins within reach of one, along an axis.
    fn stretches(&self, axis: usize, home: i64) -> impl Iterator<Item = Stretch> + Clone {
        let (stored, bins, is_periodic) =
            (self.stored[axis], self.density[axis] as i64, self.cell.periodic().test(axis));
        let (mut next, end) = (home - self.reach[axis], home + self.reach[axis] + 1);
        // Divisions are slow, and few bins need one.
        let divided = |bin: i64, count: i64| {
            if (0..count).contains(&bin) { (0, bin) } else { (bin.div_euclid(count), bin.rem_euclid(count)) }
        };
        std::iter::from_fn(move || {
            let (periods, bin) = if is_periodic { divided(next, bins) } else { (0, next) };
            let first = divided(bin, stored).1;
            let length =
                (end - next).min(stored - first).min(if is_periodic { bins - bin } else { i64::MAX });
            next += length;
            (length > 0).then_some(Stretch { first, length, periods })
        })
    }

    /// `visit` is also told the periods that the image is shifted by.
    fn search(&self, here: DVec3, centre: Option<usize>, mut visit: impl FnMut(usize, DVec3, IVec3)) {
        let (home, edges, limit) = (self.bin_of(here), self.cell.edges(), self.cutoff * self.cutoff);
        let mut sweep = |candidates: &[(DVec3, u32)], shift: DVec3, periods: IVec3| {
            for some in candidates.chunks(64) {
                // No branch could be predicted here, so those in range are first marked.
                let is_near = |(there, _): &(DVec3, u32)| (*there - here + shift).length_squared() < limit;
                let mut mask =
                    some.iter().rev().fold(0u64, |mask, candidate| mask << 1 | u64::from(is_near(candidate)));
                while mask != 0 {
                    let (there, other) = some[mask.trailing_zeros() as usize];
                    if periods != IVec3::ZERO || Some(other as usize) != centre {
                        visit(other as usize, there - here + shift, periods);
                    }
                    mask &= mask - 1;
                }
            }
        };
        for along_z in self.stretches(2, home.z) {
            for along_y in self.stretches(1, home.y) {
                for along_x in self.stretches(0, home.x) {
                    let periods = I64Vec3::new(along_x.periods, along_y.periods, along_z.periods).as_ivec3();
                    let shift = edges * periods.as_dvec3();
                    for z in along_z.first..along_z.first + along_z.length {
                        for y in along_y.first..along_y.first + along_y.length {
                            let first = ((z * self.stored.y + y) * self.stored.x + along_x.first) as usize;
                            let end = first + along_x.length as usize;
                            sweep(
                                &self.sorted[self.starts[first] as usize..self.starts[end] as usize],
                                shift,
                                periods,
                            );
                            for inserted in self.inserted.get(first..end).unwrap_or_default() {
                                sweep(inserted, shift, periods);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Marks the atoms of the first group that are within a distance of an atom of the second which stays. Of two that
/// could each go, LAMMPS takes the one that it stores first or, across a periodic face, the one with the lower id.
pub(crate) fn overlapping(system: &System, distance: f64, [first, second]: [Group; 2]) -> Result<Vec<bool>> {
    let (search, atoms) = (HostSearch::new(system, distance)?, &system.atoms);
    let mut marked = vec![false; atoms.len()];
    for index in system.storage_order().filter(|&index| atoms[index].is_in(first)) {
        search.search(search.positions[index], Some(index), |other, _, periods| {
            let is_mutual = atoms[index].is_in(second) && atoms[other].is_in(first);
            let stays = if periods != IVec3::ZERO { !is_mutual || other > index } else { !marked[other] };
            marked[index] |= other != index && stays && atoms[other].is_in(second);
        });
    }
    Ok(marked)
}
