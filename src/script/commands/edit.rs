//! `delete_atoms`, `displace_atoms` and `reset_atoms`.

use std::ops::RangeInclusive;

use glam::{DQuat, DVec3};

use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::neighbor::overlapping;
use crate::script::args::Args;
use crate::script::{Action, Session, awaiting, with_atoms};
use crate::system::{Atom, MAX_ATOMS, ParkMiller, Ramp, SplitMix, System};

/// Some atoms, as a command names them.
pub(super) enum Picker {
    /// A group's atoms, in a region if one is named.
    Within(String, Option<String>),
    Ids(RangeInclusive<usize>),
    Kinds(RangeInclusive<usize>),
}

impl Picker {
    /// What follows the style `group`, `region`, `atom` or `type`.
    pub fn parse(style: &str, args: &mut Args<'_>) -> Result<Self> {
        Ok(match style {
            "group" => Self::Within(args.text("a group")?, None),
            "region" => Self::Within("all".into(), Some(args.text("a region")?)),
            "atom" => Self::Ids(args.range("the ids")?),
            _ => Self::Kinds(args.kinds()?),
        })
    }

    /// Their places in the system, which it brings into sync.
    pub async fn pick(&self, session: &mut Session) -> Result<Vec<usize>> {
        session.sync().await?;
        let (group, region) = match self {
            Self::Within(group, Some(id)) => (session.model.group(group)?, Some(session.region(id).await?)),
            Self::Within(group, None) => (session.model.group(group)?, None),
            _ => (crate::system::Group::ALL, None),
        };
        let is_picked = |atom: &Atom| match self {
            Self::Within(..) => {
                atom.is_in(group) && region.iter().all(|region| region.contains(atom.position))
            }
            Self::Ids(ids) => ids.contains(&(atom.id as usize)),
            Self::Kinds(kinds) => kinds.contains(&(atom.kind as usize + 1)),
        };
        let atoms = &session.model.system()?.atoms;
        Ok((0..atoms.len()).filter(|&index| is_picked(&atoms[index])).collect())
    }
}

/// Which of the picked atoms are deleted.
enum Doomed {
    All,
    /// Those within a distance of another group's.
    Overlapping(f64, String),
    /// Exactly this share, rounded down, or else each with this chance.
    Share {
        share: f64,
        is_exact: bool,
        seed: u32,
    },
    /// With whether it is an error if there are too few.
    Count {
        count: usize,
        is_strict: bool,
        seed: u32,
    },
}

pub(super) fn delete_atoms(args: &mut Args<'_>) -> Result<Action> {
    let (doomed, picker) = match args
        .one_of("style of `delete_atoms`", &["group", "region", "overlap", "random"])?
    {
        "overlap" => {
            let (distance, picker) = (args.positive("the distance")?, Picker::parse("group", args)?);
            (Doomed::Overlapping(distance, args.text("a second group")?), picker)
        }
        "random" => {
            let by_share = args.one_of("way to say how many", &["fraction", "count"])? == "fraction";
            let (share, count) = if by_share {
                (args.fraction("the fraction")?, 0)
            } else {
                (0.0, args.integer("the number of atoms", 0..=MAX_ATOMS)?)
            };
            let (flag, group, region, seed) =
                (args.flag("random")?, args.text("a group")?, args.text("a region, or NULL")?, args.seed()?);
            let doomed = if by_share {
                Doomed::Share { share, is_exact: flag, seed }
            } else {
                Doomed::Count { count, is_strict: flag, seed }
            };
            (doomed, Picker::Within(group, Some(region).filter(|id| id != "NULL")))
        }
        style => (Doomed::All, Picker::parse(style, args)?),
    };
    let mut compress = true;
    while let Some(keyword) = args.keyword(&["compress"])? {
        compress = args.flag(keyword)?;
    }
    awaiting(async move |session| {
        let (mut atoms, model) = (picker.pick(session).await?, &session.model);
        match (doomed, &picker) {
            (Doomed::Overlapping(distance, second), Picker::Within(first, _)) => {
                let marks =
                    overlapping(model.system()?, distance, [model.group(first)?, model.group(&second)?])?;
                atoms.retain(|&index| marks[index]);
            }
            (Doomed::Share { share, is_exact: false, seed }, _) => {
                let mut random = SplitMix::new(seed.into(), 0);
                atoms.retain(|_| random.uniform() < share);
            }
            (Doomed::Share { share, seed, .. }, _) => {
                atoms =
                    SplitMix::new(seed.into(), 0).subset(atoms.clone(), (share * atoms.len() as f64) as usize)
            }
            (Doomed::Count { count, is_strict, seed }, _) => {
                let shortage = format!("there are only {} atoms to pick {count} from", atoms.len());
                ensure!(count <= atoms.len() || !is_strict, "{shortage}");
                if count > atoms.len() {
                    session.log.warn(&shortage)?;
                }
                atoms = SplitMix::new(seed.into(), 0).subset(atoms, count);
            }
            _ => {}
        }
        let system = session.model.edit()?;
        // As in LAMMPS, ids stay where molecules might refer to them.
        system.delete(&atoms, compress && !system.style.has_molecule());
        session.log.line(&format!("Deleted {} atoms, new total = {}", atoms.len(), system.atoms.len()))
    })
}

/// The places of the atoms in order of their bins, which hold about ten each, and within a bin by z, y and x.
fn spatial_order(system: &System) -> Vec<usize> {
    let (places, axes) = (|| system.atoms.iter().map(|atom| atom.position), system.cell.axes());
    let [lo, hi] = [places().reduce(DVec3::min), places().reduce(DVec3::max)].map(Option::unwrap_or_default);
    let lengths = DVec3::select((hi - lo).cmpgt(DVec3::ZERO), hi - lo, DVec3::ONE);
    let size =
        (lengths.element_product() / (system.atoms.len() / 10 + 1) as f64).powf(axes.element_sum().recip());
    let bins = (lengths / size * axes).floor() + 1.0;
    let key = |&index: &usize| {
        let place = system.atoms[index].position;
        let bin = ((place - lo) / lengths * bins).floor().min(bins - 1.0);
        [bin.z, bin.y, bin.x, place.z, place.y, place.x]
    };
    let mut order: Vec<_> = (0..system.atoms.len()).collect();
    order.sort_by(|one, other| key(one).partial_cmp(&key(other)).unwrap_or(std::cmp::Ordering::Equal));
    order
}

/// The older spelling of `reset_atoms id`.
pub(super) fn reset_ids(args: &mut Args<'_>) -> Result<Action> {
    let mut sorts = false;
    while let Some(keyword) = args.keyword(&["sort"])? {
        sorts = args.flag(keyword)?;
    }
    with_atoms(move |session| {
        let system = session.model.edit()?;
        system.arrange(if sorts { spatial_order(system) } else { system.storage_order().collect() }, true);
        Ok(())
    })
}

pub(super) fn reset_atoms(args: &mut Args<'_>) -> Result<Action> {
    args.one_of("property to reset", &["id"]).and_then(|_| reset_ids(args))
}

/// Each of some atoms' values of up to three formulas, times a scale. A missing formula gives NaN.
pub(super) async fn vectors(
    session: &mut Session,
    formulas: &[Option<Expr>; 3],
    atoms: &[usize],
    scale: DVec3,
) -> Result<Vec<DVec3>> {
    let mut vectors = vec![DVec3::NAN; atoms.len()];
    for (axis, formula) in
        formulas.iter().enumerate().filter_map(|(axis, formula)| Some((axis, formula.as_ref()?)))
    {
        let values = session.for_atoms(formula, atoms).await?;
        vectors.iter_mut().zip(values).for_each(|(vector, value)| vector[axis] = value * scale[axis]);
    }
    Ok(vectors)
}

enum Displacement {
    /// By formulas or, with a seed, by a random share of them.
    By(Box<[Option<Expr>; 3]>, Option<u32>),
    Ramp(Ramp),
    /// About a point.
    Turn(DVec3, DQuat),
}

pub(super) fn displace_atoms(args: &mut Args<'_>) -> Result<Action> {
    let picker = Picker::parse("group", args)?;
    let displacement =
        match args.one_of("style of `displace_atoms`", &["move", "random", "ramp", "rotate"])? {
            "ramp" => Displacement::Ramp(args.ramp("")?),
            "rotate" => Displacement::Turn(
                args.vector("a point of the axis")?,
                DQuat::from_axis_angle(args.direction()?, args.number("the angle")?.to_radians()),
            ),
            style => Displacement::By(
                Box::new(args.components("a distance", false)?),
                (style == "random").then(|| args.seed()).transpose()?,
            ),
        };
    let mut in_lattice_units = true;
    while args.keyword(&["units"])?.is_some() {
        in_lattice_units = args.in_lattice_units()?;
    }
    awaiting(async move |session| {
        let (atoms, scale) = (picker.pick(session).await?, session.model.scale(in_lattice_units));
        let given = if let Displacement::By(formulas, _) = &displacement {
            vectors(session, formulas, &atoms, scale).await?
        } else {
            Vec::new()
        };
        let system = session.model.edit()?;
        let place = |(rank, &index): (usize, &usize)| {
            let atom @ Atom { id, position, .. } = &system.atoms[index];
            let way = match displacement {
                Displacement::By(_, seed) => {
                    given[rank]
                        * seed.map_or(DVec3::ONE, |seed| 2.0 * ParkMiller::at(seed, *position).centred_cube())
                }
                Displacement::Ramp(ramp) => ramp.scaled(scale).at(*position) * DVec3::AXES[ramp.component],
                Displacement::Turn(pivot, turn) => {
                    let arm = system.unwrapped(atom) - pivot * scale;
                    turn * arm - arm
                }
            };
            let place = position + way * system.cell.axes();
            system.cell.check_reach(*id, place).map(|()| place)
        };
        let places = atoms.iter().enumerate().map(place).collect::<Result<Vec<_>>>()?;
        atoms.into_iter().zip(places).for_each(|(index, place)| system.atoms[index].position = place);
        system.settle();
        Ok(())
    })
}
