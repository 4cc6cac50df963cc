//! A plain search for neighbours on the host, in `f64`, through any number of periodic images.

use glam::{DVec3, I64Vec3, IVec3};
use rustc_hash::FxHashMap;

use crate::error::{Result, ensure};
use crate::system::{Cell, Group, System};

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

pub(crate) struct HostSearch {
    cell: Cell,
    cutoff: f64,
    /// Bins per length of the cell. Along a free axis they go on beyond it.
    density: DVec3,
    /// The bins on either side that can hold a neighbour.
    reach: I64Vec3,
    /// Wrapped into the cell.
    positions: Vec<DVec3>,
    /// Each bin's atoms, with their positions.
    members: FxHashMap<I64Vec3, Vec<(usize, DVec3)>>,
}

impl HostSearch {
    pub fn new(system: &System, cutoff: f64) -> Result<Self> {
        let cell = system.cell.clone();
        check_thickness(&cell, cutoff)?;
        let fit = (cell.widths() / cutoff).min(DVec3::splat(1e9));
        let density = DVec3::select(cell.periodic(), fit.floor().max(DVec3::ONE), fit);
        let reach = (density / fit).ceil().as_i64vec3();
        let mut search =
            Self { cell, cutoff, density, reach, positions: Vec::new(), members: FxHashMap::default() };
        system.atoms.iter().for_each(|atom| search.insert(atom.position));
        Ok(search)
    }

    /// Adds an atom, with the next index.
    pub fn insert(&mut self, mut position: DVec3) {
        self.cell.wrap(&mut position, &mut IVec3::default());
        self.members.entry(self.bin_of(position)).or_default().push((self.positions.len(), position));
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

    /// Calls `visit` with the index of, and the vector to, every image of an atom within the cutoff of `centre`.
    pub fn around(&self, centre: usize, mut visit: impl FnMut(usize, DVec3)) {
        self.search(self.positions[centre], Some(centre), |other, delta, _| visit(other, delta));
    }

    /// Whether any atom is within the cutoff of a point of the cell.
    pub fn has_any_near(&self, point: DVec3) -> bool {
        let mut found = false;
        self.search(point, None, |_, _, _| found = true);
        found
    }

    /// `visit` is also told whether the image is across a periodic face.
    fn search(&self, here: DVec3, centre: Option<usize>, mut visit: impl FnMut(usize, DVec3, bool)) {
        let (home, reach, edges) = (self.bin_of(here), self.reach, self.cell.edges());
        let (bins, periodic) = (self.density.as_i64vec3().max(I64Vec3::ONE), self.cell.periodic());
        // The bins along an axis, each with the periods that it is wrapped by.
        let row = |axis: usize| {
            (home[axis] - reach[axis]..=home[axis] + reach[axis]).map(move |bin| {
                let wraps = periodic.test(axis) && !(0..bins[axis]).contains(&bin);
                if wraps { (bin.rem_euclid(bins[axis]), bin.div_euclid(bins[axis])) } else { (bin, 0) }
            })
        };
        for (z, k) in row(2) {
            for (y, j) in row(1) {
                for (x, i) in row(0) {
                    let (shift, is_image) = (edges * I64Vec3::new(i, j, k).as_dvec3(), [i, j, k] != [0; 3]);
                    for &(other, there) in
                        self.members.get(&I64Vec3::new(x, y, z)).map_or(&[][..], Vec::as_slice)
                    {
                        let delta = there - here + shift;
                        if delta.length_squared() < self.cutoff * self.cutoff
                            && (is_image || Some(other) != centre)
                        {
                            visit(other, delta, is_image);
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
        search.search(search.positions[index], Some(index), |other, _, is_image| {
            let is_mutual = atoms[index].is_in(second) && atoms[other].is_in(first);
            let stays = if is_image { !is_mutual || other > index } else { !marked[other] };
            marked[index] |= other != index && stays && atoms[other].is_in(second);
        });
    }
    Ok(marked)
}
