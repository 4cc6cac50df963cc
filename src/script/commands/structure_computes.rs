//! The computes that look at where atoms are: `coord/atom`, `orientorder/atom`, `rdf` and `chunk/atom`.

use std::sync::Arc;

use glam::DVec3;

use super::compute::{MakeCompute, made};
use crate::error::{Result, ensure, error};
use crate::measure::computes::{
    Chunks, Coordination, Kinds, Layers, OrientationalOrder, Origin, RadialDistribution,
};
use crate::measure::{Compute, Needs, Sample, Scope};
use crate::script::Session;
use crate::script::args::Args;
use crate::system::{Group, MAX_TYPES, Owner};

const ANY_TYPE: Kinds = 1..=usize::MAX;

/// The ranges of atom types that come next.
fn kinds(args: &mut Args<'_>) -> Result<Vec<Kinds>> {
    let mut ranges = Vec::new();
    while args.peek().is_some_and(|word| word.starts_with(|c: char| c == '*' || c.is_ascii_digit())) {
        ranges.push(args.kinds()?);
    }
    ensure!(ranges.len() <= MAX_TYPES, "a compute takes at most {MAX_TYPES} atom types, or ranges of them");
    Ok(ranges)
}

fn check_kinds(session: &Session, ranges: &[Kinds]) -> Result<()> {
    let mut ends =
        ranges.iter().flat_map(|range| [*range.start(), *range.end()]).filter(|&end| end != usize::MAX);
    ends.try_for_each(|end| session.model.kind(end).map(drop))
}

pub(super) fn coordination(args: &mut Args<'_>) -> Result<MakeCompute> {
    args.one_of("style of `coord/atom`", &["cutoff"])?;
    let cutoff = args.positive("the cutoff")?;
    let counted = if args.take("group") { args.text("a group")? } else { "all".into() };
    let kinds = Some(kinds(args)?).filter(|kinds| !kinds.is_empty()).unwrap_or(vec![ANY_TYPE]);
    made(move |session, group| {
        check_kinds(session, &kinds)?;
        Ok(Coordination::new(&session.names, group, cutoff, session.model.group(&counted)?, kinds))
    })
}

pub(super) fn radial_distribution(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (bins, kinds) = (args.integer("the number of bins", 1..=100_000)?, kinds(args)?);
    ensure!(kinds.len() % 2 == 0, "`rdf` takes atom types in pairs");
    let cutoff = args.keyword(&["cutoff"])?.map(|_| args.positive("the cutoff")).transpose()?;
    made(move |session, group| {
        check_kinds(session, &kinds)?;
        let pairs = if kinds.is_empty() { vec![[ANY_TYPE; 2]] } else { kinds.as_chunks().0.to_vec() };
        Ok(RadialDistribution::new(&session.names, group, bins, pairs, cutoff))
    })
}

pub(super) fn order(args: &mut Args<'_>) -> Result<MakeCompute> {
    let mut order = OrientationalOrder {
        group: Group::ALL,
        degrees: vec![4, 6, 8, 10, 12],
        nearest: Some(12),
        cutoff: None,
        third_order: [false; 2],
        components: None,
        pass: None,
    };
    let degree = |args: &mut Args<'_>| args.integer("a degree", 0..=OrientationalOrder::MAX_DEGREE);
    while let Some(keyword) =
        args.keyword(&["nnn", "degrees", "cutoff", "wl", "wl/hat", "components", "chunksize"])?
    {
        match keyword {
            "nnn" if args.take("NULL") => order.nearest = None,
            "nnn" => order.nearest = Some(args.integer("the number of neighbours", 1..=10_000)?),
            "degrees" => {
                let count = args.integer("the number of degrees", 1..=64)?;
                order.degrees = (0..count).map(|_| degree(args)).collect::<Result<_>>()?;
            }
            "cutoff" => order.cutoff = Some(args.positive("the cutoff")?),
            "wl" | "wl/hat" => order.third_order[usize::from(keyword != "wl")] = args.flag(keyword)?,
            "components" => order.components = Some(degree(args)?),
            // It only steers LAMMPS's use of memory.
            _ => drop(args.positive(keyword)?),
        }
    }
    made(move |session, group| Ok(OrientationalOrder { group, ..order }.with_pass(&session.names)))
}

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

pub(super) fn chunks(args: &mut Args<'_>) -> Result<MakeCompute> {
    let axes = args.choice("style of chunks", &[("type", 0), ("bin/1d", 1), ("bin/2d", 2), ("bin/3d", 3)])?;
    let mut layers = (0..axes).map(|_| layers(args)).collect::<Result<Vec<_>>>()?;
    let repeats =
        (1..axes).any(|later| layers[..later].iter().any(|earlier| earlier.axis == layers[later].axis));
    ensure!(!repeats, "each axis can be divided only once");
    let (mut units, mut region, mut discard, mut frozen, mut assigned) =
        ("lattice", None, None, false, false);
    while let Some(keyword) =
        args.keyword(&["units", "region", "bound", "discard", "nchunk", "ids", "compress"])?
    {
        match keyword {
            "units" => units = args.one_of("value of `units`", &["lattice", "box", "reduced"])?,
            "region" => region = Some(args.text("a region")?),
            "bound" => {
                let axis = args.axis()?;
                let mut bound = |face| (!args.take(face)).then(|| args.number("the bound")).transpose();
                let bounds = [bound("lower")?, bound("upper")?];
                let bounded = layers.iter_mut().find(|layers| layers.axis == axis);
                bounded.ok_or_else(|| error!("`bound` needs an axis that is divided"))?.bounds = bounds;
            }
            "discard" => {
                discard = args.choice(
                    "value of `discard`",
                    &[("yes", Some(true)), ("no", Some(false)), ("mixed", None)],
                )?;
            }
            "nchunk" => frozen = args.choice("value of `nchunk`", &[("once", true), ("every", false)])?,
            "ids" => assigned = args.choice("value of `ids`", &[("once", true), ("every", false)])?,
            _ => drop(args.one_of("value of `compress`", &["no"])?),
        }
    }
    made(move |session, group| {
        let (scale, system) = (session.model.scale(units == "lattice"), session.model.system()?);
        for Layers { axis, origin, thickness, bounds } in &mut layers {
            let place = if let Origin::At(place) = origin { Some(place) } else { None };
            bounds
                .iter_mut()
                .flatten()
                .chain(place)
                .chain([thickness])
                .for_each(|length| *length *= scale[*axis]);
        }
        region.iter().try_for_each(|id| session.check_region(id))?;
        let reduced = units == "reduced";
        let mut chunks = Chunks { group, region, layers, reduced, discard, frozen: None, assigned: None };
        chunks.layout(system.types(), &system.cell)?;
        if frozen || assigned {
            freeze(session, &mut chunks, assigned)?;
        }
        Ok(chunks)
    })
}

/// Keeps the layers as they are in the present cell and, if `with_atoms`, each atom in the chunk that it is in now.
/// Atoms that are added later are in none.
fn freeze(session: &mut Session, chunks: &mut Chunks, with_atoms: bool) -> Result<()> {
    let system = session.model.system()?;
    (chunks.frozen, chunks.assigned) = (Some(system.cell.clone()), None);
    if with_atoms {
        let mut sample = Sample::empty(system, 0);
        sample.complete(system, Needs::ATOMS);
        let scope = Scope::new(&session.names, &*session.files).at(system, &sample, Default::default());
        let values = chunks.columns(&scope)?[0].iter().map(|&chunk| chunk * DVec3::X).collect();
        chunks.assigned = Some(session.model.driver()?.for_columns().columns.add_values(values));
    }
    Ok(())
}

/// As in LAMMPS, `once` means at the start of the first run or minimisation that follows the definition.
pub(super) async fn freeze_new_chunks(session: &mut Session) -> Result<()> {
    for id in session.model.new_computes.clone() {
        let chunks = session.names.computes.get(&id).and_then(|compute| compute.as_chunks());
        if let Some(mut chunks) = chunks.filter(|chunks| chunks.frozen.is_some()).cloned() {
            let with_atoms = chunks.assigned.is_some();
            session.sync().await?;
            freeze(session, &mut chunks, with_atoms)
                .map_err(|error| error.prefixed(&format!("compute {id}: ")))?;
            if let Some(column) = chunks.assigned {
                session
                    .model
                    .driver()?
                    .for_columns()
                    .columns
                    .assign(column, Owner::Compute { id: id.clone() });
            }
            session.names.computes.insert(id, Arc::new(chunks));
        }
    }
    session.model.new_computes.clear();
    Ok(())
}
