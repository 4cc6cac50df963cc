//! `set`.

use super::edit::Picker;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{is_property, lookup};
use crate::script::args::Args;
use crate::script::{Action, Session, awaiting};
use crate::system::{AXES, Atom, MAX_ATOMS, ParkMiller, SplitMix};

#[derive(Clone, Copy)]
enum Property {
    Kind,
    Molecule,
    Charge,
    Position(usize),
    Velocity(usize),
    Image(usize),
    /// One of `fix property/atom`, which the keyword names.
    Custom,
}

/// Which of the picked atoms get a value.
#[derive(Clone, Copy)]
enum Among {
    All,
    /// Each with a chance, by a seed.
    ByChance(f64, u32),
    /// A share of them, rounded down, or a number.
    Share(f64, u32),
    Count(usize, u32),
}

struct Setting {
    keyword: String,
    property: Property,
    value: Expr,
    among: Among,
}

impl Setting {
    async fn apply(self, session: &mut Session, mut atoms: Vec<usize>) -> Result<()> {
        let (Self { keyword, property, value, among }, system) = (self, session.model.system()?);
        match among {
            Among::All => {}
            Among::ByChance(chance, seed) => {
                atoms.retain(|&index| ParkMiller::at(seed, system.atoms[index].position).uniform() <= chance)
            }
            Among::Share(share, seed) => {
                atoms =
                    SplitMix::new(seed.into(), 0).subset(atoms.clone(), (share * atoms.len() as f64) as usize)
            }
            Among::Count(count, seed) => {
                ensure!(count <= atoms.len(), "there are only {} atoms to pick {count} from", atoms.len());
                atoms = SplitMix::new(seed.into(), 0).subset(atoms, count);
            }
        }
        let (values, done) = (
            session.for_atoms(&value, &atoms).await?,
            format!("  {} settings made for {keyword}", atoms.len()),
        );
        if let Property::Custom = property {
            let is_fraction = matches!(value, Expr::Number(value) if value.fract() != 0.0);
            ensure!(!is_fraction || keyword.starts_with('d'), "{keyword} takes whole numbers");
            super::properties::warn_of_rounding(session, &keyword, &values)?;
        }
        let system = session.model.edit()?;
        if let Property::Custom = property {
            let &(_, column) = lookup(&session.names.properties, "property of atoms", &keyword)?;
            let mut stored = system.columns.find(column)?.1.values.to_vec();
            for (&index, value) in atoms.iter().zip(values) {
                stored[index].x = if keyword.starts_with('i') { value.trunc() } else { value };
            }
            system.columns.set(column, stored);
            return session.log.line(&done);
        }
        let changed = |(&index, value): (&usize, f64)| {
            let mut atom = system.atoms[index];
            match property {
                Property::Custom => {}
                Property::Kind => atom.kind = system.kind(value as usize)?,
                Property::Molecule => {
                    ensure!(
                        system.style.has_molecule(),
                        "`atom_style {}` has no molecule ids",
                        system.style.name()
                    );
                    ensure!(
                        (0.0..f64::from(i32::MAX)).contains(&value),
                        "a molecule id must be from 0 to 2147483646, not {value}"
                    );
                    atom.molecule = value as u32;
                }
                Property::Charge => atom.charge = system.checked_charge(value)?,
                Property::Position(axis) => atom.position[axis] = value,
                Property::Velocity(axis) => atom.velocity[axis] = value,
                Property::Image(axis) => {
                    ensure!(
                        value == 0.0 || system.cell.periodic().test(axis),
                        "an image flag must be 0 along {}, which is not periodic",
                        AXES[axis]
                    );
                    ensure!(value.abs() <= f64::from(1 << 30), "an image flag must be within 2^30 of zero");
                    atom.image[axis] = value as i32;
                }
            }
            system.cell.check_reach(atom.id, atom.position).map(|()| atom)
        };
        let changed: Vec<Atom> = atoms.iter().zip(values).map(changed).collect::<Result<_>>()?;
        atoms.iter().zip(changed).for_each(|(&index, atom)| system.atoms[index] = atom);
        session.log.line(&done)
    }
}

pub(super) fn set(args: &mut Args<'_>) -> Result<Action> {
    const KEYWORDS: [&str; 13] = [
        "x",
        "y",
        "z",
        "vx",
        "vy",
        "vz",
        "image",
        "mol",
        "charge",
        "type",
        "type/fraction",
        "type/ratio",
        "type/subset",
    ];
    let (picker, mut settings) = (
        Picker::parse(args.one_of("style of `set`", &["atom", "type", "group", "region"])?, args)?,
        Vec::new(),
    );
    ensure!(args.peek().is_some(), "`set` needs a keyword here");
    loop {
        let custom = args.peek().filter(|word| is_property(word)).and_then(|_| args.optional());
        let Some(keyword) = custom.map_or_else(|| args.keyword(&KEYWORDS), |name| Ok(Some(name)))? else {
            break;
        };
        let mut add = |property, value, among| {
            settings.push(Setting { keyword: keyword.to_owned(), property, value, among })
        };
        match (keyword, KEYWORDS.iter().position(|&known| known == keyword).unwrap_or_default()) {
            _ if custom.is_some() => add(Property::Custom, args.value(keyword)?, Among::All),
            (_, axis @ 0..3) => add(Property::Position(axis), args.value(keyword)?, Among::All),
            (_, axis @ 3..6) => add(Property::Velocity(axis - 3), args.value(keyword)?, Among::All),
            ("image", _) => {
                for (axis, flag) in args.components("an image flag", true)?.into_iter().enumerate() {
                    flag.into_iter().for_each(|flag| add(Property::Image(axis), flag, Among::All));
                }
            }
            ("mol", _) => add(Property::Molecule, args.value("the molecule id")?, Among::All),
            ("charge", _) => add(Property::Charge, args.value("the charge")?, Among::All),
            ("type", _) => add(
                Property::Kind,
                args.label()?.map_or_else(|| args.value("the atom type"), |kind| Ok((kind as f64).into()))?,
                Among::All,
            ),
            _ => {
                let kind = (args.kind()? as f64).into();
                let among = match keyword {
                    "type/fraction" => Among::ByChance(args.fraction("the fraction")?, args.seed()?),
                    "type/ratio" => Among::Share(args.fraction("the fraction")?, args.seed()?),
                    _ => Among::Count(args.integer("the number of atoms", 0..=MAX_ATOMS)?, args.seed()?),
                };
                add(Property::Kind, kind, among);
            }
        }
    }
    awaiting(async move |session| {
        let picked = picker.pick(session).await?;
        for setting in settings {
            setting.apply(session, picked.clone()).await?;
        }
        Ok(())
    })
}
