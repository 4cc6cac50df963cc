//! MEAM's parameters in the form that its kernel takes.

use super::Meam;
use super::parameters::Averaging;
use crate::gpu::{Overrides, wgsl};
use crate::potential::walk::tables;
use crate::potential::{Potential, Scratch, Walk, Way, ordered_triplets};

/// The rows are described in `wgsl/potential/meam/embedding.wgsl` and `screening.wgsl`.
pub(super) fn of(potential: &Meam) -> Walk {
    let Meam { parameters, used, pairs, .. } = potential;
    let elements = used.iter().flat_map(|&place| {
        let (element, pair, (background, shape)) =
            (&parameters.elements[place], parameters.pair([place; 2]), parameters.background(place));
        [
            parameters.density_weights(place).map(|weight| weight * element.density),
            element.beta.map(|beta| beta / pair.distance),
            element.t.extend(pair.distance).to_array(),
            shape.unwrap_or_default().extend(element.ibar.into()).to_array(),
            [element.strength * pair.cohesion, background.recip(), 0.0, 0.0],
        ]
    });
    let limits = ordered_triplets(used.len()).map(|triplet| {
        let limits = parameters.limits(triplet.map(|element| used[element]));
        [limits.start, limits.on_gpu()[1], limits.end, 0.0]
    });
    // The mean of one element's t is that t.
    let is_plain = parameters.averaging == Averaging::None
        || (used.len() == 1 && parameters.averaging == Averaging::Plain);
    let overrides = Overrides::new()
        .set("ELEMENTS", used.len() as u32)
        .set("REACH", potential.cutoff())
        .set("CUTOFF", parameters.cutoff)
        .set("PER_CUTOFF_WIDTH", parameters.switch().on_gpu()[1])
        .set("SMOOTHING", parameters.smoothing)
        .set("AVERAGES", !is_plain)
        .set("WEIGHS_BY_T", parameters.averaging == Averaging::Weighted)
        .set("MIXES_REFERENCE", parameters.mixes_reference)
        .set("LINEAR_WHEN_NEGATIVE", parameters.is_linear_when_negative);
    let common = [
        wgsl!("potential/meam/screening"),
        wgsl!("potential/meam/harmonics"),
        wgsl!("potential/meam/embedding"),
    ];
    let walk = Walk {
        skin: 0.15,
        rate: 2e8,
        common: common.map(Into::into).into(),
        overrides,
        tables: tables(elements.chain(limits)),
        ..Walk::new(
            "meam",
            potential.cutoff(),
            Way::Centred(wgsl!("potential/meam/terms"), Scratch::Stored(3)),
        )
    };
    walk.with_curves(pairs)
}
