//! Turning a formula with a value for each atom into WGSL, for `wgsl/state/atom.wgsl` and `measure/formula.wgsl`.

use glam::DVec3;

use super::{Scope, lookup};
use crate::error::{Error, Result, bail, error};
use crate::expr::{Expr, OfAtom, Reference, Source, Variable};
use crate::system::{AXES, Group, Region, Shape};

/// A kernel that formulas are lowered into.
pub(crate) trait Lowering {
    /// It has a system, but no atoms.
    fn scope(&self) -> Scope<'_>;

    /// A formula with one value for all atoms.
    fn uniform(&mut self, expr: &Expr) -> Result<String>;

    /// An atom's share of the potential, or what is stored for it.
    fn measured(&mut self, _value: &OfAtom) -> Result<String> {
        Err(unsupported("an atom's energy, stress or displacement"))
    }

    fn lower(&mut self, expr: &Expr) -> Result<String> {
        let scope = self.scope();
        if !scope.names.survey(expr)?.per_atom {
            return self.uniform(expr);
        }
        match expr {
            Expr::Name(name) => attribute(name, scope.view()?.system.cell.follows_atoms())
                .ok_or_else(|| unsupported(&format!("`{name}`"))),
            Expr::Apply(function, arguments) => {
                let arguments =
                    arguments.iter().map(|argument| self.lower(argument)).collect::<Result<Vec<_>>>()?;
                function.lower(&arguments).ok_or_else(|| unsupported(&format!("`{}`", function.name)))
            }
            Expr::Query(name, arguments) => {
                let (group, region) = match name.as_str() {
                    "rmask" => (Group::ALL, arguments.first()),
                    _ => (scope.view()?.system.groups.find(&arguments[0])?, arguments.get(1)),
                };
                Ok(format!("f32({})", self.selection(group, region)?))
            }
            Expr::OfAtom(OfAtom::Member(group)) => Ok(format!("f32({})", self.selection(*group, None)?)),
            Expr::OfAtom(value) => self.measured(value),
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => {
                match scope.names.variables.get(id)?.clone() {
                    Variable::Atom(formula) => self.lower(&formula),
                    _ => bail!("variable {id} is not atom-style, but has a value for each atom"),
                }
            }
            Expr::Reference(reference @ Reference { source: Source::Compute, id, .. }) => {
                let compute = lookup(&scope.names.computes, "compute", id)?.clone();
                let formula = compute.formulas().get(scope.column_of(reference)?);
                self.lower(formula.ok_or_else(|| unsupported(&format!("compute {id}")))?)
            }
            _ => Err(unsupported("a random number")),
        }
    }

    /// Whether the atom is in a group, and in a region if one is named.
    fn selection(&self, Group(group): Group, region: Option<&String>) -> Result<String> {
        let Some(id) = region else { return Ok(format!("is_in({group}u)")) };
        Ok(format!("(is_in({group}u) && {})", inside(lookup(&self.scope().names.regions, "region", id)?)))
    }
}

fn unsupported(what: &str) -> Error {
    error!("{what} cannot be used in a fix's atom-style variable")
}

fn attribute(name: &str, faces_follow_atoms: bool) -> Option<String> {
    let vectors = [
        ("", "", "cartesian()"),
        ("", "u", "unwrapped()"),
        ("v", "", "atom.velocity"),
        ("f", "", "atom.force"),
        ("i", "", "vec3<f32>(tags[atom.index].image)"),
    ];
    let component = |(prefix, suffix, vector): (&str, &str, &str)| {
        let axis = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        AXES.contains(&axis).then(|| format!("{vector}.{axis}"))
    };
    match name {
        "id" => Some("f32(tags[atom.index].id)".into()),
        "type" => Some("f32((atom.position.w & 0xffu) + 1u)".into()),
        "mass" => Some("atom.kind.mass".into()),
        _ => vectors
            .into_iter()
            .chain((!faces_follow_atoms).then_some(("", "s", "scaled()")))
            .find_map(component),
    }
}

fn vector(value: DVec3) -> String {
    let [x, y, z] = value.clamp(DVec3::splat(-Region::FAR), DVec3::splat(Region::FAR)).as_vec3().to_array();
    format!("vec3({x:e}f, {y:e}f, {z:e}f)")
}

fn inside(region: &Region) -> String {
    let block = |[lo, hi]: [DVec3; 2]| format!("in_block(cartesian(), {}, {})", vector(lo), vector(hi));
    let round = |centre, axes, radius: f64| {
        format!(
            "in_round(cartesian(), {}, {}, {:e}f)",
            vector(centre),
            vector(axes),
            radius.min(Region::FAR) as f32
        )
    };
    let joined = |parts: &[Region], operator| parts.iter().map(inside).collect::<Vec<_>>().join(operator);
    let test = match &region.shape {
        Shape::Block { lo, hi } => block([*lo, *hi]),
        Shape::Prism(cell) => format!(
            "in_prism(cartesian(), {}, {}, {})",
            vector(cell.lo),
            vector(cell.lengths()),
            vector(cell.tilt)
        ),
        Shape::Sphere { centre, radius } => round(*centre, DVec3::ONE, *radius),
        Shape::Cylinder { axis, centre, radius, .. } => {
            let bounds = Region { outside: false, ..region.clone() }.bounds();
            format!("{} && {}", round(*centre, DVec3::ONE - DVec3::AXES[*axis], *radius), block(bounds))
        }
        Shape::Union(parts) => joined(parts, " || "),
        Shape::Intersection(parts) => joined(parts, " && "),
    };
    format!("{}({test})", if region.outside { "!" } else { "" })
}
