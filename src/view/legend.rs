//! Colours, and the values that they stand for.

use super::Colouring;
use crate::dynamics::Scene;
use crate::text::general;

const ELEMENTS: [u32; 8] = [0x6fb3f2, 0xf2a65a, 0x7fd6a0, 0xe9798f, 0xb79cf0, 0xe8d96b, 0x62d3d6, 0xc9ced6];
/// From the lowest energy to the highest.
const ENERGIES: [u32; 5] = [0x3f6fd8, 0x59b7e6, 0xd9e4d0, 0xf6b04e, 0xe8503f];
/// From two fewer neighbours than usual to two more.
const COORDINATIONS: [u32; 5] = [0x9a7be8, 0x4fc9a4, 0x8fb8e0, 0xf6b04e, 0xe8503f];

/// A colour in a legend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swatch {
    /// An element's name, a number of neighbours, or an energy. Energies between two swatches blend their colours.
    pub label: String,
    /// Red, green and blue, in sRGB.
    pub colour: [u8; 3],
}

pub(super) struct Scale {
    pub swatches: Vec<Swatch>,
    /// The values of the first and the last swatch.
    pub range: [f32; 2],
}

impl Scale {
    pub fn new(scene: &Scene, colouring: Colouring, energy_range: Option<[f32; 2]>) -> Self {
        let (colours, labels, range): (&[u32], Vec<String>, _) = match colouring {
            Colouring::Element => (&ELEMENTS, scene.element_names.clone(), [0.0, 1.0]),
            Colouring::Energy => {
                let range @ [low, high] = energy_range.unwrap_or([-5.0, 0.0]);
                let label = |stop: u8| general((low + (high - low) * f32::from(stop) / 4.0).into(), 3);
                (&ENERGIES, (0..5).map(label).collect(), range)
            }
            Colouring::Coordination => {
                let fewest = scene.packing.neighbours.saturating_sub(2);
                let marks = [if fewest > 0 { "≤" } else { "" }, "", "", "", "≥"];
                let labels = marks.iter().zip(fewest..).map(|(mark, count)| format!("{mark}{count}"));
                (&COORDINATIONS, labels.collect(), [fewest as f32, fewest as f32 + 4.0])
            }
        };
        let swatch = |(label, colour): (String, &u32)| {
            let [_, colour @ ..] = colour.to_be_bytes();
            Swatch { label, colour }
        };
        Self { swatches: labels.into_iter().zip(colours.iter().cycle()).map(swatch).collect(), range }
    }
}

/// A range that holds all but the extremes of some energies. It follows them slowly inwards, so that a colour keeps its
/// meaning long enough to be read.
pub(super) fn fitted_range(mut energies: Vec<f32>, earlier: Option<[f32; 2]>) -> [f32; 2] {
    let (last, spared) = (energies.len() - 1, energies.len() / 50);
    let [low, high] =
        [spared, last - spared].map(|rank| *energies.select_nth_unstable_by(rank, f32::total_cmp).1);
    let high = high.max(low + 0.04 * low.abs().max(1e-3));
    let [old_low, old_high] = earlier.unwrap_or([low, high]);
    [low.min(old_low + 0.1 * (low - old_low)), high.max(old_high + 0.1 * (high - old_high))]
}
