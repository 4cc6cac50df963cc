//! A compute's kernel over each atom's neighbours, to a cutoff of its own: the host's side of
//! `wgsl/measure/neighbor_pass.wgsl`. It sorts the atoms into bins of its own and keeps no list, so it never halts a run.

use std::sync::{Arc, OnceLock};

use super::{Compute, Handles, Names, Needs, Scope};
use crate::domain::{Demands, refresh_ghosts};
use crate::error::{Result, error};
use crate::gpu::{Buffer, Dispatch, Layout, wgsl};
use crate::neighbor::Grid;
use crate::ops::clear;
use crate::potential::{Parts, Quantity};
use crate::state::{Entry, State};
use crate::system::{Content, Group, System, Units};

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
        self.radius_in(scope.view()?.system, scope.names)
    }

    fn radius_in(self, system: &System, names: &Names) -> Result<f64> {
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
    /// The most that it lengthens a search which finds too few atoms, as a share.
    pub widening: f64,
    /// Whether an atom's values may depend on atoms at any distance. In a split system the host then works them out.
    pub is_global: bool,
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

    /// What the computes, and the system's columns, ask of the way in which a system is split.
    pub fn demands(&self, system: &System) -> Demands {
        let passes = self.passes.each(Handles::MAX);
        let local = passes.iter().filter(|pass| !pass.is_global);
        let of_compute =
            |compute: &Arc<dyn Compute>| Ok(compute.needs(self)? | self.needs(compute.formulas())?);
        let needs = self.computes.values().filter_map(|compute| Result::<Needs>::ok(of_compute(compute)));
        let of_potential = needs.flat_map(Needs::quantities).map(Quantity::planes);
        // A column of places takes as much as four planes.
        let of_columns =
            system.columns.in_use().filter(|column| column.content == Some(Content::Place)).map(|_| 4);
        let planes =
            of_potential.chain(of_columns).chain(local.clone().map(|pass| pass.columns + pass.scratch));
        Demands {
            depth: local.map(|pass| pass.depth(system, self)).fold(0.0, f64::max),
            widest: planes.max().unwrap_or(0) * size_of::<Parts>(),
        }
    }
}

impl NeighborPass {
    /// How far away the atoms may be that an atom's values depend on.
    fn depth(&self, system: &System, names: &Names) -> f64 {
        // The density may change in a run, but `Nearest` never goes beyond the potential's cutoff.
        let reach = if self.reach == Reach::Nearest { Reach::Potential } else { self.reach };
        let search = reach.radius_in(system, names).unwrap_or(0.0) * (1.0 + self.widening);
        search.max(self.further) * f64::from(1 + self.later_rounds)
    }

    pub(super) fn is_ready(&self) -> bool {
        self.parameters.get().is_some()
    }

    /// The entries of its planes. There is one more for each parameter.
    fn entries(&self, state: &State) -> usize {
        (self.columns + self.scratch) * state.slots() + self.parameters.get().map_or(0, Vec::len)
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
            && state.domains().is_none_or(|domains| {
                !self.is_global
                    && scope
                        .view()
                        .is_ok_and(|view| self.depth(view.system, scope.names) <= domains.depths.outer)
            })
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
        let anchors = Buffer::zeroed(gpu, "analysed positions", state.slots())?;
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
        // The step's end may have moved atoms, or changed their groups.
        let ghosts = refresh_ghosts(gpu, &[0, 1].map(|array| state.arrays()[array].buffer.binding()))?;
        let mut kernels = [&[ghosts], &grid.bin[..], &[clear(gpu, &[values.binding()])?]].concat();
        for round in 0..=self.later_rounds {
            kernels.push(
                assembly
                    .clone()
                    .set("ROUND", round)
                    .set("IS_LAST_ROUND", round == self.later_rounds)
                    .dispatch("neighbor_pass", state.slots().div_ceil(GROUP_SIZE))?,
            );
        }
        Ok((kernels, values))
    }
}
