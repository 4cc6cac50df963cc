//! Which copy of the atoms is the true one, and in what precision they are measured.

use serde::{Deserialize, Serialize};

use crate::dynamics::Engine;

pub(super) enum Truth {
    /// The host's. An engine whose atoms are out of date may be kept, for its buffers and kernels.
    Host { spare: Option<Engine> },
    /// Both: the engine's words are the host's atoms, rounded.
    Both(Engine),
    /// The engine's, since it has taken steps.
    Gpu(Engine),
}

impl Truth {
    pub const HOST_ALONE: Self = Self::Host { spare: None };

    /// The engine, if its atoms are up to date.
    pub fn engine(&self) -> Option<&Engine> {
        match self {
            Self::Host { .. } => None,
            Self::Both(engine) | Self::Gpu(engine) => Some(engine),
        }
    }

    /// The engine, even if they are not.
    pub fn latest_engine(&self) -> Option<&Engine> {
        if let Self::Host { spare } = self { spare.as_ref() } else { self.engine() }
    }

    pub fn host_is_current(&self) -> bool {
        !matches!(self, Self::Gpu(_))
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::HOST_ALONE)
    }

    /// Notes that the host has the engine's atoms: it has fetched them, or the engine has not moved them.
    pub fn host_caught_up(&mut self) {
        *self = match self.take() {
            Self::Gpu(engine) => Self::Both(engine),
            other => other,
        };
    }

    /// Notes that the host's atoms are about to change.
    pub fn host_moves_on(&mut self) {
        assert!(self.host_is_current(), "the atoms were not fetched before an edit");
        *self = match self.take() {
            Self::Both(engine) => Self::Host { spare: Some(engine) },
            other => other,
        };
    }
}

/// What last happened to the atoms. Scripts take differences of static energies, so those are computed in `f64`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum History {
    /// A run that took steps. All is measured on the GPU.
    Stepped,
    /// A `run 0`, or nothing yet. The energy is the host's, and the rest the GPU's.
    Static,
    /// A minimisation. All is measured on the host.
    Minimised,
}
