//! How many domains a system gets, and on what. It changes no result.
//!
//! A system is split to use several GPUs, if it is large enough to gain by that. It is also split on one GPU, over threads, if one of its per-atom
//! arrays would not fit a binding.

use std::sync::atomic::Ordering;

use super::{Depths, Domain, Domains, Partition};
use crate::error::{Result, error, unsupported};
use crate::gpu::Gpu;
use crate::gpu::team::Team;
use crate::neighbor::THICKEST_SKIN;
use crate::potential::ForceField;
use crate::state::Encoding;
use crate::system::System;

/// A domain takes about this many times its share of the atoms, with its ghosts and its room to grow.
const OVERHEAD: f64 = 1.5;

/// The most domains on one GPU.
const MOST_THREADS: usize = 64;

/// What a run asks of a system's arrays, besides its force field.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demands {
    /// How far from an atom its computes look.
    pub depth: f64,
    /// The most bytes for each atom in one binding.
    pub widest: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sharing {
    pub ranks: usize,
    depths: Depths,
    widest: usize,
}

/// About the fewest domains whose arrays fit the bindings.
fn for_bindings(gpu: &Gpu, atoms: usize, widest: usize) -> usize {
    let bindings = atoms as f64 * widest as f64 / gpu.binding_limit() as f64;
    if bindings > 1.0 { (OVERHEAD * bindings).ceil() as usize } else { 1 }
}

/// The fewest atoms that make a rank worth its halo. `docs/ranks.md` has the model.
fn fewest_atoms_a_rank(field: &ForceField) -> usize {
    let rate = field.walks().map(|(_, walk)| walk.rate.recip()).sum::<f64>().recip();
    (4e-4 * rate).max(4e6 * (rate / 1e9).powi(3)).clamp(1e4, 16e6).round() as usize
}

impl Sharing {
    pub fn new(gpu: &Gpu, atoms: usize, field: &ForceField, demands: Demands) -> Self {
        let for_bindings = for_bindings(gpu, atoms, demands.widest);
        let ranks = match gpu.team().filter(|_| gpu.ranks() > 1) {
            Some(team) if team.always_splits => gpu.ranks(),
            Some(_) => (atoms / fewest_atoms_a_rank(field)).max(for_bindings).min(gpu.ranks()),
            None if cfg!(target_family = "wasm") || gpu.team().is_some() || field.solver.is_some() => 1,
            None => for_bindings.min(MOST_THREADS),
        };
        let Depths { inner, outer } = field.depths();
        Self {
            ranks: ranks.clamp(1, atoms.max(1)),
            depths: Depths { inner, outer: outer.max(demands.depth) },
            widest: demands.widest,
        }
    }

    /// Whether some domains, or none, will do.
    pub fn is_met_by(&self, domains: Option<&Domains>) -> bool {
        domains.map_or(self.ranks == 1, |domains| {
            domains.partition.0.len() == self.ranks && domains.depths.outer >= self.depths.outer
        })
    }

    /// What the user is to be told, if ranks are left idle and they do not know yet.
    pub fn news(gpu: &Gpu, ranks: usize, atoms: usize, field: &ForceField) -> Option<String> {
        let team = gpu.team().filter(|_| gpu.ranks() > 1)?;
        let is_news = team.announced.swap(ranks, Ordering::Relaxed) != ranks && ranks < gpu.ranks();
        let reason = match team.always_splits {
            true => String::new(),
            false => format!(
                ": with this potential a rank is worth its halo from {} atoms. MOISSAN_RANKS=split uses all",
                fewest_atoms_a_rank(field)
            ),
        };
        is_news.then(|| format!("{atoms} atoms run on {ranks} of the {} ranks{reason}", gpu.ranks()))
    }

    /// The GPU for a system, and if it is split its domains and the atoms that each is to have room for. `skin` is one that has been forced.
    pub fn split(
        self,
        gpu: &Gpu,
        system: &System,
        encoding: &Encoding,
        field: &ForceField,
        skin: Option<f64>,
    ) -> Result<(Gpu, Option<(Domains, usize)>)> {
        if self.ranks == 1 || cfg!(target_family = "wasm") {
            return Ok((gpu.of_rank(0).for_atoms(system.atoms.len()), None));
        }
        if field.solver.is_some() {
            return Err(unsupported!("`kspace_style` cannot be split over {} ranks", self.ranks)
                .help("start one rank, or set MOISSAN_RANKS=first"));
        }
        let is_launched = gpu.team().is_some();
        let gpu = match gpu.team() {
            Some(_) => gpu.on_ranks(0..self.ranks),
            None => gpu.leading(&Team::of_threads::<Domain>(gpu, self.ranks)?),
        };
        // The lists may get any skin, and an anchor may be half of that from its atom.
        let skin = skin.unwrap_or(THICKEST_SKIN * encoding.cutoff);
        let depth = self.depths.with_skin(skin, encoding.cutoff).outer + 0.5 * skin;
        let (partition, slots) = Partition::new(system, encoding, self.ranks, 1.001 * depth);
        if is_launched && (slots * self.widest) as u64 > gpu.binding_limit() {
            let needed = for_bindings(&gpu, system.atoms.len(), self.widest).max(self.ranks + 1);
            return Err(error!(
                "on {} ranks, a rank's values for each atom do not fit a binding",
                self.ranks
            )
            .help(format!(
                "start about {needed} ranks, or one, which then splits the system on its own GPU"
            )));
        }
        Ok((gpu, Some((Domains { partition, depths: self.depths }, slots))))
    }
}
