//! The kernels that turn a force field's terms into forces, energies and virials.

use super::records::Records;
use super::{FastPath, ForceField, Pass, PathTables, Term, TermKernels};
use crate::gpu::{Assembly, Buffer, Dispatch, Gpu, Layout, Overrides, Result, wgsl};
use crate::neighbor::Lists;
use crate::ops::clear;
use crate::state::{Entry, State, TALLY_WORDS};

/// A term's sums over all atoms: its energy, and the six components of its virial.
pub(crate) const TOTALS: usize = 7;

const OFF: u32 = 0;
const TOTAL: u32 = 1;
const PER_ATOM: u32 = 2;
const CENTROID: u32 = 3;

/// An atom's number in a plane of `wgsl/potential/scatter.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Parts {
    rest: i32,
    whole: i32,
}

impl Parts {
    /// For a plane that has a float in the first word of each entry instead.
    pub fn float(self) -> f64 {
        f32::from_bits(self.rest as u32).into()
    }

    pub fn value(self) -> f64 {
        f64::from(self.whole) + f64::from(self.rest) / f64::from(1 << 22)
    }
}

/// What a measuring kernel gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quantity {
    /// For each term in turn, [`TOTALS`] sums at an offset in the tick's slot.
    Totals,
    /// A plane of [`Parts`].
    Energies,
    /// That plane, then six for the virials.
    Virials,
    /// That plane, then nine for the virials about centroids.
    Centroids,
}

impl Quantity {
    pub fn planes(self) -> usize {
        [0, 1, 7, 10][self as usize]
    }
}

enum Workspace {
    /// With the path's own tables, whose constants its passes have been given.
    Fast(FastPath, Records, Buffer<u32>),
    /// Six planes of words for the forces.
    General(Buffer<Entry>),
}

/// A term's kernels, and its parameters on the GPU.
struct Loaded {
    kernels: TermKernels,
    tables: Buffer<[f32; 4]>,
}

impl Loaded {
    fn include<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        (self.kernels.common.iter().cloned())
            .fold(assembly.source(wgsl!("lib/math")), Assembly::source)
            .set_all(&self.kernels.overrides)
            .set("SUM_SCALE", self.kernels.sum_scale)
            .bind("tables", &self.tables)
    }
}

pub(crate) struct ForceKernels {
    terms: Vec<Loaded>,
    /// The WGSL that says which of a term's elements an atom is.
    view_of_types: &'static str,
    workspace: Workspace,
    sum_scale: f64,
    signature: u32,
}

/// A hash of a force field's parameters, elements and pairs of types.
fn signature(field: &ForceField) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for term in &field.terms {
        hasher.update(term.kernels.name.as_bytes());
        hasher.update(bytemuck::cast_slice(&term.kernels.tables));
        hasher.update(bytemuck::cast_slice(&term.usage().types.to_words()));
    }
    hasher.finalize()
}

impl ForceKernels {
    /// `of_device` are the choices of functions that the device has been proved to need.
    pub fn new(state: &State, field: &ForceField, of_device: &Overrides) -> Result<Self> {
        let (gpu, atoms, is_thick) = (&state.gpu, state.room(), !state.encoding.is_thin());
        let serves = |path: &FastPath| (path.serves_thin_cells || is_thick) && path.records.suits(gpu, atoms);
        let workspace = match field.sole_term().and_then(|term| term.kernels.fast_path.clone()).filter(serves)
        {
            Some(mut path) => {
                let PathTables { words, overrides } =
                    path.tables.as_ref().map_or_else(Default::default, |made| (***made).clone());
                path.passes
                    .iter_mut()
                    .for_each(|pass| pass.overrides = overrides.clone().and(&pass.overrides));
                let records = Records::new(gpu, path.records, atoms)?;
                Workspace::Fast(path, records, Buffer::from_slice(gpu, "parameters", &words)?)
            }
            None => Workspace::General(Buffer::zeroed(gpu, "force sums", (3 * atoms).div_ceil(2))?),
        };
        let load = |Term { kernels, .. }: &Term| {
            let kernels =
                TermKernels { overrides: kernels.overrides.clone().and(of_device), ..kernels.clone() };
            Ok(Loaded { tables: Buffer::from_slice(gpu, "parameters", &kernels.tables)?, kernels })
        };
        Ok(Self {
            terms: field.terms.iter().map(load).collect::<Result<_>>()?,
            view_of_types: match field.sole_term() {
                Some(_) => wgsl!("potential/sole_term"),
                None => wgsl!("potential/one_of_terms"),
            },
            workspace,
            sum_scale: field.sum_scale(),
            signature: signature(field),
        })
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    /// What the numbers in planes of [`Parts`] have been multiplied by.
    pub fn sum_scale(&self) -> f64 {
        self.sum_scale
    }

    /// See [`signature`].
    pub fn signature(&self) -> u32 {
        self.signature
    }

    /// The general path's kernel for each term in turn. `finish` completes it, given the term's place.
    fn scatter<'a>(
        &'a self,
        state: &'a State,
        lists: &Lists,
        label: &str,
        finish: impl Fn(Assembly<'a>, usize) -> Assembly<'a>,
    ) -> Result<Vec<Dispatch>> {
        let shared = [
            wgsl!("neighbor/filter"),
            wgsl!("potential/terms"),
            wgsl!("potential/scatter"),
            wgsl!("potential/force_sums"),
            wgsl!("state/tally"),
            self.view_of_types,
        ];
        let mut dispatches = Vec::new();
        for (place, term @ Loaded { kernels, .. }) in self.terms.iter().enumerate() {
            let assembly = state.assembly(&format!("{} {label}", kernels.name)).set("TALLIES", TOTALS as u32);
            let assembly =
                term.include(assembly).sources(&shared).sources(&[kernels.terms, kernels.scratch.source()]);
            dispatches.extend(lists.dispatches(place, finish(assembly, place), "scatter")?);
        }
        Ok(dispatches)
    }

    /// One of a fast path's passes. `finish` completes it.
    fn pass<'a>(
        &'a self,
        state: &'a State,
        lists: &Lists,
        pass: &Pass,
        finish: impl Fn(Assembly<'a>) -> Assembly<'a>,
    ) -> Result<Vec<Dispatch>> {
        let (Workspace::Fast(_, records, tables), term) = (&self.workspace, &self.terms[0]) else {
            return Ok(Vec::new());
        };
        let assembly =
            term.include(state.assembly(term.kernels.name)).source(self.view_of_types).sources(&pass.sources);
        let assembly =
            records.to_write(assembly, pass.only_record).set_all(&pass.overrides).bind("path_tables", tables);
        lists.dispatches(0, finish(assembly), pass.entry)
    }

    /// What must run before a step kernel can call `potential_force`. Together they can add the virial to the
    /// step's sums 1 to 6.
    pub fn prepare(&self, state: &State, lists: &Lists, virial: bool) -> Result<Vec<Dispatch>> {
        let path = match &self.workspace {
            Workspace::Fast(path, ..) => path,
            Workspace::General(sums) => {
                return self.scatter(state, lists, "forces", |assembly, _| {
                    assembly.set("VIRIAL", if virial { TOTAL } else { OFF }).bind("accumulators", sums)
                });
            }
        };
        let mut dispatches = Vec::new();
        for pass in &path.passes {
            dispatches.extend(self.pass(state, lists, pass, |assembly| match pass.sums_virial {
                true => assembly.set("STEP_VIRIAL", virial).set("TALLIES", TOTALS as u32),
                false => assembly,
            })?);
        }
        Ok(dispatches)
    }

    /// Whether the step's kernel walks the atoms' neighbours, and so needs their lanes and short lists.
    pub fn step_visits_neighbors(&self) -> bool {
        matches!(&self.workspace, Workspace::Fast(path, ..) if path.pairs.is_none())
    }

    /// Gives a step kernel `potential_force`: fused with it on a fast path, and otherwise the sum that the terms have left.
    pub fn include<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        match &self.workspace {
            Workspace::Fast(path, records, _) => {
                records.to_read(self.terms[0].include(assembly)).sources(&path.gather)
            }
            Workspace::General(sums) => assembly
                .sources(&[
                    wgsl!("potential/collect"),
                    wgsl!("potential/force_sums"),
                    wgsl!("dynamics/stored_position"),
                ])
                .set("SUM_SCALE", self.sum_scale)
                .bind("accumulators", sums),
        }
    }

    /// Drops what a halted tick left half done.
    pub fn clear(&self, gpu: &Gpu) -> Result<()> {
        let Workspace::General(sums) = &self.workspace else { return Ok(()) };
        let mut recorder = gpu.recorder();
        recorder.dispatch(&clear(gpu, &[sums.binding()])?);
        recorder.submit()
    }

    /// The kernels that add the energy to the step's first sum.
    pub fn sum_energy(&self, state: &State, lists: &Lists) -> Result<Vec<Dispatch>> {
        let unused = Buffer::zeroed(&state.gpu, "per-atom values", 0)?;
        self.measuring(state, lists, ("energy", TOTAL, OFF), None, &unused)
    }

    /// The kernels that measure a quantity, adding any per-atom values into `planes`. They change no state.
    pub fn measure(
        &self,
        state: &State,
        lists: &Lists,
        quantity: Quantity,
        offset: usize,
        planes: &Buffer<Parts>,
    ) -> Result<Vec<Dispatch>> {
        let wanted = match quantity {
            Quantity::Totals => ("totals", TOTAL, TOTAL),
            Quantity::Energies => ("energies", PER_ATOM, OFF),
            Quantity::Virials => ("virials", PER_ATOM, PER_ATOM),
            Quantity::Centroids => ("centroid virials", PER_ATOM, CENTROID),
        };
        self.measuring(state, lists, wanted, Some(offset), planes)
    }

    /// Totals go to an offset in the tick's slot, or else to the step's own sums.
    fn measuring<'a>(
        &'a self,
        state: &'a State,
        lists: &Lists,
        (label, energy, virial): (&str, u32, u32),
        offset: Option<usize>,
        planes: &'a Buffer<Parts>,
    ) -> Result<Vec<Dispatch>> {
        let place = |assembly: Assembly<'a>, term: usize| {
            assembly
                .set("FOR_STEP", offset.is_none())
                .set("SUMS_OFFSET", (offset.unwrap_or(0) + term * TOTALS * TALLY_WORDS) as u32)
                .bind("accumulators", planes)
        };
        if let Workspace::Fast(FastPath { passes, pairs: Some(pull), .. }, ..) = &self.workspace
            && let ([earlier @ .., forces], true) = (&passes[..], virial != CENTROID)
        {
            let mut dispatches = Vec::new();
            for pass in earlier {
                dispatches.extend(self.pass(state, lists, pass, |assembly| assembly)?);
            }
            let shared = [wgsl!("neighbor/visit"), wgsl!("potential/pair_measures"), wgsl!("state/tally")];
            let measures =
                Pass { sources: [&shared[..], pull].concat(), entry: "pair_measures", ..forces.clone() };
            dispatches.extend(self.pass(state, lists, &measures, |assembly| {
                let assembly = assembly.set("PER_ATOM", energy == PER_ATOM).set("VIRIAL", virial != OFF);
                place(assembly.set("TALLIES", TOTALS as u32), 0)
            })?);
            return Ok(dispatches);
        }
        self.scatter(state, lists, label, |assembly, term| {
            place(assembly.set("FORCES", false).set("ENERGY", energy).set("VIRIAL", virial), term)
        })
    }
}
