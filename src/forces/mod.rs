//! Forces for another code's atoms and neighbour lists.
//!
//! The caller keeps its positions, ghosts included, and a full [`NeighborList`] for the atoms that it owns in
//! GPU buffers. [`StillingerWeber::forces`] binds them into a [`Forces`], whose dispatch is recorded once a
//! step. It adds to fixed-point buffers, on ghosts too, for the caller to fold back.
//!
//! ```
//! use moissan::forces::{NeighborList, StillingerWeber, Tally};
//! use moissan::gpu::{Buffer, DeviceChoice, Gpu};
//! use moissan::ops::from_fixed;
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::new(&DeviceChoice::Best).await?;
//! let entry = "Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0";
//! let silicon = StillingerWeber::parse(entry, &["Si"])?;
//!
//! // Two atoms of type 0 at the pair term's minimum, 2^(1/6) σ apart, each the other's neighbour.
//! let positions = Buffer::from_slice(&gpu, "positions", &[[0.0; 4], [2.35167, 0.0, 0.0, 0.0]])?;
//! let owned = Buffer::from_slice(&gpu, "owned", &[0, 1])?;
//! let offsets = Buffer::from_slice(&gpu, "offsets", &[0, 1, 2])?;
//! let entries = Buffer::from_slice(&gpu, "entries", &[1, 0])?;
//! let sums = Buffer::zeroed(&gpu, "forces", 3 * positions.len())?;
//!
//! let list = NeighborList::packed(&owned, &offsets, &entries);
//! let forces = silicon.forces(&positions, list, &sums).energy(Tally::Total).build(&gpu).await?;
//! let mut recorder = gpu.recorder();
//! recorder.dispatch(forces.dispatch());
//! recorder.submit()?;
//!
//! let totals = forces.check(&gpu).await?;
//! assert!((totals.energy.unwrap() + 2.1683).abs() < 1e-5);
//! assert!(from_fixed(sums.read(&gpu).await?[0]).abs() < 1e-4);
//! # moissan::forces::Result::Ok(()) }).unwrap();
//! ```

mod builder;
mod error;
mod list;
mod status;
mod sw;
#[cfg(test)]
mod tests;

pub use builder::{ForcesBuilder, Tally};
pub use error::{Error, Result};
pub use list::NeighborList;
pub use status::{Forces, Totals};
pub use sw::StillingerWeber;

/// The most entries in one row of a list.
const MAX_NEIGHBORS: u32 = 1 << 14;

/// The most neighbours within the cutoff of one atom. A thread's loops over their pairs then stay under the
/// 65,535 turns after which lavapipe silently ends them.
const MAX_SHORT_LIST: u32 = 200;
