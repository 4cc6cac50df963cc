//! A compute's kernel over each atom's neighbours, to a cutoff of its own: the host's side of
//! `wgsl/measure/neighbor_pass.wgsl`. It sorts the atoms into bins of its own and keeps no list, so it never halts a run.

use super::Handles;
use crate::error::Result;
use crate::gpu::{Buffer, Dispatch, Layout, wgsl};
use crate::neighbor::Grid;
use crate::potential::Parts;
use crate::state::{Entry, State};
use crate::system::{Cell, Group};

const GROUP_SIZE: usize = 128;
/// The most turns of a thread's loops. lavapipe silently ends them after 65,535, and a GPU's driver would time out.
const MAX_TURNS_IN_SOFTWARE: f64 = 60_000.0;
const MAX_TURNS: f64 = 1e7;

#[derive(Debug)]
pub(crate) struct NeighborPass {
    /// The compute's WGSL file.
    pub source: &'static str,
    /// The atoms that get values. The others get 0.
    pub group: Group,
    pub cutoff: f64,
    /// The values for each atom.
    pub columns: usize,
    /// What the file finds in `parameters`.
    pub parameters: Vec<Entry>,
    pub handle: Handles,
}

impl NeighborPass {
    /// Whether the GPU can take it. If not, the host works the compute's values out.
    pub(super) fn fits(&self, state: &State) -> bool {
        let images = (self.cutoff / state.encoding.period.widths() + 0.6).floor() * 2.0 + 1.0;
        // Atoms are hardly ever closer than a quarter of the force field's range.
        let candidates = (16.0 * self.cutoff / state.encoding.cutoff).powi(3).min(state.atoms() as f64);
        let turns = candidates * (2.0 + images.element_product() * (3 + self.columns) as f64);
        let bytes = self.columns * state.atoms() * size_of::<Parts>();
        turns <= if state.gpu.is_software() { MAX_TURNS_IN_SOFTWARE } else { MAX_TURNS }
            && (1..=state.gpu.binding_limit() as usize).contains(&bytes)
    }

    /// Its kernels, and the planes that they write: one for each column, of floats in the first word of each entry.
    pub(super) fn kernels(&self, state: &State, cell: &Cell) -> Result<(Vec<Dispatch>, Buffer<Parts>)> {
        let gpu = &state.gpu;
        let anchors = Buffer::zeroed(gpu, "analysed positions", state.atoms())?;
        let grid = Grid::new(state, self.cutoff, 0.0, &anchors)?;
        let (bins, parameters) = (
            Buffer::from_slice(gpu, "grid", &grid.layout.to_words())?,
            Buffer::from_slice(gpu, "parameters", &self.parameters)?,
        );
        let values = Buffer::zeroed(gpu, "per-atom values", self.columns * state.atoms())?;
        let pass = grid
            .include(state.assembly("analysis"))
            .sources(&[wgsl!("measure/neighbor_pass"), self.source])
            .source(format!("const COLUMNS = {}u;", self.columns))
            .set("GROUP", self.group.0)
            .set("PERIODIC_AXES", cell.periodic().bitmask())
            .bind("grid", &bins)
            .bind("parameters", &parameters)
            .bind("values", &values)
            .dispatch("neighbor_pass", state.atoms().div_ceil(GROUP_SIZE))?;
        Ok(([&grid.bin[..], &[pass]].concat(), values))
    }
}
