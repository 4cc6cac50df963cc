//! The fast Fourier transform of a three-dimensional mesh, on the GPU and in `f64` on the host.
//!
//! Both work in place, and neither puts its results in order: a convolution needs none. The forward transform, with e^(−ikx), leaves
//! the waves where [`waves`] says, and the backward one takes them from there. Neither divides by the number of points. The points
//! are stored with x changing fastest.

pub(crate) mod host;
mod kernels;
#[cfg(test)]
mod tests;

use std::f64::consts::TAU;

use glam::DVec2;

pub(crate) use kernels::Fft;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// The radices of a forward transform's stages. Their product is the length, if that has no prime factor above 5.
fn radices(mut length: usize) -> Vec<usize> {
    let mut radices = Vec::new();
    for radix in [5, 3, 4, 2] {
        while length > 1 && length.is_multiple_of(radix) {
            length /= *radices.push_mut(radix);
        }
    }
    radices
}

/// The first length from some number on that can be transformed.
pub(crate) fn next_length(least: usize) -> usize {
    (least.max(1)..).find(|&length| radices(length).iter().product::<usize>() == length).unwrap_or(least)
}

/// For each place along an axis after a forward transform, the number of its wave's periods, from −n/2 to under n/2.
pub(crate) fn waves(length: usize) -> Vec<f64> {
    let radices = radices(length);
    // A place has the wave's digits in reverse.
    let wave = |place: usize| {
        radices
            .iter()
            .rev()
            .fold((0, place), |(wave, rest), radix| (wave * radix + rest % radix, rest / radix))
            .0
    };
    let signed = |wave: usize| wave as f64 - if 2 * wave < length { 0.0 } else { length as f64 };
    (0..length).map(wave).map(signed).collect()
}

/// e^(2πik/n) for each k.
fn roots_of_unity(length: usize) -> Vec<DVec2> {
    (0..length).map(|power| DVec2::from_angle(TAU * power as f64 / length as f64)).collect()
}
