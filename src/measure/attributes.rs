//! The attributes of atoms that dumps and atom-style variables can name.

use crate::system::{Atom, System};

type Getter = fn(&System, &Atom) -> f64;

#[derive(Clone, Copy)]
pub(crate) struct Attribute {
    pub is_whole: bool,
    pub get: Getter,
}

impl Attribute {
    pub fn named(name: &str) -> Option<Self> {
        let find = |table: &[(&str, Getter)], is_whole| {
            table.iter().find(|(known, _)| *known == name).map(|&(_, get)| Self { is_whole, get })
        };
        find(WHOLE, true).or(find(REAL, false))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        WHOLE.iter().chain(REAL).map(|(name, _)| *name)
    }
}

/// The attributes of an atom that are whole numbers, and those that are not.
const WHOLE: &[(&str, Getter)] = &[
    ("id", |_, atom| atom.id.into()),
    ("type", |_, atom| (atom.kind + 1).into()),
    ("mol", |_, atom| atom.molecule.into()),
    ("ix", |_, atom| atom.image.x.into()),
    ("iy", |_, atom| atom.image.y.into()),
    ("iz", |_, atom| atom.image.z.into()),
];
const REAL: &[(&str, Getter)] = &[
    ("mass", |system, atom| system.mass(atom)),
    ("q", |_, atom| atom.charge),
    ("x", |_, atom| atom.position.x),
    ("y", |_, atom| atom.position.y),
    ("z", |_, atom| atom.position.z),
    ("xs", |system, atom| system.cell.fractional(atom.position).x),
    ("ys", |system, atom| system.cell.fractional(atom.position).y),
    ("zs", |system, atom| system.cell.fractional(atom.position).z),
    ("xu", |system, atom| system.unwrapped(atom).x),
    ("yu", |system, atom| system.unwrapped(atom).y),
    ("zu", |system, atom| system.unwrapped(atom).z),
    ("xsu", |system, atom| system.cell.fractional(system.unwrapped(atom)).x),
    ("ysu", |system, atom| system.cell.fractional(system.unwrapped(atom)).y),
    ("zsu", |system, atom| system.cell.fractional(system.unwrapped(atom)).z),
    ("vx", |_, atom| atom.velocity.x),
    ("vy", |_, atom| atom.velocity.y),
    ("vz", |_, atom| atom.velocity.z),
    ("fx", |_, atom| atom.force.x),
    ("fy", |_, atom| atom.force.y),
    ("fz", |_, atom| atom.force.z),
];
