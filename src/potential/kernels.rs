//! The kernels that turn a force field's terms into forces, energies and virials.

use super::long_range::Mesh;
use super::records::Records;
use super::{FastPath, ForceField, Pass, PathTables, Term, Walk, Way};
use crate::domain::Scope;
use crate::gpu::{Assembly, Buffer, Dispatch, Gpu, Layout, Overrides, Result, wgsl};
use crate::neighbor::{Capacity, Lists};
use crate::ops::clear;
use crate::state::{Encoding, Entry, State, TALLY_WORDS};
use crate::system::Splitting;

/// A term's sums over all atoms: its energy and the six components of its virial, times its factor; then what that factor has
/// taken off the energy, the two parts of [`TermEnergy`](super::TermEnergy), and its Coulomb energy times its factor. The step has only the
/// first seven.
pub(crate) const TOTALS: usize = 11;
const STEP_TOTALS: u32 = 7;

/// More than a new table of bonds has room for, in any real material.
const USUAL_BONDS: u32 = 12;

const OFF: u32 = 0;
const TOTAL: u32 = 1;
pub(super) const PER_ATOM: u32 = 2;
const CENTROID: u32 = 3;

/// The WGSL by which the general path's kernels add to sums.
pub(super) const DEPOSITING: [&str; 4] = [
    wgsl!("potential/measures"),
    wgsl!("potential/deposit"),
    wgsl!("potential/force_sums"),
    wgsl!("state/tally"),
];

/// What kernels are to work out, as in `wgsl/potential/measures.wgsl`, and the word that names them in a profile.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub label: &'static str,
    pub forces: bool,
    pub energy: u32,
    pub virial: u32,
}

/// An atom's number in a plane of `wgsl/potential/deposit.wgsl`.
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
    /// For each term in turn, and then for any long-range solver, [`TOTALS`] sums at an offset in the tick's slot.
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

/// A walk, and its parameters on the GPU.
struct Loaded {
    walk: Walk,
    tables: Buffer<[f32; 4]>,
    /// Its term's place in the force field, and the overrides for that term's factor.
    term: usize,
    factor: Overrides,
    scope: Scope,
}

impl Loaded {
    fn include<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        (self.walk.common.iter().cloned())
            .fold(assembly.source(wgsl!("lib/math")), Assembly::source)
            .set_all(&self.walk.overrides)
            .set("SUM_SCALE", self.walk.sum_scale)
            .bind("tables", &self.tables)
    }
}

pub(crate) struct ForceKernels {
    walks: Vec<Loaded>,
    terms: usize,
    /// The WGSL that says which of a term's elements an atom is.
    view_of_types: &'static str,
    workspace: Workspace,
    /// The long-range solver's, and the choices of functions that the device needs.
    mesh: Option<(Mesh, Overrides)>,
    sum_scale: f64,
    signature: u32,
}

/// A hash of a force field's parameters, elements and pairs of types.
fn signature(field: &ForceField, splitting: Option<Splitting>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for (term, walk) in field.walks() {
        hasher.update(walk.name.as_bytes());
        hasher.update(bytemuck::cast_slice(&walk.tables));
        hasher.update(bytemuck::cast_slice(&term.types().to_words()));
        if let Some(coulomb) = term.potential.coulomb() {
            hasher.update(format!("{coulomb:?}").as_bytes());
        }
        if term.factor != 1.0 {
            hasher.update(&term.factor.to_le_bytes());
        }
    }
    if let Some(Splitting { damping, solver, meshes: [mesh, _], .. }) = splitting {
        hasher.update(bytemuck::cast_slice(&[
            [damping, solver.cutoff, solver.slab.unwrap_or(0.0)],
            mesh.map(|size| size as f64),
        ]));
    }
    hasher.finalize()
}

fn fast_path<'a>(
    gpu: &Gpu,
    field: &'a ForceField,
    encoding: &Encoding,
    atoms: usize,
) -> Option<&'a FastPath> {
    let serves =
        |path: &&FastPath| (path.serves_thin_cells || !encoding.is_thin()) && path.records.suits(gpu, atoms);
    field.longest().fast_path.as_ref().filter(serves)
}

impl ForceKernels {
    /// The most bytes for each atom that one of their bindings must hold, with lists that have some capacity or are new.
    pub fn widest(
        gpu: &Gpu,
        field: &ForceField,
        encoding: &Encoding,
        atoms: usize,
        capacity: Option<Capacity>,
    ) -> usize {
        let finders = field.walks().enumerate().filter(|(_, (_, walk))| matches!(walk.way, Way::Bonds(_)));
        let bonds =
            finders.map(|(walk, _)| capacity.map_or(0, |capacity| capacity.neighbors[walk]).max(USUAL_BONDS));
        let of_forces = if fast_path(gpu, field, encoding, atoms).is_some() {
            size_of::<Entry>()
        } else {
            6 * size_of::<i32>()
        };
        bonds.map(|bonds| (1 + bonds as usize) * size_of::<Entry>()).fold(of_forces, usize::max)
    }

    /// `of_device` are the choices of functions that the device has been proved to need.
    pub fn new(
        state: &State,
        field: &ForceField,
        splitting: Option<Splitting>,
        of_device: &Overrides,
    ) -> Result<Self> {
        // A rank's kernels are those of the whole system.
        let (gpu, atoms, all_atoms) = (&state.gpu, state.room(), state.room().max(state.atoms()));
        let workspace = match fast_path(gpu, field, &state.encoding, all_atoms).cloned() {
            Some(mut path) => {
                let PathTables { words, overrides } =
                    path.tables.as_ref().map_or_else(Default::default, |made| (***made).clone());
                path.passes
                    .iter_mut()
                    .for_each(|pass| pass.overrides = overrides.clone().and(&pass.overrides));
                let records = Records::new(gpu, path.records, all_atoms, atoms)?;
                Workspace::Fast(path, records, Buffer::constant(gpu, "parameters", &words)?)
            }
            None => Workspace::General(Buffer::zeroed(gpu, "force sums", (3 * atoms).div_ceil(2))?),
        };
        let mut walks = Vec::new();
        for (term, Term { walks: of_term, factor, formula, .. }) in field.terms.iter().enumerate() {
            let word = field.terms[..term].iter().filter(|earlier| earlier.formula.is_some()).count() as i32;
            let factor = Overrides::new()
                .set("FACTOR", *factor)
                .set("FACTOR_WORD", if formula.is_some() { word } else { -1 });
            for walk in of_term.iter() {
                let walk = Walk { overrides: walk.overrides.clone().and(of_device), ..walk.clone() };
                let tables = Buffer::constant(gpu, "parameters", &walk.tables)?;
                let scope =
                    if field.terms[term].reach(&walk)[0] > 0.0 { Scope::Centres } else { Scope::Owned };
                walks.push(Loaded { walk, tables, term, factor: factor.clone(), scope });
            }
        }
        Ok(Self {
            walks,
            terms: field.terms.len(),
            view_of_types: match field.sole_term() {
                Some(_) => wgsl!("neighbor/all_types"),
                None => wgsl!("neighbor/some_types"),
            },
            workspace,
            mesh: splitting
                .map(|splitting| Mesh::new(gpu, splitting))
                .transpose()?
                .map(|mesh| (mesh, of_device.clone())),
            sum_scale: field.sum_scale(),
            signature: signature(field, splitting),
        })
    }

    /// The force field's terms, and one for any long-range solver.
    pub fn terms(&self) -> usize {
        self.terms + usize::from(self.mesh.is_some())
    }

    pub fn splitting(&self) -> Option<Splitting> {
        self.mesh.as_ref().map(|(mesh, _)| mesh.splitting)
    }

    /// What the numbers in planes of [`Parts`] have been multiplied by.
    pub fn sum_scale(&self) -> f64 {
        self.sum_scale
    }

    /// See [`signature`].
    pub fn signature(&self) -> u32 {
        self.signature
    }

    /// The general path's kernel for each walk in turn, and then the long-range solver's. `finish` completes one that adds to sums, given its term's place.
    fn general<'a>(
        &'a self,
        state: &'a State,
        lists: &Lists,
        wanted @ Wanted { label, forces, energy, virial }: Wanted,
        finish: impl Fn(Assembly<'a>, usize) -> Assembly<'a>,
    ) -> Result<Vec<Dispatch>> {
        let finish = |assembly, term| {
            finish(assembly, term).set("FORCES", forces).set("ENERGY", energy).set("VIRIAL", virial)
        };
        let mut dispatches = Vec::new();
        for (place, loaded @ Loaded { walk, term, factor, scope, .. }) in self.walks.iter().enumerate() {
            let (entry, shared) = walk.way.kernel();
            let assembly = match walk.way {
                Way::Bonds(_) => state.assembly(&format!("{} bonds", walk.name)),
                _ => finish(state.assembly(&format!("{} {label}", walk.name)), *term)
                    .sources(&DEPOSITING)
                    .set_all(factor),
            };
            let assembly =
                loaded.include(assembly).sources(&shared).sources(&[self.view_of_types, walk.way.source()]);
            let assembly =
                state.molecules().into_iter().fold(assembly, |assembly, ids| assembly.bind("molecules", ids));
            dispatches.extend(lists.dispatches(place, *scope, assembly, entry)?);
        }
        if let Some((mesh, of_device)) = &self.mesh {
            let numbers = |assembly: Assembly<'a>| {
                assembly.source(wgsl!("lib/math")).set_all(of_device).set("SUM_SCALE", self.sum_scale)
            };
            dispatches.extend(
                mesh.dispatches(state, lists, wanted, numbers, |assembly| finish(assembly, self.terms))?,
            );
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
        let (Workspace::Fast(_, records, tables), loaded) = (&self.workspace, &self.walks[0]) else {
            return Ok(Vec::new());
        };
        let assembly = loaded
            .include(state.assembly(loaded.walk.name))
            .source(self.view_of_types)
            .sources(&pass.sources);
        let assembly =
            records.to_write(assembly, pass.only_record).set_all(&pass.overrides).bind("path_tables", tables);
        // The pass that has the virial has the forces, which only an atom's owner needs.
        lists.dispatches(
            0,
            if pass.sums_virial { Scope::Owned } else { Scope::Centres },
            finish(assembly),
            pass.entry,
        )
    }

    /// What must run before a step kernel can call `potential_force`. Together they can add the virial to the
    /// step's sums 1 to 6.
    pub fn prepare(&self, state: &State, lists: &Lists, virial: bool) -> Result<Vec<Dispatch>> {
        let path = match &self.workspace {
            Workspace::Fast(path, ..) => path,
            Workspace::General(sums) => {
                let wanted = Wanted {
                    label: "forces",
                    forces: true,
                    energy: OFF,
                    virial: if virial { TOTAL } else { OFF },
                };
                return self.general(state, lists, wanted, |assembly, _| {
                    assembly.set("TALLIES", STEP_TOTALS).bind("accumulators", sums)
                });
            }
        };
        let mut dispatches = Vec::new();
        for pass in &path.passes {
            dispatches.extend(self.pass(state, lists, pass, |assembly| match pass.sums_virial {
                true => assembly.set("STEP_VIRIAL", virial).set("TALLIES", STEP_TOTALS),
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
                records.to_read(self.walks[0].include(assembly)).sources(&path.gather)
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
        let mut recorder = gpu.recorder();
        recorder.dispatch(&self.clearing(gpu)?);
        recorder.submit()
    }

    /// The kernel for that, which also drops the forces on ghosts.
    pub fn clearing(&self, gpu: &Gpu) -> Result<Dispatch> {
        let Workspace::General(sums) = &self.workspace else { return Ok(Dispatch::default()) };
        clear(gpu, &[sums.binding()])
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
        (label, energy, virial): (&'static str, u32, u32),
        offset: Option<usize>,
        planes: &'a Buffer<Parts>,
    ) -> Result<Vec<Dispatch>> {
        let place = |assembly: Assembly<'a>, term: usize| {
            assembly
                .set("TALLIES", TOTALS as u32)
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
                place(assembly, 0)
            })?);
            return Ok(dispatches);
        }
        self.general(state, lists, Wanted { label, forces: false, energy, virial }, place)
    }
}
