//! Binding a potential to a caller's buffers.

use bytemuck::{Pod, Zeroable};

use super::list::Spacing;
use super::status::{Forces, STATUS_WORDS, TALLIES};
use super::sw::MAX_TYPES;
use super::{MAX_NEIGHBORS, MAX_SHORT_LIST, NeighborList, Result, StillingerWeber};
use crate::gpu::{self, Assembly, Buffer, Dispatch, Gpu, Overrides, wgsl};
use crate::ops::{Lanes, prove};
use crate::potential::{Potential, Walk};

/// As in `wgsl/forces/list.wgsl`, where a short list keeps an atom's index in 27 bits.
const GROUP_SIZE: usize = 128;
const MAX_ATOMS: usize = 1 << 27;

/// How much of the energy, or of the virial, an evaluation works out. What is off costs nothing.
///
/// ```
/// # use moissan::{forces::*, gpu::{Buffer, DeviceChoice, Gpu}};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// # let silicon = StillingerWeber::parse("Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.3333 7.05 0.6022 4 0", &["Si"])?;
/// # let positions = Buffer::from_slice(&gpu, "positions", &[[0.0; 4]])?;
/// # let (one, two) = (Buffer::zeroed(&gpu, "list", 1)?, Buffer::zeroed(&gpu, "list", 2)?);
/// # let (list, sums) = (NeighborList::packed(&one, &two, &one), Buffer::zeroed(&gpu, "forces", 3)?);
/// let energies = Buffer::zeroed(&gpu, "energies", positions.len())?;
/// let builder = silicon.forces(&positions, list, &sums).lanes(4);
/// let forces = builder.energy(Tally::PerAtom(&energies)).virial(Tally::Total).build(&gpu).await?;
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Tally<'a> {
    /// Nothing.
    #[default]
    Off,
    /// The sum over all terms, which [`Forces::check`] returns.
    Total,
    /// Each atom's share, added to this buffer of [fixed-point numbers](crate::ops::from_fixed), on ghosts too.
    /// An owned atom gets half of each of its pairs, and a triplet's three atoms get a third each. The energy
    /// takes one plane as long as the positions, and the virial six.
    PerAtom(&'a Buffer<i64>),
}

impl<'a> Tally<'a> {
    /// Its value in `wgsl/potential/terms.wgsl`.
    fn code(self) -> u32 {
        match self {
            Self::Off => 0,
            Self::Total => 1,
            Self::PerAtom(_) => 2,
        }
    }

    fn buffer(self) -> Option<&'a Buffer<i64>> {
        if let Self::PerAtom(buffer) = self { Some(buffer) } else { None }
    }
}

/// The choices for a [`Forces`], from [`StillingerWeber::forces`]. See [`Tally`] for an example.
///
/// The kernels specialise themselves to a potential of one element, and to the exponents p = 4 and q = 0.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ForcesBuilder<'a> {
    potential: &'a StillingerWeber,
    positions: &'a Buffer<[f32; 4]>,
    list: NeighborList<'a>,
    forces: &'a Buffer<i64>,
    energy: Tally<'a>,
    virial: Tally<'a>,
    lanes: Option<u32>,
}

/// `Shape` of `wgsl/forces/list.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Shape {
    pub atoms: u32,
    pub types: u32,
    pub rows: u32,
    pub entries: u32,
    pub row_step: u32,
    pub entry_step: u32,
    pub room: u32,
    pub overlap_squared: f32,
    pub elements: [u32; MAX_TYPES],
}

impl<'a> ForcesBuilder<'a> {
    pub(super) fn new(
        potential: &'a StillingerWeber,
        positions: &'a Buffer<[f32; 4]>,
        list: NeighborList<'a>,
        forces: &'a Buffer<i64>,
    ) -> Self {
        Self { potential, positions, list, forces, energy: Tally::Off, virial: Tally::Off, lanes: None }
    }

    /// Asks for the energy.
    pub fn energy(self, energy: Tally<'a>) -> Self {
        Self { energy, ..self }
    }

    /// Asks for the virial Σ r ⊗ f, an energy, in the order xx, yy, zz, xy, xz, yz. Its share of the pressure
    /// tensor is the virial over the volume.
    pub fn virial(self, virial: Tally<'a>) -> Self {
        Self { virial, ..self }
    }

    /// Sets how many threads share an atom: 1, 2, 4, 8, 16 or 32. More suit fewer atoms. By default it is
    /// chosen from the device and the number of owned atoms.
    pub fn lanes(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// Checks the buffers' lengths, compiles the kernels, and allocates short lists of the same size as the
    /// caller's list. The first call on a [`Gpu`] waits for the [accuracy probe](crate::ops::probe_accuracy).
    pub async fn build(self, gpu: &Gpu) -> Result<Forces> {
        Ok(self.build_with(gpu, &prove(gpu).await?)?)
    }

    pub(super) fn build_with(self, gpu: &Gpu, math: &Overrides) -> gpu::Result<Forces> {
        self.check_arguments()?;
        let kernels = self.potential.potential.walks().remove(0);
        let shape = Buffer::from_slice(gpu, "list shape", &[self.shape(&kernels)?])?;
        let NeighborList { owned, extents, entries, steps } = self.list;
        let lanes = self.lanes.map_or_else(|| Lanes::for_atoms(gpu, owned.len()), Lanes);
        let tables = Buffer::from_slice(gpu, "parameters", &kernels.tables)?;
        let status = Buffer::zeroed(gpu, "status", STATUS_WORDS)?;
        let short_lists = Buffer::<[u32; 4]>::zeroed(gpu, "short lists", owned.len())?;
        let neighbors = Buffer::<u32>::zeroed(gpu, "neighbors", entries.len())?;
        // An override cannot remove a binding, and browsers refuse one placeholder for both.
        let spare = || Buffer::<i64>::zeroed(gpu, "placeholder", 1);
        let (no_energies, no_virials) = (spare()?, spare()?);

        let assembly = assembly(gpu, &kernels, lanes)
            .set_all(math)
            .set("PADDED", steps.is_some())
            .set("ENERGY", self.energy.code())
            .set("VIRIAL", self.virial.code())
            .bind("shape", &shape)
            .bind("tables", &tables)
            .bind("status", &status)
            .bind("positions", self.positions)
            .bind("owned", owned)
            .bind("extents", extents)
            .bind("entries", entries)
            .bind("short_lists", &short_lists)
            .bind("neighbors", &neighbors)
            .bind("accumulators", self.forces)
            .bind("energies", self.energy.buffer().unwrap_or(&no_energies))
            .bind("virials", self.virial.buffer().unwrap_or(&no_virials));
        let workgroups = owned.len().div_ceil(GROUP_SIZE / lanes.0 as usize);
        let stages = if owned.is_empty() { &[][..] } else { &["shorten", "scatter"] };
        let dispatch: gpu::Result<Dispatch> =
            stages.iter().map(|entry| assembly.dispatch(entry, workgroups)).collect();
        let [energy, virial] = [self.energy, self.virial].map(|tally| matches!(tally, Tally::Total));
        Ok(Forces { dispatch: dispatch?, status, energy, virial })
    }

    fn check_arguments(&self) -> gpu::Result<()> {
        let atoms = self.positions.len();
        if atoms > MAX_ATOMS {
            let what = "the buffer of positions, in atoms,".into();
            return Err(gpu::Error::Limit { what, needed: atoms as u64, limit: MAX_ATOMS as u64 });
        }
        if let Some(lanes) = self.lanes.filter(|&lanes| !lanes.is_power_of_two() || lanes > 32) {
            return Err(gpu::Error::Argument(format!("an atom has 1, 2, 4, 8, 16 or 32 lanes, not {lanes}")));
        }
        let outputs = [
            ("forces", 3, Some(self.forces)),
            ("energies", 1, self.energy.buffer()),
            ("virials", 6, self.virial.buffer()),
        ];
        for (name, planes, buffer) in outputs {
            let needed = planes * atoms;
            if let Some(given) = buffer.map(Buffer::len).filter(|&given| given != needed) {
                let message = format!("the {name} of {atoms} atoms take {needed} numbers, not {given}");
                return Err(gpu::Error::Argument(message));
            }
        }
        Ok(())
    }

    /// Binding refuses buffers whose lengths would not fit these words.
    fn shape(&self, kernels: &Walk) -> gpu::Result<Shape> {
        let Spacing { row_step, entry_step, room } = self.list.spacing()?;
        let elements = self.potential.potential.elements();
        Ok(Shape {
            atoms: self.positions.len() as u32,
            types: elements.len() as u32,
            rows: self.list.owned.len() as u32,
            entries: self.list.entries.len() as u32,
            row_step,
            entry_step,
            room,
            overlap_squared: (1e-6 * kernels.cutoff).powi(2) as f32,
            elements: std::array::from_fn(|kind| elements.get(kind).copied().unwrap_or(0)),
        })
    }
}

/// The engine's kernels and its walk over neighbours, on a caller's list.
fn assembly<'a>(gpu: &'a Gpu, kernels: &Walk, lanes: Lanes) -> Assembly<'a> {
    let assembly = Assembly::new(gpu, &format!("{} on a list", kernels.name));
    (kernels.common.iter().cloned().fold(assembly, Assembly::source))
        .sources(&[wgsl!("lib/fixed"), wgsl!("lib/accumulate"), wgsl!("lib/sum"), wgsl!("lib/math")])
        .sources(&[
            lanes.source(gpu),
            wgsl!("state/tally"),
            wgsl!("potential/measures"),
            wgsl!("potential/terms"),
        ])
        .sources(&[kernels.way.source(), wgsl!("potential/derived_scratch")])
        .sources(&[wgsl!("forces/list"), wgsl!("forces/shorten"), wgsl!("forces/scatter")])
        .set_all(&kernels.overrides)
        .set("SUM_SCALE", kernels.sum_scale)
        .set("LANES", lanes.0)
        .set("TALLIES", TALLIES as u32)
        .set("MAX_NEIGHBORS", MAX_NEIGHBORS)
        .set("MAX_SHORT_LIST", MAX_SHORT_LIST)
}
