//! Machine-learned potentials. Each is a sum of site energies U_i, which depend on an atom's bonds through *moments*: complex sums over
//! those bonds. An atom keeps its whole U_i, and half the virial of each of its bonds goes to the other end.

pub(super) mod ace;
mod harmonics;
pub(super) mod nep;
mod products;
pub(super) mod snap;

use std::borrow::Cow;

use super::{Walk, Way};
use crate::gpu::{unrolled, wgsl};

/// A walk of the kernel `wgsl/potential/learned/sites.wgsl`, made for a model's sizes. They become constants of its sources.
fn walk(name: &'static str, cutoff: f64, sizes: &[(&str, usize)], sources: &[&'static str]) -> Walk {
    let constants: String = sizes.iter().map(|(name, size)| format!("const {name} = {size}u;\n")).collect();
    let sources = [wgsl!("potential/radial"), wgsl!("potential/learned/complex")]
        .iter()
        .chain(sources)
        .map(|source| unrolled(source, sizes));
    Walk {
        skin: 0.1,
        rate: 1e7,
        common: [constants].into_iter().chain(sources).map(Cow::from).collect(),
        ..Walk::new(name, cutoff, Way::Sites)
    }
}

/// For numbers that an unrolled loop picks from, which then cost no loads.
fn constant_array(name: &str, entries: impl Iterator<Item = String>) -> String {
    format!("const {name} = array({});", entries.collect::<Vec<_>>().join(", "))
}
