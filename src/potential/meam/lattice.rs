//! MEAM's reference lattices.

use glam::DVec3;

use crate::error::{Result, unsupported};
use crate::text::choose;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Lattice {
    #[default]
    Fcc,
    Bcc,
    Hcp,
    SimpleCubic,
    Diamond,
    /// Diamond, with its third neighbours in the place of its second.
    DiamondWithThird,
    Dimer,
    Linear,
    Methane,
    B1,
    B2,
    C11,
    L12,
}

/// A lattice's second neighbours.
#[derive(Clone, Copy)]
pub(super) struct Shell {
    pub atoms: f64,
    /// Their distance over that of the first.
    pub ratio: f64,
    /// How many first neighbours screen each, and the C that those have.
    pub screens: i32,
    pub ellipse: f64,
}

impl Lattice {
    /// An element can have the first eight.
    const NAMES: [(&str, Self); 13] = [
        ("fcc", Self::Fcc),
        ("bcc", Self::Bcc),
        ("hcp", Self::Hcp),
        ("sc", Self::SimpleCubic),
        ("dia", Self::Diamond),
        ("dia3", Self::DiamondWithThird),
        ("dim", Self::Dimer),
        ("lin", Self::Linear),
        ("ch4", Self::Methane),
        ("b1", Self::B1),
        ("b2", Self::B2),
        ("c11", Self::C11),
        ("l12", Self::L12),
    ];

    pub fn parse(word: &str, is_of_one_element: bool) -> Result<Self> {
        if matches!(word, "zig" | "tri") {
            return Err(unsupported!("the reference lattice `{word}` is not supported").about(word));
        }
        choose(word, "reference lattice", &Self::NAMES[..if is_of_one_element { 8 } else { 13 }])
    }

    /// Z, the number of first neighbours.
    pub fn coordination(self) -> f64 {
        match self {
            Self::Fcc | Self::Hcp | Self::L12 => 12.0,
            Self::C11 => 10.0,
            Self::Bcc | Self::B2 => 8.0,
            Self::SimpleCubic | Self::B1 => 6.0,
            Self::Diamond | Self::DiamondWithThird | Self::Methane => 4.0,
            Self::Linear => 2.0,
            Self::Dimer => 1.0,
        }
    }

    /// ρ_l² over the square of one neighbour's a_l.
    pub fn shape(self) -> DVec3 {
        match self {
            Self::Hcp => DVec3::Z / 3.0,
            Self::Diamond | Self::DiamondWithThird | Self::Methane => DVec3::Z * (32.0 / 9.0),
            Self::Dimer => DVec3::new(1.0, 2.0 / 3.0, 0.4),
            Self::Linear => DVec3::Y * (8.0 / 3.0),
            _ => DVec3::ZERO,
        }
    }

    /// The distance between first neighbours, over a library's `alat`.
    pub fn nearest(self) -> f64 {
        match self {
            Self::Fcc => 0.5f64.sqrt(),
            Self::Bcc => 0.75f64.sqrt(),
            Self::Diamond | Self::DiamondWithThird => 0.1875f64.sqrt(),
            _ => 1.0,
        }
    }

    pub fn second_shell(self) -> Option<Shell> {
        let (atoms, square, screens) = match self {
            Self::Fcc | Self::Hcp | Self::L12 => (6.0, 2.0, 4),
            Self::Bcc | Self::B2 => (6.0, 4.0 / 3.0, 4),
            Self::SimpleCubic | Self::B1 => (12.0, 2.0, 2),
            Self::Diamond => (12.0, 8.0 / 3.0, 1),
            Self::DiamondWithThird => (12.0, 11.0 / 3.0, 4),
            _ => return None,
        };
        let ellipse = if self == Self::DiamondWithThird { 1.0 } else { 4.0 / square - 1.0 };
        Some(Shell { atoms, ratio: f64::sqrt(square), screens, ellipse })
    }
}
