//! `compute chunk/atom`, and the computes that have a row for each chunk.

use std::sync::Arc;

use glam::{BVec3, DVec3};

use super::columns::{Wanted, Word, formulas};
use super::compute::{MakeCompute, made};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Reference, Source};
use crate::measure::computes::{Chunks, Layers, Layout, OfChunks, OnHost, Origin, Property, Shells};
use crate::measure::{Needs, Sample, Scope};
use crate::script::Session;
use crate::script::args::Args;
use crate::system::{Content, Group, Owner};

fn layers(args: &mut Args<'_>) -> Result<Layers> {
    let axis = args.axis()?;
    let share =
        [("lower", 0.0), ("center", 0.5), ("upper", 1.0)].into_iter().find(|(name, _)| args.take(name));
    let origin = match share {
        Some((_, share)) => Origin::Share(share),
        None => Origin::At(args.number("the origin (or lower, center or upper)")?),
    };
    Ok(Layers { axis, origin, thickness: args.positive("the thickness")?, bounds: [None; 2] })
}

/// From the coordinates of the centre along some axes on.
fn shells(args: &mut Args<'_>, axes: BVec3) -> Result<Shells> {
    let mut centre = DVec3::ZERO;
    for axis in (0..3).filter(|&axis| axes.test(axis)) {
        centre[axis] = args.number("a coordinate of the centre")?;
    }
    let radii = [args.non_negative("the inner radius")?, args.positive("the outer radius")?];
    ensure!(radii[0] < radii[1], "the inner radius must be under the outer one");
    Ok(Shells {
        centre,
        axes,
        radii,
        count: args.integer("the number of shells", 1..=10_000_000)?,
        wraps: false,
    })
}

/// The style and its words. A compute, a fix or a variable is returned, to be looked up later.
fn division(args: &mut Args<'_>, chunks: &mut Chunks) -> Result<Option<Word>> {
    if let Some(word) = args.peek().map(|word| Word::parse(word, |_| None)).transpose()?.flatten() {
        return Ok(args.optional().map(|_| word));
    }
    match args.one_of(
        "style of chunks",
        &["type", "molecule", "bin/1d", "bin/2d", "bin/3d", "bin/sphere", "bin/cylinder"],
    )? {
        "type" => {}
        "molecule" => chunks.value = Some(Expr::name("mol")),
        "bin/sphere" => chunks.shells = Some(shells(args, BVec3::TRUE)?),
        "bin/cylinder" => {
            let axis = chunks.layers.push_mut(layers(args)?).axis;
            chunks.shells = Some(shells(args, [0, 1, 2].map(|other| other != axis).into())?);
        }
        style => {
            for _ in 0..style.as_bytes()[4] - b'0' {
                let new = layers(args)?;
                ensure!(
                    chunks.layers.iter().all(|earlier| earlier.axis != new.axis),
                    "each axis can be divided only once"
                );
                chunks.layers.push(new);
            }
        }
    }
    Ok(None)
}

/// Takes lengths into the box's units.
///
/// As in LAMMPS, the bounds along the nth axis get the scale of the nth layers, and so none if there are fewer. Says whether
/// that has left a bound with another scale than its axis's.
fn scale(chunks: &mut Chunks, scale: DVec3) -> bool {
    let (scales, mut is_odd): (Vec<_>, _) =
        (chunks.layers.iter().map(|layers| scale[layers.axis]).collect(), false);
    for Layers { axis, origin, thickness, bounds } in &mut chunks.layers {
        let place = if let Origin::At(place) = origin { Some(place) } else { None };
        place.into_iter().chain([thickness]).for_each(|length| *length *= scale[*axis]);
        let of_bounds = scales.get(*axis).copied().unwrap_or(1.0);
        for bound in bounds.iter_mut().flatten() {
            (*bound, is_odd) = (*bound * of_bounds, of_bounds != scale[*axis] || is_odd);
        }
    }
    if let Some(Shells { centre, axes, radii, .. }) = &mut chunks.shells {
        (*centre, *radii) = (*centre * scale, radii.map(|radius| radius * scale[usize::from(!axes.x)]));
    }
    is_odd
}

pub(super) fn chunks(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (mut chunks, mut units) = (Chunks::default(), "lattice");
    let word = division(args, &mut chunks)?;
    while let Some(keyword) =
        args.keyword(&["units", "region", "bound", "discard", "nchunk", "ids", "compress", "limit", "pbc"])?
    {
        match keyword {
            "units" => units = args.one_of("value of `units`", &["lattice", "box", "reduced"])?,
            "region" => chunks.region = Some(args.text("a region")?),
            "bound" => {
                let axis = args.axis()?;
                let mut bound = |face| (!args.take(face)).then(|| args.number("the bound")).transpose();
                let bounds = [bound("lower")?, bound("upper")?];
                let bounded = chunks.layers.iter_mut().find(|layers| layers.axis == axis);
                bounded.ok_or_else(|| error!("`bound` needs an axis that is divided"))?.bounds = bounds;
            }
            "discard" => {
                chunks.discard = args.choice(
                    "value of `discard`",
                    &[("yes", Some(true)), ("no", Some(false)), ("mixed", None)],
                )?
            }
            "nchunk" | "ids" => {
                chunks.once[usize::from(keyword == "ids")] =
                    args.choice(&format!("value of `{keyword}`"), &[("once", true), ("every", false)])?
            }
            "compress" => chunks.compresses = args.flag(keyword)?,
            "limit" => {
                let most = args.integer("the most chunks", 0..=10_000_000)?;
                let is_exact = (most > 0)
                    .then(|| args.choice("kind of limit", &[("max", false), ("exact", true)]))
                    .transpose()?;
                chunks.limit = is_exact.map(|is_exact| (most, is_exact));
            }
            _ => {
                let wraps = args.flag(keyword)?;
                chunks.shells.iter_mut().for_each(|shells| shells.wraps = wraps);
            }
        }
    }
    ensure!(chunks.limit.is_none() || chunks.dimensions() == 0, "`limit` is not for layers or shells");
    made(move |session, group| {
        if let Some(word) = word {
            let mut values = formulas(&Word::columns(&[word], session, Wanted::Values)?, session, true)?;
            ensure!(values.len() == 1, "`chunk/atom` takes one value");
            chunks.value = values.pop();
        }
        let system = session.model.system()?;
        (chunks.group, chunks.reduced) = (group, units == "reduced");
        if let Some(Shells { centre, axes, radii, wraps, .. }) = &mut chunks.shells {
            ensure!(
                !system.cell.triclinic || (axes.all() && !*wraps),
                "in a triclinic box, shells must be spheres without `pbc`"
            );
            if chunks.reduced {
                (*centre, *radii) = (
                    system.cell.point(*centre),
                    radii.map(|radius| radius * system.cell.lengths()[usize::from(!axes.x)]),
                );
            }
        }
        if scale(&mut chunks, session.model.scale(units == "lattice")) {
            session.log.warn(
                "as in LAMMPS, this `bound` is not in the lattice spacings of its axis: use `units box`",
            )?;
        }
        let system = session.model.system()?;
        chunks.region.iter().try_for_each(|id| session.check_region(id))?;
        chunks.grid(system.types(), &system.cell)?;
        // These can be kept at once, which lets a checkpoint's take their place.
        if chunks.once.contains(&true) && chunks.value.is_none() && session.replaying.is_none() {
            let mut sample = Sample::empty(system, 0);
            sample.complete(system, Needs::ATOMS);
            let assignment = freeze(
                &mut chunks,
                &Scope::new(&session.names, &*session.files).at(system, &sample, Default::default()),
            )?;
            let columns = &mut session.model.driver()?.for_columns().columns;
            chunks.assigned = assignment.map(|values| columns.add_values(values));
        }
        Ok(chunks)
    })
}

/// Keeps the chunks as they are now and, if each atom is to stay in its own, returns those. Atoms that are added later are in none.
fn freeze(chunks: &mut Chunks, scope: &Scope<'_>) -> Result<Option<Vec<DVec3>>> {
    (chunks.frozen, chunks.assigned) = (None, None);
    let layout = chunks.layout(scope)?;
    let assignment = chunks.once[1]
        .then(|| chunks.assign(&layout, scope, &scope.system()?.indices(Group::ALL)))
        .transpose()?;
    chunks.frozen = Some(layout);
    Ok(assignment.map(|chunks| chunks.into_iter().map(|chunk| chunk * DVec3::X).collect()))
}

async fn freeze_compute(session: &mut Session, reference: &Expr, id: &str, mut chunks: Chunks) -> Result<()> {
    session.sync().await?;
    let assignment = freeze(&mut chunks, &session.scope_for(reference).await?)?;
    keep_frozen(session, id, chunks, assignment)
}

/// Gives a `chunk/atom` that has been defined again the chunks that it had in a saved job. Each atom's comes with the atoms.
pub(in crate::script) fn take_up_frozen(session: &mut Session, id: &str, layout: Layout) -> Result<()> {
    let chunks = Chunks { frozen: Some(layout), ..session.names.chunks(id)?.clone() };
    let assignment = chunks.once[1].then(Vec::new);
    keep_frozen(session, id, chunks, assignment)
}

fn keep_frozen(
    session: &mut Session,
    id: &str,
    mut chunks: Chunks,
    assignment: Option<Vec<DVec3>>,
) -> Result<()> {
    let columns = &mut session.model.driver()?.for_columns().columns;
    chunks.assigned = assignment.map(|values| columns.add_values(values));
    columns.assign_all(chunks.assigned.as_slice(), &Owner::Compute { id: id.to_owned() });
    session.names.computes.insert(id.to_owned(), Arc::new(chunks));
    Ok(())
}

/// As in LAMMPS, `once` means at the start of the first run or minimisation that follows the definition, and `msd/chunk` measures from there.
pub(super) async fn begin_new_computes(session: &mut Session) -> Result<()> {
    let new = session
        .model
        .new_computes
        .iter()
        .filter_map(|id| Some((id.clone(), session.names.computes.get(id)?.clone())));
    let mut new: Vec<_> = new.collect();
    new.sort_by_key(|(_, compute)| compute.remembers());
    for (id, compute) in new {
        let reference =
            Expr::Reference(Reference { source: Source::Compute, id: id.clone(), indices: Vec::new() });
        let begun = match compute.as_chunks().filter(|chunks| chunks.once.contains(&true)) {
            Some(chunks) => freeze_compute(session, &reference, &id, chunks.clone()).await,
            None if compute.remembers() => {
                session.scope_for(&reference).await.and_then(|scope| compute.read(&scope).map(drop))
            }
            None => Ok(()),
        };
        begun.map_err(|error| error.prefixed(&format!("compute {id}: ")))?;
    }
    session.model.new_computes.clear();
    Ok(())
}

/// `what` reads the words after the id of the `chunk/atom`.
pub(super) fn of_chunks(
    args: &mut Args<'_>,
    what: fn(&mut Args<'_>) -> Result<OfChunks>,
) -> Result<MakeCompute> {
    let (id, what) = (args.text("a `chunk/atom`'s id")?, what(args)?);
    made(move |session, group| {
        let dimensions = session.names.chunks(&id)?.dimensions();
        let is_missing =
            |property: &Property| matches!(*property, Property::Coordinate(axis) if axis >= dimensions);
        ensure!(
            !matches!(&what, OfChunks::Properties(all) if all.iter().any(is_missing)),
            "the chunks of compute {id} have {dimensions} coordinates"
        );
        // An empty column shows that a checkpoint has had the compute.
        let mark = (what == OfChunks::Displacement)
            .then(|| session.model.driver().map(|driver| driver.for_columns().add_column(Content::Kept)));
        Ok(OnHost::of_chunks(group, id, what, mark.transpose()?))
    })
}

pub(super) fn gyration_of_chunks(args: &mut Args<'_>) -> Result<OfChunks> {
    Ok(OfChunks::Gyration { as_tensor: args.keyword(&["tensor"])?.is_some() })
}

pub(super) fn properties_of_chunks(args: &mut Args<'_>) -> Result<OfChunks> {
    use Property::{Coordinate, Count, Id};
    let known = [
        ("count", Count),
        ("id", Id),
        ("coord1", Coordinate(0)),
        ("coord2", Coordinate(1)),
        ("coord3", Coordinate(2)),
    ];
    let words = args.several("a property of chunks", |_| true)?;
    args.each(words, |word| crate::text::choose(word, "property of chunks", &known)).map(OfChunks::Properties)
}
