//! The register of per-atom columns: vectors that fixes and computes keep for each atom, such as where it started.
//!
//! A column follows the atoms when they are created, deleted, sorted on the GPU or saved, with no help from its owner.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::System;

/// What an atom gets in a column when the column is made, or the atom is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// Its unwrapped position.
    Place,
    Velocity,
    Zero,
    /// Zero, until its owner sets it on the host. A checkpoint's values are taken up.
    Kept,
    /// Likewise, but kernels set it.
    Written,
}

/// The fix or the compute that a column belongs to, by which a checkpoint's column finds it again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Owner {
    Fix { id: String, style: String },
    Compute { id: String },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ColumnId(u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    /// The default for a checkpoint's column that nothing has taken up.
    #[serde(skip)]
    pub id: ColumnId,
    /// Whether kernels change it, so that it comes back from the GPU with the atoms.
    #[serde(skip)]
    pub is_written: bool,
    pub owner: Option<Owner>,
    /// `None` if it is from a checkpoint that did not say.
    pub content: Option<Content>,
    /// In the order of [`System::atoms`]. Copies of a system share it.
    pub values: Arc<Vec<DVec3>>,
}

impl Owner {
    /// The owner of its column with a rank. After the first, the id is followed by a space and that.
    fn numbered(&self, rank: usize) -> Self {
        let mut owner = self.clone();
        let (Self::Fix { id, .. } | Self::Compute { id }) = &mut owner;
        id.truncate(id.find(' ').unwrap_or(id.len()));
        id.extend((rank > 0).then(|| format!(" {rank}")));
        owner
    }
}

impl Column {
    fn is_of(&self, owner: &Owner) -> bool {
        self.owner.as_ref().is_some_and(|own| own.numbered(0) == *owner)
    }

    /// Whether a fix or a compute of this simulation has it.
    pub fn is_in_use(&self) -> bool {
        self.id != ColumnId::default()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Columns {
    pub all: Vec<Column>,
    latest_id: u64,
}

impl Columns {
    pub fn in_use(&self) -> impl Iterator<Item = &Column> {
        self.all.iter().filter(|column| column.is_in_use())
    }

    /// A column's place among those [`Self::in_use`], and the column.
    pub fn find(&self, id: ColumnId) -> crate::error::Result<(usize, &Column)> {
        let found = self.in_use().enumerate().find(|(_, column)| column.id == id);
        found.ok_or_else(|| crate::error::error!("it reads what a compute or a fix that is gone has stored"))
    }

    /// Adds a column of given values. New atoms get zero.
    pub fn add_values(&mut self, values: Vec<DVec3>) -> ColumnId {
        self.latest_id += 1;
        let id = ColumnId(self.latest_id);
        self.all.push(Column {
            id,
            is_written: false,
            owner: None,
            content: Some(Content::Zero),
            values: Arc::new(values),
        });
        id
    }

    /// The same, for one that kernels change.
    pub fn add_written(&mut self, values: Vec<DVec3>) -> ColumnId {
        let id = self.add_values(values);
        self.all.last_mut().into_iter().for_each(|column| column.is_written = true);
        id
    }

    pub fn set(&mut self, id: ColumnId, values: Vec<DVec3>) {
        if let Some(column) = self.all.iter_mut().find(|column| column.id == id) {
            column.values = Arc::new(values);
        }
    }

    pub fn remove_all(&mut self, ids: &[ColumnId]) {
        self.all.retain(|column| !ids.contains(&column.id));
    }

    /// Gives a new column its owner, in place of any that the owner had. Says whether that was a checkpoint's column of
    /// the same content, whose values it then takes.
    pub fn assign(&mut self, id: ColumnId, owner: Owner) -> bool {
        let earlier = self.remove(&owner).filter(|earlier| !earlier.is_in_use());
        let Some(column) = self.all.iter_mut().find(|column| column.id == id) else { return false };
        column.owner = Some(owner);
        let fits = |saved: &Column| saved.content.is_none_or(|content| Some(content) == column.content);
        let saved = earlier.filter(|saved| fits(saved) && column.content != Some(Content::Zero));
        saved.map(|saved| column.values = saved.values).is_some()
    }

    /// The same for all of an owner's columns, some of which it may have already. It loses any others that are in use.
    pub fn assign_all(&mut self, ids: &[ColumnId], owner: &Owner) -> bool {
        self.all.retain(|column| !(column.is_in_use() && column.is_of(owner)) || ids.contains(&column.id));
        self.all.iter_mut().filter(|column| ids.contains(&column.id)).for_each(|column| column.owner = None);
        let resumed: Vec<_> =
            ids.iter().enumerate().map(|(rank, &id)| self.assign(id, owner.numbered(rank))).collect();
        resumed.contains(&true)
    }

    /// Has a saved job's columns stand for those that its definitions have made again, which have the same owners.
    pub fn stand_for(&mut self, made_again: &Self) -> crate::error::Result<()> {
        self.latest_id = made_again.latest_id;
        for new in made_again.in_use().filter(|column| column.owner.is_some()) {
            let saved = self.all.iter_mut().find(|saved| saved.owner == new.owner);
            let saved = saved.ok_or_else(|| {
                crate::error::error!("is damaged: it lacks the values of a fix or a compute")
            })?;
            (saved.id, saved.is_written) = (new.id, new.is_written);
        }
        Ok(())
    }

    /// Removes all of an owner's columns.
    pub fn remove_owner(&mut self, owner: &Owner) {
        self.all.retain(|column| !column.is_of(owner));
    }

    fn remove(&mut self, owner: &Owner) -> Option<Column> {
        self.all.extract_if(.., |column| column.owner.as_ref() == Some(owner)).last()
    }

    /// Forgets the columns of a checkpoint that nothing has taken up, and those of commands that failed.
    pub fn drop_unowned(&mut self) {
        self.all.retain(|column| column.is_in_use() && column.owner.is_some());
    }

    /// Follows a deletion, given the earlier place of each atom that is left.
    pub(super) fn keep(&mut self, origins: &[usize]) {
        for column in &mut self.all {
            column.values = Arc::new(origins.iter().map(|&origin| column.values[origin]).collect());
        }
    }
}

impl System {
    /// Adds a column, which [`Columns::assign`] must give an owner before the next run.
    pub fn add_column(&mut self, content: Content) -> ColumnId {
        let id = self.columns.add_values(Vec::new());
        self.columns.all.last_mut().into_iter().for_each(|column| {
            (column.content, column.is_written) = (Some(content), content == Content::Written)
        });
        self.fill_columns();
        id
    }

    /// Gives the columns their values for the atoms that have been appended.
    pub(super) fn fill_columns(&mut self) {
        for Column { content, values, .. } in &mut self.columns.all {
            let new_atoms = &self.atoms[values.len()..];
            if !new_atoms.is_empty() {
                Arc::make_mut(values).extend(new_atoms.iter().map(|atom| match content {
                    Some(Content::Place) | None => self.cell.unwrapped(atom.position, atom.image),
                    Some(Content::Velocity) => atom.velocity,
                    Some(Content::Zero | Content::Kept | Content::Written) => DVec3::ZERO,
                }));
            }
        }
    }
}
