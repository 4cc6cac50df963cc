//! `compute` and `uncompute`, with the table of computes.

use std::sync::Arc;

use glam::{BVec3, UVec3};

use super::chunks::{chunks, gyration_of_chunks, of_chunks, properties_of_chunks};
use super::columns::{Wanted, Word, formulas};
use super::structure_computes as structure;
use crate::error::{Result, ensure, error, unsupported};
use crate::expr::{Expr, Reference, Source};
use crate::measure::computes::{
    Analysis, KineticEnergy, OfChunks, OnHost, PairEnergy, PerAtom, PotentialEnergy, Pressure, Reduction,
    StressTerms, Summed,
};
use crate::measure::{Attribute, Compute, Condition, Names, lookup};
use crate::output::Column;
use crate::script::args::Args;
use crate::script::{Action, Session, plain, with_atoms};
use crate::system::{Bias, Group, Owner, Thermometer};
use crate::text::unknown;

pub(super) type MakeCompute =
    Box<dyn FnOnce(&mut Session, Group) -> Result<(Arc<dyn Compute>, Option<Condition>)>>;
type ComputeParser = fn(&mut Args<'_>) -> Result<MakeCompute>;

pub(super) const STYLES: &[(&str, ComputeParser)] = &[
    ("ackland/atom", structure::ackland),
    ("adf", structure::angles),
    ("centro/atom", structure::centrosymmetry),
    ("centroid/stress/atom", |args| stress(args, true)),
    ("chunk/atom", chunks),
    ("cluster/atom", |args| with_cutoff(args, Analysis::clusters)),
    ("cna/atom", |args| with_cutoff(args, Analysis::common_neighbors)),
    ("com", |_| made(|session, group| Ok(Summed::centre_of_mass(&session.names, group)))),
    ("com/chunk", |args| of_chunks(args, |_| Ok(OfChunks::Centre))),
    ("coord/atom", structure::coordination),
    ("displace/atom", |_| {
        made(|session, group| Ok(PerAtom::displacement(group, session.model.driver()?.for_columns())))
    }),
    ("entropy/atom", structure::entropy),
    ("group/group", between_groups),
    ("gyration", |_| made(|session, group| Ok(Summed::gyration(&session.names, group)))),
    ("gyration/chunk", |args| of_chunks(args, gyration_of_chunks)),
    ("heat/flux", heat_flux),
    ("ke", |_| made(|_, group| Ok(KineticEnergy(group)))),
    ("ke/atom", |_| made(|session, group| Ok(PerAtom::kinetic_energy(group, session.model.system()?.units)))),
    ("msd", mean_square_displacement),
    ("msd/chunk", |args| of_chunks(args, |_| Ok(OfChunks::Displacement))),
    ("msd/nongauss", non_gaussian),
    ("orientorder/atom", structure::order),
    ("pair", pair_energy),
    ("pe", energy),
    ("pe/atom", |args| {
        let terms = terms(args, &[])?;
        let (pair, is_whole) = whole_force_field(&terms);
        made_if(is_whole, move |_, group| Ok(PerAtom::potential_energy(group, pair)))
    }),
    ("pressure", pressure),
    ("property/atom", properties),
    ("property/chunk", |args| of_chunks(args, properties_of_chunks)),
    ("rdf", structure::radial_distribution),
    ("reduce", |args| reduce(args, None)),
    ("reduce/region", |args| args.text("a region").and_then(|region| reduce(args, Some(region)))),
    ("stress/atom", |args| stress(args, false)),
    ("structure/atom", structure::structure),
    ("temp", |_| temperature(BVec3::TRUE, Bias::None)),
    ("temp/com", |_| temperature(BVec3::TRUE, Bias::Drift)),
    ("temp/deform", |_| temperature(BVec3::TRUE, Bias::Flow)),
    ("temp/partial", |args| temperature(args.axes("whether a component counts")?, Bias::None)),
    ("temp/profile", profile_temperature),
    ("temp/ramp", ramp_temperature),
    ("temp/region", |args| temperature(BVec3::TRUE, Bias::Region(args.text("a region")?))),
    ("vacf", |_| {
        made(|session, group| {
            Ok(Summed::velocity_autocorrelation(&session.names, group, session.model.driver()?.for_columns()))
        })
    }),
    ("vcm/chunk", |args| of_chunks(args, |_| Ok(OfChunks::Velocity))),
    ("voronoi/atom", structure::voronoi),
];

pub(super) fn made<C: Compute + 'static>(
    make: impl FnOnce(&mut Session, Group) -> Result<C> + 'static,
) -> Result<MakeCompute> {
    Ok(Box::new(|session, group| Ok((Arc::new(make(session, group)?), None))))
}

/// The same, for one that serves only while a condition holds.
fn made_if<C: Compute + 'static>(
    condition: Condition,
    make: impl FnOnce(&mut Session, Group) -> Result<C> + 'static,
) -> Result<MakeCompute> {
    Ok(Box::new(|session, group| Ok((Arc::new(make(session, group)?), Some(condition)))))
}

pub(super) fn is_style(name: &str) -> bool {
    STYLES.iter().any(|(known, _)| *known == name)
}

fn with_cutoff(args: &mut Args<'_>, make: fn(&Names, Group, f64) -> Analysis) -> Result<MakeCompute> {
    let cutoff = args.positive("the cutoff")?;
    made(move |session, group| Ok(make(&session.names, group, cutoff)))
}

fn properties(args: &mut Args<'_>) -> Result<MakeCompute> {
    let words = args.several("a property of atoms", |_| true)?;
    let inputs = args.each(words, |word| match word {
        "proc" => Ok(0.0.into()),
        _ => Column::attribute(word)
            .map(|column| column.value)
            .ok_or_else(|| unknown(word, "property of atoms", Attribute::names())),
    })?;
    made(move |session, group| session.names.needs(&inputs).map(|_| PerAtom::new(group, inputs)))
}

fn between_groups(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (second, mut same_molecule) = (args.text("a second group")?, None);
    while let Some(keyword) = args.keyword(&["pair", "kspace", "boundary", "molecule"])? {
        match keyword {
            "pair" => args.setting("value of `pair`", &["yes"], None)?,
            "kspace" => args.setting("value of `kspace`", &["no"], None)?,
            "boundary" => drop(args.flag(keyword)?),
            _ => {
                same_molecule = args.choice(
                    "value of `molecule`",
                    &[("off", None), ("inter", Some(false)), ("intra", Some(true))],
                )?
            }
        }
    }
    made(move |session, group| {
        OnHost::between_groups(&session.names, [group, session.model.group(&second)?], same_molecule)
    })
}

fn temperature(axes: BVec3, bias: Bias) -> Result<MakeCompute> {
    made(move |session, group| {
        if let Bias::Region(id) = &bias {
            session.check_region(id)?;
        }
        Ok(Thermometer { axes, bias, ..Thermometer::of(group) })
    })
}

fn ramp_temperature(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (ramp, mut in_lattice_units) = (args.ramp("v")?, true);
    while args.keyword(&["units"])?.is_some() {
        in_lattice_units = args.in_lattice_units()?;
    }
    made(move |session, group| {
        Ok(Thermometer {
            bias: Bias::Ramp(ramp.scaled(session.model.scale(in_lattice_units))),
            ..Thermometer::of(group)
        })
    })
}

fn profile_temperature(args: &mut Args<'_>) -> Result<MakeCompute> {
    const MOST_BINS: u32 = 1_000_000;
    let (components, mut bins) = (args.axes("whether a component has a profile")?, UVec3::ONE);
    for axis in args.one_of("style of bins", &["x", "y", "z", "xy", "yz", "xz", "xyz"])?.bytes() {
        bins[usize::from(axis - b'x')] = args.integer("the number of bins", 1..=MOST_BINS)?;
    }
    ensure!(bins.as_dvec3().element_product() <= MOST_BINS.into(), "there can be at most {MOST_BINS} bins");
    while args.keyword(&["out"])?.is_some() {
        args.setting("value of `out`", &["tensor"], None)?;
    }
    temperature(BVec3::TRUE, Bias::Profile { components, bins })
}

/// Terms that any such compute can name. Those of bonds are zero here.
const TERMS: [&str; 7] = ["pair", "kspace", "fix", "bond", "angle", "dihedral", "improper"];

/// The terms that a compute names. None means all.
fn terms(args: &mut Args<'_>, own: &[&'static str]) -> Result<Vec<&'static str>> {
    let known = [own, &TERMS].concat();
    let named: Vec<_> = std::iter::from_fn(|| args.keyword(&known).transpose()).collect::<Result<_>>()?;
    Ok(if named.is_empty() { known } else { named })
}

/// Whether a stress has its kinetic part, that of the potential, and that of the fixes.
fn stress_terms(args: &mut Args<'_>) -> Result<([bool; 3], Condition)> {
    let terms = terms(args, &["ke", "virial"])?;
    let (pair, is_whole) = whole_force_field(&terms);
    Ok(([terms.contains(&"ke"), pair, terms.contains(&"fix") || terms.contains(&"virial")], is_whole))
}

/// Whether some terms have the pair style, and the condition that they have a long-range solver with it or not at all.
fn whole_force_field(terms: &[&str]) -> (bool, Condition) {
    let [pair, long_range] =
        ["pair", "kspace"].map(|term| terms.contains(&term) || terms.contains(&"virial"));
    let refusal = || {
        unsupported!("only one of `pair` and `kspace` is not supported in it, with a long-range solver")
            .help("name both: how they share Coulomb's law is arbitrary")
    };
    (
        pair,
        Box::new(
            move |names| if pair == long_range || !names.has_solver() { Ok(()) } else { Err(refusal()) },
        ),
    )
}

fn of_all_atoms(group: Group) -> Result<()> {
    ensure!(
        group == Group::ALL,
        "this compute is for the group `all`: use `compute reduce` for a part of the atoms"
    );
    Ok(())
}

fn energy(args: &mut Args<'_>) -> Result<MakeCompute> {
    let terms = terms(args, &[])?;
    let [pair, long_range, fixes] = ["pair", "kspace", "fix"].map(|term| terms.contains(&term));
    let energy = PotentialEnergy { pair, long_range, fixes };
    made(|_, group| of_all_atoms(group).map(|()| energy))
}

fn pair_energy(args: &mut Args<'_>) -> Result<MakeCompute> {
    let words = super::pair::sub_style(args)?;
    let which = args.peek().map_or(Ok(None), |_| {
        args.choice("kind of energy", &[("epair", None), ("evdwl", Some(false)), ("ecoul", Some(true))])
    })?;
    made(move |session, _| PairEnergy::new(words, which, &session.names))
}

fn pressure(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (temperature, ([kinetic, pair, fixes], is_whole)) =
        (args.text("a temperature's id, or NULL")?, stress_terms(args)?);
    ensure!(
        temperature != "NULL" || !kinetic,
        "without a temperature, name the terms that count, such as `virial`"
    );
    made_if(is_whole, move |session, group| {
        let temperature = Some(temperature).filter(|id| id != "NULL");
        temperature.iter().try_for_each(|id| session.names.temperature(id).map(drop))?;
        of_all_atoms(group).map(|()| Pressure { kinetic, pair, fixes, temperature })
    })
}

fn stress(args: &mut Args<'_>, about_centroids: bool) -> Result<MakeCompute> {
    let (temperature, ([kinetic, pair, _], is_whole)) =
        (args.text("a temperature's id, or NULL")?, stress_terms(args)?);
    let bias_in = move |names: &Names| -> Result<_> {
        let named = (temperature != "NULL").then(|| names.temperature(&temperature)).transpose()?;
        let bias = named.filter(|bias| kinetic && bias.has_bias()).map(|bias| Thermometer {
            extra_freedom: None,
            counts_anew: false,
            ..bias
        });
        if bias.as_ref().is_some_and(|bias| matches!(bias.bias, Bias::Profile { .. } | Bias::Flow)) {
            return Err(unsupported!(
                "the bias of `temp/profile` or `temp/deform` is not supported in a stress for each atom"
            ));
        }
        Ok(bias)
    };
    Ok(Box::new(move |session, group| {
        let (terms, bias) = (StressTerms { kinetic, pair, about_centroids }, bias_in(&session.names)?);
        let stress =
            PerAtom::stress(group, session.model.system()?, terms, &bias.clone().unwrap_or_default());
        let keeps_its_bias: Condition = Box::new(move |names| {
            ensure!(bias_in(names)? == bias, "its temperature now has another bias: define the stress again");
            is_whole(names)
        });

        Ok((Arc::new(stress), Some(keeps_its_bias)))
    }))
}

fn reduce(args: &mut Args<'_>, region: Option<String>) -> Result<MakeCompute> {
    let same: fn(Expr) -> Expr = |value| value;
    let size: fn(Expr) -> Expr = |value| Expr::call("abs", [value]);
    let modes = [
        ("sum", (Reduction::Sum, same)),
        ("min", (Reduction::Least, same)),
        ("max", (Reduction::Most, same)),
        ("ave", (Reduction::Mean, same)),
        ("sumsq", (Reduction::Sum, Expr::squared)),
        ("avesq", (Reduction::Mean, Expr::squared)),
        ("sumabs", (Reduction::Sum, size)),
        ("aveabs", (Reduction::Mean, size)),
        ("minabs", (Reduction::LeastSize, size)),
        ("maxabs", (Reduction::MostSize, size)),
    ];
    let (how, term) = args.choice("way to reduce", &modes)?;
    let words = Word::parse_several(args, "a value of each atom", Column::attribute)?;
    let mut replaced = Vec::new();
    while let Some(keyword) = args.keyword(&["inputs", "replace"])? {
        match keyword {
            "inputs" => args.setting("kind of input", &["peratom"], None)?,
            _ => replaced.push([
                args.integer("an input's number", 1..=usize::MAX)? - 1,
                args.integer("an input's number", 1..=usize::MAX)? - 1,
            ]),
        }
    }
    ensure!(
        replaced.is_empty() || matches!(how, Reduction::Least | Reduction::Most),
        "`replace` needs `min` or `max`"
    );
    Ok(Box::new(move |session, group| {
        let inputs = formulas(&Word::columns(&words, session, Wanted::Values)?, session, true)?;
        region.iter().try_for_each(|id| session.check_region(id))?;
        let chosen = region.map_or(1.0.into(), |id| Expr::Query("rmask".into(), vec![id]));
        if replaced.is_empty() {
            let terms = inputs.into_iter().map(term).collect();
            return Ok((Arc::new(Summed::reduction(&session.names, group, chosen, how, terms)), None));
        }
        let mut leaders: Vec<_> = (0..inputs.len()).collect();
        for [input, leader] in replaced {
            ensure!(
                input.max(leader) < inputs.len() && input != leader,
                "`replace` needs two of the {} inputs",
                inputs.len()
            );
            leaders[input] = leader;
        }
        Ok((
            Arc::new(OnHost::extremes(
                group,
                chosen,
                if how == Reduction::Most { 1.0 } else { -1.0 },
                inputs,
                leaders,
            )),
            None,
        ))
    }))
}

fn mean_square_displacement(args: &mut Args<'_>) -> Result<MakeCompute> {
    let mut flags = [false; 2];
    while let Some(keyword) = args.keyword(&["com", "average"])? {
        flags[usize::from(keyword != "com")] = args.flag(keyword)?;
    }
    made(move |session, group| {
        Summed::mean_square_displacement(&session.names, group, session.model.driver()?.for_columns(), flags)
    })
}

fn non_gaussian(args: &mut Args<'_>) -> Result<MakeCompute> {
    match args.keyword(&["com"])?.map(|keyword| args.flag(keyword)).transpose()? {
        Some(true) => made(|session, group| {
            Ok(OnHost::non_gaussian_without_drift(group, session.model.driver()?.for_columns()))
        }),
        _ => made(|session, group| {
            Ok(Summed::non_gaussian(&session.names, group, session.model.driver()?.for_columns()))
        }),
    }
}

/// Checks the computes that a heat flux is made from, and returns what the stress holds.
fn flux_inputs(names: &Names, [energies @ .., stress]: &[String; 3]) -> Result<StressTerms> {
    let find = |id| lookup(&names.computes, "compute", id);
    for id in energies {
        ensure!(find(id)?.shape().per_atom == Some(0), "compute {id} is not an energy for each atom");
    }
    let terms = find(stress)?.as_stress();
    terms.ok_or_else(|| error!("compute {stress} is not a stress for each atom").about(stress))
}

fn heat_flux(args: &mut Args<'_>) -> Result<MakeCompute> {
    let ids = [args.text("a `ke/atom`'s id")?, args.text("a `pe/atom`'s id")?, args.text("a stress's id")?];
    Ok(Box::new(move |session, group| {
        let terms = flux_inputs(&session.names, &ids)?;
        if !terms.about_centroids && !session.model.pair.as_ref().is_some_and(|pair| pair.is_pairwise()) {
            session.log.warn(
                "heat/flux fed by stress/atom is not the heat current of a many-body potential. \
                 Use centroid/stress/atom, which is exact",
            )?;
        }
        if terms.kinetic {
            session.log.warn(
                "heat/flux needs a stress without its kinetic part: give the stress the keyword `virial`",
            )?;
        }
        let [kinetic, potential, stress] =
            ids.clone().map(|id| Reference { source: Source::Compute, id, indices: Vec::new() });
        let columns = 1..=if terms.about_centroids { 9 } else { 6 };
        let stress: Vec<_> = columns.map(|column| Expr::Reference(stress.clone().indexed(column))).collect();
        let energy = Expr::Reference(kinetic) + Expr::Reference(potential);
        let flux = Summed::heat_flux(&session.names, group, session.model.system()?.units, energy, &stress);
        let keeps_its_kind: Condition = Box::new(move |names| {
            let is_same = flux_inputs(names, &ids)?.about_centroids == terms.about_centroids;
            ensure!(is_same, "compute {} is now another kind of stress: define the heat flux again", ids[2]);
            Ok(())
        });
        Ok((Arc::new(flux), Some(keeps_its_kind)))
    }))
}

pub(super) fn compute(args: &mut Args<'_>) -> Result<Action> {
    let (id, group) = (args.id("a compute's id")?, args.text("a group")?);
    let make = args.style("compute style", STYLES)?(args)?;
    with_atoms(move |session| {
        let is_of_fix = session.model.own_computes.contains_key(&id);
        ensure!(is_of_fix || !session.names.computes.contains_key(&id), "there is a compute `{id}` already");
        let group = session.model.group(&group)?;
        let (compute, condition) = make(session, group)?;
        let columns = &mut session.model.driver()?.for_columns().columns;
        let is_resumed = columns.assign_all(compute.stored(), &Owner::Compute { id: id.clone() });
        if is_resumed && compute.remembers() {
            session.log.warn(&format!(
                "compute {id} starts afresh: a checkpoint does not hold where its chunks began"
            ))?;
        }
        if is_resumed && !compute.remembers() {
            session.log.line(&format!("Compute {id} goes on from its state in the checkpoint"))?;
        } else {
            session.model.new_computes.insert(id.clone());
        }
        session.disown_compute(&id)?;
        session.names.define_compute(id, compute, condition)
    })
}

pub(super) fn compute_modify(args: &mut Args<'_>) -> Result<Action> {
    let (id, mut extra, mut counts_anew) = (args.text("a compute's id")?, None, None);
    while let Some(keyword) = args.keyword(&["extra/dof", "extra", "dynamic/dof", "dynamic"])? {
        if keyword.starts_with("extra") {
            extra = Some(args.number("the degrees of freedom")?)
        } else {
            counts_anew = Some(args.flag(keyword)?)
        }
    }
    plain(move |session| {
        // As in LAMMPS, other computes have no use for these.
        let Some(old) = lookup(&session.names.computes, "compute", &id)?.as_temperature() else {
            return Ok(());
        };
        let new = Thermometer {
            extra_freedom: extra.or(old.extra_freedom),
            counts_anew: counts_anew.unwrap_or(old.counts_anew),
            ..old
        };
        session.names.define_compute(id, Arc::new(new), None)
    })
}

pub(super) fn uncompute(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("a compute's id")?;
    plain(move |session| {
        session.names.remove_compute(&id)?;
        session.disown_compute(&id)?;
        if let Some(driver) = &mut session.model.driver {
            driver.for_columns().columns.remove_owner(&Owner::Compute { id });
        }
        Ok(())
    })
}
