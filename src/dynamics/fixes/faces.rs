//! The faces of the box that a flat wall or a mirror is put at, as in `zlo EDGE`.

use crate::dynamics::Definition;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::script::Args;
use crate::system::AXES;

pub(super) const FACES: [&str; 6] = ["xlo", "xhi", "ylo", "yhi", "zlo", "zhi"];

pub(super) struct Face {
    pub name: &'static str,
    pub axis: usize,
    pub is_upper: bool,
    /// `None` for the box's own.
    pub place: Option<Expr>,
}

impl Face {
    /// From after its name, which must not be that of an earlier one.
    pub fn parse<'f>(
        name: &'static str,
        args: &mut Args<'_>,
        mut earlier: impl Iterator<Item = &'f Self>,
    ) -> Result<Self> {
        ensure!(earlier.all(|face| face.name != name), "the wall `{name}` is given twice");
        let rank = FACES.iter().position(|&face| face == name).unwrap_or_default();
        let place = (!args.take("EDGE")).then(|| args.value("the wall's place")).transpose()?;
        Ok(Self { name, axis: rank / 2, is_upper: rank % 2 == 1, place })
    }

    /// The same, with its place in the box's units.
    pub fn defined(self, at: Definition<'_>, in_lattice_units: bool, may_be_periodic: bool) -> Result<Self> {
        let (cell, axis) = (&at.system.cell, self.axis);
        ensure!(axis < cell.dimension(), "in two dimensions there can be no wall along z");
        ensure!(
            may_be_periodic || !cell.periodic().test(axis),
            "a wall along {} needs a boundary that is not periodic",
            AXES[axis]
        );
        Ok(Self { place: self.place.map(|place| place.scaled(at.scale(in_lattice_units)[axis])), ..self })
    }
}
