//! The table of fixes.

use super::barostat::{berendsen, box_relax, deform, nose_hoover};
use super::per_atom_fixes;
use super::recorders::{self, MakeRecorder};
use crate::dynamics::fixes::{self, Nve, Projection, Rescale, Rigid, Verlet, Wall, law};
use crate::dynamics::{Definition, Fix};
use crate::error::Result;
use crate::script::args::Args;
use crate::system::Group;

pub(super) type MakeFix = Box<dyn FnOnce(Definition<'_>) -> Result<Box<dyn Fix>>>;

pub(super) const STYLES: &[(&str, FixStyle)] = &[
    (
        "addforce",
        acting(|args| made(fixes::Force::parse(args, true)?))
            .with_energy()
            .with_virial()
            .with_atom_variables(),
    ),
    ("atom/swap", acting(|args| made_in(fixes::AtomSwap::parse(args)?))),
    ("ave/atom", recording(per_atom_fixes::average).with_columns()),
    ("ave/chunk", recording(recorders::profile)),
    ("ave/correlate", recording(recorders::correlation)),
    ("ave/histo", recording(|args| recorders::histogram(args, false))),
    ("ave/histo/weight", recording(|args| recorders::histogram(args, true))),
    ("ave/time", recording(recorders::time_average)),
    ("aveforce", acting(|args| made(fixes::AverageForce::parse(args)?))),
    ("balance", recording(recorders::balance)),
    ("box/relax", acting(box_relax).with_energy().with_own_computes().without_its_vector()),
    ("deform", acting(deform)),
    ("deposit", acting(|args| made_in(fixes::Deposit::parse(args)?)).for_static_groups()),
    ("dt/reset", acting(|args| made_in(fixes::ResetTimestep::parse(args)?))),
    (
        "efield",
        acting(|args| made_in(fixes::ElectricField::parse(args)?))
            .with_energy()
            .with_virial()
            .with_atom_variables(),
    ),
    ("ehex", acting(|args| made(fixes::Heat::parse(args, true)?))),
    ("electron/stopping", acting(|args| made_in(fixes::Stopping::parse(args)?))),
    ("enforce2d", acting(|_| made_in(Projection::onto_plane))),
    ("evaporate", acting(|args| made(fixes::Evaporate::parse(args)?))),
    ("halt", recording(recorders::halt)),
    ("heat", acting(|args| made(fixes::Heat::parse(args, false)?))),
    ("indent", acting(|args| made_in(Wall::parse_indenter(args)?)).with_energy()),
    (
        "langevin",
        acting(|args| made_in(fixes::Langevin::parse(args)?)).with_atom_variables().without_its_vector(),
    ),
    ("lineforce", acting(|args| made(Projection::parse(args, true)?))),
    ("momentum", acting(|args| made(fixes::Momentum::parse(args)?))),
    ("move", acting(|args| made_in(fixes::Move::parse(args)?)).with_atom_variables().for_static_groups()),
    ("neb", acting(|args| made(fixes::Springs::parse(args)?)).for_static_groups()),
    ("nph", acting(|args| nose_hoover(args, false, true, false)).with_own_computes()),
    ("npt", acting(|args| nose_hoover(args, true, true, false)).with_own_computes()),
    ("nve", acting(|_| verlet(Verlet::Plain))),
    ("nve/limit", acting(|args| verlet(Verlet::Limited(args.positive("the furthest move")?)))),
    ("nve/noforce", acting(|_| verlet(Verlet::WithoutForces))),
    ("nvt", acting(|args| nose_hoover(args, true, false, false)).with_own_computes()),
    ("nvt/sllod", acting(|args| nose_hoover(args, true, false, true)).with_own_computes()),
    ("planeforce", acting(|args| made(Projection::parse(args, false)?))),
    ("press/berendsen", acting(berendsen).with_own_computes()),
    ("print", recording(recorders::print)),
    ("property/atom", recording(super::properties::parse).with_columns().also_before_the_box()),
    ("recenter", acting(|args| made_in(fixes::Recenter::parse(args)?))),
    ("rigid", rigid(|args| made_in(Rigid::parse(args, false)?))),
    ("rigid/nve", rigid(|args| made_in(Rigid::parse(args, false)?))),
    ("rigid/nvt", rigid(|args| made_in(Rigid::parse(args, true)?))),
    ("setforce", acting(|args| made(fixes::Force::parse(args, false)?)).with_atom_variables()),
    ("sgcmc", acting(|args| made_in(fixes::SemiGrand::parse(args)?)).for_static_groups()),
    ("spring", acting(|args| made_in(fixes::Spring::parse(args)?)).with_energy()),
    ("spring/self", acting(|args| made(fixes::SpringSelf::parse(args)?)).with_energy().with_atom_variables()),
    ("store/force", acting(|_| made(fixes::StoreForce))),
    ("store/state", recording(per_atom_fixes::store).with_columns()),
    ("temp/berendsen", acting(|args| made(Rescale::parse_berendsen(args)?)).with_own_computes()),
    ("temp/csvr", acting(|args| made(Rescale::parse_csvr(args)?)).with_own_computes()),
    ("temp/rescale", acting(|args| made(Rescale::parse_rescale(args)?)).with_own_computes()),
    ("thermal/conductivity", acting(|args| made(fixes::Exchange::parse(args)?))),
    ("ti/spring", acting(|args| made(fixes::TiSpring::parse(args)?)).with_energy()),
    ("vector", recording(recorders::series)),
    ("viscous", acting(|args| made_in(fixes::Viscous::parse(args)?))),
    ("wall/harmonic", wall(|args| made_in(Wall::parse_flat(args, law::HARMONIC)?))),
    ("wall/lj1043", wall(|args| made_in(Wall::parse_flat(args, law::LJ_10_4_3)?))),
    ("wall/lj126", wall(|args| made_in(Wall::parse_flat(args, law::LJ_12_6)?))),
    ("wall/lj93", wall(|args| made_in(Wall::parse_flat(args, law::LJ_9_3)?))),
    ("wall/morse", wall(|args| made_in(Wall::parse_flat(args, law::MORSE)?))),
    ("wall/reflect", acting(|args| made_in(fixes::Reflect::parse(args)?))),
    ("wall/region", wall(|args| made(Wall::parse_region(args)?))),
];

type ActingParser = fn(&mut Args<'_>) -> Result<MakeFix>;

#[derive(Clone, Copy)]
pub(super) enum Parser {
    Acting(ActingParser),
    /// For a fix that changes no atom.
    Recording(fn(&mut Args<'_>) -> Result<MakeRecorder>),
}

/// A line of the table, with what `fix_modify` and `moissan check` must know of the style without running it.
#[derive(Clone, Copy)]
pub(in crate::script) struct FixStyle {
    pub(super) parser: Parser,
    /// Whether it takes `fix_modify energy yes`.
    pub(super) has_energy: bool,
    /// If it takes `fix_modify virial`, whether that is on by default.
    pub(super) virial: Option<bool>,
    /// Whether it defines the computes `ID_temp` and, if it controls the pressure, `ID_press`.
    pub(super) has_own_computes: bool,
    pub(super) takes_dynamic_groups: bool,
    /// Whether it records into per-atom columns, for which the host must have the atoms.
    pub(super) adds_columns: bool,
    /// Whether it may be defined before there is a box, which its maker then only takes note of.
    pub(super) may_precede_box: bool,
    pub takes_atom_variables: bool,
    /// Whether LAMMPS gives it a vector, or a value for each atom, that it lacks here.
    pub lacks_vector: bool,
}

const fn acting(parse: ActingParser) -> FixStyle {
    FixStyle::new(Parser::Acting(parse))
}

const fn recording(parse: fn(&mut Args<'_>) -> Result<MakeRecorder>) -> FixStyle {
    FixStyle::new(Parser::Recording(parse))
}

const fn wall(parse: ActingParser) -> FixStyle {
    acting(parse).with_energy().with_virial()
}

const fn rigid(parse: ActingParser) -> FixStyle {
    FixStyle { virial: Some(true), ..acting(parse).for_static_groups() }
}

fn verlet(variant: Verlet) -> Result<MakeFix> {
    made(move |group| Nve { group, variant })
}

impl FixStyle {
    const fn new(parser: Parser) -> Self {
        Self {
            parser,
            has_energy: false,
            virial: None,
            has_own_computes: false,
            takes_dynamic_groups: true,
            adds_columns: false,
            may_precede_box: false,
            takes_atom_variables: false,
            lacks_vector: false,
        }
    }

    const fn with_energy(self) -> Self {
        Self { has_energy: true, ..self }
    }

    const fn with_virial(self) -> Self {
        Self { virial: Some(false), ..self }
    }

    const fn with_own_computes(self) -> Self {
        Self { has_own_computes: true, ..self }
    }

    const fn with_columns(self) -> Self {
        Self { adds_columns: true, ..self }
    }

    const fn also_before_the_box(self) -> Self {
        Self { may_precede_box: true, ..self }
    }

    const fn for_static_groups(self) -> Self {
        Self { takes_dynamic_groups: false, ..self }
    }

    const fn with_atom_variables(self) -> Self {
        Self { takes_atom_variables: true, ..self }
    }

    const fn without_its_vector(self) -> Self {
        Self { lacks_vector: true, ..self }
    }

    pub(super) fn parse(args: &mut Args<'_>) -> Result<Self> {
        args.style("fix style", STYLES)
    }

    pub fn named(name: &str) -> Option<Self> {
        STYLES.iter().find(|(known, _)| *known == name).map(|&(_, style)| style)
    }

    /// Whether the step evaluates its formulas, rather than the host.
    pub fn acts(self) -> bool {
        matches!(self.parser, Parser::Acting(_))
    }
}

#[cfg(test)]
pub(crate) fn acting_fix_styles() -> impl Iterator<Item = &'static str> {
    STYLES.iter().filter(|(_, style)| style.acts()).map(|&(name, _)| name)
}

/// For a fix that needs only its group.
pub(super) fn made<F: Fix + 'static>(make: impl FnOnce(Group) -> F + 'static) -> Result<MakeFix> {
    made_in(|at| Ok(make(at.group)))
}

pub(super) fn made_in<F: Fix + 'static>(
    make: impl FnOnce(Definition<'_>) -> Result<F> + 'static,
) -> Result<MakeFix> {
    Ok(Box::new(|at| Ok(Box::new(make(at)?))))
}
