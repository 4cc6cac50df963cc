//! `struct System` of the shaders: the cell, the atom types and the rest that there is one of.

use glam::{DVec3, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

use super::Encoding;
use crate::gpu::{Layout, shared_struct};
use crate::system::{Exclusion, Face, Group, MAX_TYPES, Splitting, System};

/// The most words that the fixes' parameters, memory and regions may take.
pub(crate) const MAX_FIX_WORDS: usize = 2560;

/// The most rows of parameters that a potential may keep here.
pub(crate) const MAX_CONSTANTS: usize = 108;

/// The most rows in all the fixes' tables.
pub(crate) const MAX_TABLE_ROWS: usize = 1024;
/// As in `wgsl/neighbor/build.wgsl`.
const ANY_TYPE: u32 = u32::MAX;

shared_struct! {
    /// Three fixed-point numbers with 32 fractional bits.
    pub(crate) struct Wide {
        pub low: UVec3,
        pub high: UVec3,
    }

    /// The part of the state that fixes may change.
    pub(super) struct Geometry {
        /// The upper triangular matrix from position words to lengths: its diagonal, and xy, xz, yz.
        edge: Vec3,
        tilt: Vec3,
        /// Its inverse.
        inverse_edge: Vec3,
        inverse_tilt: Vec3,
        origin: Vec3,
        /// The period that the above are rounded from. A barostat's increments would vanish in floats.
        exact_origin: Wide,
        exact_length: Wide,
        exact_tilt: Wide,
    }

    /// The box's three lower or upper faces, as fractions of the period.
    struct Faces {
        /// Where each is, unless it follows the atoms further out.
        floor: Vec3,
        /// 1 for each that follows the atoms.
        follows: Vec3,
    }

    /// The cell, the timestep and what else changes with the system. Shaders get it from `this_system`.
    struct SystemState {
        geometry: Geometry,
        /// The position words that an atom may have are the `fence_span` above `fence_start`.
        fence_start: UVec3,
        atoms: u32,
        fence_span: UVec3,
        timestep: f32,
        /// The widths, and the ratios of tilts to lengths, at which a changing cell needs a new encoding.
        thinnest: Vec3,
        flip_limit: Vec3,
        /// The shortest and the longest that its edges may get before it needs another mesh of charges.
        shortest: Vec3,
        longest: Vec3,
        /// The largest share by which the cell has shortened any distance since the lists were built.
        squeeze: f32,
        /// The inverse matrix at that time.
        listed_edge: Vec3,
        listed_tilt: Vec3,
        lower: Faces,
        upper: Faces,
        /// How far outside the atoms a face that follows them lies.
        padding: Vec3,
        /// The length of a per-atom plane. The atoms up to `owned` are this rank's, and those from there to `present` are ghosts. Unless the
        /// system is split, these three are `atoms`.
        slots: u32,
        owned: u32,
        present: u32,
        rank: u32,
    }

    struct AtomType {
        mass: f32,
        /// Force to acceleration.
        mobility: f32,
        /// Velocity squared to twice the kinetic energy.
        inertia: f32,
    }

    /// Of the system's [`Splitting`], if it has one.
    struct LongRange {
        mesh: UVec3,
        /// Ewald's g, and Coulomb's constant.
        damping: f32,
        coulomb: f32,
        charge_scale: f32,
        /// The height of the position words' period over that of the box that the sum is taken in, in fixed point.
        height_share: UVec2,
    }

    pub(super) struct Globals as System {
        own: SystemState,
        /// The force field's range.
        cutoff: f32,
        /// What the pairs beyond that add to the energy and to each diagonal entry of the virial, times the volume.
        pub tail: Vec2,
        long_range: LongRange,
        atom_types: [AtomType; MAX_TYPES],
        /// Some of the potential's parameters.
        pub constants: [Vec4; MAX_CONSTANTS],
        /// For each of the system's exclusions, the bits of two groups and two types, or `ANY_TYPE`. Those not in use are zero.
        exclusions: [UVec4; Exclusion::MOST],
        pub fix_tables: [Vec4; MAX_TABLE_ROWS],
        fixes: Fixes,
    }
}

/// Stands for the fixes' words, which follow those of [`Globals`]. Each kernel declares this struct itself.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Fixes;

impl Layout for Fixes {
    const ALIGN: usize = 4;
    const WORDS: usize = 0;

    fn wgsl_name() -> String {
        "Fixes".into()
    }

    fn write(&self, _: &mut [u32]) {}

    fn read(_: &[u32]) -> Self {
        Self
    }
}

/// The words of `slots`, `owned`, `present` and `rank`. The first fills the gap after a vector.
pub(super) const HOLDING: std::ops::Range<usize> = SystemState::WORDS - 5..SystemState::WORDS - 1;

impl Wide {
    pub fn new(values: DVec3) -> Self {
        let whole = (values * 2f64.powi(32)).round().as_i64vec3();
        Self { low: whole.as_uvec3(), high: (whole >> 32i32).as_uvec3() }
    }

    pub fn get(&self) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| wide_value(UVec2::new(self.low[axis], self.high[axis]))))
    }
}

/// The value of a fixed-point number in two words, the low one first.
pub(crate) fn wide_value(UVec2 { x: low, y: high }: UVec2) -> f64 {
    crate::ops::from_fixed(i64::from(high as i32) << 32 | i64::from(low))
}

impl Geometry {
    fn new(encoding: &Encoding) -> Self {
        let ([edge, tilt, inverse_edge, inverse_tilt], period) = (encoding.matrices, &encoding.period);
        let [exact_origin, exact_length, exact_tilt] =
            [period.lo, period.lengths(), period.tilt].map(Wide::new);
        let origin = period.lo.as_vec3();
        Self { edge, tilt, inverse_edge, inverse_tilt, origin, exact_origin, exact_length, exact_tilt }
    }

    /// Copies into an encoding what the GPU has changed. What it has not keeps all its digits.
    pub fn update(&self, encoding: &mut Encoding) {
        let before = Self::new(encoding);
        let exact = |geometry: &Self| {
            [geometry.exact_origin, geometry.exact_length, geometry.exact_tilt].map(|wide| wide.get())
        };
        let ([origin, length, tilt], [old_origin, old_length, old_tilt]) = (exact(self), exact(&before));
        let (moved, leaned) = (origin.cmpne(old_origin) | length.cmpne(old_length), tilt.cmpne(old_tilt));
        let period = &mut encoding.period;
        period.lo = DVec3::select(moved, origin, period.lo);
        period.hi = DVec3::select(moved, origin + length, period.hi);
        period.tilt = DVec3::select(leaned, tilt, period.tilt);
        encoding.deformed |= (moved | leaned).any();
        encoding.matrices = [self.edge, self.tilt, self.inverse_edge, self.inverse_tilt];
    }
}

impl Globals {
    /// `flip_limit` is the share of its axis past which a tilt halts the run.
    pub fn new(system: &System, encoding: &Encoding, timestep: f64, flip_limit: f32) -> Self {
        let mut atom_types = [AtomType::zero(); MAX_TYPES];
        for (atom_type, &mass) in atom_types.iter_mut().zip(&system.masses) {
            let inertia = mass * system.units.mvv_to_energy();
            *atom_type =
                AtomType { mass: mass as f32, mobility: inertia.recip() as f32, inertia: inertia as f32 };
        }
        let (cell, period, geometry) = (&system.cell, &encoding.period, Geometry::new(encoding));
        // Each face is at its floor or, if it follows the atoms, beyond them. All are fractions of the period.
        let faces = |side: usize| {
            let floor = |axis: usize| match cell.boundary[axis][side] {
                Face::Periodic | Face::Fixed => encoding.inner_span()[side][axis],
                Face::Shrink => 1.0 - side as f64,
                Face::ShrinkOutward => (cell.original[side][axis] - period.lo[axis]) / period.lengths()[axis],
            };
            let follows = cell.boundary.map(|faces| f32::from(faces[side].follows_atoms()));
            Faces { floor: DVec3::from([0, 1, 2].map(floor)).as_vec3(), follows: follows.into() }
        };
        let can_flip = crate::system::TILTS.map(|axes| axes.iter().all(|&axis| cell.periodic().test(axis)));
        let share = encoding.span[1] - encoding.span[0];
        let [shortest, longest] = system.splitting.map_or([Vec3::ZERO, Vec3::splat(1e18)], |splitting| {
            splitting.edge_range().map(|edges| (edges * share).as_vec3())
        });
        let long_range = system.splitting.map_or(
            LongRange::zero(),
            |Splitting { solver, damping, meshes, charge_scale, .. }| {
                let Wide { low, high } = Wide::new(share / solver.slab.unwrap_or(1.0));
                LongRange {
                    mesh: meshes[0].map(|size| size as u32).into(),
                    damping: damping as f32,
                    coulomb: solver.constant as f32,
                    charge_scale: charge_scale as f32,
                    height_share: UVec2::new(low.z, high.z),
                }
            },
        );
        let atoms = system.atoms.len() as u32;
        let own = SystemState {
            geometry,
            slots: atoms,
            owned: atoms,
            present: atoms,
            rank: 0,
            fence_start: encoding.fence[0],
            atoms,
            fence_span: encoding.fence[1] - encoding.fence[0],
            timestep: timestep as f32,
            thinnest: encoding.thinnest.as_vec3(),
            flip_limit: can_flip.map(|can| if can { flip_limit.min(1e9) } else { 1e9 }).into(),
            shortest,
            longest,
            squeeze: 0.0,
            listed_edge: geometry.inverse_edge,
            listed_tilt: geometry.inverse_tilt,
            lower: faces(0),
            upper: faces(1),
            padding: cell.padding().as_vec3(),
        };
        let exclusions = std::array::from_fn(|index| match system.exclusions.get(index) {
            Some(&Exclusion::Groups([first, second])) => UVec4::new(first.0, second.0, ANY_TYPE, ANY_TYPE),
            Some(&Exclusion::Kinds([first, second])) => UVec4::new(Group::ALL.0, Group::ALL.0, first, second),
            None => UVec4::ZERO,
        });
        Self {
            own,
            cutoff: encoding.cutoff as f32,
            long_range,
            atom_types,
            tail: Vec2::ZERO,
            constants: Layout::zero(),
            exclusions,
            fix_tables: [Vec4::ZERO; _],
            fixes: Fixes,
        }
    }
}
