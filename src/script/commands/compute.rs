//! `compute`.

use std::sync::Arc;

use glam::BVec3;

use crate::error::{Result, ensure};
use crate::measure::{Compute, EnergyPerAtom, StressPerAtom, lookup};
use crate::script::args::Args;
use crate::script::{Action, plain};
use crate::system::{Group, Thermometer};

type MakeCompute = Box<dyn FnOnce(Group) -> Arc<dyn Compute>>;
type ComputeParser = fn(&mut Args<'_>) -> Result<MakeCompute>;

const STYLES: &[(&str, ComputeParser)] = &[
    ("pe/atom", energy),
    ("stress/atom", stress),
    ("temp", |_| temperature(BVec3::TRUE, false)),
    ("temp/com", |_| temperature(BVec3::TRUE, true)),
    ("temp/partial", |args| temperature(args.axes("whether a component counts")?, false)),
];

fn temperature(axes: BVec3, without_drift: bool) -> Result<MakeCompute> {
    Ok(Box::new(move |group| Arc::new(Thermometer { group, axes, without_drift })))
}

/// Terms that LAMMPS can include, which are all zero here.
const ABSENT: [&str; 6] = ["bond", "angle", "dihedral", "improper", "kspace", "fix"];

/// The terms that a compute names. None means all.
fn terms(args: &mut Args<'_>, present: &[&'static str]) -> Result<Vec<&'static str>> {
    let known = [present, &ABSENT].concat();
    let named: Vec<_> = std::iter::from_fn(|| args.keyword(&known).transpose()).collect::<Result<_>>()?;
    Ok(if named.is_empty() { known } else { named })
}

fn energy(args: &mut Args<'_>) -> Result<MakeCompute> {
    let pair = terms(args, &["pair"])?.contains(&"pair");
    Ok(Box::new(move |group| Arc::new(EnergyPerAtom { group, pair })))
}

fn stress(args: &mut Args<'_>) -> Result<MakeCompute> {
    args.one_of("temperature for `stress/atom`", &["NULL", "thermo_temp"])?;
    let terms = terms(args, &["ke", "pair", "virial"])?;
    let (kinetic, pair) = (terms.contains(&"ke"), terms.contains(&"pair") || terms.contains(&"virial"));
    Ok(Box::new(move |group| Arc::new(StressPerAtom { group, kinetic, pair })))
}

pub(super) fn compute(args: &mut Args<'_>) -> Result<Action> {
    let (id, group) = (args.id("a compute's id")?, args.text("a group")?);
    let make = args.style("compute style", STYLES)?(args)?;
    plain(move |session| {
        ensure!(!session.names.computes.contains_key(&id), "there is a compute `{id}` already");
        session.names.computes.insert(id, make(session.model.group(&group)?));
        Ok(())
    })
}

pub(super) fn uncompute(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("a compute's id")?;
    plain(move |session| {
        lookup(&session.names.computes, "compute", &id)?;
        session.names.computes.remove(&id);
        Ok(())
    })
}
