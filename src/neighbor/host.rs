//! A plain search for neighbours on the host, in `f64`, through any number of periodic images.

use std::collections::HashMap;

use glam::{DVec3, I64Vec3};

use crate::system::{Cell, System};

pub(crate) struct HostSearch {
    cell: Cell,
    cutoff: f64,
    /// Bins per period. Along a free axis they go on beyond the cell.
    bins: I64Vec3,
    /// Wrapped into the cell.
    positions: Vec<DVec3>,
    members: HashMap<I64Vec3, Vec<u32>>,
}

impl HostSearch {
    pub fn new(system: &System, cutoff: f64) -> Self {
        let cell = system.cell.clone();
        let bins = (cell.widths() / cutoff).clamp(DVec3::ONE, DVec3::splat(1e9)).as_i64vec3();
        let mut search = Self { cell, cutoff, bins, positions: Vec::new(), members: HashMap::new() };
        for (index, atom) in system.atoms.iter().enumerate() {
            let mut position = atom.position;
            search.cell.wrap(&mut position, &mut atom.image.clone());
            search.members.entry(search.bin_of(position)).or_default().push(index as u32);
            search.positions.push(position);
        }
        search
    }

    fn bin_of(&self, position: DVec3) -> I64Vec3 {
        let bin = (self.cell.fractional(position) * self.bins.as_dvec3()).floor().as_i64vec3();
        I64Vec3::select(self.cell.periodic(), bin.clamp(I64Vec3::ZERO, self.bins - 1), bin)
    }

    /// Calls `visit` with the index of, and the vector to, every image of an atom within the cutoff of `centre`.
    pub fn around(&self, centre: usize, mut visit: impl FnMut(usize, DVec3)) {
        let (here, edges) = (self.positions[centre], self.cell.edges());
        let home = self.bin_of(here);
        let reach = (self.cutoff * self.bins.as_dvec3() / self.cell.widths()).ceil().as_i64vec3();
        for z in -reach.z..=reach.z {
            for y in -reach.y..=reach.y {
                for x in -reach.x..=reach.x {
                    let bin = home + I64Vec3::new(x, y, z);
                    let periods =
                        I64Vec3::select(self.cell.periodic(), bin.div_euclid(self.bins), I64Vec3::ZERO);
                    let shift = edges * periods.as_dvec3();
                    for &other in self.members.get(&(bin - periods * self.bins)).into_iter().flatten() {
                        let delta = self.positions[other as usize] - here + shift;
                        let itself = other as usize == centre && periods == I64Vec3::ZERO;
                        if delta.length_squared() < self.cutoff * self.cutoff && !itself {
                            visit(other as usize, delta);
                        }
                    }
                }
            }
        }
    }
}
