//! The transform in `f64`, on all cores. It has the stages of `wgsl/ops/fft.wgsl`. A library for this would add a tenth to the
//! browser's download.

use glam::DVec2;
use rayon::prelude::*;

use super::{Direction, radices, roots_of_unity};

/// One stage on a line, whose blocks each become `RADIX` shorter ones or are made from those.
fn stage<const RADIX: usize>(line: &mut [DVec2], block: usize, roots: &[DVec2], direction: Direction) {
    let (span, blocks) = (block / RADIX, line.len() / block);
    let own_roots: [_; RADIX] = std::array::from_fn(|power| roots[power * roots.len() / RADIX]);
    for points in line.chunks_exact_mut(block) {
        for place in 0..span {
            let turned = |value: DVec2, leg: usize, when: Direction| {
                if leg > 0 && direction == when { value.rotate(roots[place * blocks * leg]) } else { value }
            };
            let legs: [_; RADIX] =
                std::array::from_fn(|leg| turned(points[place + leg * span], leg, Direction::Backward));
            for leg in 0..RADIX {
                let term = |other: usize| match leg * other % RADIX {
                    0 => legs[other],
                    power => legs[other].rotate(own_roots[power]),
                };
                points[place + leg * span] = turned((0..RADIX).map(term).sum(), leg, Direction::Forward);
            }
        }
    }
}

pub(crate) fn transform(points: &mut Vec<DVec2>, sizes: [usize; 3], direction: Direction) {
    /// The points in a line of the processor's cache.
    const BUNDLE: usize = 4;
    const POINTS_A_THREAD: usize = 1 << 14;
    let mut spare = vec![DVec2::ZERO; points.len()];
    for length in sizes {
        let (mut roots, mut block, mut stages) = (roots_of_unity(length), length, Vec::new());
        for radix in radices(length) {
            stages.push(([stage::<2>, stage::<3>, stage::<4>, stage::<5>][radix - 2], block));
            block /= radix;
        }
        match direction {
            Direction::Forward => roots.iter_mut().for_each(|root| root.y = -root.y),
            Direction::Backward => stages.reverse(),
        }
        points.par_chunks_mut(length).with_min_len(POINTS_A_THREAD.div_ceil(length)).for_each(|line| {
            stages.iter().for_each(|(stage, block)| stage(line, *block, &roots, direction));
        });
        // The next axis becomes the fastest, and this one the slowest.
        let lines = points.len() / length;
        let bundles = spare.par_chunks_mut(BUNDLE * lines).enumerate();
        bundles.with_min_len(POINTS_A_THREAD.div_ceil(BUNDLE * lines)).for_each(|(bundle, planes)| {
            for (place, line) in points.chunks_exact(length).enumerate() {
                for (plane, &value) in line[BUNDLE * bundle..].iter().take(BUNDLE).enumerate() {
                    planes[plane * lines + place] = value;
                }
            }
        });
        std::mem::swap(points, &mut spare);
    }
}
