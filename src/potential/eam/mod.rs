//! The embedded-atom method, from tables: `eam`, `eam/alloy`, `eam/fs` and `eam/he`.
//!
//! ```text
//! E = Σ_i F_I(Σ_j ρ_JI(r_ij)) + Σ_i Σ_{j>i} φ_IJ(r_ij)
//! ```

mod adp;
mod file;
mod packed;
mod style;
mod thinning;

use std::sync::{Arc, LazyLock, OnceLock};

pub(super) use style::{Format, style};

use self::thinning::Thinning;
use super::file::Mapping;
use super::spline::Spline;
use super::terms::{Neighbor, Terms};
use super::{Embedding, FastPath, Pass, Potential, Scratch, Walk, Way, walk};
use crate::gpu::{Overrides, wgsl};

/// What the end of the table of densities is on the GPU, where they are summed to 2⁻²².
const FULL_DENSITY: f64 = 256.0;

/// Its splines of one kind share a grid.
#[derive(Clone)]
struct EmbeddedAtom {
    mapping: Mapping,
    cutoff: f64,
    /// F for each element, and the density from which it goes on as a straight line.
    embeddings: Vec<Spline>,
    highest_density: f64,
    format: Format,
    /// By I × count + J: the density that J gives I, and r φ.
    densities: Vec<Spline>,
    pairs: Vec<Spline>,
    /// Their tables take milliseconds to make.
    kernels: OnceLock<Walk>,
}

impl Embedding for EmbeddedAtom {
    fn shares(&self, centre: u32, neighbor: u32, distance: f64) -> [f64; 2] {
        let (pair, place) =
            (centre as usize * self.embeddings.len() + neighbor as usize, self.densities[0].place(distance));
        [self.densities[pair].at_place(place).0, 0.5 * self.pairs[pair].at_place(place).0 / distance]
    }

    fn energy_of_density(&self, centre: u32, density: f64) -> f64 {
        self.embedding(centre, density).0
    }
}

impl Potential for EmbeddedAtom {
    fn as_embedding(&self) -> Option<&dyn Embedding> {
        Some(self)
    }

    fn cutoff(&self) -> f64 {
        self.cutoff
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let pair = |neighbor: &Neighbor| centre as usize * self.embeddings.len() + neighbor.element as usize;
        let grid = &self.densities[0];
        // For each neighbour, the slopes of its density and of half its pair's energy, over the distance, and that energy.
        let (mut slopes, mut density) = (Vec::with_capacity(neighbors.len()), 0.0);
        for neighbor in neighbors {
            let r = neighbor.delta.length();
            let (place, inverse) = (grid.place(r), r.recip());
            let (given, density_slope) = self.densities[pair(neighbor)].at_place(place);
            let (product, product_slope) = self.pairs[pair(neighbor)].at_place(place);
            let half_pair = 0.5 * product * inverse;
            density += given;
            slopes.push([
                density_slope * inverse,
                (0.5 * product_slope - half_pair) * inverse * inverse,
                half_pair,
            ]);
        }
        let (embedding, by_density) = self.embedding(centre, density);
        terms.add(embedding, &[]);
        for (index, (neighbor, [of_density, of_pair, half_pair])) in neighbors.iter().zip(slopes).enumerate()
        {
            let gradient = (by_density * of_density + of_pair) * neighbor.delta;
            terms.add_pair(index, half_pair, gradient);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![self.kernels.get_or_init(|| self.new_kernels()).clone()]
    }
}

impl EmbeddedAtom {
    /// F and its slope. Past its table F goes on as a straight line; in `eam/he` before it too; in `adp` it keeps its last value,
    /// though its slope still acts.
    fn embedding(&self, element: u32, density: f64) -> (f64, f64) {
        let (spline, excess) =
            (&self.embeddings[element as usize], (density - self.highest_density).max(0.0));
        let (value, slope) = spline.at(density);
        match self.format {
            Format::Helium => spline.continued(density),
            Format::Angular => (value, slope),
            _ => (value + slope * excess, slope),
        }
    }

    fn new_kernels(&self) -> Walk {
        let (embedding, density) = (&self.embeddings[0], &self.densities[0]);
        let scale = FULL_DENSITY / self.highest_density;
        let thinning =
            Thinning::of(self.densities.iter().chain(&self.pairs), density.intervals_to(self.cutoff));
        let radial = self.densities.iter().zip(&self.pairs).flat_map(|(density, pair)| {
            let cubics = thinning.apply(density).zip(thinning.apply(pair));
            cubics.flat_map(move |(density, pair)| [density.map(|coefficient| coefficient * scale), pair])
        });
        let embeddings = self.embeddings.iter().flat_map(|spline| spline.cubics.iter().copied());
        let overrides = Overrides::new()
            .set("ELEMENTS", self.embeddings.len() as u32)
            .set("CUTOFF_SQUARED", self.cutoff.powi(2))
            .set("INTERVALS", thinning.count() as u32)
            .set("FINE_INTERVALS", thinning.fine as u32)
            .set("STRIDE", thinning.stride as u32)
            .set("PER_LENGTH", density.spacing.recip())
            .set("DENSITY_INTERVALS", embedding.cubics.len() as u32)
            .set("PER_DENSITY", (embedding.spacing * scale).recip())
            .set("FULL_DENSITY", if self.format == Format::Angular { 1e30 } else { FULL_DENSITY })
            .set("LOWEST_DENSITY", embedding.start * scale)
            .set("STRAIGHT_BELOW", self.format == Format::Helium);
        let sources =
            vec![wgsl!("neighbor/visit"), wgsl!("potential/eam/packed"), wgsl!("potential/eam/embed")];
        let embed = Pass {
            sources,
            entry: "embed",
            overrides: Overrides::new(),
            sums_virial: false,
            only_record: Some(1),
        };
        let path =
            FastPath::of_pairs(Some(embed), &[wgsl!("potential/eam/packed"), wgsl!("potential/eam/pull")]);
        let potential = self.clone();
        Walk {
            skin: 0.11,
            common: vec![wgsl!("potential/eam/tables").into()],
            overrides,
            tables: walk::tables(radial.chain(embeddings)),
            fast_path: Some(FastPath {
                tables: Some(Arc::new(LazyLock::new(Box::new(move || potential.packed_tables(scale))))),
                ..path
            }),
            // Its files are in eV, and the densities have a scale of their own.
            rate: 1.5e9,
            ..Walk::new("eam", self.cutoff, Way::Centred(wgsl!("potential/eam/terms"), Scratch::None))
        }
    }
}
