//! The atoms on the GPU, with their neighbour lists and the force field's kernels: all that it takes to evaluate forces,
//! energies and virials. It knows nothing of time or of fixes. `dynamics` steps it, and `measure` samples it.

use crate::domain::Sharing;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::neighbor::{Capacity, Lists, Usage, best_skin};
use crate::ops::{Lanes, prove};
use crate::potential::{ForceField, ForceKernels, Walk, Way};
use crate::state::{Encoding, State};
use crate::system::{Motion, System};

/// Choices that are normally automatic. None changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tuning {
    pub skin: Option<f64>,
    pub lanes: Option<Lanes>,
    pub capacity: Option<Capacity>,
    /// Room for atoms that are yet to be added.
    pub spare_atoms: usize,
    /// The steps from one rebuild to the next, and the rebuilds from one sort to the next.
    pub rebuilds: Option<(u32, u64)>,
    /// Whether the atoms are never sorted, for single evaluations that fetch nothing but the forces.
    pub keeps_order: bool,
    /// Whether such an evaluation follows another, and the atoms have only been moved since.
    pub has_only_moved: bool,
}

/// How far a typical atom moves from one evaluation to the next, which the lists' skin is chosen by.
#[derive(Clone, Copy)]
pub(crate) struct Stride(f64);

impl Stride {
    pub fn of(motion: &Motion, timestep: f64) -> Self {
        let speed =
            (motion.kinetic[..3].iter().sum::<f64>() / (3.0 * motion.mass).max(f64::MIN_POSITIVE)).sqrt();
        Self(speed * timestep)
    }
}

pub(crate) struct Evaluator {
    pub state: State,
    pub lists: Lists,
    pub forces: ForceKernels,
}

fn skin(state: &State, field: &ForceField, usages: &[Usage], Stride(stride): Stride, tuning: Tuning) -> f64 {
    tuning.skin.unwrap_or(best_skin(state, field.longest().skin, usages[0].lanes, stride))
}

/// The threads that share an atom in a walk.
fn lanes(state: &State, walk: &Walk, tuning: Tuning) -> Lanes {
    let (gpu, atoms) = (&state.gpu, state.atoms_in_a_dispatch());
    // Each lane has only its share of a short list, and in a thin cell it gets all the images of its neighbours.
    let usual = match (walk.fast_path.as_ref().filter(|_| !state.encoding.is_thin()), &walk.way) {
        (_, Way::Bonds(_)) => return Lanes(1),
        (Some(path), _) if path.pairs.is_some() => Lanes::for_long_lists(gpu, atoms),
        (Some(_), _) => Lanes::for_independent_work(gpu, atoms),
        (None, Way::Own(..)) if walk.cutoff == 0.0 => Lanes(Lanes::for_atoms(gpu, atoms).0.min(2)),
        (None, Way::Sites) => Lanes::for_many_registers(gpu, atoms),
        (None, Way::Centred(..)) => Lanes::for_atoms(gpu, atoms),
        (None, Way::Gathered(_) | Way::Own(..)) => Lanes::for_heavy_work(gpu, atoms),
    };
    tuning.lanes.unwrap_or(usual.at_most_for(state.atoms()))
}

impl Evaluator {
    /// Uploads a system's atoms. Its globals must follow, and the lists are still to be built.
    pub async fn new(
        gpu: &Gpu,
        system: &System,
        encoding: Encoding,
        field: &ForceField,
        stride: Stride,
        tuning: Tuning,
        sharing: Sharing,
    ) -> Result<Self> {
        let of_device = prove(&gpu.local()).await?;
        let (gpu, split) = sharing.split(gpu, system, &encoding, field, tuning.skin)?;
        let (domains, slots) = split.unzip();
        let mut state = State::new(
            &gpu,
            system,
            encoding,
            &field.elements,
            field.reads_molecules(),
            slots.unwrap_or(system.atoms.len() + tuning.spare_atoms),
            domains,
        )?;
        let usages: Vec<_> =
            field.walks().map(|(term, walk)| term.usage(walk, lanes(&state, walk, tuning))).collect();
        let lists =
            Lists::new(&state, skin(&state, field, &usages, stride, tuning), usages, tuning.capacity)?;
        let forces = ForceKernels::new(&state, field, system.splitting, &of_device)?;
        // Only now, so that a system which does not fit is refused before any memory is filled.
        state.upload_atoms(system, 0)?;
        Ok(Self { state, lists, forces })
    }

    /// Whether its buffers and kernels serve a system in another encoding, with the same force field and tuning.
    pub fn can_reload(&self, system: &System, encoding: &Encoding) -> bool {
        let variant = |encoding: &Encoding| (encoding.images, encoding.period.triclinic);
        self.state.has_room_for(system)
            && self.forces.splitting() == system.splitting
            && variant(&self.state.encoding) == variant(encoding)
    }

    /// Does what [`Self::new`] does, in the buffers that it has. Says whether kernels that use the lists must be bound again.
    pub fn reload(&mut self, system: &System, encoding: Encoding, tuning: Tuning) -> Result<bool> {
        let is_same_size = self.state.atoms() == system.atoms.len();
        self.state.encoding = encoding;
        match tuning.has_only_moved && is_same_size {
            true => self.state.upload_positions(system)?,
            false => self.state.upload_atoms(system, 0)?,
        }
        if is_same_size {
            self.lists.follow_cell(&self.state)
        } else {
            self.lists.renew(&self.state).map(|()| true)
        }
    }

    /// Takes in the atoms that have been appended to its system, for which it has room. Kernels must then be bound again.
    pub fn append(&mut self, system: &System) -> Result<()> {
        self.state.upload_atoms(system, self.state.atoms())?;
        self.lists.renew(&self.state)
    }

    /// Changes the skin if another would be much faster, and says so. Kernels that use the lists must then be bound again.
    pub fn follow_stride(&mut self, field: &ForceField, stride: Stride, tuning: Tuning) -> Result<bool> {
        self.lists.follow_skin(&self.state, skin(&self.state, field, &self.lists.usages, stride, tuning))
    }

    /// Makes the room that a halted kernel has asked for, and drops what it left half done. The lists must then be rebuilt,
    /// and kernels that use them bound again.
    pub fn grow(&mut self, capacity: Capacity) -> Result<()> {
        self.lists.grow(&self.state, capacity)?;
        Ok(self.forces.clear(&self.state.gpu)?)
    }
}
