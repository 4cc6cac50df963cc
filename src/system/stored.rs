//! A vector that a compute keeps for each atom, such as where it was when the compute was defined.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use glam::DVec3;

use super::{Atom, System};

type Source = Box<dyn Fn(&System, &Atom) -> DVec3 + Send + Sync>;

pub(crate) struct Stored {
    /// In the order of [`System::atoms`].
    vectors: RwLock<Vec<DVec3>>,
    source: Source,
}

impl Stored {
    /// Takes each atom's vector now.
    pub fn new(system: &System, source: impl Fn(&System, &Atom) -> DVec3 + Send + Sync + 'static) -> Self {
        let stored = Self { vectors: RwLock::default(), source: Box::new(source) };
        stored.follow(system, &[]);
        stored
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vec<DVec3>> {
        self.vectors.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the atoms that were at some places before they were deleted, and takes the vectors of new ones.
    pub fn follow(&self, system: &System, deleted: &[usize]) {
        let mut vectors = self.vectors.write().unwrap_or_else(PoisonError::into_inner);
        let mut kept = vec![true; vectors.len()];
        deleted.iter().for_each(|&index| kept[index] = false);
        let mut kept = kept.into_iter();
        vectors.retain(|_| kept.next() == Some(true));
        let known = vectors.len();
        vectors.extend(system.atoms.iter().skip(known).map(|atom| (self.source)(system, atom)));
    }

    /// All components, for a checkpoint.
    pub fn save(&self) -> Vec<f64> {
        self.vectors().iter().flat_map(DVec3::to_array).collect()
    }

    /// The inverse of [`Self::save`]. Says whether the numbers are for as many atoms as there are.
    pub fn restore(&self, saved: &[f64]) -> bool {
        let mut vectors = self.vectors.write().unwrap_or_else(PoisonError::into_inner);
        let fits = saved.len() == 3 * vectors.len();
        if fits {
            *vectors = saved.chunks(3).map(DVec3::from_slice).collect();
        }
        fits
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Stored")
    }
}
