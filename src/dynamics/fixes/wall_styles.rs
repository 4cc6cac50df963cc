//! The words of `fix indent`, of the flat walls and of `fix wall/region`, each of which is a [`Wall`].

use glam::DVec3;

use super::faces::{FACES, Face};
use super::wall::{Barrier, Surface, Wall, law};
use crate::dynamics::Definition;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::script::Args;
use crate::system::{Group, Region, Shape};

/// The side of a plane across an axis that lies above it or below.
fn side_of(axis: usize, place: Expr, is_below: bool) -> Shape<Expr> {
    let mut point = [0.0; 3].map(Expr::Number);
    point[axis] = place;
    Shape::Plane { point, normal: DVec3::AXES[axis] * if is_below { -1.0 } else { 1.0 } }
}

fn coefficients(args: &mut Args<'_>, law: u32) -> Result<[Expr; 4]> {
    let energy = args.value("the wall's strength")?;
    let steepness = if law == law::MORSE { args.value("the wall's steepness")? } else { 0.0.into() };
    Ok([energy, args.value("the wall's length")?, args.positive("the cutoff")?.into(), steepness])
}

impl Wall {
    pub fn parse_indenter(
        args: &mut Args<'_>,
    ) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let stiffness = args.non_negative("the force constant")?;
        let style = args.one_of("shape of indenter", &["sphere", "cylinder", "plane"])?;
        let (axis, mut centre) =
            (if style == "sphere" { 0 } else { args.axis()? }, [0.0; 3].map(Expr::Number));
        for along in (0..3).filter(|&along| style == "sphere" || (style == "plane") == (along == axis)) {
            centre[along] = args.value("a coordinate")?;
        }
        let radius = if style == "plane" { 0.0.into() } else { args.value("the radius")? };
        ensure!(!matches!(radius, Expr::Number(radius) if radius < 0.0), "the radius must be zero or more");
        let is_above = style == "plane" && args.choice("side", &[("lo", false), ("hi", true)])?;
        let (mut outside, mut in_lattice_units) = (true, true);
        while let Some(keyword) = args.keyword(&["side", "units"])? {
            match keyword {
                "side" => outside = args.choice("side", &[("in", false), ("out", true)])?,
                _ => in_lattice_units = args.in_lattice_units()?,
            }
        }
        Ok(move |at: Definition<'_>| {
            // As in LAMMPS, a variable's value is in the box's units whatever `units` says.
            let scaled = |length: &Expr, axis: usize| match length {
                Expr::Number(length) => Expr::Number(length * at.scale(in_lattice_units)[axis]),
                _ => length.clone(),
            };
            let (centre, radius) = ([0, 1, 2].map(|axis| scaled(&centre[axis], axis)), scaled(&radius, 0));
            let region = match style {
                "plane" => side_of(axis, centre[axis].clone(), is_above).into(),
                "sphere" => Region { outside, ..Shape::Sphere { centre, radius }.into() },
                _ => Region {
                    outside,
                    ..Shape::Cylinder {
                        axis,
                        centre,
                        radius,
                        ends: [-Region::FAR, Region::FAR].map(Expr::Number),
                    }
                    .into()
                },
            };
            let coefficients = [stiffness, 0.0, 0.0, 0.0].map(Expr::Number);
            let barriers =
                vec![Barrier { surface: Surface::Own(Box::new(region)), coefficients, shown: vec![0, 1, 2] }];
            Ok(Self { group: at.group, law: law::INDENTER, barriers })
        })
    }

    pub fn parse_flat(
        args: &mut Args<'_>,
        law: u32,
    ) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (mut walls, mut in_lattice_units, mut may_be_periodic) = (Vec::new(), true, false);
        while let Some(keyword) = args.keyword(&[&FACES[..], &["units", "pbc"]].concat())? {
            match keyword {
                "units" => in_lattice_units = args.in_lattice_units()?,
                "pbc" => may_be_periodic = args.flag(keyword)?,
                _ => walls.push((
                    Face::parse(keyword, args, walls.iter().map(|(face, _)| face))?,
                    coefficients(args, law)?,
                )),
            }
        }
        ensure!(!walls.is_empty(), "this fix needs a wall, such as `zlo EDGE`, and its coefficients");
        Ok(move |at: Definition<'_>| {
            let barrier = |(face, coefficients): (Face, _)| {
                let (Face { axis, is_upper, place, .. }, cell) =
                    (face.defined(at, in_lattice_units, may_be_periodic)?, &at.system.cell);
                let place = place.unwrap_or(if is_upper { cell.hi } else { cell.lo }[axis].into());
                Ok(Barrier {
                    surface: Surface::Own(Box::new(side_of(axis, place, is_upper).into())),
                    coefficients,
                    shown: vec![axis],
                })
            };
            Ok(Self {
                group: at.group,
                law,
                barriers: walls.into_iter().map(barrier).collect::<Result<_>>()?,
            })
        })
    }

    pub fn parse_region(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let laws = [
            ("lj93", law::LJ_9_3),
            ("lj126", law::LJ_12_6),
            ("lj1043", law::LJ_10_4_3),
            ("harmonic", law::HARMONIC),
            ("morse", law::MORSE),
        ];
        let (surface, law) = (Surface::Named(args.text("a region")?), args.choice("style of wall", &laws)?);
        let barriers =
            vec![Barrier { surface, coefficients: coefficients(args, law)?, shown: vec![0, 1, 2] }];
        Ok(move |group| Self { group, law, barriers })
    }
}
