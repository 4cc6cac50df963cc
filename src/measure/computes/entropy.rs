//! `compute entropy/atom`, the pair entropy of Piaggi and Parrinello (J. Chem. Phys. 147, 114112):
//!
//! ```text
//! s = −2π ρ ∫ (g ln g − g + 1) r² dr,    g(r) = Σ_j exp(−(r − r_j)² / 2σ²) / (4π ρ r² √(2π) σ)
//! ```
//!
//! As in LAMMPS, g is sampled at the multiples of σ, and a neighbour adds to the sample below it and to three on each side.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;

use super::neighbours::{Analysis, float_row, from_neighbours, search};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach, Scope};
use crate::system::Group;

#[derive(Clone, Copy)]
pub(crate) struct Entropy {
    pub width: f64,
    pub cutoff: f64,
    /// The distance within which it is averaged, if it is.
    pub average: Option<f64>,
    /// Whether the density is that around the atom, within the potential's cutoff and the script's skin.
    pub is_local: bool,
}

impl Entropy {
    pub const MOST_SAMPLES: usize = 1000;

    pub fn samples(&self) -> usize {
        ((self.cutoff / self.width) as usize).saturating_add(1)
    }

    fn of(&self, distances: impl Iterator<Item = f64>, density: f64) -> f64 {
        let mut heights = vec![0.0; self.samples()];
        for place in distances.filter(|&r| r < self.cutoff).map(|r| r / self.width) {
            for (index, height) in heights
                .iter_mut()
                .enumerate()
                .take(place as usize + 4)
                .skip((place as usize).saturating_sub(3))
            {
                *height += (-0.5 * (place - index as f64).powi(2)).exp();
            }
        }
        let term = |(index, height): (usize, &f64)| {
            let square = (index as f64 * self.width).powi(2);
            let g = height / (4.0 * PI * density * TAU.sqrt() * self.width * square).max(1e-20);
            square
                * (1.0 + g * (g.max(1e-10).ln() - 1.0))
                * if index + 1 == heights.len() { 0.5 } else { 1.0 }
        };
        -TAU * density * self.width * heights.iter().enumerate().skip(1).map(term).sum::<f64>()
    }

    fn on_host(&self, pass: &NeighborPass, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let (system, radius) = (scope.system()?, pass.reach.radius(scope)?);
        let own = from_neighbours(scope, pass.group, Reach::Own(radius.max(self.cutoff)), 1, |neighbours| {
            let distances = neighbours.iter().map(|(_, delta)| delta.length());
            let density = match self.is_local {
                true => {
                    distances.clone().filter(|&r| r < radius).count() as f64
                        / (4.0 / 3.0 * PI * radius.powi(3))
                }
                false => system.atoms.len() as f64 / system.cell.lengths().element_product(),
            };
            vec![self.of(distances, density)]
        })?;
        let Some(distance) = self.average else { return Ok(own) };
        let (_, search, _) = search(scope, Reach::Own(distance))?;
        let mean = |atom: usize| {
            let (mut sum, mut count) = (own[0][atom], 1.0);
            search.around(atom, |other, _| (sum, count) = (sum + own[0][other], count + 1.0));
            if system.atoms[atom].is_in(pass.group) { sum / count } else { 0.0 }
        };
        Ok(vec![(0..system.atoms.len()).into_par_iter().with_min_len(64).map(mean).collect()])
    }
}

impl Analysis {
    pub fn entropy(
        names: &Names,
        group: Group,
        entropy @ Entropy { width, cutoff, average, is_local }: Entropy,
    ) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("lib/math"), wgsl!("measure/entropy")],
            group,
            reach: if is_local { Reach::Lists } else { Reach::Own(cutoff) },
            further: cutoff.max(average.unwrap_or(0.0)),
            columns: 1,
            later_rounds: average.is_some().into(),
            parameters: vec![float_row([width, cutoff, average.unwrap_or(0.0), 0.0])].into(),
            sizes: vec![("SAMPLES", entropy.samples()), ("LOCAL", is_local.into())],
            turns: [2, entropy.samples()],
            is_rounded: true,
            // The GPU does not know the volume of a box whose faces follow the atoms.
            condition: if is_local { None } else { Some(|system| !system.cell.follows_atoms()) },
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |pass, scope| entropy.on_host(pass, scope))
    }
}
