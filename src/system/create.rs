//! Putting atoms on lattice sites.

use glam::{DVec3, U64Vec3};
use rayon::prelude::*;

use super::{ATOMS_A_THREAD, Lattice, MAX_ATOMS, Region, System};
use crate::error::{Result, ensure};

/// A site this close to a periodic face, as a share of the cell, belongs to the lower face only.
const FACE_TOLERANCE: f64 = 1e-6;

/// The lattice sites that are tried, on all cores, before their atoms are added.
const SITES_AT_ONCE: usize = 1 << 19;

/// Which sites get which atoms.
pub(crate) struct Fill<'a> {
    pub lattice: &'a Lattice,
    /// The type for each basis site.
    pub kinds: &'a [u32],
    pub region: Option<&'a Region>,
}

impl System {
    /// Whether a new atom at this point is inside the cell.
    pub fn accepts(&self, point: DVec3) -> bool {
        let cell = &self.cell;
        let tolerance = DVec3::select(cell.periodic(), DVec3::splat(FACE_TOLERANCE), DVec3::ZERO);
        let (at, lo, hi) = if cell.triclinic {
            (cell.fractional(point), DVec3::ZERO, DVec3::ONE)
        } else {
            (point, cell.lo, cell.hi)
        };
        let slack = tolerance * (hi - lo);
        at.cmpge(lo - slack).all() && at.cmplt(hi - 2.0 * slack).all()
    }

    /// Adds an atom on each site in the cell and the region: basis sites fastest, then x, y and z.
    pub fn fill(&mut self, Fill { lattice, kinds, region }: Fill<'_>) -> Result<()> {
        ensure!(!lattice.basis.is_empty(), "there is no lattice to put atoms on: define one with `lattice`");
        let [lo, hi] = self.bounds_within(region);
        if lo.cmpgt(hi + FACE_TOLERANCE * self.cell.lengths()).any() {
            return Ok(());
        }
        let volume = self.cell.lengths().element_product() * self.share_inside(region, [lo, hi]);
        self.reserve(if self.cell.is_flat { 0.0 } else { volume * lattice.sites_per_volume() })?;
        let [first, last] = lattice.cells_covering([lo, hi]).map(|cell| cell * self.cell.axes());
        let sites = (last - first + 1.0).element_product() * lattice.basis.len() as f64;
        ensure!(
            sites < 64.0 * MAX_ATOMS as f64,
            "that would search {sites:.3e} lattice sites for places for atoms"
        );

        let to_box = lattice.to_box();
        let ([along_x, along_y, _], basis) =
            ((last - first + 1.0).as_u64vec3().to_array(), lattice.basis.len() as u64);
        for start in (0..sites as u64).step_by(SITES_AT_ONCE) {
            let atom = |rank: usize| {
                let (cell, site) = ((start + rank as u64) / basis, ((start + rank as u64) % basis) as usize);
                let cell = U64Vec3::new(cell % along_x, cell / along_x % along_y, cell / along_x / along_y);
                let point = to_box(first + cell.as_dvec3() + lattice.basis[site]);
                (self.accepts(point) && region.is_none_or(|region| region.contains(point)))
                    .then(|| (kinds[site], point))
            };
            let ranks = (0..SITES_AT_ONCE.min((sites as u64 - start).try_into().unwrap_or(usize::MAX)))
                .into_par_iter();
            self.add_all(&ranks.with_min_len(ATOMS_A_THREAD).filter_map(atom).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The corners of a box that holds all that the cell and a region have in common.
    pub fn bounds_within(&self, region: Option<&Region>) -> [DVec3; 2] {
        let [lo, hi] = self.cell.bounds();
        region
            .map(Region::bounds)
            .map_or([lo, hi], |[region_lo, region_hi]| [lo.max(region_lo), hi.min(region_hi)])
    }

    /// An estimate of the share of the cell that a region takes, sampled within `bounds`.
    fn share_inside(&self, region: Option<&Region>, [lo, hi]: [DVec3; 2]) -> f64 {
        const SAMPLES: usize = 4096;
        let Some(region) = region else { return 1.0 };
        let mut random = super::ParkMiller::new(1);
        let points = (0..SAMPLES).map(|_| lo + (random.centred_cube() + 0.5) * (hi - lo));
        let hits = points.filter(|&point| self.accepts(point) && region.contains(point)).count();
        hits as f64 / SAMPLES as f64 * (hi - lo).element_product().abs()
            / self.cell.lengths().element_product()
    }
}
