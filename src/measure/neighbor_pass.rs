//! A compute's kernel over each atom's neighbours, to a cutoff of its own: the host's side of
//! `wgsl/measure/neighbor_pass.wgsl`. It sorts the atoms into bins of its own and keeps no list, so it never halts a run.

use std::sync::{Arc, OnceLock};

use super::{Handles, Names, Scope};
use crate::error::{Result, error};
use crate::gpu::{Buffer, Dispatch, Layout, wgsl};
use crate::neighbor::Grid;
use crate::ops::clear;
use crate::potential::Parts;
use crate::state::{Entry, State};
use crate::system::{Group, System, Units};

const GROUP_SIZE: usize = 128;
/// The most turns of a thread's loops. lavapipe silently ends them after 65,535, and a GPU's driver would time out.
const MAX_TURNS_IN_SOFTWARE: f64 = 60_000.0;
const MAX_TURNS: f64 = 1e7;

/// The counts that fit a workgroup's memory.
const MAX_BINS: usize = 4000;

/// How far a kernel searches, which its bins are made for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Reach {
    Own(f64),
    #[default]
    Potential,
    /// The potential's cutoff and the script's skin.
    Lists,
    /// Far enough for about twenty atoms at the mean density, but not beyond the potential's cutoff.
    Nearest,
}

impl Reach {
    pub fn own_or_usual(cutoff: Option<f64>) -> Self {
        cutoff.map_or(Self::Potential, Self::Own)
    }

    pub fn radius(self, scope: &Scope<'_>) -> Result<f64> {
        let (names, system) = (scope.names, scope.view()?.system);
        let radius = match self {
            Self::Own(cutoff) => Some(cutoff),
            Self::Potential => names.cutoff,
            Self::Lists => names.cutoff.map(|cutoff| {
                cutoff + names.skin.unwrap_or(if system.units == Units::Lj { 0.3 } else { 2.0 })
            }),
            Self::Nearest => {
                let by_density = (5.0 * system.cell.volume() / system.atoms.len().max(1) as f64).cbrt();
                Some(by_density.min(names.cutoff.unwrap_or(f64::INFINITY)))
            }
        };
        radius.ok_or_else(|| error!("it goes by the potential's cutoff, and there is no potential"))
    }
}

#[derive(Debug, Default)]
pub(crate) struct NeighborPass {
    /// The compute's WGSL files.
    pub sources: &'static [&'static str],
    /// The atoms that it analyses. The others get 0.
    pub group: Group,
    pub reach: Reach,
    /// The longest cutoff that it may search to besides.
    pub further: f64,
    /// The values for each atom, and the planes that it needs besides.
    pub columns: usize,
    pub scratch: usize,
    /// How many times it runs again, with `ROUND` counted up.
    pub later_rounds: u32,
    /// The counts of its histogram over all atoms.
    pub bins: usize,
    /// What the files find in `parameters`. The pass is not ready without them.
    pub parameters: OnceLock<Vec<Entry>>,
    /// The constants that the files need.
    pub sizes: Vec<(&'static str, usize)>,
    /// About the most turns of its loops: for each neighbour, and for each atom besides.
    pub turns: [usize; 2],
    /// Whether single precision changes its results. `run 0` is where people look for exact numbers, so there the host takes it.
    pub is_rounded: bool,
    /// What else must hold of the system for the GPU to take it.
    pub condition: Option<fn(&System) -> bool>,
    pub handle: Handles,
}

impl Names {
    /// Gives a pass its handle, for as long as it lasts.
    pub(super) fn add_pass(&self, pass: NeighborPass) -> Arc<NeighborPass> {
        self.passes.add(|handle| NeighborPass { handle, ..pass })
    }
}

impl NeighborPass {
    pub(super) fn is_ready(&self) -> bool {
        self.parameters.get().is_some()
    }

    /// The entries of its planes. There is one more for each parameter.
    fn entries(&self, state: &State) -> usize {
        (self.columns + self.scratch) * state.atoms() + self.parameters.get().map_or(0, Vec::len)
    }

    /// The words that its histogram takes in a sample.
    pub(super) fn words(&self) -> usize {
        2 * self.bins
    }

    pub(super) fn decode(&self, words: &[u32]) -> Vec<f64> {
        words[..self.words()]
            .chunks(2)
            .map(|count| f64::from(count[0]) + f64::from(count[1]) * 2f64.powi(32))
            .collect()
    }

    /// Whether the GPU is to take it. If not, the host works the compute's values out.
    pub(super) fn fits(&self, state: &State, scope: &Scope<'_>) -> bool {
        let cutoff = self.reach.radius(scope).unwrap_or(f64::INFINITY).max(self.further);
        let images = (cutoff / state.encoding.period.widths() + 0.6).floor() * 2.0 + 1.0;
        // Atoms are hardly ever closer than a quarter of the force field's range.
        let candidates = (16.0 * cutoff / state.encoding.cutoff).powi(3).min(state.atoms() as f64);
        let turns =
            candidates * (2.0 + images.element_product() * (3 + self.turns[0]) as f64) + self.turns[1] as f64;
        let bytes = (self.entries(state) * size_of::<Parts>())
            .max(self.parameters.get().map_or(0, |rows| size_of_val(&rows[..])));
        let takes_steps = scope.view().is_ok_and(|view| view.clock.span[0] < view.clock.span[1]);
        turns <= if state.gpu.is_software() { MAX_TURNS_IN_SOFTWARE } else { MAX_TURNS }
            && state.atoms() > 0
            && bytes <= state.gpu.binding_limit() as usize
            && self.is_ready()
            && self.condition.is_none_or(|holds| scope.view().is_ok_and(|view| holds(view.system)))
            && self.bins <= MAX_BINS
            && (takes_steps || !self.is_rounded)
    }

    /// Its kernels, and the planes that they write: one for each column, of floats in the first word of each entry. The
    /// histogram goes to an offset in the sample's slot.
    pub(super) fn kernels(
        &self,
        state: &State,
        scope: &Scope<'_>,
        offset: usize,
    ) -> Result<(Vec<Dispatch>, Buffer<Parts>)> {
        let gpu = &state.gpu;
        let anchors = Buffer::zeroed(gpu, "analysed positions", state.atoms())?;
        let grid = Grid::new(state, self.reach.radius(scope)?, 0.0, &anchors)?;
        let bins = Buffer::from_slice(gpu, "grid", &grid.layout.to_words())?;
        let parameters =
            Buffer::from_slice(gpu, "parameters", self.parameters.get().map_or(&[], Vec::as_slice))?;
        let values = Buffer::zeroed(gpu, "per-atom values", self.entries(state))?;
        let sizes = self.sizes.iter().copied().chain([("COLUMNS", self.columns)]);
        let assembly = grid
            .include(state.assembly("analysis"))
            .source(wgsl!("measure/neighbor_pass"))
            .sources(self.sources)
            .source(sizes.map(|(name, size)| format!("const {name} = {size}u;\n")).collect::<String>())
            .set("GROUP", self.group.0)
            .set("PERIODIC_AXES", scope.view()?.system.cell.periodic().bitmask())
            .set("BINS", self.bins as u32)
            .set("OFFSET", offset as u32)
            .bind("grid", &bins)
            .bind("parameters", &parameters)
            .bind("values", &values);
        let mut kernels = [&grid.bin[..], &[clear(gpu, &[values.binding()])?]].concat();
        for round in 0..=self.later_rounds {
            kernels.push(
                assembly
                    .clone()
                    .set("ROUND", round)
                    .dispatch("neighbor_pass", state.atoms().div_ceil(GROUP_SIZE))?,
            );
        }
        Ok((kernels, values))
    }
}
