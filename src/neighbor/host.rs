//! A plain search for neighbours on the host, in `f64`, through any number of periodic images.

use std::collections::HashMap;

use glam::{DVec3, I64Vec3, IVec3};

use crate::error::{Result, ensure};
use crate::system::{Cell, Group, System};

/// The most periods beyond the nearest image that a cutoff may reach.
const MAX_IMAGES: f64 = 15.0;

/// Refuses a cell so thin that a search would have to visit a vast number of images.
pub(crate) fn check_thickness(cell: &Cell, cutoff: f64) -> Result<()> {
    let width = DVec3::select(cell.periodic(), cell.widths(), DVec3::INFINITY).min_element();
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
    members: HashMap<I64Vec3, Vec<u32>>,
}

impl HostSearch {
    pub fn new(system: &System, cutoff: f64) -> Result<Self> {
        let cell = system.cell.clone();
        check_thickness(&cell, cutoff)?;
        let fit = (cell.widths() / cutoff).min(DVec3::splat(1e9));
        let density = DVec3::select(cell.periodic(), fit.floor().max(DVec3::ONE), fit);
        let reach = (density / fit).ceil().as_i64vec3();
        let mut search =
            Self { cell, cutoff, density, reach, positions: Vec::new(), members: HashMap::new() };
        system.atoms.iter().for_each(|atom| search.insert(atom.position));
        Ok(search)
    }

    /// Adds an atom, with the next index.
    pub fn insert(&mut self, mut position: DVec3) {
        self.cell.wrap(&mut position, &mut IVec3::default());
        self.members.entry(self.bin_of(position)).or_default().push(self.positions.len() as u32);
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
    pub fn around(&self, centre: usize, visit: impl FnMut(usize, DVec3)) {
        self.search(self.positions[centre], Some(centre), visit);
    }

    /// Whether any atom is within the cutoff of a point of the cell.
    pub fn has_any_near(&self, point: DVec3) -> bool {
        let mut found = false;
        self.search(point, None, |_, _| found = true);
        found
    }

    fn search(&self, here: DVec3, centre: Option<usize>, mut visit: impl FnMut(usize, DVec3)) {
        let (home, reach, edges) = (self.bin_of(here), self.reach, self.cell.edges());
        let bins = self.density.as_i64vec3().max(I64Vec3::ONE);
        for z in -reach.z..=reach.z {
            for y in -reach.y..=reach.y {
                for x in -reach.x..=reach.x {
                    let bin = home + I64Vec3::new(x, y, z);
                    let periods = I64Vec3::select(self.cell.periodic(), bin.div_euclid(bins), I64Vec3::ZERO);
                    let shift = edges * periods.as_dvec3();
                    for &other in self.members.get(&(bin - periods * bins)).into_iter().flatten() {
                        let delta = self.positions[other as usize] - here + shift;
                        let itself = Some(other as usize) == centre && periods == I64Vec3::ZERO;
                        if delta.length_squared() < self.cutoff * self.cutoff && !itself {
                            visit(other as usize, delta);
                        }
                    }
                }
            }
        }
    }
}

/// Marks atoms of the first group, in order, that are within a distance of an unmarked atom of the second.
pub(crate) fn overlapping(system: &System, distance: f64, [first, second]: [Group; 2]) -> Result<Vec<bool>> {
    let search = HostSearch::new(system, distance)?;
    let mut marked = vec![false; system.atoms.len()];
    for index in system.indices(first) {
        search.around(index, |other, _| {
            marked[index] |= other != index && !marked[other] && system.atoms[other].is_in(second)
        });
    }
    Ok(marked)
}
