//! The transform on the GPU: how its stages are shared out among dispatches of `wgsl/ops/fft.wgsl`.

use super::{Direction, radices, roots_of_unity};
use crate::gpu::{Assembly, Buffer, Dispatch, Gpu, Layout, Result, shared_struct, wgsl};

/// The points that fit a workgroup's memory, as in the shader.
const TILE: usize = 1024;

shared_struct! {
    /// Some consecutive stages along one axis. They are all that it has, unless it is longer than a tile.
    struct Sweep {
        /// Its lines: their points, the distance between those in the mesh, how many a workgroup takes, and how many there are.
        length: u32,
        stride: u32,
        lines: u32,
        all_lines: u32,
        /// The same for the whole axis.
        axis_length: u32,
        axis_stride: u32,
        /// Where the axis's roots of unity start.
        first_root: u32,
        /// Three bits for each stage, the first lowest.
        radices: u32,
    }
}

pub(crate) struct Fft {
    /// In the forward order, each with the radices that it still lacks.
    sweeps: Vec<(Sweep, Vec<usize>)>,
    roots: Buffer<[f32; 2]>,
}

impl Fft {
    /// Each size must be a [`next_length`](super::next_length).
    pub fn new(gpu: &Gpu, sizes: [usize; 3]) -> Result<Self> {
        let (points, mut axis_stride) = (sizes.iter().product::<usize>(), 1);
        let (mut sweeps, mut roots) = (Vec::new(), Vec::new());
        for axis_length in sizes {
            let (mut rest, mut stride) = (radices(axis_length), axis_length * axis_stride);
            while !rest.is_empty() {
                let fits = |&count: &usize| rest[..count].iter().product::<usize>() <= TILE;
                let count = (1..=rest.len()).take_while(fits).count();
                let own: Vec<_> = rest.drain(..count).collect();
                let length: usize = own.iter().product();
                stride /= length;
                // Lines along x are loaded one after the other, and an even number would make the threads share a bank of memory.
                let lines = if stride == 1 { (TILE / length - 1) | 1 } else { TILE / length };
                let sweep = Sweep {
                    length: length as u32,
                    stride: stride as u32,
                    lines: lines as u32,
                    all_lines: (points / length) as u32,
                    axis_length: axis_length as u32,
                    axis_stride: axis_stride as u32,
                    first_root: roots.len() as u32,
                    radices: 0,
                };
                sweeps.push((sweep, own));
            }
            roots.extend(roots_of_unity(axis_length).iter().map(|root| root.as_vec2().to_array()));
            axis_stride *= axis_length;
        }
        Ok(Self { sweeps, roots: Buffer::constant(gpu, "roots of unity", &roots)? })
    }

    /// For one complex number at each point, or two: `FLOATS` is 2 or 4. The assembly must have `is_running`.
    pub fn dispatch<const FLOATS: usize>(
        &self,
        assembly: Assembly<'_>,
        points: &Buffer<[f32; FLOATS]>,
        direction: Direction,
    ) -> Result<Dispatch> {
        let (gpu, mut sweeps) = (assembly.gpu(), self.sweeps.clone());
        if direction == Direction::Backward {
            sweeps.reverse();
            sweeps.iter_mut().for_each(|(_, radices)| radices.reverse());
        }
        let point = if FLOATS == 2 { wgsl!("ops/fft_one_mesh") } else { wgsl!("ops/fft_two_meshes") };
        let assembly = (assembly.declare::<Sweep>().sources(&[point, wgsl!("ops/fft")]))
            .set("IS_FORWARD", direction == Direction::Forward)
            .bind("roots", &self.roots)
            .bind("points", points);
        let dispatch = |(sweep, radices): (Sweep, Vec<usize>)| {
            let radices = radices.iter().rev().fold(0, |bits, &radix| bits << 3 | radix as u32);
            let words = Buffer::from_slice(gpu, "sweep", &Sweep { radices, ..sweep }.to_words())?;
            assembly
                .clone()
                .bind("sweep", &words)
                .dispatch("transform", sweep.all_lines.div_ceil(sweep.lines) as usize)
        };
        sweeps.into_iter().map(dispatch).collect()
    }
}
