//! The host's side of `struct System` in `wgsl/state/system.wgsl`: what there is one of.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::Frame;
use crate::system::{Face, MAX_TYPES, System};

/// The most words that the fixes' parameters, memory and regions may take.
pub(crate) const MAX_FIX_WORDS: usize = 2560;

/// The most rows of parameters that a potential may keep here.
pub(crate) const MAX_CONSTANTS: usize = 108;

/// Three fixed-point numbers with 32 fractional bits.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Wide {
    pub low: [u32; 4],
    pub high: [u32; 4],
}

impl Wide {
    pub fn new(values: DVec3) -> Self {
        let whole = (values * 2f64.powi(32)).round().as_i64vec3().extend(0);
        Self { low: whole.as_uvec4().into(), high: (whole >> 32i32).as_uvec4().into() }
    }

    fn get(&self) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| wide_value([self.low[axis], self.high[axis]])))
    }
}

/// The value of a fixed-point number in two words, the low one first.
pub(crate) fn wide_value([low, high]: [u32; 2]) -> f64 {
    crate::ops::from_fixed(i64::from(high as i32) << 32 | i64::from(low))
}

/// The part that fixes may change.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Geometry {
    edge: [f32; 4],
    tilt: [f32; 4],
    inverse_edge: [f32; 4],
    inverse_tilt: [f32; 4],
    origin: [f32; 4],
    exact_origin: Wide,
    exact_length: Wide,
    exact_tilt: Wide,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Faces {
    floor: [f32; 4],
    follows: [f32; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Kind {
    mass: f32,
    half_kick: f32,
    inertia: f32,
    unused: f32,
}

/// All but the fixes' part, which follows it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Globals {
    geometry: Geometry,
    fence_start: [u32; 3],
    atoms: u32,
    fence_span: [u32; 3],
    timestep: f32,
    thinnest: [f32; 3],
    cutoff: f32,
    flip_limit: [f32; 3],
    squeeze: f32,
    listed_edge: [f32; 4],
    listed_tilt: [f32; 4],
    lower: Faces,
    upper: Faces,
    padding: [f32; 4],
    kinds: [Kind; MAX_TYPES],
    pub constants: [[f32; 4]; MAX_CONSTANTS],
}

fn padded(vector: Vec3) -> [f32; 4] {
    vector.extend(0.0).into()
}

impl Geometry {
    pub const WORDS: usize = size_of::<Self>() / 4;

    fn new(frame: &Frame) -> Self {
        let ([edge, tilt, inverse_edge, inverse_tilt], period) = (frame.matrices.map(padded), &frame.period);
        let [exact_origin, exact_length, exact_tilt] =
            [period.lo, period.lengths(), period.tilt].map(Wide::new);
        Self {
            edge,
            tilt,
            inverse_edge,
            inverse_tilt,
            origin: padded(period.lo.as_vec3()),
            exact_origin,
            exact_length,
            exact_tilt,
        }
    }

    /// Copies into a frame what the GPU has changed. What it has not keeps all its digits.
    pub fn update(&self, frame: &mut Frame) {
        let before = Self::new(frame);
        let exact = |geometry: &Self| {
            [geometry.exact_origin, geometry.exact_length, geometry.exact_tilt].map(|wide| wide.get())
        };
        let ([origin, length, tilt], [old_origin, old_length, old_tilt]) = (exact(self), exact(&before));
        let (moved, leaned) = (origin.cmpne(old_origin) | length.cmpne(old_length), tilt.cmpne(old_tilt));
        let period = &mut frame.period;
        period.lo = DVec3::select(moved, origin, period.lo);
        period.hi = DVec3::select(moved, origin + length, period.hi);
        period.tilt = DVec3::select(leaned, tilt, period.tilt);
        frame.deformed |= (moved | leaned).any();
        frame.matrices =
            [self.edge, self.tilt, self.inverse_edge, self.inverse_tilt].map(|row| Vec3::from_slice(&row));
    }
}

impl Globals {
    /// `flip_limit` is the share of its axis past which a tilt halts the run.
    pub fn new(system: &System, frame: &Frame, timestep: f64, flip_limit: f32) -> Self {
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
        let (cell, period, geometry) = (&system.cell, &frame.period, Geometry::new(frame));
        // Each face is at its floor or, if it follows the atoms, beyond them. All are fractions of the period.
        let faces = |side: usize| {
            let floor = |axis: usize| match cell.boundary[axis][side] {
                Face::Periodic | Face::Fixed => frame.inner_span()[side][axis],
                Face::Shrink => 1.0 - side as f64,
                Face::ShrinkOutward => (cell.original[side][axis] - period.lo[axis]) / period.lengths()[axis],
            };
            let follows = cell.boundary.map(|faces| f32::from(faces[side].follows_atoms()));
            Faces {
                floor: padded(DVec3::from([0, 1, 2].map(floor)).as_vec3()),
                follows: padded(follows.into()),
            }
        };
        let can_flip = crate::system::TILTS.map(|axes| axes.iter().all(|&axis| cell.periodic().test(axis)));
        Self {
            geometry,
            fence_start: frame.fence[0].into(),
            atoms: system.atoms.len() as u32,
            fence_span: (frame.fence[1] - frame.fence[0]).into(),
            timestep: timestep as f32,
            thinnest: frame.thinnest.as_vec3().into(),
            cutoff: frame.cutoff as f32,
            flip_limit: can_flip.map(|can| if can { flip_limit.min(1e9) } else { 1e9 }),
            squeeze: 0.0,
            listed_edge: geometry.inverse_edge,
            listed_tilt: geometry.inverse_tilt,
            lower: faces(0),
            upper: faces(1),
            padding: padded(cell.padding().as_vec3()),
            kinds,
            constants: Zeroable::zeroed(),
        }
    }
}

#[cfg(test)]
#[test]
fn structs_match_the_shaders() {
    use crate::gpu::{Shader, assert_layout, wgsl};
    let shader = Shader::new("state", wgsl!("state/system"))
        .with(wgsl!("state/fixed_system"))
        .with(wgsl!("state/no_fixes"));
    assert_layout!(shader, "Kind", Kind { mass, half_kick, inertia, unused });
    assert_layout!(shader, "Wide", Wide { low, high });
    assert_layout!(shader, "Faces", Faces { floor, follows });
    assert_layout!(
        shader,
        "Geometry",
        Geometry { edge, tilt, inverse_edge, inverse_tilt, origin, exact_origin, exact_length, exact_tilt }
    );
    let (module, _) = shader.reflect().unwrap();
    let (_, system) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("System")).unwrap();
    let naga::TypeInner::Struct { members, .. } = &system.inner else { panic!() };
    macro_rules! offsets {
        ($($field:ident),*) => { [$((stringify!($field), std::mem::offset_of!(Globals, $field)),)* ("fixes", size_of::<Globals>())] };
    }
    let ours = offsets!(
        geometry,
        fence_start,
        atoms,
        fence_span,
        timestep,
        thinnest,
        cutoff,
        flip_limit,
        squeeze,
        listed_edge,
        listed_tilt,
        lower,
        upper,
        padding,
        kinds,
        constants
    );
    assert!(members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).eq(ours));
}
