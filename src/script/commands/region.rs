//! `region`.

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::script::args::Args;
use crate::script::session::Model;
use crate::script::{Action, plain};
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

fn interval(model: &Model, bounds: [Bound; 2], axis: usize, scale: DVec3) -> Result<[f64; 2]> {
    let end = |side: usize| match bounds[side] {
        Bound::At(value) => Ok(value * scale[axis]),
        Bound::Infinite => model.system().map(|_| [-Region::FAR, Region::FAR][side]),
        Bound::Edge => model.system().map(|system| system.cell.bounds()[side][axis]),
    };
    let [lo, hi] = [end(0)?, end(1)?];
    ensure!(lo <= hi, "the region's lower {} bound, {lo}, is above its upper, {hi}", AXES[axis]);
    Ok([lo, hi])
}

/// Makes a shape, given the length of the script's unit of distance along each axis.
type MakeShape = Box<dyn FnOnce(&Model, DVec3) -> Result<Shape>>;
type ShapeParser = fn(&mut Args<'_>) -> Result<MakeShape>;

fn corners(args: &mut Args<'_>) -> Result<impl FnOnce(&Model, DVec3) -> Result<[DVec3; 2]> + use<>> {
    let given = [bounds(args)?, bounds(args)?, bounds(args)?];
    Ok(move |model: &Model, scale| {
        let along = |axis| interval(model, given[axis], axis, scale);
        let (x, y, z) = (along(0)?, along(1)?, along(2)?);
        Ok([0, 1].map(|side| DVec3::new(x[side], y[side], z[side])))
    })
}

fn block(args: &mut Args<'_>) -> Result<MakeShape> {
    let corners = corners(args)?;
    Ok(Box::new(|model, scale| corners(model, scale).map(|[lo, hi]| Shape::Block { lo, hi })))
}

fn prism(args: &mut Args<'_>) -> Result<MakeShape> {
    let (corners, tilt) = (corners(args)?, args.vector("a tilt")?);
    Ok(Box::new(move |model, scale| {
        let [lo, hi] = corners(model, scale)?;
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

const SHAPES: &[(&str, ShapeParser)] = &[("block", block), ("prism", prism)];

pub(super) fn region(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("an id")?;
    if args.take("delete") {
        return plain(move |session| {
            session.model.region(&id)?;
            session.model.regions.remove(&id);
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
        let model = &mut session.model;
        ensure!(!model.regions.contains_key(&id), "there is a region `{id}` already");
        let shape = shape(model, model.scale(in_lattice_units))?;
        model.regions.insert(id, Region { shape, outside });
        Ok(())
    })
}
