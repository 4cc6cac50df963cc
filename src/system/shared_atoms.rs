//! A system's atoms, which its clones share until one changes them. So a dump or a checkpoint needs no second copy.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ATOMS_A_THREAD, Atom};

/// The most atoms that output keeps a copy of, so that the run can go on meanwhile.
pub(crate) const MOST_ATOMS_COPIED: usize = 1 << 22;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Atoms(Arc<Vec<Atom>>);

impl Deref for Atoms {
    type Target = Vec<Atom>;

    fn deref(&self) -> &Vec<Atom> {
        &self.0
    }
}

impl DerefMut for Atoms {
    fn deref_mut(&mut self) -> &mut Vec<Atom> {
        // A copy on all cores is several times as fast as the one that `make_mut` would make.
        if Arc::strong_count(&self.0) > 1 {
            *self = self.par_iter().with_min_len(ATOMS_A_THREAD).copied().collect::<Vec<_>>().into();
        }
        Arc::make_mut(&mut self.0)
    }
}

impl From<Vec<Atom>> for Atoms {
    fn from(atoms: Vec<Atom>) -> Self {
        Self(Arc::new(atoms))
    }
}

impl<'a> IntoIterator for &'a Atoms {
    type Item = &'a Atom;
    type IntoIter = std::slice::Iter<'a, Atom>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Atoms {
    type Item = &'a mut Atom;
    type IntoIter = std::slice::IterMut<'a, Atom>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
