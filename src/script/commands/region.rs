//! `region`.

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{Scope, lookup};
use crate::script::args::Args;
use crate::script::{Action, Session, plain};
use crate::system::{AXES, Placement, Region, Shape};

/// The most shapes in one region.
const MAX_SHAPES: usize = 1000;

/// One end of a region along an axis.
enum Bound {
    At(Expr),
    Infinite,
    /// The box's face.
    Edge,
}

fn bounds(args: &mut Args<'_>) -> Result<[Bound; 2]> {
    let mut bound = || match () {
        () if args.take("INF") => Ok(Bound::Infinite),
        () if args.take("EDGE") => Ok(Bound::Edge),
        () => args.value("a bound").map(Bound::At),
    };
    Ok([bound()?, bound()?])
}

fn interval(session: &Session, [lo, hi]: [Bound; 2], axis: usize, scale: DVec3) -> Result<[Expr; 2]> {
    let end = |bound, side: usize| match bound {
        Bound::At(value) => Ok(value.scaled(scale[axis])),
        Bound::Infinite => session.model.system().map(|_| [-Region::FAR, Region::FAR][side].into()),
        Bound::Edge => session.model.system().map(|system| system.cell.bounds()[side][axis].into()),
    };
    let ends = [end(lo, 0)?, end(hi, 1)?];
    if let [Expr::Number(lo), Expr::Number(hi)] = ends {
        ensure!(lo <= hi, "the region's lower {} bound, {lo}, is above its upper, {hi}", AXES[axis]);
    }
    Ok(ends)
}

fn three(args: &mut Args<'_>, what: &str) -> Result<[Expr; 3]> {
    Ok([args.value(what)?, args.value(what)?, args.value(what)?])
}

fn scaled([x, y, z]: [Expr; 3], scale: DVec3) -> [Expr; 3] {
    [x.scaled(scale.x), y.scaled(scale.y), z.scaled(scale.z)]
}

fn radius(args: &mut Args<'_>) -> Result<Expr> {
    if args.peek().is_some_and(|word| word.starts_with("v_")) {
        args.value("the radius")
    } else {
        args.non_negative("the radius").map(Expr::Number)
    }
}

/// Makes a shape, given the length of the script's unit of distance along each axis.
type MakeShape = Box<dyn FnOnce(&Session, DVec3) -> Result<Shape<Expr>>>;
type ShapeParser = fn(&mut Args<'_>) -> Result<MakeShape>;

fn block(args: &mut Args<'_>, is_tilted: bool) -> Result<MakeShape> {
    let ([x, y, z], tilt) = (
        [bounds(args)?, bounds(args)?, bounds(args)?],
        is_tilted.then(|| three(args, "a tilt")).transpose()?,
    );
    Ok(Box::new(move |session, scale| {
        let ([x_lo, x_hi], [y_lo, y_hi], [z_lo, z_hi]) = (
            interval(session, x, 0, scale)?,
            interval(session, y, 1, scale)?,
            interval(session, z, 2, scale)?,
        );
        let (lo, hi) = ([x_lo, y_lo, z_lo], [x_hi, y_hi, z_hi]);
        Ok(match tilt {
            Some(tilt) => Shape::Prism { lo, hi, tilt: scaled(tilt, DVec3::new(scale.x, scale.x, scale.y)) },
            None => Shape::Block { lo, hi },
        })
    }))
}

fn sphere(args: &mut Args<'_>) -> Result<MakeShape> {
    let (centre, radius) = (three(args, "the centre")?, radius(args)?);
    Ok(Box::new(move |_, scale| {
        Ok(Shape::Sphere { centre: scaled(centre, scale), radius: radius.scaled(scale.x) })
    }))
}

fn ellipsoid(args: &mut Args<'_>) -> Result<MakeShape> {
    let (centre, radii) = (three(args, "the centre")?, [radius(args)?, radius(args)?, radius(args)?]);
    Ok(Box::new(move |_, scale| {
        Ok(Shape::Ellipsoid { centre: scaled(centre, scale), radii: scaled(radii, scale) })
    }))
}

fn cylinder(args: &mut Args<'_>, is_cone: bool) -> Result<MakeShape> {
    let (axis, [first, second]) =
        args.choice("axis", &[("x", (0, [1, 2])), ("y", (1, [0, 2])), ("z", (2, [0, 1]))])?;
    let mut centre = [0.0; 3].map(Expr::Number);
    (centre[first], centre[second]) = (args.value("the centre")?, args.value("the centre")?);
    let (lower, upper, ends) = (radius(args)?, is_cone.then(|| radius(args)).transpose()?, bounds(args)?);
    Ok(Box::new(move |session, scale| {
        let (centre, ends, radius) =
            (scaled(centre, scale), interval(session, ends, axis, scale)?, lower.scaled(scale[first]));
        Ok(match upper {
            Some(upper) => Shape::Cone { axis, centre, radii: [radius, upper.scaled(scale[first])], ends },
            None => Shape::Cylinder { axis, centre, radius, ends },
        })
    }))
}

fn plane(args: &mut Args<'_>) -> Result<MakeShape> {
    let (point, normal) = (three(args, "a point")?, args.direction()?);
    Ok(Box::new(move |_, scale| {
        Ok(Shape::Plane { point: scaled(point, scale), normal: (normal * scale).normalize() })
    }))
}

fn combination(args: &mut Args<'_>, combine: fn(Vec<Region<Expr>>) -> Shape<Expr>) -> Result<MakeShape> {
    let ids = (0..args.integer("the number of regions", 2..=MAX_SHAPES)?)
        .map(|_| args.text("a region"))
        .collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |session, _| {
        let parts =
            ids.iter().map(|id| lookup(&session.names.regions, "region", id)).collect::<Result<Vec<_>>>()?;
        ensure!(
            parts.iter().map(|part| part.size()).sum::<usize>() <= MAX_SHAPES,
            "a region may be made of at most {MAX_SHAPES} shapes"
        );
        Ok(combine(parts.into_iter().cloned().collect()))
    }))
}

const SHAPES: &[(&str, ShapeParser)] = &[
    ("block", |args| block(args, false)),
    ("cone", |args| cylinder(args, true)),
    ("cylinder", |args| cylinder(args, false)),
    ("ellipsoid", ellipsoid),
    ("intersect", |args| combination(args, Shape::Intersection)),
    ("plane", plane),
    ("prism", |args| block(args, true)),
    ("sphere", sphere),
    ("union", |args| combination(args, Shape::Union)),
];

pub(super) fn region(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("an id")?;
    if args.take("delete") {
        return plain(move |session| {
            session.check_region(&id)?;
            session.names.regions.remove(&id);
            Ok(())
        });
    }
    let shape = args.style("region style", SHAPES)?(args)?;
    let (mut in_lattice_units, mut outside, mut placement) = (true, false, None);
    let still = || Placement {
        pivot: DVec3::ZERO,
        axis: DVec3::Z,
        angle: Expr::Number(0.0),
        shift: [0.0; 3].map(Expr::Number),
    };
    while let Some(keyword) = args.keyword(&["side", "units", "move", "rotate"])? {
        match keyword {
            "side" => outside = args.choice("side", &[("in", false), ("out", true)])?,
            "move" => {
                placement.get_or_insert_with(still).shift =
                    args.components("a shift", true)?.map(|shift| shift.unwrap_or(0.0.into()))
            }
            "rotate" => {
                let Placement { angle, pivot, axis, .. } = placement.get_or_insert_with(still);
                (*angle, *pivot, *axis) =
                    (args.value("the angle")?, args.vector("a point of the axis")?, args.direction()?);
            }
            _ => in_lattice_units = args.in_lattice_units()?,
        }
    }
    plain(move |session| {
        ensure!(!session.names.regions.contains_key(&id), "there is a region `{id}` already");
        let scale = session.model.scale(in_lattice_units);
        let placement = placement.map(|placement| Placement { pivot: placement.pivot * scale, ..placement });
        let (region, mut is_constant) = (Region { shape: shape(session, scale)?, outside, placement }, true);
        region.map(&mut |size| is_constant &= matches!(size, Expr::Number(_)));
        if is_constant {
            Scope::new(&session.names, &*session.files).region_now(&region)?;
        }
        session.names.regions.insert(id, region);
        Ok(())
    })
}
