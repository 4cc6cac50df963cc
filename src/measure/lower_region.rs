//! Turning a region into a test in WGSL, for `wgsl/measure/formula.wgsl`.

use glam::DVec3;

use super::Lowering;
use crate::system::{Region, Shape};

/// The rows of four numbers that a kernel has for its regions: 64 blocks' worth. Further ones are written into its source.
pub(crate) const REGION_ROWS: usize = 128;

fn row(kernel: &mut impl Lowering, vector: DVec3, last: f64) -> String {
    let row @ [x, y, z, w] =
        vector.extend(last).to_array().map(|value| value.clamp(-Region::FAR, Region::FAR) as f32);
    kernel.region_row(row).unwrap_or_else(|| format!("vec4({x:e}f, {y:e}f, {z:e}f, {w:e}f)"))
}

fn block(kernel: &mut impl Lowering, corners: [DVec3; 2]) -> String {
    let [lo, hi] = corners.map(|corner| row(kernel, corner, 0.0));
    format!("in_block(cartesian(), {lo}.xyz, {hi}.xyz)")
}

fn round(kernel: &mut impl Lowering, centre: DVec3, DVec3 { x, y, z }: DVec3, radius: f64) -> String {
    let ball = row(kernel, centre, radius);
    format!("in_round(cartesian(), {ball}.xyz, vec3<f32>({x}, {y}, {z}), {ball}.w)")
}

/// Whether the atom is in a region.
pub(super) fn inside(kernel: &mut impl Lowering, region: &Region) -> String {
    let test = match &region.shape {
        Shape::Block { lo, hi } => block(kernel, [*lo, *hi]),
        Shape::Prism(cell) => {
            let [corner, lengths, tilt] =
                [cell.lo, cell.lengths(), cell.tilt].map(|part| row(kernel, part, 0.0));
            format!("in_prism(cartesian(), {corner}.xyz, {lengths}.xyz, {tilt}.xyz)")
        }
        Shape::Sphere { centre, radius } => round(kernel, *centre, DVec3::ONE, *radius),
        Shape::Cylinder { axis, centre, radius, .. } => {
            let bounds = Region { outside: false, ..region.clone() }.bounds();
            format!(
                "{} && {}",
                round(kernel, *centre, DVec3::ONE - DVec3::AXES[*axis], *radius),
                block(kernel, bounds)
            )
        }
        Shape::Union(parts) | Shape::Intersection(parts) => {
            let operator = if matches!(region.shape, Shape::Union(_)) { " || " } else { " && " };
            parts.iter().map(|part| inside(kernel, part)).collect::<Vec<_>>().join(operator)
        }
    };
    format!("{}({test})", if region.outside { "!" } else { "" })
}
