//! A Verlet list on the host, which lasts through the evaluations of a minimisation.
//!
//! An atom's neighbours come in order of id, and their vectors from the present positions alone. So no result depends on
//! when the list was built, or on the number of threads.

use std::ops::Range;

use glam::{BVec3, DMat3, DVec3, I8Vec3, IVec3, U8Vec3};
use rayon::prelude::*;

use super::short_list::MAX_NEIGHBORS;
use super::{HostSearch, check_thickness};
use crate::error::{Result, ensure};
use crate::system::{ATOMS_A_THREAD, Cell, System};

/// As a share of the cutoff.
const SKIN: f64 = 0.08;

/// A neighbour, as its place in its block's `atoms`. It has this bit too if its image was shifted when the list was built.
const IS_SHIFTED: u32 = 1 << 31;

/// The lists of some consecutive atoms, which one thread works through.
pub(crate) struct Block {
    /// The first of those atoms' places in the system.
    pub first: usize,
    /// The places in the system of those atoms and of all their neighbours, in order.
    pub atoms: Vec<u32>,
    /// Where each centre's entries end, and its shifts.
    ends: Vec<[u32; 2]>,
    entries: Vec<u32>,
    /// The periods of those that are shifted, in turn.
    shifts: Vec<I8Vec3>,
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

/// What a thread keeps from one block to the next.
struct Workspace {
    /// One centre's neighbours, each as its index and the three bytes of its shift.
    found: Vec<u64>,
    entries: Vec<u32>,
    /// For each of the system's atoms, 0 between blocks.
    places: Vec<u32>,
}

impl Block {
    fn new(
        system: &System,
        search: &HostSearch,
        centres: Range<usize>,
        room: &mut Workspace,
    ) -> Result<Self> {
        let (Workspace { found, entries, places }, most) = (room, 4 * MAX_NEIGHBORS as usize);
        let (mut atoms, mut shifts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        let mut enlist = |atom: u32| {
            if std::mem::replace(&mut places[atom as usize], 1) == 0 {
                atoms.push(atom);
            }
        };
        // An atom that lies on a face may be wrapped once more by the search.
        let wraps = |index: usize| match search.position(index) - system.atoms[index].position {
            DVec3::ZERO => IVec3::ZERO,
            way => (system.cell.edges().inverse() * way).round().as_ivec3(),
        };
        entries.clear();
        for centre in centres.clone() {
            found.clear();
            let own_wraps = wraps(centre);
            search.images_around(centre, |other, periods| {
                if found.len() <= most {
                    let [x, y, z] = (periods + wraps(other) - own_wraps + 128).as_u8vec3().to_array();
                    found.push((other as u64) << 32 | u64::from(u32::from_be_bytes([0, x, y, z])));
                }
            });
            ensure!(
                found.len() <= most,
                "an atom has more than about {most} neighbours within the cutoff: check the units and the density"
            );
            found.sort_unstable();
            enlist(centre as u32);
            for &key in found.iter() {
                let (other, [_, x, y, z]) = ((key >> 32) as u32, (key as u32).to_be_bytes());
                let shift = U8Vec3::new(x, y, z).wrapping_sub(U8Vec3::splat(128)).as_i8vec3();
                enlist(other);
                entries.push(if shift == I8Vec3::ZERO { other } else { other | IS_SHIFTED });
                shifts.extend((shift != I8Vec3::ZERO).then_some(shift));
            }
            ends.push([entries.len(), shifts.len()].map(|end| end as u32));
        }
        atoms.sort_unstable();
        atoms.iter().zip(0..).for_each(|(&atom, place)| places[atom as usize] = place);
        let entries =
            entries.iter().map(|entry| places[(entry & !IS_SHIFTED) as usize] | entry & IS_SHIFTED).collect();
        atoms.iter().for_each(|&atom| places[atom as usize] = 0);
        Ok(Self { first: centres.start, atoms, ends, entries, shifts })
    }

    /// The places among its `atoms` of those that it has the lists of.
    pub fn centres(&self) -> Range<usize> {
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
        let [start, mut next_shift] = rank.checked_sub(1).map_or([0; 2], |earlier| self.ends[earlier]);
        for &entry in &self.entries[start as usize..self.ends[rank][0] as usize] {
            let place = (entry & !IS_SHIFTED) as usize;
            let other = &members[place];
            let (mut delta, mut shift) = (other.position - centre.position, other.wraps - centre.wraps);
            if entry & IS_SHIFTED != 0 {
                (shift, next_shift) = (shift + self.shifts[next_shift as usize], next_shift + 1);
            }
            if shift != I8Vec3::ZERO {
                delta += *edges * shift.as_dvec3();
            }
            if delta.length_squared() < cutoff * cutoff {
                visit(place, delta);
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
        let block = |room: &mut Workspace, index: usize| {
            Block::new(system, &search, index * size..atoms.min((index + 1) * size), room)
        };
        let room = || Workspace { found: Vec::new(), entries: Vec::new(), places: vec![0; atoms] };
        Ok(Self {
            cutoff,
            skin,
            cell: system.cell.clone(),
            anchors: system
                .atoms
                .par_iter()
                .with_min_len(ATOMS_A_THREAD)
                .map(|atom| (atom.position, atom.image))
                .collect(),
            blocks: (0..atoms.div_ceil(size)).into_par_iter().map_init(room, block).collect::<Result<_>>()?,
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
