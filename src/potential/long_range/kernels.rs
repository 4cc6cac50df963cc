//! The long-range sum on the GPU. It differentiates the waves rather than the splines, so that its forces add up to nothing.

use super::influences;
use crate::gpu::{Assembly, Buffer, Dispatch, Error, Gpu, Result, shared_constants, unrolled, wgsl};
use crate::neighbor::Lists;
use crate::ops::Lanes;
use crate::ops::fft::{Direction, Fft};
use crate::potential::kernels::{DEPOSITING, PER_ATOM, Wanted};
use crate::state::{SLAB_WORD, State};
use crate::system::{ORDERS, Splitting};

/// The points of the mesh that a workgroup takes, as in `wgsl/potential/long_range/waves.wgsl`.
const POINTS_A_GROUP: usize = 1024;

shared_constants! {
    /// Which four fields are brought back from the waves to the atoms.
    mod fields {
        NO_FIELDS = 0;
        /// The electric field, and the potential.
        ELECTRIC = 1;
        /// Three components of the virial.
        DIAGONAL = 2;
        SHEAR = 3;
    }
}

pub(in crate::potential) struct Mesh {
    pub splitting: Splitting,
    fft: Fft,
    influences: Buffer<[f32; 2]>,
    /// The charges as integers, which are zero between evaluations; their waves; and the fields.
    counts: Buffer<i32>,
    spectrum: Buffer<[f32; 2]>,
    fields: Buffer<[f32; 4]>,
    slab_moments: Buffer<[f32; 4]>,
}

impl Mesh {
    pub fn new(gpu: &Gpu, splitting: Splitting) -> Result<Self> {
        let sizes @ [x, y, z] = splitting.meshes[0];
        let (points, limit) = (x * y * z, gpu.binding_limit() / size_of::<[f32; 4]>() as u64);
        if points as u64 > limit {
            let what = format!(
                "the mesh of {x} × {y} × {z} for the long-range forces, which a longer Coulomb cutoff would coarsen, in points,"
            );
            return Err(Error::Limit { what, needed: points as u64, limit });
        }
        let influences: Vec<_> = sizes
            .iter()
            .flat_map(|&size| influences(size, ORDERS[0]))
            .map(|row| row.map(|value| value as f32))
            .collect();
        Ok(Self {
            splitting,
            fft: Fft::new(gpu, sizes)?,
            influences: Buffer::from_slice(gpu, "influences", &influences)?,
            counts: Buffer::zeroed(gpu, "mesh of charges", points)?,
            spectrum: Buffer::zeroed(gpu, "waves of charge", points)?,
            fields: Buffer::zeroed(gpu, "mesh of fields", points)?,
            slab_moments: Buffer::zeroed(gpu, "slab's moments", 1)?,
        })
    }

    /// `finish` tells a kernel what is wanted, and where that goes. `numbers` sets it up for the force field's sums.
    pub fn dispatches<'a>(
        &'a self,
        state: &'a State,
        lists: &Lists,
        wanted: Wanted,
        numbers: impl Fn(Assembly<'a>) -> Assembly<'a>,
        finish: impl Fn(Assembly<'a>) -> Assembly<'a>,
    ) -> Result<Vec<Dispatch>> {
        let (is_slab, groups) =
            (self.splitting.solver.slab.is_some(), self.counts.len().div_ceil(POINTS_A_GROUP));
        let lanes = Lanes(if state.gpu.is_software() { 1 } else { ORDERS[0] as u32 });
        let written_out = |source| unrolled(source, &[("ORDER", ORDERS[0])]);
        let kernel = |label: &str, source| {
            (numbers(state.assembly(label)))
                .sources(&[fields::WGSL, wgsl!("state/tally"), wgsl!("potential/long_range/period")])
                .source(written_out(source))
                .bind("influences", &self.influences)
                .bind("counts", &self.counts)
                .bind("spectrum", &self.spectrum)
                .bind("fields", &self.fields)
                .bind("slab_moments", &self.slab_moments)
        };
        let on_atoms = |label: &str, source| {
            kernel(label, source)
                .source(wgsl!("lib/double"))
                .source(written_out(wgsl!("potential/long_range/stencil")))
                .set("SLAB", is_slab)
        };
        let spreading = on_atoms("mesh", wgsl!("potential/long_range/spread"))
            .set("TALLIES", 3)
            .set("SLAB_WORD", SLAB_WORD as u32);
        let waves = |label: &str| {
            kernel(label, wgsl!("potential/long_range/waves"))
                .sources(&[wgsl!("potential/measures"), wgsl!("state/stored_sum")])
        };

        let mut dispatches = lists.with_lanes(spreading, "spread", lanes)?;
        if is_slab {
            dispatches.push(waves("mesh").set("SLAB_WORD", SLAB_WORD as u32).dispatch("take_moments", 1)?);
        }
        dispatches.push(waves("mesh").dispatch("take_counts", groups)?);
        dispatches.push(self.fft.dispatch(
            state.assembly("mesh forward"),
            &self.spectrum,
            Direction::Forward,
        )?);
        let rounds = match wanted {
            Wanted { virial: PER_ATOM.., .. } => &[fields::ELECTRIC, fields::DIAGONAL, fields::SHEAR][..],
            Wanted { forces: true, .. } | Wanted { energy: PER_ATOM, .. } => &[fields::ELECTRIC],
            _ => &[fields::NO_FIELDS],
        };
        let label = format!("mesh {}", wanted.label);
        for &round in rounds {
            dispatches.push(finish(waves(&label)).set("FIELDS", round).dispatch("solve", groups)?);
            if round != fields::NO_FIELDS {
                dispatches.push(self.fft.dispatch(
                    state.assembly("mesh backward"),
                    &self.fields,
                    Direction::Backward,
                )?);
            }
            let interpolating =
                finish(on_atoms(&label, wgsl!("potential/long_range/interpolate"))).sources(&DEPOSITING);
            dispatches.extend(lists.with_lanes(interpolating.set("FIELDS", round), "interpolate", lanes)?);
        }
        Ok(dispatches)
    }
}
