//! The functions of formulas whose arguments are names: group functions, masks, and tests for things.

use glam::DVec3;

use super::evaluate::Values;
use super::{Scope, lookup};
use crate::error::Result;
use crate::expr::Expr;
use crate::system::velocity::Body;
use crate::system::{AXES, Atom, Group, System};
use crate::text::choose;

/// The group functions that have no component among their arguments.
const SCALAR: [&str; 5] = ["count", "mass", "charge", "gyration", "ke"];

/// Whether a query's value stays the same as atoms move.
pub(super) fn is_constant(name: &str, arguments: &[String]) -> bool {
    name.starts_with("is_") || (SCALAR[..3].contains(&name) && arguments.len() == 1)
}

/// A group function that is a sum over atoms, or the ratio of two.
pub(crate) struct GroupSum<'a> {
    pub term: Expr,
    pub divisor: Option<Expr>,
    pub region: Option<&'a String>,
}

impl<'a> GroupSum<'a> {
    pub fn of(name: &str, arguments: &'a [String]) -> Option<Self> {
        let (of_atom, axis) = (Expr::Name, arguments.get(1).filter(|axis| AXES.contains(&axis.as_str())));
        let mass = of_atom("mass".into());
        let (term, divisor) = match (name, axis) {
            ("count", _) => (1.0.into(), None),
            ("mass", _) => (mass, None),
            ("xcm", Some(axis)) => (mass.clone() * of_atom(format!("{axis}u")), Some(mass)),
            ("vcm", Some(axis)) => (mass.clone() * of_atom(format!("v{axis}")), Some(mass)),
            ("fcm", Some(axis)) => (of_atom(format!("f{axis}")), None),
            _ => return None,
        };
        Some(Self { term, divisor, region: arguments.get(if SCALAR.contains(&name) { 1 } else { 2 }) })
    }
}

impl Scope<'_> {
    pub(super) fn query(&self, name: &str, arguments: &[String], atoms: Option<&[usize]>) -> Result<Values> {
        let group = |name: &str| self.view()?.system.groups.find(name);
        let region = |id: Option<&String>| id.map(|id| lookup(&self.names.regions, "region", id)).transpose();
        let (group, component, region) = match name {
            "is_file" => return Ok(Values::One(self.files.is_file(&arguments[0]).into())),
            "is_defined" => return Ok(Values::One(self.is_defined(&arguments[0], &arguments[1])?.into())),
            "rmask" => (Group::ALL, "", region(arguments.first())?),
            _ if name.ends_with("mask") || SCALAR.contains(&name) => {
                (group(&arguments[0])?, "", region(arguments.get(1))?)
            }
            _ => (group(&arguments[0])?, arguments[1].as_str(), region(arguments.get(2))?),
        };
        let chosen =
            |atom: &Atom| atom.is_in(group) && region.is_none_or(|region| region.contains(atom.position));
        if name.ends_with("mask") {
            return self
                .each(&format!("`{name}`"), atoms, |system, index| chosen(&system.atoms[index]).into());
        }
        let system = if is_constant(name, arguments) { self.view()?.system } else { self.system()? };
        if !["count", "charge", "bound", "fcm"].contains(&name) {
            system.check_masses()?;
        }
        group_function(name, component, system, chosen).map(Values::One)
    }

    fn is_defined(&self, category: &str, id: &str) -> Result<bool> {
        check_category(category)?;
        Ok(match category {
            "variable" => self.names.variables.get(id).is_ok(),
            "compute" => self.names.computes.contains_key(id),
            "region" => self.names.regions.contains_key(id),
            _ => self.view().is_ok_and(|view| view.system.groups.find(id).is_ok()),
        })
    }
}

/// Refuses a kind of thing that `is_defined` cannot be asked about.
pub(super) fn check_category(category: &str) -> Result<()> {
    choose(
        category,
        "category of `is_defined`",
        &["variable", "compute", "region", "group"].map(|name| (name, ())),
    )
}

fn group_function(
    name: &str,
    component: &str,
    system: &System,
    is_chosen: impl Fn(&Atom) -> bool + Sync,
) -> Result<f64> {
    let atoms = system.atoms.iter().filter(|atom| is_chosen(atom));
    let sum = |value: &dyn Fn(&Atom) -> f64| atoms.clone().fold(0.0, |sum, atom| sum + value(atom));
    let body = || Body::of(system, &is_chosen);
    let along =
        |vector: DVec3| choose(component, "component", &[("x", vector.x), ("y", vector.y), ("z", vector.z)]);
    match name {
        "count" => Ok(sum(&|_| 1.0)),
        "mass" => Ok(sum(&|atom| system.mass(atom))),
        "charge" => Ok(sum(&|atom| atom.charge)),
        "ke" => Ok(0.5
            * system.units.mvv_to_energy()
            * sum(&|atom| system.mass(atom) * atom.velocity.length_squared())),
        "gyration" => {
            let Body { inertia, mass, .. } = body();
            Ok(if mass > 0.0 {
                (0.5 * (inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z) / mass).sqrt()
            } else {
                0.0
            })
        }
        "xcm" => along(body().centre),
        "vcm" => along(body().velocity),
        "angmom" => along(body().angular_momentum),
        "omega" => along(body().angular_velocity()),
        "fcm" => along(atoms.map(|atom| atom.force).sum()),
        "torque" => {
            let centre = body().centre;
            along(atoms.map(|atom| (system.unwrapped(atom) - centre).cross(atom.force)).sum())
        }
        "inertia" => {
            let [[xx, xy, xz], [_, yy, yz], [.., zz]] = body().inertia.to_cols_array_2d();
            choose(
                component,
                "component",
                &[("xx", xx), ("yy", yy), ("zz", zz), ("xy", xy), ("xz", xz), ("yz", yz)],
            )
        }
        _ => {
            let far = DVec3::splat(crate::system::Region::FAR);
            let (lo, hi) =
                atoms.fold((far, -far), |(lo, hi), atom| (lo.min(atom.position), hi.max(atom.position)));
            choose(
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
            )
        }
    }
}
