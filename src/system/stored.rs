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
        stored.follow(system, None);
        stored
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vec<DVec3>> {
        self.vectors.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the vectors of new atoms. After a deletion, `origins` has the earlier place of each atom that is left.
    pub fn follow(&self, system: &System, origins: Option<&[usize]>) {
        let mut vectors = self.vectors.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(origins) = origins {
            *vectors = origins.iter().map(|&origin| vectors[origin]).collect();
        }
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
