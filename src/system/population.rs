//! Atoms that come and go during a run, and what that and rigid bodies do to the degrees of freedom.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Atom, Face, Group, MAX_ID, System};
use crate::error::{Result, ensure};

/// What becomes of an atom that passes a fixed face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Leaving {
    /// It ends the run with an error.
    #[default]
    Fails,
    IsDropped,
    /// It stays for now, as in a minimisation.
    Stays,
}

/// What a group's degrees of freedom differ by from those of its present atoms. Each array is by the place of the group's bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Freedoms {
    /// The atoms that it has lost, less those gained, since the latest run began. As in LAMMPS, temperatures still count as then.
    pub departed: [i32; 32],
    /// The degrees of freedom that fixes take away.
    pub constrained: [u32; 32],
}

impl System {
    fn count_departure(&mut self, groups: u32, count: i32) {
        Group::each(groups & !self.dynamic_groups)
            .for_each(|group| self.freedoms.departed[group.place()] += count);
    }

    /// See [`Freedoms::departed`].
    pub fn departed_from(&self, group: Group) -> f64 {
        self.freedoms.departed[group.place()].into()
    }

    /// Removes the atoms at some places in the middle of a run. The others keep their ids.
    pub fn delete_in_run(&mut self, doomed: &[usize]) {
        doomed.iter().for_each(|&index| self.count_departure(self.atoms[index].groups, 1));
        self.delete(doomed, false);
    }

    /// Appends an atom in the middle of a run. Its id must be above all others.
    pub fn add_in_run(&mut self, atom: Atom) -> Result<()> {
        ensure!(atom.id <= MAX_ID, "there is no id left for a new atom: the largest is {MAX_ID}");
        self.reserve(1.0)?;
        self.count_departure(atom.groups, -1);
        self.atoms.push(atom);
        self.fill_columns();
        Ok(())
    }

    /// How far past a fixed face an atom is dropped, as a share of the cell. A mirror on the face works in single precision, and
    /// may leave an atom that little outside.
    pub fn drop_margin(&self) -> DVec3 {
        (self.cell.lo.abs().max(self.cell.hi.abs()) / self.cell.lengths() + 2.0) / f64::from(1 << 20)
    }

    /// Drops the atoms that have passed a fixed face, if that is what becomes of them, and says whether there were any.
    pub fn drop_lost(&mut self) -> bool {
        let is_fixed =
            |side: usize| glam::BVec3::from(self.cell.boundary.map(|faces| faces[side] == Face::Fixed));
        let (lower, upper, margin) = (is_fixed(0), is_fixed(1), 0.5 * self.drop_margin());
        if self.leaving != Leaving::IsDropped || !(lower | upper).any() {
            return false;
        }
        let is_lost = |&index: &usize| {
            let place = self.cell.fractional(self.atoms[index].position);
            (lower & place.cmplt(-margin) | upper & place.cmpgt(1.0 + margin)).any()
        };
        let lost: Vec<_> = (0..self.atoms.len()).filter(is_lost).collect();
        if !lost.is_empty() {
            self.lost += lost.len() as u64;
            self.delete_in_run(&lost);
        }
        !lost.is_empty()
    }
}
