//! The functions of formulas whose arguments are names: group functions and masks.

use std::sync::Arc;

use glam::DVec3;

use super::evaluate::Values;
use super::group_sums::{Collective, Family};
use super::inquiry::is_inquiry;
use super::{Names, Scope, Sums};
use crate::error::Result;
use crate::system::velocity::Body;
use crate::system::{Atom, Group, Region, System};
use crate::text::choose;

/// The group functions that have no component among their arguments.
const SCALAR: [&str; 5] = ["count", "mass", "charge", "gyration", "ke"];

/// A group function's component, if it has one.
pub(super) fn component_of<'a>(name: &str, arguments: &'a [String]) -> &'a str {
    arguments.get(1).filter(|_| !SCALAR.contains(&name)).map_or("", String::as_str)
}

/// The region of a group function or of a mask, if it has one.
pub(super) fn region_of<'a>(name: &str, arguments: &'a [String]) -> Option<&'a String> {
    match name {
        "rmask" => arguments.first(),
        _ => arguments.get(if SCALAR.contains(&name) || name == "grmask" { 1 } else { 2 }),
    }
}

impl Names {
    /// Whether a query's value stays the same as atoms move.
    pub(super) fn is_constant(&self, name: &str, arguments: &[String]) -> bool {
        let is_static = |group| !self.surroundings.dynamic_groups.contains(group);
        is_inquiry(name) || (SCALAR[..3].contains(&name) && matches!(arguments, [group] if is_static(group)))
    }

    /// The sums that a query is made of, if it is a group function that the GPU can take.
    pub(super) fn sums_of_query(&self, name: &str, arguments: &[String]) -> Option<(Family, Arc<Sums>)> {
        let family = Family::of(name).filter(|_| !self.is_constant(name, arguments))?;
        Some((family, self.group_sums(family, &arguments[0], region_of(name, arguments))?))
    }
}

impl Scope<'_> {
    pub(super) fn query(&self, name: &str, arguments: &[String], atoms: Option<&[usize]>) -> Result<Values> {
        let group = |name: &str| self.view()?.system.groups.find(name);
        let region = |id: Option<&String>| id.map(|id| self.region(id)).transpose();
        let (group, component, region) = match name {
            _ if is_inquiry(name) => return self.inquiry(name, arguments).map(Values::One),
            "rmask" => (Group::ALL, "", region(arguments.first())?),
            _ if name.ends_with("mask") || SCALAR.contains(&name) => {
                (group(&arguments[0])?, "", region(arguments.get(1))?)
            }
            _ => (group(&arguments[0])?, arguments[1].as_str(), region(arguments.get(2))?),
        };
        let chosen = |atom: &Atom| {
            atom.is_in(group) && region.as_ref().is_none_or(|region| region.contains(atom.position))
        };
        if name.ends_with("mask") {
            return self
                .each(&format!("`{name}`"), atoms, |system, index| chosen(&system.atoms[index]).into());
        }
        let taken = &self.view()?.sample.sums;
        if let Some((family, sums)) = self.names.sums_of_query(name, arguments)
            && taken.iter().any(|(bit, _)| *bit == sums.bit)
        {
            return family
                .collective(&sums.values(self)?[0])
                .value(name, component, self.view()?.system)
                .map(Values::One);
        }
        let system =
            if self.names.is_constant(name, arguments) { self.view()?.system } else { self.system()? };
        if !["count", "charge", "bound", "fcm"].contains(&name) {
            system.check_masses()?;
        }
        Collective::of(name, system, chosen).value(name, component, system).map(Values::One)
    }
}

impl Collective {
    /// As much of it as a group function needs, from the host's atoms.
    fn of(name: &str, system: &System, is_chosen: impl Fn(&Atom) -> bool + Sync) -> Self {
        let family = Family::of(name);
        if family == Some(Family::Bounds) {
            let (far, positions) =
                (DVec3::splat(Region::FAR), system.atoms.iter().filter(|atom| is_chosen(atom)));
            let bounds =
                positions.fold([far, -far], |[lo, hi], atom| [lo.min(atom.position), hi.max(atom.position)]);
            return Self { bounds, ..Self::default() };
        }
        let has_body = !["count", "charge", "ke", "fcm"].contains(&name);
        let body = if has_body { Body::of(system, &is_chosen) } else { Body::default() };
        let [count, charge, twice_kinetic, vectors @ ..] = system.sum(&is_chosen, |atom| {
            let (force, torque) = (atom.force, (system.unwrapped(atom) - body.centre).cross(atom.force));
            let twice_kinetic = system.mass(atom) * atom.velocity.length_squared();
            [1.0, atom.charge, twice_kinetic, force.x, force.y, force.z, torque.x, torque.y, torque.z]
        });
        let [force, torque] = [0, 3].map(|first| DVec3::from_slice(&vectors[first..]));
        Self { count, charge, twice_kinetic, body, force, torque, ..Self::default() }
    }

    fn value(&self, name: &str, component: &str, system: &System) -> Result<f64> {
        let Self { body, bounds: [lo, hi], .. } = self;
        let along = |vector: DVec3| {
            choose(component, "component", &[("x", vector.x), ("y", vector.y), ("z", vector.z)])
        };
        let [[xx, xy, xz], [_, yy, yz], [.., zz]] = body.inertia.to_cols_array_2d();
        match name {
            "count" => Ok(self.count),
            "mass" => Ok(body.mass),
            "charge" => Ok(self.charge),
            "ke" => Ok(0.5 * system.units.mvv_to_energy() * self.twice_kinetic),
            "gyration" if body.mass > 0.0 => Ok((0.5 * (xx + yy + zz) / body.mass).max(0.0).sqrt()),
            "gyration" => Ok(0.0),
            "xcm" => along(body.centre),
            "vcm" => along(body.velocity),
            "angmom" => along(body.angular_momentum),
            "omega" => along(body.angular_velocity(if self.is_single { 1e-7 } else { 1e-9 })),
            "fcm" => along(self.force),
            "torque" => along(self.torque),
            "inertia" => choose(
                component,
                "component",
                &[("xx", xx), ("yy", yy), ("zz", zz), ("xy", xy), ("xz", xz), ("yz", yz)],
            ),
            _ => choose(
                component,
                "bound",
                &[
                    ("xmin", lo.x),
                    ("xmax", hi.x),
                    ("ymin", lo.y),
                    ("ymax", hi.y),
                    ("zmin", lo.z),
                    ("zmax", hi.z),
                ],
            ),
        }
    }
}
