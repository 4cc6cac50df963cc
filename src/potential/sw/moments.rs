//! Stillinger-Weber's fast path, and the parameters that it serves. See `wgsl/potential/sw/moments.wgsl`.

use super::StillingerWeber;
use crate::gpu::{Overrides, wgsl};
use crate::potential::{FastPath, Layout, Pass, walk};
use crate::state::MAX_CONSTANTS;

/// Files give the geometric mean of two values to seven or eight digits. This is a few roundings of an `f32`.
const TOLERANCE: f64 = 5e-7;

fn agree(one: f64, other: f64) -> bool {
    (one - other).abs() <= TOLERANCE * one.abs().max(other.abs())
}

/// For each pair of elements the factor that it gives the λε of its angles, and each element's cos θ₀, if the
/// parameters can be told so and a bond looks the same from both ends.
fn factorise(StillingerWeber { count, pairs, angles, .. }: &StillingerWeber) -> Option<(Vec<f64>, Vec<f64>)> {
    let angle = |i: usize, j: usize, k: usize| angles[(i * count + j) * count + k];
    let factor = |i: usize, j: usize| angle(i.min(j), i.max(j), i.max(j)).stiffness.sqrt();
    let cosines: Vec<_> = angles
        .chunks(count * count)
        .map(|around| around.iter().find(|angle| angle.stiffness > 0.0).map_or(0.0, |angle| angle.cos0))
        .collect();
    let fits = |index: usize| {
        let (i, j, k) = (index / count / count, index / count % count, index % count);
        let angle = angle(i, j, k);
        pairs[i * count + j] == pairs[j * count + i]
            && agree(angle.stiffness, factor(i, j) * factor(i, k))
            && (angle.stiffness == 0.0 || agree(angle.cos0, cosines[i]))
    };
    let factors = (0..pairs.len()).map(|index| factor(index / count, index % count)).collect();
    (0..angles.len()).all(fits).then_some((factors, cosines))
}

/// `tables` starts with two rows for each pair.
pub(super) fn fast_path(potential: &StillingerWeber, tables: &[[f64; 4]]) -> Option<FastPath> {
    let StillingerWeber { count, pairs, switch, .. } = potential;
    if switch.is_some() || 3 * pairs.len() > MAX_CONSTANTS {
        return None;
    }
    let (factors, cosines) = factorise(potential)?;
    let rows = factors.iter().enumerate().flat_map(|(index, &factor)| {
        let ends = [cosines[index / count], cosines[index % count]];
        let straight = ends.iter().map(|cos0| (1.0 - cos0).powi(2)).sum();
        [tables[2 * index], tables[2 * index + 1], [factor, straight, ends[0], 0.0]]
    });
    let weights = pairs.iter().zip(&factors).map(|(pair, factor)| factor * pair.weight(0.0).0);
    let scale = 2f64.powf((25.0 - weights.fold(0.0, f64::max).log2().ceil()).min(60.0));
    let moments = Pass {
        sources: vec![
            wgsl!("neighbor/filter"),
            wgsl!("potential/sw/coupling"),
            wgsl!("potential/sw/moments"),
        ],
        entry: "moments",
        overrides: Overrides::new().set("WEIGHT_SCALE", scale),
        sums_virial: false,
        only_record: None,
    };
    Some(FastPath {
        passes: vec![moments],
        gather: vec![wgsl!("potential/sw/coupling"), wgsl!("potential/sw/moment_forces")],
        records: Layout::Together(3),
        differs_by_element: pairs.iter().any(|pair| (pair.cutoff / pairs[0].cutoff - 1.0).abs() > 0.1),
        constants: walk::tables(rows),
        serves_thin_cells: true,
        pairs: None,
        tables: None,
    })
}
