//! Thermo keywords, computes and group functions as formulas of what a step has at hand: sums over atoms, the cell, and the
//! potential's totals. A fix's formula that reads them then needs no wait for the host.

use super::group_sums::cross;
use super::keywords::Dependence;
use super::query::{component_of, region_of};
use super::{Keyword, Scope, lookup};
use crate::error::{Result, ensure};
use crate::expr::{Expr, OfSystem, Reference, Source, hidden};
use crate::system::{AXES, Bias, COMPONENTS, Group, System, Thermometer};

pub(super) fn total(group: Group, term: Expr) -> Expr {
    OfSystem::Sum { group, region: None, term: Box::new(term) }.into()
}

/// A quotient that is 0 for no atoms.
pub(super) fn mean(sum: Expr, weight: Expr) -> Expr {
    sum / (weight + 1e-30)
}

fn momentum(axis: usize) -> Expr {
    Expr::name("mass") * Expr::name(format!("v{}", AXES[axis]))
}

fn volume(system: &System) -> Expr {
    (1..system.cell.dimension())
        .fold(OfSystem::Edge(0).into(), |volume: Expr, axis| volume * OfSystem::Edge(axis))
}

impl Thermometer {
    /// Whether the formulas below hold for it.
    pub(crate) fn has_formula(&self, system: &System) -> bool {
        !self.bias.is_local() && !self.counts_at_each_step(system)
    }

    /// A component of [`Self::kinetic`].
    pub(crate) fn kinetic_formula(&self, system: &System, component: usize) -> Expr {
        let [i, j] = COMPONENTS[component];
        if !(self.axes.test(i) && self.axes.test(j)) {
            return 0.0.into();
        }
        let sum = |term| total(self.group, term);
        let mut kinetic = sum(momentum(i) * Expr::name(format!("v{}", AXES[j])));
        if self.bias == Bias::Drift {
            kinetic = kinetic - mean(sum(momentum(i)) * sum(momentum(j)), sum(Expr::name("mass")));
        }
        kinetic * system.units.mvv_to_energy()
    }

    fn freedom_in(&self, system: &System) -> f64 {
        self.freedom(system.members(self.group).count() as f64, system)
    }

    /// [`Self::energy`].
    fn energy_formula(&self, system: &System) -> Expr {
        let twice = Expr::sum((0..3).map(|axis| self.kinetic_formula(system, axis)));
        twice * if self.freedom_in(system) > 0.0 { 0.5 } else { 0.0 }
    }

    pub(crate) fn temperature_formula(&self, system: &System) -> Expr {
        self.energy_formula(system) * (2.0 / (self.freedom_in(system).max(1e-9) * system.units.boltzmann()))
    }
}

/// The pressure, or a component of its tensor, from a thermometer if there is one, and with or without the virial.
pub(super) fn pressure(
    system: &System,
    thermometer: Option<&Thermometer>,
    pair: bool,
    component: Option<usize>,
) -> Expr {
    let virial = |component| if pair { OfSystem::Virial(component).into() } else { Expr::Number(0.0) };
    let stress = match component {
        Some(component) => {
            Expr::sum(thermometer.map(|own| own.kinetic_formula(system, component))) + virial(component)
        }
        None => {
            let kinetic = Expr::sum(thermometer.map(|own| own.energy_formula(system)));
            let dimension = system.cell.dimension();
            (kinetic * 2.0 + Expr::sum((0..dimension).map(virial))) / dimension as f64
        }
    };
    stress / volume(system) * system.units.to_pressure()
}

impl Scope<'_> {
    /// A keyword, a compute or a group function in those terms, if it can be put so.
    pub(super) fn spelled_out(&self, expr: &Expr) -> Result<Option<Expr>> {
        let system = self.view()?.system;
        Ok(match expr {
            Expr::Name(name) => self.keyword_formula(name, system).map(|formula| {
                let is_divided =
                    self.is_per_atom() && Keyword::named(name).is_some_and(|keyword| keyword.is_extensive());
                if is_divided { formula / system.atoms.len().max(1) as f64 } else { formula }
            }),
            Expr::Query(name, arguments) => group_formula(name, arguments, system)?,
            Expr::OneAtom(parts) => {
                let [value, id] = (**parts).clone();
                if let Ok(id) = self.number(&id) {
                    ensure!(system.index_of(id as u32).is_some(), "there is no atom with the id {id}");
                }
                Some(total(
                    Group::ALL,
                    Expr::call("ternary", [Expr::call("==", [Expr::name("id"), id]), value, 0.0.into()]),
                ))
            }
            Expr::Reference(Reference { source: Source::Compute, id, indices }) => {
                let compute = lookup(&self.names.computes, "compute", id)?;
                match indices[..] {
                    [] if compute.shape().scalar => compute.as_formula(self, None)?,
                    [Expr::Number(index)] if (1.0..=compute.shape().vector as f64).contains(&index) => {
                        compute.as_formula(self, Some(index as usize - 1))?
                    }
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn keyword_formula(&self, name: &str, system: &System) -> Option<Expr> {
        let place = |names: &[&str]| names.iter().position(|&known| known == name);
        let thermometers = &self.names.thermometers;
        let is_thermal =
            matches!(Keyword::named(name)?.dependence, Dependence::Velocities | Dependence::Forces);
        if is_thermal
            && !(thermometers.for_energy.has_formula(system) && thermometers.for_pressure.has_formula(system))
        {
            return None;
        }
        let stress = |component| pressure(system, Some(&thermometers.for_pressure), true, component);
        let kinetic = || thermometers.for_energy.energy_formula(system);
        let energy = || Expr::from(OfSystem::Energy { with_fixes: true });
        let length = |edge: &[usize]| {
            Expr::call(
                "sqrt",
                [Expr::sum(edge.iter().map(|&part| Expr::from(OfSystem::Edge(part)).squared()))],
            )
        };
        Some(match name {
            "temp" => thermometers.for_energy.temperature_formula(system),
            "dt" => OfSystem::Timestep.into(),
            "time" => OfSystem::Time.into(),
            hidden::RUN_TIME => Expr::name("elaplong") * OfSystem::Timestep,
            "ke" => kinetic(),
            "pe" => energy(),
            "evdwl" if self.names.field.as_ref().is_some_and(|field| field.has_charges()) => return None,
            "epair" | "evdwl" => OfSystem::Energy { with_fixes: false }.into(),
            "etotal" => energy() + kinetic(),
            "enthalpy" => energy() + kinetic() + stress(None) * volume(system) / system.units.to_pressure(),
            "press" => stress(None),
            "vol" => volume(system),
            "density" => total(Group::ALL, Expr::name("mass")) / volume(system) * system.units.to_density(),
            "cella" => length(&[0]),
            "cellb" => length(&[1, 3]),
            "cellc" => length(&[2, 4, 5]),
            _ if let Some(part) = place(&["lx", "ly", "lz", "xy", "xz", "yz"]) => OfSystem::Edge(part).into(),
            _ if let Some(axis) = place(&["xlo", "ylo", "zlo"]) => OfSystem::Corner(axis).into(),
            _ if let Some(axis) = place(&["xhi", "yhi", "zhi"]) => {
                Expr::from(OfSystem::Corner(axis)) + OfSystem::Edge(axis)
            }
            _ => stress(Some(place(&["pxx", "pyy", "pzz", "pxy", "pxz", "pyz"])?)),
        })
    }
}

fn group_formula(name: &str, arguments: &[String], system: &System) -> Result<Option<Expr>> {
    let (group, region) = (system.groups.find(&arguments[0])?, region_of(name, arguments));
    let sum = |term| Expr::from(OfSystem::Sum { group, region: region.cloned(), term: Box::new(term) });
    let (mass, component) = (Expr::name("mass"), component_of(name, arguments));
    let vector = |prefix: &str, suffix: &str| AXES.map(|axis| Expr::name(format!("{prefix}{axis}{suffix}")));
    let mean_by_mass = |value: Expr| mean(sum(mass.clone() * value), sum(mass.clone()));
    let arm = vector("", "u").map(|place| place.clone() - mean_by_mass(place));
    let square = |vector: [Expr; 3]| Expr::sum(vector.map(Expr::squared));
    let axis = AXES.iter().position(|&axis| axis == component);
    let entry = ["xx", "yy", "zz", "xy", "xz", "yz"].iter().position(|&entry| entry == component);
    Ok(Some(match (name, axis, entry.map(|entry| COMPONENTS[entry])) {
        ("count", ..) => sum(1.0.into()),
        ("mass", ..) => sum(mass.clone()),
        ("ke", ..) => sum(mass.clone() * square(vector("v", ""))) * (0.5 * system.units.mvv_to_energy()),
        ("gyration", ..) => Expr::call("sqrt", [mean_by_mass(square(arm))]),
        ("xcm", Some(axis), _) => mean_by_mass(vector("", "u")[axis].clone()),
        ("vcm", Some(axis), _) => mean_by_mass(vector("v", "")[axis].clone()),
        ("fcm", Some(axis), _) => sum(vector("f", "")[axis].clone()),
        ("angmom", Some(axis), _) => sum(mass.clone() * cross(&arm, &vector("v", ""))[axis].clone()),
        ("torque", Some(axis), _) => sum(cross(&arm, &vector("f", ""))[axis].clone()),
        ("inertia", _, Some([i, j])) => {
            let diagonal = if i == j { square(arm.clone()) } else { 0.0.into() };
            sum(mass.clone() * (diagonal - arm[i].clone() * arm[j].clone()))
        }
        _ => return Ok(None),
    }))
}
