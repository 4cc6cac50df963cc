//! `region`.

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::script::args::Args;
use crate::script::{Action, Session, plain};
use crate::system::{AXES, Cell, Region, Shape};

/// One end of a region along an axis.
#[derive(Clone, Copy)]
enum Bound {
    At(f64),
    Infinite,
    /// The box's face.
    Edge,
}

fn bounds(args: &mut Args<'_>) -> Result<[Bound; 2]> {
    let mut bound = || match () {
        () if args.take("INF") => Ok(Bound::Infinite),
        () if args.take("EDGE") => Ok(Bound::Edge),
        () => args.number("a bound").map(Bound::At),
    };
    Ok([bound()?, bound()?])
}

fn interval(session: &Session, bounds: [Bound; 2], axis: usize, scale: DVec3) -> Result<[f64; 2]> {
    let end = |side: usize| match bounds[side] {
        Bound::At(value) => Ok(value * scale[axis]),
        Bound::Infinite => session.model.system().map(|_| [-Region::FAR, Region::FAR][side]),
        Bound::Edge => session.model.system().map(|system| system.cell.bounds()[side][axis]),
    };
    let [lo, hi] = [end(0)?, end(1)?];
    ensure!(lo <= hi, "the region's lower {} bound, {lo}, is above its upper, {hi}", AXES[axis]);
    Ok([lo, hi])
}

/// Makes a shape, given the length of the script's unit of distance along each axis.
type MakeShape = Box<dyn FnOnce(&Session, DVec3) -> Result<Shape>>;
type ShapeParser = fn(&mut Args<'_>) -> Result<MakeShape>;

fn corners(args: &mut Args<'_>) -> Result<impl FnOnce(&Session, DVec3) -> Result<[DVec3; 2]> + use<>> {
    let given = [bounds(args)?, bounds(args)?, bounds(args)?];
    Ok(move |session: &Session, scale| {
        let along = |axis| interval(session, given[axis], axis, scale);
        let (x, y, z) = (along(0)?, along(1)?, along(2)?);
        Ok([0, 1].map(|side| DVec3::new(x[side], y[side], z[side])))
    })
}

fn block(args: &mut Args<'_>) -> Result<MakeShape> {
    let corners = corners(args)?;
    Ok(Box::new(|session, scale| corners(session, scale).map(|[lo, hi]| Shape::Block { lo, hi })))
}

fn prism(args: &mut Args<'_>) -> Result<MakeShape> {
    let (corners, tilt) = (corners(args)?, args.vector("a tilt")?);
    Ok(Box::new(move |session, scale| {
        let [lo, hi] = corners(session, scale)?;
        ensure!(lo.cmplt(hi).all(), "a prism must have a length along each axis");
        let tilt = tilt * DVec3::new(scale.x, scale.x, scale.y);
        Ok(Shape::Prism(Cell {
            lo,
            hi,
            tilt,
            triclinic: true,
            boundary: Default::default(),
            original: [lo, hi],
        }))
    }))
}

fn sphere(args: &mut Args<'_>) -> Result<MakeShape> {
    let (centre, radius) = (args.vector("the centre")?, args.non_negative("the radius")?);
    Ok(Box::new(move |_, scale| Ok(Shape::Sphere { centre: centre * scale, radius: radius * scale.x })))
}

fn cylinder(args: &mut Args<'_>) -> Result<MakeShape> {
    let (axis, [first, second]) =
        args.choice("axis", &[("x", (0, [1, 2])), ("y", (1, [0, 2])), ("z", (2, [0, 1]))])?;
    let mut centre = DVec3::ZERO;
    (centre[first], centre[second]) = (args.number("the centre")?, args.number("the centre")?);
    let (radius, ends) = (args.positive("the radius")?, bounds(args)?);
    Ok(Box::new(move |session, scale| {
        Ok(Shape::Cylinder {
            axis,
            centre: centre * scale,
            radius: radius * scale[first],
            ends: interval(session, ends, axis, scale)?,
        })
    }))
}

fn combination(args: &mut Args<'_>, combine: fn(Vec<Region>) -> Shape) -> Result<MakeShape> {
    let ids = (0..args.integer("the number of regions", 2..=MAX_SHAPES)?)
        .map(|_| args.text("a region"))
        .collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |session, _| {
        let parts = ids.iter().map(|id| session.region(id)).collect::<Result<Vec<_>>>()?;
        ensure!(
            parts.iter().map(|part| part.size()).sum::<usize>() <= MAX_SHAPES,
            "a region may be made of at most {MAX_SHAPES} shapes"
        );
        Ok(combine(parts.into_iter().cloned().collect()))
    }))
}

/// The most shapes in one region.
const MAX_SHAPES: usize = 1000;

const SHAPES: &[(&str, ShapeParser)] = &[
    ("block", block),
    ("cylinder", cylinder),
    ("intersect", |args| combination(args, Shape::Intersection)),
    ("prism", prism),
    ("sphere", sphere),
    ("union", |args| combination(args, Shape::Union)),
];

pub(super) fn region(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("an id")?;
    if args.take("delete") {
        return plain(move |session| {
            session.region(&id)?;
            session.names.regions.remove(&id);
            Ok(())
        });
    }
    let shape = args.style("region style", SHAPES)?(args)?;
    let (mut in_lattice_units, mut outside) = (true, false);
    while let Some(keyword) = args.keyword(&["side", "units"])? {
        match keyword {
            "side" => outside = args.choice("side", &[("in", false), ("out", true)])?,
            _ => in_lattice_units = args.in_lattice_units()?,
        }
    }
    plain(move |session| {
        ensure!(!session.names.regions.contains_key(&id), "there is a region `{id}` already");
        let shape = shape(session, session.model.scale(in_lattice_units))?;
        session.names.regions.insert(id, Region { shape, outside });
        Ok(())
    })
}
