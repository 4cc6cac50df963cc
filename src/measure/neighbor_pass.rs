//! A compute's kernel over each atom's neighbours, to a cutoff of its own: the host's side of
//! `wgsl/measure/neighbor_pass.wgsl`. It sorts the atoms into bins of its own and keeps no list, so it never halts a run.

use super::{Handles, Scope};
use crate::error::Result;
use crate::gpu::{Buffer, Dispatch, Layout, wgsl};
use crate::neighbor::Grid;
use crate::potential::Parts;
use crate::state::{Entry, State};
use crate::system::Group;

const GROUP_SIZE: usize = 128;
/// The most turns of a thread's loops. lavapipe silently ends them after 65,535, and a GPU's driver would time out.
const MAX_TURNS_IN_SOFTWARE: f64 = 60_000.0;
const MAX_TURNS: f64 = 1e7;

/// The counts that fit a workgroup's memory.
const MAX_BINS: usize = 4000;

#[derive(Debug)]
pub(crate) struct NeighborPass {
    /// The compute's WGSL file.
    pub source: &'static str,
    /// The atoms that get values. The others get 0.
    pub group: Group,
    /// By default it is the force field's.
    pub cutoff: Option<f64>,
    /// The values for each atom.
    pub columns: usize,
    /// The counts of its histogram over all atoms.
    pub bins: usize,
    /// What the file finds in `parameters`.
    pub parameters: Vec<Entry>,
    /// The constants that the file needs.
    pub sizes: Vec<(&'static str, usize)>,
    /// About the most turns of its loops: for each neighbour, and for each atom besides.
    pub turns: [usize; 2],
    /// Whether single precision changes its results. `run 0` is where people look for exact numbers, so there the host takes it.
    pub is_rounded: bool,
    pub handle: Handles,
}

impl NeighborPass {
    fn cutoff_in(&self, scope: &Scope<'_>) -> f64 {
        self.cutoff.or(scope.names.cutoff).unwrap_or(f64::INFINITY)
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
        let cutoff = self.cutoff_in(scope);
        let images = (cutoff / state.encoding.period.widths() + 0.6).floor() * 2.0 + 1.0;
        // Atoms are hardly ever closer than a quarter of the force field's range.
        let candidates = (16.0 * cutoff / state.encoding.cutoff).powi(3).min(state.atoms() as f64);
        let turns =
            candidates * (2.0 + images.element_product() * (3 + self.turns[0]) as f64) + self.turns[1] as f64;
        let bytes = self.columns * state.atoms() * size_of::<Parts>();
        let takes_steps = scope.view().is_ok_and(|view| view.clock.span[0] < view.clock.span[1]);
        turns <= if state.gpu.is_software() { MAX_TURNS_IN_SOFTWARE } else { MAX_TURNS }
            && state.atoms() > 0
            && bytes <= state.gpu.binding_limit() as usize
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
        let grid = Grid::new(state, self.cutoff_in(scope), 0.0, &anchors)?;
        let (bins, parameters) = (
            Buffer::from_slice(gpu, "grid", &grid.layout.to_words())?,
            Buffer::from_slice(gpu, "parameters", &self.parameters)?,
        );
        let values = Buffer::zeroed(gpu, "per-atom values", self.columns * state.atoms())?;
        let sizes = self.sizes.iter().copied().chain([("COLUMNS", self.columns)]);
        let pass = grid
            .include(state.assembly("analysis"))
            .sources(&[wgsl!("measure/neighbor_pass"), self.source])
            .source(sizes.map(|(name, size)| format!("const {name} = {size}u;\n")).collect::<String>())
            .set("GROUP", self.group.0)
            .set("PERIODIC_AXES", scope.view()?.system.cell.periodic().bitmask())
            .set("BINS", self.bins as u32)
            .set("OFFSET", offset as u32)
            .bind("grid", &bins)
            .bind("parameters", &parameters)
            .bind("values", &values)
            .dispatch("neighbor_pass", state.atoms().div_ceil(GROUP_SIZE))?;
        Ok(([&grid.bin[..], &[pass]].concat(), values))
    }
}
