//! A Verlet list on the host, which lasts through the evaluations of a minimisation.
//!
//! An atom's neighbours come in order of id, and their vectors from the present positions alone. So no result depends on
//! when the list was built, or on the number of threads.

use glam::{BVec3, DMat3, DVec3, I8Vec3, IVec3};
use rayon::prelude::*;

use super::short_list::MAX_NEIGHBORS;
use super::{HostSearch, check_thickness};
use crate::error::{Result, ensure};
use crate::system::{ATOMS_A_THREAD, Cell, System};

/// As a share of the cutoff.
const SKIN: f64 = 0.08;

#[derive(Clone, Copy)]
struct Entry {
    /// The neighbour's place in its block's `atoms`.
    member: u32,
    /// The periods that its image was shifted by, when the list was built.
    shift: I8Vec3,
}

/// The lists of some consecutive atoms, which one thread works through.
pub(crate) struct Block {
    /// The first of those atoms' places in the system.
    pub first: usize,
    /// The places in the system of those atoms and of all their neighbours, in order.
    pub atoms: Vec<u32>,
    /// Where each centre's entries end.
    ends: Vec<u32>,
    entries: Vec<Entry>,
}

pub(crate) struct HostList {
    cutoff: f64,
    skin: f64,
    /// The cell, and the atoms' positions and images, when it was built.
    cell: Cell,
    anchors: Vec<(DVec3, IVec3)>,
    pub blocks: Vec<Block>,
}

/// What a block's thread reads of each of its `atoms`.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    position: DVec3,
    /// The periods that it has been wrapped by since the list was built.
    wraps: I8Vec3,
    pub kind: u8,
}

impl Block {
    fn new(system: &System, search: &HostSearch, centres: std::ops::Range<usize>) -> Result<Self> {
        let (inverse, most) = (system.cell.edges().inverse(), 2 * MAX_NEIGHBORS as usize);
        let (mut entries, mut ends) = (Vec::new(), Vec::new());
        for centre in centres.clone() {
            let (start, here) = (entries.len(), system.atoms[centre].position);
            search.around(centre, |other, delta| {
                if entries.len() - start <= most {
                    let periods = inverse * (delta - (system.atoms[other].position - here));
                    // This rounds, and is much faster than `round` where that is a call of the C library.
                    let shift = (periods + 64.5).as_i8vec3().wrapping_sub(I8Vec3::splat(64));
                    entries.push(Entry { member: other as u32, shift });
                }
            });
            ensure!(
                entries.len() - start <= most,
                "an atom has more than about {MAX_NEIGHBORS} neighbours within the cutoff: check the units and the density"
            );
            entries[start..].sort_unstable_by_key(|entry| (entry.member, entry.shift.to_array()));
            ends.push(entries.len() as u32);
        }
        let mut places = rustc_hash::FxHashMap::<u32, u32>::default();
        places.extend(
            entries
                .iter()
                .map(|entry| entry.member)
                .chain(centres.clone().map(|centre| centre as u32))
                .map(|atom| (atom, 0)),
        );
        let mut atoms: Vec<_> = places.keys().copied().collect();
        atoms.sort_unstable();
        places.extend(atoms.iter().copied().zip(0..));
        entries.iter_mut().for_each(|entry| entry.member = places[&entry.member]);
        Ok(Self { first: centres.start, atoms, ends, entries })
    }

    /// The places among its `atoms` of those that it has the lists of.
    pub fn centres(&self) -> std::ops::Range<usize> {
        let start = self.atoms.partition_point(|&atom| (atom as usize) < self.first);
        start..start + self.ends.len()
    }

    /// Calls `visit` with the place among the members of, and the vector to, each neighbour within a cutoff of the
    /// `rank`th centre, which is `centre` among them.
    #[inline]
    pub fn around(
        &self,
        rank: usize,
        centre: &Member,
        members: &[Member],
        edges: &DMat3,
        cutoff: f64,
        mut visit: impl FnMut(usize, DVec3),
    ) {
        let start = rank.checked_sub(1).map_or(0, |earlier| self.ends[earlier]);
        for entry in &self.entries[start as usize..self.ends[rank] as usize] {
            let other = &members[entry.member as usize];
            let (mut delta, shift) =
                (other.position - centre.position, entry.shift + other.wraps - centre.wraps);
            if shift != I8Vec3::ZERO {
                delta += *edges * shift.as_dvec3();
            }
            if delta.length_squared() < cutoff * cutoff {
                visit(entry.member as usize, delta);
            }
        }
    }
}

impl HostList {
    /// The list for a system whose atoms are wrapped into its cell: `kept`, if that still has every pair within the cutoff.
    pub fn for_system<'a>(kept: &'a mut Option<Self>, system: &System, cutoff: f64) -> Result<&'a Self> {
        let list = kept.take().filter(|list| list.cutoff == cutoff && list.holds(system));
        Ok(kept.insert(list.map_or_else(|| Self::new(system, cutoff), Ok)?))
    }

    fn new(system: &System, cutoff: f64) -> Result<Self> {
        let skin = check_thickness(&system.cell, (1.0 + SKIN) * cutoff).map_or(0.0, |()| SKIN * cutoff);
        let (search, atoms) = (HostSearch::new(system, cutoff + skin)?, system.atoms.len());
        let size = (atoms / 128).clamp(32, 2048);
        let block = |index: usize| Block::new(system, &search, index * size..atoms.min((index + 1) * size));
        Ok(Self {
            cutoff,
            skin,
            cell: system.cell.clone(),
            anchors: system.atoms.iter().map(|atom| (atom.position, atom.image)).collect(),
            blocks: (0..atoms.div_ceil(size)).into_par_iter().map(block).collect::<Result<_>>()?,
        })
    }

    /// A pair's vector has changed by the strain of the periodic edges, and by what its atoms have moved besides that.
    fn holds(&self, system: &System) -> bool {
        let (cell, periodic): (_, BVec3) = (&system.cell, self.cell.periodic());
        if system.atoms.len() != self.anchors.len() || cell.periodic() != periodic {
            return false;
        }
        let (edges, then) = (cell.edges(), self.cell.edges());
        let strain = (edges - then) * DMat3::from_diagonal(periodic.into()) * then.inverse();
        let corner_shift = (cell.lo - self.cell.lo) * DVec3::from(periodic);
        let drifts = system.atoms.par_iter().zip(&self.anchors).with_min_len(ATOMS_A_THREAD).map(
            |(atom, &(anchor, image))| {
                let wraps = atom.image.wrapping_sub(image).as_dvec3();
                let drift =
                    atom.position + edges * wraps - anchor - strain * (anchor - self.cell.lo) - corner_shift;
                if wraps.abs().max_element() <= 32.0 && drift.is_finite() {
                    drift.length_squared()
                } else {
                    f64::MAX
                }
            },
        );
        let squeeze = crate::system::contract(strain, strain).sqrt() * (self.cutoff + self.skin);
        2.0 * drifts.reduce(|| 0.0, f64::max).sqrt() + squeeze <= self.skin
    }

    /// A block's `atoms`, as they are now.
    pub fn members(&self, block: &Block, system: &System) -> Vec<Member> {
        let member = |&index: &u32| {
            let (atom, (_, image)) = (&system.atoms[index as usize], self.anchors[index as usize]);
            Member {
                position: atom.position,
                wraps: atom.image.wrapping_sub(image).as_i8vec3(),
                kind: atom.kind as u8,
            }
        };
        block.atoms.iter().map(member).collect()
    }
}
