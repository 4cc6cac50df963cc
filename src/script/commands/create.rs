//! `create_atoms`.

use glam::{DVec3, IVec3};

use super::structure::three;
use crate::error::{Result, ensure};
use crate::neighbor::HostSearch;
use crate::script::args::Args;
use crate::script::{Action, awaiting};
use crate::system::{Fill, MAX_ATOMS, Region, SplitMix, System};

enum Placement {
    Lattice,
    Single(DVec3),
    Random { count: usize, seed: u32 },
}

pub(super) fn create_atoms(args: &mut Args<'_>) -> Result<Action> {
    let kind = args.kind()?;
    let (placement, region) =
        match args.one_of("style of `create_atoms`", &["box", "region", "single", "random"])? {
            "box" => (Placement::Lattice, None),
            "region" => (Placement::Lattice, Some(args.text("a region")?)),
            "single" => (Placement::Single(args.vector("a coordinate")?), None),
            _ => {
                let placement = Placement::Random {
                    count: args.integer("the number of atoms", 0..=MAX_ATOMS)?,
                    seed: args.seed()?,
                };
                (placement, Some(args.text("a region, or NULL")?).filter(|id| id != "NULL"))
            }
        };
    let (mut basis, mut in_lattice_units, mut remap, mut overlap, mut tries) =
        (Vec::new(), true, false, None, 10);
    let keywords = ["basis", "units", "remap", "overlap", "maxtry"];
    while let Some(keyword) =
        args.keyword(&keywords[..if matches!(placement, Placement::Random { .. }) { 5 } else { 3 }])?
    {
        match keyword {
            "basis" => basis.push((args.integer("the basis atom", 1..=MAX_ATOMS)?, args.kind()?)),
            "units" => in_lattice_units = args.in_lattice_units()?,
            "overlap" => overlap = Some(args.positive("the least distance")?),
            "maxtry" => tries = args.integer("the number of tries", 1..=i32::MAX as usize)?,
            _ => remap = args.flag(keyword)?,
        }
    }
    awaiting(async move |session| {
        session.sync().await?;
        let region = match region {
            Some(id) => Some(session.region(&id).await?),
            None => None,
        };
        let model = &mut session.model;
        let (kind, before, scale) =
            (model.kind(kind)?, model.system()?.atoms.len(), model.scale(in_lattice_units));
        match placement {
            Placement::Lattice => {
                let (lattice, mut kinds) = (model.lattice.clone(), vec![kind; model.lattice.basis.len()]);
                for (site, kind) in basis {
                    ensure!(
                        site <= kinds.len(),
                        "there is no basis atom {site}: the lattice has {}",
                        kinds.len()
                    );
                    kinds[site - 1] = model.kind(kind)?;
                }
                model.edit()?.fill(Fill { lattice: &lattice, kinds: &kinds, region: region.as_ref() })?;
            }
            Placement::Single(point) => {
                let (system, mut point) = (model.edit()?, point * scale);
                ensure!(point.z == 0.0 || !system.cell.is_flat, "in two dimensions an atom must have z = 0");
                if remap {
                    system.cell.wrap(&mut point, &mut IVec3::default());
                }
                if system.accepts(point) {
                    system.add(kind, point)?;
                } else {
                    session
                        .log
                        .warn(&format!("no atom was created: ({}) is outside the box", three(point)))?;
                }
            }
            Placement::Random { count, seed } => {
                let system = model.edit()?;
                scatter(
                    system,
                    kind,
                    count,
                    seed,
                    region.as_ref(),
                    overlap.map(|distance| (distance * scale.x, tries)),
                )?;
                if system.atoms.len() - before < count {
                    session.log.warn(&format!(
                        "there was room for only {} of the {count} atoms",
                        system.atoms.len() - before
                    ))?;
                }
            }
        }
        session.log.line(&format!("Created {} atoms", model.system()?.atoms.len() - before))
    })
}

/// Adds atoms at random. With an overlap's distance and tries, one that finds no free place is left out.
fn scatter(
    system: &mut System,
    kind: u32,
    count: usize,
    seed: u32,
    region: Option<&Region>,
    overlap: Option<(f64, usize)>,
) -> Result<()> {
    const PATIENCE: usize = 1_000_000;
    system.reserve(count as f64)?;
    let (mut random, [lo, hi]) = (SplitMix::new(seed.into(), 0), system.bounds_within(region));
    let mut search =
        overlap.map(|(distance, _)| HostSearch::with_room(system, distance, count)).transpose()?;
    for _ in 0..count {
        for _ in 0..overlap.map_or(1, |(_, tries)| tries) {
            let mut draws = std::iter::repeat_with(|| (lo + random.cube() * (hi - lo)) * system.cell.axes())
                .take(PATIENCE);
            let point = draws
                .find(|&point| system.accepts(point) && region.is_none_or(|region| region.contains(point)));
            let point = point.ok_or_else(|| {
                crate::error::error!("the region has next to nothing in common with the box")
            })?;
            if search.as_ref().is_none_or(|search| !search.has_any_near(point)) {
                search.iter_mut().for_each(|search| search.insert(point));
                system.add(kind, point)?;
                break;
            }
        }
    }
    Ok(())
}
