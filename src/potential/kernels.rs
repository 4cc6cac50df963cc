//! The kernels that turn a potential's physics into forces, energies and virials.

use super::records::Records;
use super::{FastPath, Physics};
use crate::gpu::{Assembly, Buffer, Dispatch, Gpu, Result, wgsl};
use crate::neighbor::Lists;
use crate::ops::clear;
use crate::state::{Entry, State};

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
    pub fn value(self) -> f64 {
        f64::from(self.whole) + f64::from(self.rest) / f64::from(1 << 22)
    }
}

/// What a measuring kernel gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quantity {
    /// Seven sums at an offset in the tick's slot: the energy and the virial.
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
    Fast(FastPath, Records),
    /// Six planes of words for the forces.
    General(Buffer<Entry>),
}

pub(crate) struct ForceKernels {
    physics: Physics,
    tables: Buffer<[f32; 4]>,
    workspace: Workspace,
}

impl ForceKernels {
    pub fn new(state: &State, mut physics: Physics) -> Result<Self> {
        let (gpu, atoms, is_thick) = (&state.gpu, state.atoms(), !state.frame.is_thin());
        let serves = |path: &FastPath| (path.serves_thin_cells || is_thick) && path.records.suits(gpu, atoms);
        let workspace = match physics.fast_path.take().filter(serves) {
            Some(path) => {
                Records::new(gpu, path.records, atoms).map(|records| Workspace::Fast(path, records))?
            }
            None => Workspace::General(Buffer::zeroed(gpu, "force sums", (3 * atoms).div_ceil(2))?),
        };
        Ok(Self { tables: Buffer::from_slice(gpu, "parameters", &physics.tables)?, physics, workspace })
    }

    /// What the numbers in planes of [`Parts`] have been multiplied by.
    pub fn sum_scale(&self) -> f64 {
        self.physics.sum_scale
    }

    fn with_physics<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        assembly
            .sources(&[wgsl!("lib/math"), self.physics.common])
            .set_all(&self.physics.overrides)
            .set("SUM_SCALE", self.sum_scale())
            .bind("tables", &self.tables)
    }

    fn scatter<'a>(&'a self, state: &'a State, label: &str) -> Assembly<'a> {
        let shared = [
            wgsl!("neighbor/filter"),
            wgsl!("potential/terms"),
            wgsl!("potential/scatter"),
            wgsl!("potential/force_sums"),
            wgsl!("state/tally"),
        ];
        let assembly = state.assembly(&format!("{} {label}", self.physics.name)).set("TALLIES", 7);
        self.with_physics(assembly)
            .sources(&shared)
            .sources(&[self.physics.terms, self.physics.notes.source()])
    }

    /// What must run before a step kernel can call `potential_force`. Together they can add the virial to the
    /// step's sums 1 to 6.
    pub fn prepare(&self, state: &State, lists: &Lists, virial: bool) -> Result<Vec<Dispatch>> {
        let (path, records) = match &self.workspace {
            Workspace::Fast(path, records) => (path, records),
            Workspace::General(sums) => {
                let assembly = self.scatter(state, "forces").set("VIRIAL", if virial { TOTAL } else { OFF });
                return lists.dispatches(assembly.bind("accumulators", sums), "scatter");
            }
        };
        let mut dispatches = Vec::new();
        for pass in &path.passes {
            let assembly = self.with_physics(state.assembly(self.physics.name)).sources(&pass.sources);
            let mut assembly = records.to_write(assembly).set_all(&pass.overrides);
            if pass.sums_virial {
                assembly = assembly.set("STEP_VIRIAL", virial).set("TALLIES", 7);
            }
            dispatches.extend(lists.dispatches(assembly, pass.entry)?);
        }
        Ok(dispatches)
    }

    /// Gives a step kernel `potential_force`.
    pub fn include<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        match &self.workspace {
            Workspace::Fast(path, records) => {
                records.to_read(self.with_physics(assembly)).sources(&path.gather)
            }
            Workspace::General(sums) => assembly
                .sources(&[
                    wgsl!("potential/collect"),
                    wgsl!("potential/force_sums"),
                    wgsl!("dynamics/stored_position"),
                ])
                .set("SUM_SCALE", self.sum_scale())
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

    /// A hash of the parameters.
    pub fn signature(&self) -> u32 {
        crc32fast::hash(bytemuck::cast_slice(&self.physics.tables))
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
        let (label, energy, virial) = match quantity {
            Quantity::Totals => ("totals", TOTAL, TOTAL),
            Quantity::Energies => ("energies", PER_ATOM, OFF),
            Quantity::Virials => ("virials", PER_ATOM, PER_ATOM),
            Quantity::Centroids => ("centroid virials", PER_ATOM, CENTROID),
        };
        let assembly =
            self.scatter(state, label).set("FORCES", false).set("ENERGY", energy).set("VIRIAL", virial);
        lists.dispatches(assembly.set("SUMS_OFFSET", offset as u32).bind("accumulators", planes), "scatter")
    }
}
