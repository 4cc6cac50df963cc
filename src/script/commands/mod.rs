//! The table of commands.

mod compute;
mod dump;
mod fix;
mod language;
mod region;
mod run;
mod setup;
mod structure;
mod thermo;
mod velocity;

use super::args::Args;
use super::{Action, plain};
use crate::error::{Result, error};

type Parser = fn(&mut Args<'_>) -> Result<Action>;

const COMMANDS: &[(&str, Parser)] = &[
    ("atom_modify", no_effect),
    ("atom_style", setup::atom_style),
    ("balance", no_effect),
    ("boundary", setup::boundary),
    ("box", no_effect),
    ("clear", language::clear),
    ("comm_modify", no_effect),
    ("comm_style", no_effect),
    ("compute", compute::compute),
    ("create_atoms", structure::create_atoms),
    ("create_box", structure::create_box),
    ("dimension", setup::dimension),
    ("dump", dump::dump),
    ("dump_modify", dump::dump_modify),
    ("echo", language::echo),
    ("fix", fix::fix),
    ("lattice", structure::lattice),
    ("log", language::log),
    ("mass", setup::mass),
    ("neigh_modify", setup::neigh_modify),
    ("neighbor", setup::neighbor),
    ("newton", no_effect),
    ("package", no_effect),
    ("pair_coeff", setup::pair_coeff),
    ("pair_style", setup::pair_style),
    ("print", language::print),
    ("processors", no_effect),
    ("read_data", structure::read_data),
    ("region", region::region),
    ("replicate", structure::replicate),
    ("reset_timestep", run::reset_timestep),
    ("run", run::run),
    ("suffix", no_effect),
    ("thermo", thermo::thermo),
    ("thermo_modify", thermo::thermo_modify),
    ("thermo_style", thermo::thermo_style),
    ("timestep", run::timestep),
    ("undump", dump::undump),
    ("units", setup::units),
    ("variable", language::variable),
    ("velocity", velocity::velocity),
    ("write_data", structure::write_data),
    ("write_dump", dump::write_dump),
];

/// LAMMPS's other commands, so that they are not taken for misspellings.
const UNSUPPORTED: &str = "angle_coeff angle_style angle_write bond_coeff bond_style bond_write change_box \
    compute_modify create_bonds delete_atoms delete_bonds dielectric dihedral_coeff dihedral_style dihedral_write \
    displace_atoms dynamical_matrix fix_modify geturl group group2ndx hyper if improper_coeff improper_style include \
    info jump kim kspace_modify kspace_style label labelmap mdi min_modify min_style minimize molecule ndx2group neb \
    next pair_modify pair_write partition plugin prd python quit read_dump read_restart rerun reset_atoms restart \
    run_style set shell special_bonds tad temper third_order timer uncompute unfix write_coeff write_restart";

/// Parses a command's words, if it has any.
pub(super) fn parse(words: &[&str]) -> Result<Option<Action>> {
    let Some((&name, rest)) = words.split_first() else { return Ok(None) };
    let Some((_, parser)) = COMMANDS.iter().find(|(known, _)| *known == name) else {
        return Err(match UNSUPPORTED.split_whitespace().any(|known| known == name) {
            true => error!("the LAMMPS command `{name}` is not supported").about(name),
            false => error!("unknown command `{name}`").suggest(name, COMMANDS.iter().map(|(name, _)| *name)),
        });
    };
    let mut args = Args::new(name, rest);
    let action = parser(&mut args)?;
    args.end()?;
    Ok(Some(action))
}

/// For settings that only steer LAMMPS's own parallelism.
fn no_effect(args: &mut Args<'_>) -> Result<Action> {
    args.rest();
    plain(|_| Ok(()))
}
