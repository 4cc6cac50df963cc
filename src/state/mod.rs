//! The atoms on the GPU.
//!
//! They are stored in an order that keeps neighbours close, and each carries its id. Copying them to the
//! host and back changes no bit, as long as the [`Frame`] stays.

mod control;
mod frame;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

pub(crate) use control::{
    Batch, Control, Header, MAX_TICKS, Report, Submitted, TALLY_WORDS, action, reason, tallies,
};
pub(crate) use frame::Frame;

use crate::error::{Result, error};
use crate::gpu::{Assembly, Buffer, Gpu, Readback, Recorder, wgsl};
use crate::system::{Atom, MAX_TYPES, System};

/// An entry of a per-atom array.
pub(crate) type Entry = [u32; 4];

/// The register of per-atom arrays, by their names in WGSL. Sorting and saving walk it.
const ARRAYS: [&str; 4] = ["positions", "motions", "tags", "forces"];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Kind {
    mass: f32,
    half_kick: f32,
    inertia: f32,
    unused: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Globals {
    edge: [f32; 3],
    atoms: u32,
    tilt: [f32; 3],
    timestep: f32,
    inverse_edge: [f32; 3],
    cutoff: f32,
    inverse_tilt: [f32; 4],
    fence_start: [u32; 4],
    fence_span: [u32; 4],
    kinds: [Kind; MAX_TYPES],
}

pub(crate) struct State {
    pub gpu: Gpu,
    pub frame: Frame,
    pub control: Control,
    /// The potential's element for each atom type.
    elements: Vec<u32>,
    arrays: Vec<Buffer<Entry>>,
    globals: Buffer<Globals>,
}

/// The per-atom arrays on their way to the host.
pub(crate) struct Download {
    frame: Frame,
    arrays: Vec<Readback<Entry>>,
}

impl State {
    pub fn new(gpu: &Gpu, system: &System, frame: Frame, elements: &[u32], timestep: f64) -> Result<Self> {
        let arrays = ARRAYS.iter().map(|name| Buffer::zeroed(gpu, name, system.atoms.len()));
        let state = Self {
            gpu: gpu.clone(),
            frame,
            control: Control::new(gpu)?,
            elements: elements.to_vec(),
            arrays: arrays.collect::<crate::gpu::Result<_>>()?,
            globals: Buffer::zeroed(gpu, "system", 1)?,
        };
        state.upload_globals(system, timestep)?;
        state.upload_atoms(system)?;
        Ok(state)
    }

    pub fn atoms(&self) -> usize {
        self.arrays[0].len()
    }

    pub fn arrays(&self) -> &[Buffer<Entry>] {
        &self.arrays
    }

    pub fn upload_globals(&self, system: &System, timestep: f64) -> Result<()> {
        let [edge, tilt, inverse_edge, inverse_tilt] = self.frame.matrices().map(|row| row.as_vec3());
        let [low, high] = self.frame.fence;
        let mut kinds = [Kind::zeroed(); MAX_TYPES];
        for (kind, &mass) in kinds.iter_mut().zip(&system.masses) {
            let inertia = mass * system.units.mvv_to_energy();
            *kind = Kind {
                mass: mass as f32,
                half_kick: (0.5 * timestep / inertia) as f32,
                inertia: inertia as f32,
                unused: 0.0,
            };
        }
        let globals = Globals {
            edge: edge.into(),
            atoms: self.atoms() as u32,
            tilt: tilt.into(),
            timestep: timestep as f32,
            inverse_edge: inverse_edge.into(),
            cutoff: self.frame.cutoff as f32,
            inverse_tilt: inverse_tilt.extend(0.0).into(),
            fence_start: low.extend(0).into(),
            fence_span: (high - low).extend(0).into(),
            kinds,
        };
        Ok(self.globals.write(&self.gpu, 0, &[globals])?)
    }

    fn upload_atoms(&self, system: &System) -> Result<()> {
        let bits = |vector: glam::DVec3| UVec3::from(vector.as_vec3().to_array().map(f32::to_bits));
        let entries = |atom: &Atom| {
            let (words, wraps) = self.frame.encode(atom.position);
            let position = words.extend(atom.kind | self.elements[atom.kind as usize] << 8);
            let tag = atom.image.wrapping_add(wraps).as_uvec3().extend(atom.id);
            [position, bits(atom.velocity).extend(atom.groups), tag, bits(atom.force).extend(0)]
                .map(Entry::from)
        };
        const PIECE: usize = 1 << 16;
        for (piece, atoms) in system.atoms.chunks(PIECE).enumerate() {
            let rows: Vec<_> = atoms.par_iter().with_min_len(4096).map(entries).collect();
            for (column, array) in self.arrays.iter().enumerate() {
                array.write(
                    &self.gpu,
                    piece * PIECE,
                    &rows.iter().map(|row| row[column]).collect::<Vec<_>>(),
                )?;
            }
        }
        Ok(())
    }

    /// A kernel that sees the system, the ticks and the per-atom arrays.
    pub fn assembly(&self, label: &str) -> Assembly<'_> {
        let assembly = Assembly::new(&self.gpu, label)
            .sources(&[wgsl!("state/system"), wgsl!("lib/fixed"), wgsl!("lib/sum")])
            .set("TRICLINIC", self.frame.period.triclinic)
            .bind("system", &self.globals);
        ARRAYS
            .iter()
            .zip(&self.arrays)
            .fold(self.control.include(assembly), |assembly, (name, array)| assembly.bind(name, array))
    }

    pub fn download(&self, recorder: &mut Recorder) -> Result<Download> {
        let arrays =
            self.arrays.iter().map(|array| recorder.read(array)).collect::<crate::gpu::Result<_>>()?;
        Ok(Download { frame: self.frame.clone(), arrays })
    }

    /// Copies the atoms to the host. See [`Download::apply`].
    pub async fn download_now(&self, system: &mut System) -> Result<Vec<u32>> {
        let mut recorder = self.gpu.recorder();
        let download = self.download(&mut recorder)?;
        recorder.submit()?;
        download.apply(system).await
    }
}

impl Download {
    /// Updates the system that was uploaded, and returns each stored atom's index in it. A position or
    /// velocity that has not changed keeps all the digits that the host had.
    pub async fn apply(self, system: &mut System) -> Result<Vec<u32>> {
        let mut arrays = Vec::new();
        for readback in self.arrays {
            arrays.push(readback.get().await?);
        }
        let [positions, motions, tags, forces] = [0, 1, 2, 3].map(|column| &arrays[column]);
        let order: Option<Vec<u32>> =
            tags.iter().map(|tag| system.index_of(tag[3]).map(|index| index as u32)).collect();
        let order = order.ok_or_else(|| error!("the GPU returned an atom that it was never given"))?;
        let mut slots = vec![0; order.len()];
        for (slot, &index) in order.iter().enumerate() {
            slots[index as usize] = slot;
        }
        let words = |entry: &Entry| UVec3::from_slice(entry);
        let lowest = positions.iter().map(words).fold(UVec3::MAX, UVec3::min);
        self.frame.shrink_wrap(
            &mut system.cell,
            [lowest, positions.iter().map(words).fold(UVec3::MIN, UVec3::max)],
        );
        let floats = |entry: &Entry| Vec3::from(words(entry).to_array().map(f32::from_bits));
        system.atoms.par_iter_mut().zip(slots).with_min_len(4096).for_each(|(atom, slot)| {
            let (position, image) = (words(&positions[slot]), words(&tags[slot]).as_ivec3());
            let (held, wraps): (UVec3, IVec3) = self.frame.encode(atom.position);
            if (held, atom.image.wrapping_add(wraps)) != (position, image) {
                (atom.position, atom.image) = (self.frame.decode(position), image);
            }
            if atom.velocity.as_vec3() != floats(&motions[slot]) {
                atom.velocity = floats(&motions[slot]).as_dvec3();
            }
            atom.force = floats(&forces[slot]).as_dvec3();
        });
        Ok(order)
    }
}

#[cfg(test)]
#[test]
fn structs_match_the_shaders() {
    use crate::gpu::{Shader, assert_layout};
    let shader = Shader::new("state", wgsl!("state/system")).with(wgsl!("state/control"));
    assert_layout!(shader, "Kind", Kind { mass, half_kick, inertia, unused });
    assert_layout!(
        shader,
        "System",
        Globals {
            edge,
            atoms,
            tilt,
            timestep,
            inverse_edge,
            cutoff,
            inverse_tilt,
            fence_start,
            fence_span,
            kinds
        }
    );
    assert_layout!(shader, "Tick", control::Tick { index, actions, slot });
    #[repr(C)]
    struct Status {
        halt: u32,
        reasons: u32,
        culprit: u32,
        list_needed: u32,
        bonds_needed: u32,
        strain_on_leash: u32,
        words: u32,
    }
    assert_layout!(
        shader,
        "Status",
        Status { halt, reasons, culprit, list_needed, bonds_needed, strain_on_leash, words }
    );
    assert_eq!(std::mem::offset_of!(Status, words), size_of::<Header>());
}
