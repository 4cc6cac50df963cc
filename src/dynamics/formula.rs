//! Variables and regions in fixes. What depends only on time is tabulated by the host, what differs from atom
//! to atom becomes WGSL, and anything else makes the run wait for the host at each step.

use glam::DVec3;

use super::joining::Joining;
use super::plan::Moment;
use crate::error::{Result, bail, ensure, error};
use crate::expr::{Expr, Reference, Source, Variable};
use crate::gpu::wgsl;
use crate::measure::{Needs, Survey, lookup};
use crate::system::{Region, Shape};

fn vector(value: DVec3) -> String {
    let [x, y, z] = value.clamp(DVec3::splat(-Region::FAR), DVec3::splat(Region::FAR)).as_vec3().to_array();
    format!("vec3({x:e}f, {y:e}f, {z:e}f)")
}

impl Joining<'_, '_> {
    fn changes_with_state(&self, survey: &Survey) -> bool {
        survey.needs != Needs::NOTHING
            || (survey.on_cell && (self.plan.cell_changes || self.plan.follows_atoms))
    }

    /// A formula with one value at each step.
    pub fn input(&mut self, expr: &Expr, affects_forces: bool) -> Result<String> {
        self.adjusted_input(expr, affects_forces, |value, _| Ok(value))
    }

    /// The temperature that a thermostat aims for.
    pub fn temperature(&mut self, expr: &Expr, affects_forces: bool) -> Result<String> {
        self.plan.has_thermostat = true;
        self.adjusted_input(expr, affects_forces, |value, moment| {
            ensure!(value >= 0.0, "a thermostat's temperature is negative: {value}");
            Ok(moment.imposed_temperature.unwrap_or(value))
        })
    }

    fn adjusted_input(
        &mut self,
        expr: &Expr,
        affects_forces: bool,
        adjust: fn(f64, &Moment<'_>) -> Result<f64>,
    ) -> Result<String> {
        let survey = self.scope.names.survey(expr)?;
        ensure!(!survey.per_atom, "its variable must be equal-style, with one value for all atoms");
        ensure!(
            !survey.fickle,
            "its variable depends on chance or on the real time, so the run could not be repeated"
        );
        let (expr, waits) = (self.simplified(expr)?, self.changes_with_state(&survey));
        if waits {
            self.plan.lockstep = Some(self.plan.lockstep.unwrap_or_default() | survey.needs);
            // Its value was last taken at half-step velocities, so only its form can show that it has not changed.
            self.plan.hash_in(format!("{expr:?}").as_bytes());
        }
        Ok(self.value(affects_forces && !waits, move |moment| adjust(moment.scope.number(&expr)?, moment)))
    }

    /// Replaces the parts that are constant during the run by their values.
    fn simplified(&self, expr: &Expr) -> Result<Expr> {
        let survey = self.scope.names.survey(expr)?;
        Ok(match expr {
            _ if !survey.on_step && !self.changes_with_state(&survey) => {
                Expr::Number(self.scope.number(expr)?)
            }
            Expr::Apply(function, arguments) => Expr::Apply(
                function,
                arguments.iter().map(|argument| self.simplified(argument)).collect::<Result<_>>()?,
            ),
            Expr::Reference(Reference { source: Source::Variable, id, index: None }) => {
                match self.scope.names.variables.get(id)? {
                    Variable::Equal(formula) => self.simplified(formula)?,
                    _ => expr.clone(),
                }
            }
            _ => expr.clone(),
        })
    }

    /// A formula that forces depend on, and that may have a value for each atom.
    pub fn formula(&mut self, expr: &Expr) -> Result<String> {
        if !self.scope.names.survey(expr)?.per_atom {
            return self.input(expr, true);
        }
        self.sources(["", wgsl!("dynamics/formula"), ""]);
        let unsupported = |what: &str| error!("{what} cannot be used in a fix's atom-style variable");
        match expr {
            Expr::Name(name) => attribute(name).ok_or_else(|| unsupported(&format!("`{name}`"))),
            Expr::Apply(function, arguments) => {
                let arguments =
                    arguments.iter().map(|argument| self.formula(argument)).collect::<Result<Vec<_>>>()?;
                function.lower(&arguments).ok_or_else(|| unsupported(&format!("`{}`", function.name)))
            }
            Expr::Query(name, arguments) => {
                let (group, region) = if name == "rmask" {
                    ("all", arguments.first())
                } else {
                    (arguments[0].as_str(), arguments.get(1))
                };
                Ok(format!("f32({})", self.selection(self.system.groups.find(group)?.0, region)?))
            }
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => {
                match self.scope.names.variables.get(id)? {
                    Variable::Atom(formula) => self.formula(formula),
                    _ => bail!("variable {id} is not atom-style, but has a value for each atom"),
                }
            }
            _ => Err(unsupported("a per-atom compute or a random number")),
        }
    }

    /// Whether the atom is in a group, and in a region if one is named.
    pub fn selection(&mut self, group: u32, region: Option<&String>) -> Result<String> {
        let Some(id) = region else { return Ok(format!("is_in({group}u)")) };
        self.sources(["", wgsl!("dynamics/formula"), ""]);
        Ok(format!("(is_in({group}u) && {})", inside(lookup(&self.scope.names.regions, "region", id)?)))
    }
}

fn attribute(name: &str) -> Option<String> {
    let vectors = [
        ("", "", "cartesian()"),
        ("", "u", "unwrapped()"),
        ("v", "", "atom.velocity"),
        ("f", "", "atom.force"),
        ("i", "", "vec3<f32>(tags[atom.index].image)"),
    ];
    let component = |(prefix, suffix, vector): (&str, &str, &str)| {
        let axis = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        crate::system::AXES.contains(&axis).then(|| format!("{vector}.{axis}"))
    };
    match name {
        "id" => Some("f32(tags[atom.index].id)".into()),
        "type" => Some("f32((atom.position.w & 0xffu) + 1u)".into()),
        "mass" => Some("atom.kind.mass".into()),
        _ => vectors.into_iter().find_map(component),
    }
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
