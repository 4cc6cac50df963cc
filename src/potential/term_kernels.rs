//! A term's side of the GPU kernels.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use super::Layout;
use crate::error::{Result, error};
use crate::gpu::{Overrides, wgsl};

#[derive(Clone)]
pub(crate) struct TermKernels {
    pub name: &'static str,
    /// The cutoff on the GPU, which may leave out terms too small for `f32`.
    pub cutoff: f64,
    /// The skin that suits it in a large system of slow atoms, as a share of the cutoff.
    pub skin: f64,
    /// From [`sum_scale`].
    pub sum_scale: f64,
    /// Functions that all of its kernels use, and their constants.
    pub common: Vec<Cow<'static, str>>,
    pub overrides: Overrides,
    /// Defines what `wgsl/potential/terms.wgsl` asks for.
    pub terms: &'static str,
    pub scratch: Scratch,
    /// Bound as `tables`.
    pub tables: Vec<[f32; 4]>,
    pub fast_path: Option<FastPath>,
}

impl TermKernels {
    /// Refuses a potential that is so weak that its energies would be rounded away.
    pub fn check_strength(&self) -> Result<()> {
        if self.sum_scale <= sum_scale(WEAKEST, 1.0) {
            return Ok(());
        }
        Err(error!("the potential is too weak for the GPU's sums: its energies are under {WEAKEST:e}")
            .help("use units in which they are nearer to 1"))
    }
}

/// How the terms of one neighbour learn of its centre's other neighbours: by four numbers each, from `neighbor_scratch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scratch {
    /// They do not.
    None,
    /// They are worked out each time, which takes no memory.
    Derived,
    /// They are worked out once, and have room for two more, the late scratch.
    Stored,
}

impl Scratch {
    /// The WGSL that defines `scratch_at`, on the engine's lists.
    pub(super) fn source(self) -> &'static str {
        match self {
            Self::None => wgsl!("potential/no_scratch"),
            Self::Derived => concat!(wgsl!("potential/no_scratch"), wgsl!("potential/derived_scratch")),
            Self::Stored => wgsl!("potential/stored_scratch"),
        }
    }
}

/// Forces without atomics: some kernels leave records for each atom, and the step gathers from those.
#[derive(Clone)]
pub(crate) struct FastPath {
    pub passes: Vec<Pass>,
    /// Defines what `wgsl/dynamics/step.wgsl` asks of the potential.
    pub gather: Vec<&'static str>,
    pub records: Layout,
    /// See [`Usage::differs_by_element`](crate::neighbor::Usage::differs_by_element).
    pub differs_by_element: bool,
    /// What its kernels find in `system.constants`, since the step has no binding to spare for `tables`.
    pub constants: Vec<[f32; 4]>,
    /// Whether it serves a cell thinner than twice the cutoff.
    pub serves_thin_cells: bool,
    /// If it is [`Self::of_pairs`], the sources that give `pull`.
    pub pairs: Option<Vec<&'static str>>,
    /// Tables that only its passes use.
    pub tables: Option<Arc<LazyPathTables>>,
}

/// They are made when a GPU first needs them.
type LazyPathTables = LazyLock<PathTables, Box<dyn FnOnce() -> PathTables + Send>>;

#[derive(Clone, Default)]
pub(crate) struct PathTables {
    /// Bound as `path_tables`.
    pub words: Vec<u32>,
    pub overrides: Overrides,
}

/// A kernel that calls `set_record`.
#[derive(Clone)]
pub(crate) struct Pass {
    pub sources: Vec<&'static str>,
    pub entry: &'static str,
    pub overrides: Overrides,
    /// Whether it, rather than the step, sums the virial for a barostat.
    pub sums_virial: bool,
    /// The record that it sets, unless it sets all. The others are bound for reading, which is faster.
    pub only_record: Option<usize>,
}

impl FastPath {
    /// For forces along the lines between atoms, taken straight from the lists. `pull` defines what
    /// `wgsl/potential/pair_forces.wgsl` and `pair_measures.wgsl` ask for, and `first` may leave a second record an atom for it.
    pub fn of_pairs(first: Option<Pass>, pull: &[&'static str]) -> Self {
        let sources =
            [&[wgsl!("neighbor/visit"), wgsl!("potential/pair_forces"), wgsl!("state/tally")], pull].concat();
        let forces = Pass {
            sources,
            entry: "pair_forces",
            overrides: Overrides::new().set("FINDS_OVERLAPS", first.is_none()),
            sums_virial: true,
            only_record: Some(0),
        };
        Self {
            records: Layout::Apart(1 + usize::from(first.is_some())),
            differs_by_element: false,
            passes: first.into_iter().chain([forces]).collect(),
            gather: vec![wgsl!("potential/recorded_force"), wgsl!("dynamics/stored_position")],
            constants: Vec::new(),
            serves_thin_cells: false,
            pairs: Some(pull.to_vec()),
            tables: None,
        }
    }
}

/// The weakest potential that the GPU's sums over atoms, which end at 2⁻⁴⁴, can resolve.
const WEAKEST: f64 = 1e-10;

/// The power of two that terms are multiplied by before they are summed to 2⁻²², in a potential whose strongest pair
/// has about this energy and this length. Weak pairs need finer sums, but atoms that overlap need the range.
pub(super) fn sum_scale(energy: f64, length: f64) -> f64 {
    let strength = energy * (8.0 / length).min(1.0);
    let wanted = energy.recip().min(16.0).max(if strength > 0.0 { (16.0 * strength).recip() } else { 0.0 });
    wanted.log2().floor().max(0.0).exp2()
}

/// Rows of parameters as the kernels take them.
pub(super) fn tables(rows: impl IntoIterator<Item = [f64; 4]>) -> Vec<[f32; 4]> {
    rows.into_iter().map(|row| row.map(|value| value as f32)).collect()
}
