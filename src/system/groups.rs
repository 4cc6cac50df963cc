//! Groups of atoms, and their names.

use serde::{Deserialize, Serialize};

use crate::error::{Result, error};

const MAX_GROUPS: usize = 32;

/// A group of atoms, as its bit in each atom's mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Group(pub u32);

impl Default for Group {
    fn default() -> Self {
        Self::ALL
    }
}

impl Group {
    pub const ALL: Self = Self(1);

    /// The place of its bit.
    pub fn place(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    /// The groups whose bits are in a mask.
    pub fn each(mask: u32) -> impl Iterator<Item = Self> {
        (0..MAX_GROUPS).map(|bit| Self(1 << bit)).filter(move |group| mask & group.0 != 0)
    }
}

/// The name for each bit, empty where the bit is free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroupNames([String; MAX_GROUPS]);

impl Default for GroupNames {
    fn default() -> Self {
        Self(std::array::from_fn(|bit| if bit == 0 { "all".into() } else { String::new() }))
    }
}

impl GroupNames {
    pub fn find(&self, name: &str) -> Result<Group> {
        let bit = self.0.iter().position(|known| known == name && !name.is_empty());
        let known = self.0.iter().map(String::as_str).filter(|known| !known.is_empty());
        bit.map(|bit| Group(1 << bit))
            .ok_or_else(|| error!("there is no group `{name}`").suggest(name, known))
    }

    pub fn find_or_add(&mut self, name: &str) -> Result<Group> {
        self.find(name).or_else(|_| {
            let free = self.0.iter().position(String::is_empty);
            let bit =
                free.ok_or_else(|| error!("there can be at most {MAX_GROUPS} groups: delete one first"))?;
            self.0[bit] = name.to_owned();
            Ok(Group(1 << bit))
        })
    }

    pub fn name(&self, group: Group) -> &str {
        &self.0[group.place()]
    }

    pub fn all(&self) -> impl Iterator<Item = (Group, &str)> {
        Group::each(u32::MAX).map(|group| (group, self.name(group))).filter(|(_, name)| !name.is_empty())
    }

    pub fn remove(&mut self, group: Group) {
        self.0[group.place()].clear();
    }
}
