//! A term's side of the GPU kernels. A term takes one or more *walks* over each atom's neighbours, each with its own cutoff and
//! its own list.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::Layout;
use super::spline::Spline;
use crate::error::{Result, error};
use crate::gpu::{Overrides, wgsl};
use crate::neighbor::Keeps;

#[derive(Clone)]
pub(crate) struct Walk {
    pub name: &'static str,
    /// The cutoff on the GPU, which may leave out terms too small for `f32`. It is 0 for a walk that only follows bonds.
    pub cutoff: f64,
    /// The skin that suits it in a large system of slow atoms, as a share of the cutoff.
    pub skin: f64,
    /// About the atom-steps a second that a fast GPU takes with it alone, which decides how far a system is split over ranks.
    pub rate: f64,
    /// From [`sum_scale`].
    pub sum_scale: f64,
    /// Functions that all of its kernels use, and their constants.
    pub common: Vec<Cow<'static, str>>,
    pub overrides: Overrides,
    pub way: Way,
    /// Bound as `tables`.
    pub tables: Vec<[f32; 4]>,
    /// Whether it binds `molecules`.
    pub reads_molecules: bool,
    /// For a force field that has no other walk.
    pub fast_path: Option<FastPath>,
}

/// How a walk goes, with the WGSL that the shared kernel for that way asks for.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    /// Each centre works out its terms from a short list, and adds forces to its neighbours: `wgsl/potential/terms.wgsl`.
    Centred(&'static str, Scratch),
    /// Each atom sums the forces of its pairs on itself: `wgsl/potential/gather.wgsl`.
    Gathered(&'static str),
    /// It only fills a table of bonds, for the term's later walks: `wgsl/neighbor/find_bonds.wgsl`. They all need
    /// `wgsl/neighbor/bonds.wgsl` among their common sources.
    Bonds(&'static str),
    /// Each centre has an energy of its own, from sums over its bonds: `wgsl/potential/learned/sites.wgsl`. Its common sources give that.
    Sites,
    /// The WGSL has an entry point of this name, which uses `wgsl/potential/deposit.wgsl`. It may go two bonds beyond a neighbour.
    Own(&'static str, &'static str),
}

impl Way {
    pub fn source(self) -> &'static str {
        match self {
            Self::Centred(source, _)
            | Self::Gathered(source)
            | Self::Bonds(source)
            | Self::Own(source, _) => source,
            Self::Sites => "",
        }
    }

    /// The entry point, and the shared WGSL that goes with it.
    pub(super) fn kernel(self) -> (&'static str, Vec<&'static str>) {
        const EACH_PAIR: &str = wgsl!("neighbor/each_pair");
        match self {
            Self::Centred(_, scratch) => (
                "scatter",
                vec![
                    wgsl!("neighbor/filter"),
                    wgsl!("potential/terms"),
                    wgsl!("potential/scatter"),
                    scratch.source(),
                ],
            ),
            Self::Gathered(_) => ("gather", vec![EACH_PAIR, wgsl!("potential/gather")]),
            Self::Bonds(_) => ("find_bonds", vec![EACH_PAIR, wgsl!("neighbor/find_bonds")]),
            Self::Sites => ("sites", vec![EACH_PAIR, wgsl!("potential/learned/sites")]),
            Self::Own(_, entry) => (entry, vec![EACH_PAIR]),
        }
    }

    pub(super) fn keeps(self) -> Keeps {
        match self {
            Self::Centred(_, Scratch::None) => Keeps::Pairs,
            Self::Centred(_, Scratch::Derived) => Keeps::Triplets { late_scratch: None },
            Self::Centred(_, Scratch::Stored(words)) => Keeps::Triplets { late_scratch: Some(words) },
            Self::Bonds(_) => Keeps::Bonds,
            Self::Sites => Keeps::Gradients,
            Self::Gathered(_) | Self::Own(..) => Keeps::Nothing,
        }
    }
}

impl Walk {
    /// One with energies near 1, and nothing else to it yet.
    pub fn new(name: &'static str, cutoff: f64, way: Way) -> Self {
        Self {
            name,
            cutoff,
            skin: 0.12,
            rate: 1e9,
            sum_scale: 1.0,
            common: Vec::new(),
            overrides: Overrides::new(),
            way,
            tables: Vec::new(),
            reads_molecules: false,
            fast_path: None,
        }
    }

    /// Adds splines to its tables, for `wgsl/potential/curves.wgsl` to find by their places here. Clones share their rows.
    pub(super) fn with_curves<'a>(mut self, curves: impl IntoIterator<Item = &'a Spline>) -> Self {
        let (curves, first) = (curves.into_iter().collect::<Vec<_>>(), self.tables.len());
        let (mut cubics, mut starts) = (Vec::new(), HashMap::new());
        for curve in &curves {
            let row = *starts.entry(curve.cubics.as_ptr()).or_insert_with(|| {
                cubics.extend(tables(curve.cubics.iter().copied()));
                first + curves.len() + cubics.len() - curve.cubics.len()
            });
            self.tables.extend(tables([[
                curve.start,
                curve.spacing.recip(),
                curve.cubics.len() as f64 - 1.0,
                row as f64,
            ]]));
        }
        self.tables.extend(cubics);
        self.common.push(wgsl!("potential/curves").into());
        Self { overrides: self.overrides.set("FIRST_CURVE", first as u32), ..self }
    }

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
    /// They are worked out once, and have room for so many more, the late scratch.
    Stored(u32),
}

impl Scratch {
    /// The WGSL that defines `scratch_at`, on the engine's lists.
    fn source(self) -> &'static str {
        match self {
            Self::None => wgsl!("potential/no_scratch"),
            Self::Derived => concat!(wgsl!("potential/no_scratch"), wgsl!("potential/derived_scratch")),
            Self::Stored(_) => wgsl!("potential/stored_scratch"),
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

/// The most rows that a walk's curves may have. Their places are `f32`s.
pub(super) const MAX_CURVE_ROWS: usize = 8_000_000;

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
