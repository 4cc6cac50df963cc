//! Turning a formula with a value for each atom into WGSL, for `wgsl/state/atom.wgsl` and `measure/formula.wgsl`.
//!
//! Arithmetic is in `f32`, which keeps the relative precision of products. But a sum, a comparison, a remainder, a rounding or
//! a sine needs the low digits of its arguments, and an id, a step, a time or a box's edge has more than `f32` holds. There the
//! arguments are computed with `wgsl/lib/double.wgsl`. That choice goes by the formula's form, never by the step.

use std::sync::Arc;

use super::{LoweredRegion, NeighborPass, Scope, Survey, is_property, lookup};
use crate::error::{Error, Result, unsupported};
use crate::expr::{Expr, Function, OfAtom, OfSystem, Reference, Source, Variable};
use crate::gpu::wgsl;
use crate::system::{AXES, Group, Region};

/// The sources that a lowered formula or region calls.
pub(crate) const FORMULA_SOURCES: [&str; 6] = [
    wgsl!("lib/angle"),
    wgsl!("state/atom"),
    wgsl!("state/column"),
    wgsl!("measure/formula"),
    wgsl!("measure/region"),
    wgsl!("lib/double"),
];

/// From this size on, a constant that is added to an atom's value would round it by 6e-5 or more in `f32`.
const LARGE: f64 = 1024.0;

/// How a number is given to a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// As an `f32`.
    Single,
    /// As a `Double`.
    Double,
}

impl Width {
    pub fn words(self, value: f64) -> Vec<u32> {
        match self {
            Self::Single => vec![(value as f32).to_bits()],
            Self::Double => vec![value.to_bits() as u32, (value.to_bits() >> 32) as u32],
        }
    }

    pub fn word_count(self) -> usize {
        self as usize + 1
    }

    /// The inverse of [`Self::words`], given the WGSL for each word.
    pub fn read(self, word: impl Fn(usize) -> String) -> String {
        match self {
            Self::Single => format!("bitcast<f32>({})", word(0)),
            Self::Double => format!("double_from_bits(vec2({}, {}))", word(0), word(1)),
        }
    }
}

/// A kernel that formulas are lowered into. Numbers reach it through buffers, so that a loop over their values compiles
/// one kernel.
pub(crate) trait Lowering: Sized {
    /// It has a system, but no atoms.
    fn scope(&self) -> Scope<'_>;

    /// A formula with one value for all atoms.
    fn uniform(&mut self, expr: &Expr, width: Width) -> Result<String>;

    /// Four numbers of a region's shape, as a `vec4<f32>`, if there is room for them.
    fn region_row(&mut self, row: [f32; 4]) -> Option<String>;

    /// An atom's share of the potential, or what is stored for it.
    fn measured(&mut self, _value: &OfAtom) -> Result<String> {
        Err(not_in_fixes("an atom's energy, stress or displacement"))
    }

    /// A column of the values that a compute's kernel gives, if this kernel can read them.
    fn analysed(&mut self, _pass: &Arc<NeighborPass>, _column: usize) -> Option<String> {
        None
    }

    /// Whether it works a formula that is the same for all atoms out itself, from sums over them.
    fn sums_for(&self, _survey: &Survey) -> bool {
        false
    }

    /// Only the cell's edges and the time are ever asked for as a `Double`.
    fn of_system(&mut self, _value: &OfSystem, _width: Width) -> Result<String> {
        Err(not_in_fixes("a sum over atoms"))
    }

    /// The formula as an `f32`.
    fn lower(&mut self, expr: &Expr) -> Result<String> {
        Term::new(self, expr, None)?.single(self)
    }

    /// Four formulas with one value for all atoms, as a `vec4<f32>`.
    fn row(&mut self, row: [&Expr; 4]) -> Result<String> {
        if let [Expr::Number(x), Expr::Number(y), Expr::Number(z), Expr::Number(w)] = row {
            let row @ [x, y, z, w] = [x, y, z, w].map(|value| value.clamp(-Region::FAR, Region::FAR) as f32);
            return Ok(self
                .region_row(row)
                .unwrap_or_else(|| format!("vec4({x:e}f, {y:e}f, {z:e}f, {w:e}f)")));
        }
        let parts = row.iter().map(|part| self.uniform(part, Width::Single)).collect::<Result<Vec<_>>>()?;
        Ok(format!("vec4<f32>({})", parts.join(", ")))
    }

    /// Whether the atom is in a group, and in a region if one is named.
    fn selection(&mut self, Group(group): Group, region: Option<&String>) -> Result<String> {
        let Some(id) = region else { return Ok(format!("is_in({group}u)")) };
        let region = lookup(&self.scope().names.regions, "region", id)?.clone();
        Ok(format!("(is_in({group}u) && {})", LoweredRegion::new(self, &region)?.contains("cartesian()")))
    }
}

/// A formula with its variables written out, down to the largest parts that are the same for all atoms.
struct Term {
    form: Form,
    /// Whether `f32` may lose digits of it that matter.
    has_digits: bool,
}

enum Form {
    /// With whether it is a [`LARGE`] constant.
    Uniform(Expr, bool),
    /// WGSL for an `f32`.
    Float(String),
    /// WGSL for an `i32`.
    Integer(String),
    OfSystem(OfSystem),
    Apply(&'static Function, Vec<Term>),
}

/// What a function makes of its arguments' low digits.
enum Digits {
    /// It passes them on, by this WGSL function.
    Kept(&'static str),
    /// Likewise, and may bring them to the front.
    Needed(&'static str),
    Compared,
    Periodic,
    Unused,
}

fn digits(function: &Function) -> Digits {
    match (function.name, function.arity) {
        ("-", 1) => Digits::Kept("double_negate"),
        ("abs", _) => Digits::Kept("double_abs"),
        ("*", _) => Digits::Kept("double_multiply"),
        ("/", _) => Digits::Kept("double_divide"),
        ("^", _) => Digits::Kept("double_power"),
        ("ternary", _) => Digits::Kept("double_ternary"),
        ("+", _) => Digits::Needed("double_add"),
        ("-", _) => Digits::Needed("double_subtract"),
        ("%", _) => Digits::Needed("double_remainder"),
        ("floor", _) => Digits::Needed("double_floor"),
        ("ceil", _) => Digits::Needed("double_ceil"),
        ("round", _) => Digits::Needed("double_round"),
        ("==" | "!=" | "<" | "<=" | ">" | ">=", _) => Digits::Compared,
        ("sin" | "cos" | "tan", _) => Digits::Periodic,
        _ => Digits::Unused,
    }
}

impl Term {
    fn float(wgsl: String) -> Self {
        Self { form: Form::Float(wgsl), has_digits: false }
    }

    /// Where `guard`, which is the same for all atoms, is 0, the formula is not used and need have no value.
    fn new(kernel: &mut impl Lowering, expr: &Expr, guard: Option<&Expr>) -> Result<Self> {
        let scope = kernel.scope();
        let survey = scope.names.survey(expr)?;
        if !survey.per_atom && !kernel.sums_for(&survey) {
            let is_large = survey.is_constant() && scope.number(expr).is_ok_and(|value| value.abs() >= LARGE);
            let guard = guard.filter(|_| !matches!(expr, Expr::Number(_)));
            return Ok(Self {
                form: Form::Uniform(guarded(guard, expr), is_large),
                has_digits: survey.on_step,
            });
        }
        match expr {
            Expr::OfSystem(value) => Ok(Self {
                form: Form::OfSystem(value.clone()),
                has_digits: matches!(value, OfSystem::Edge(_) | OfSystem::Time),
            }),
            Expr::Reference(reference) if let Some(value) = scope.names.as_one_atom(reference) => {
                Self::new(kernel, &value, guard)
            }
            Expr::Name(_)
            | Expr::Query(..)
            | Expr::OneAtom(_)
            | Expr::Reference(Reference { source: Source::Compute, .. })
                if !survey.per_atom =>
            {
                let formula = scope.spelled_out(expr)?.ok_or_else(|| not_in_fixes("that value"))?;
                Self::new(kernel, &formula, guard)
            }
            Expr::Name(name) if is_property(name) => Self::new(kernel, &scope.names.property(name)?, guard),
            Expr::Name(name) => attribute(name, scope.view()?.system.cell.follows_atoms())
                .ok_or_else(|| not_in_fixes(&format!("`{name}`"))),
            Expr::Apply(function, arguments) => match function.written_out(arguments) {
                Some(arithmetic) => Self::new(kernel, &arithmetic, guard),
                None => Self::apply(kernel, function, expr, guard),
            },
            Expr::Query(name, arguments) => {
                let (group, region) = match name.as_str() {
                    "rmask" => (Group::ALL, arguments.first()),
                    _ => (scope.view()?.system.groups.find(&arguments[0])?, arguments.get(1)),
                };
                Ok(Self::float(format!("f32({})", kernel.selection(group, region)?)))
            }
            Expr::OfAtom(OfAtom::Member(group)) => {
                Ok(Self::float(format!("f32({})", kernel.selection(*group, None)?)))
            }
            Expr::OfAtom(value) => kernel.measured(value).map(Self::float),
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => {
                match scope.names.variables.get(id)?.clone() {
                    Variable::Atom(formula) | Variable::Equal(formula) => Self::new(kernel, &formula, guard),
                    _ => Err(not_in_fixes(&format!("variable {id}, by its style,"))),
                }
            }
            Expr::Reference(reference @ Reference { id, .. }) => {
                let compute = scope
                    .names
                    .per_atom_source(reference)
                    .ok_or_else(|| not_in_fixes(&format!("`{id}`")))?
                    .clone();
                let column = scope.column_of(reference)?;
                if let Some(value) = compute.neighbor_pass().and_then(|pass| kernel.analysed(pass, column)) {
                    return Ok(Self::float(value));
                }
                let formula = compute.formulas().get(column);
                Self::new(kernel, formula.ok_or_else(|| not_in_fixes(&format!("compute {id}")))?, guard)
            }
            _ => Err(not_in_fixes("a random number")),
        }
    }

    fn apply(
        kernel: &mut impl Lowering,
        function: &'static Function,
        expr: &Expr,
        guard: Option<&Expr>,
    ) -> Result<Self> {
        let mut guards = vec![guard.cloned(); expr.children().len()];
        if let Some([condition, ..]) = expr.as_choice()
            && let survey = kernel.scope().names.survey(condition)?
            && !survey.per_atom
            && !kernel.sums_for(&survey)
        {
            guards[1] = Some(guarded(guard, condition));
            guards[2] = Some(guarded(guard, &Expr::call("!", [condition.clone()])));
        }
        let arguments = expr.children().iter().zip(&guards);
        let arguments = arguments.map(|(argument, guard)| Self::new(kernel, argument, guard.as_ref()));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let is_large = |term: &Self| matches!(term.form, Form::Uniform(_, true));
        let has_digits = match digits(function) {
            Digits::Kept(_) => arguments.iter().any(|term| term.has_digits),
            Digits::Needed(_) => arguments.iter().any(|term| term.has_digits || is_large(term)),
            Digits::Compared | Digits::Periodic | Digits::Unused => false,
        };
        Ok(Self { form: Form::Apply(function, arguments), has_digits })
    }

    fn single(&self, kernel: &mut impl Lowering) -> Result<String> {
        let (function, arguments) = match &self.form {
            Form::Uniform(expr, _) => return kernel.uniform(expr, Width::Single),
            Form::Float(wgsl) => return Ok(wgsl.clone()),
            Form::OfSystem(value) => return kernel.of_system(value, Width::Single),
            Form::Integer(wgsl) => return Ok(format!("f32({wgsl})")),
            Form::Apply(function, arguments) => (function, arguments),
        };
        let takes_digits = arguments.iter().any(|term| term.has_digits);
        let arguments = match digits(function) {
            Digits::Needed(_) if self.has_digits => {
                return Ok(format!("double_to_float({})", self.double(kernel)?));
            }
            Digits::Compared if takes_digits => {
                vec![format!("double_compare({})", Self::doubles(arguments, kernel)?), "0.0".into()]
            }
            Digits::Periodic if takes_digits => {
                vec![format!("double_angle({})", Self::doubles(arguments, kernel)?)]
            }
            _ => arguments.iter().map(|term| term.single(kernel)).collect::<Result<_>>()?,
        };
        function.lower(&arguments).ok_or_else(|| not_in_fixes(&format!("`{}`", function.name)))
    }

    fn double(&self, kernel: &mut impl Lowering) -> Result<String> {
        match &self.form {
            Form::Uniform(expr, _) => return kernel.uniform(expr, Width::Double),
            Form::Integer(wgsl) => return Ok(format!("double_from_integer({wgsl})")),
            Form::Apply(function, arguments) if self.has_digits => {
                if let Digits::Kept(name) | Digits::Needed(name) = digits(function) {
                    return Ok(format!("{name}({})", Self::doubles(arguments, kernel)?));
                }
            }
            Form::OfSystem(value) if self.has_digits => return kernel.of_system(value, Width::Double),
            Form::Float(_) | Form::OfSystem(_) | Form::Apply(..) => {}
        }
        Ok(format!("double_from_float({})", self.single(kernel)?))
    }

    fn doubles(terms: &[Self], kernel: &mut impl Lowering) -> Result<String> {
        Ok(terms.iter().map(|term| term.double(kernel)).collect::<Result<Vec<_>>>()?.join(", "))
    }
}

/// A formula where a guard holds, and 0 elsewhere.
fn guarded(guard: Option<&Expr>, expr: &Expr) -> Expr {
    guard.map_or_else(
        || expr.clone(),
        |guard| Expr::call("ternary", [guard.clone(), expr.clone(), 0.0.into()]),
    )
}

pub(crate) fn not_in_fixes(what: &str) -> Error {
    unsupported!("{what} is not supported in a fix's atom-style variable")
}

/// Whether the GPU has an attribute of atoms.
pub(crate) fn is_on_gpu(name: &str, faces_follow_atoms: bool) -> bool {
    attribute(name, faces_follow_atoms).is_some()
}

fn attribute(name: &str, faces_follow_atoms: bool) -> Option<Term> {
    let vectors = [
        ("", "", "cartesian()"),
        ("", "u", "unwrapped()"),
        ("v", "", "atom.velocity"),
        ("f", "", "atom.force"),
    ];
    let component = |(prefix, suffix, vector): (&str, &str, &str)| {
        let axis = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        AXES.contains(&axis).then(|| format!("{vector}.{axis}"))
    };
    let integer = |wgsl: String| Term { form: Form::Integer(wgsl), has_digits: true };
    match name {
        "id" => Some(integer("i32(tags[atom.index].id)".into())),
        "type" => Some(integer("(i32(atom.position.w & 0xffu) + 1)".into())),
        "ix" | "iy" | "iz" => component(("i", "", "tags[atom.index].image")).map(integer),
        "q" => Some(Term::float("atom.charge".into())),
        "mass" => Some(Term::float("atom.atom_type.mass".into())),
        _ => vectors
            .into_iter()
            .chain((!faces_follow_atoms).then_some(("", "s", "scaled()")))
            .find_map(component)
            .map(Term::float),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gpu::{Assembly, Buffer, Gpu};

    const KERNEL: &str = "var<storage, read_write> words: array<vec2<u32>>;
        fn bits_of(a: Double) -> vec2<u32> {
            let head = (u32(a.negative) << 31u) | (u32(clamp(a.exponent + 1023, 0, 2047)) << 20u);
            return shifted_down(a.mantissa & vec2(~0u, 0x7fffffffu), 11u) | vec2(0u, head);
        }
        @compute @workgroup_size(1) fn operate(invocation: Invocation) {
            let first = 8u * group_index(invocation);
            let a = double_from_bits(words[first]);
            let b = double_from_bits(words[first + 1u]);
            let results = array(double_add(a, b), double_subtract(a, b), double_multiply(a, b), double_divide(a, b),
                double_remainder(a, b), double_floor(a), double_ceil(a), double_from_float(double_compare(a, b)));
            for (var index = 0u; index < 8u; index++) { words[first + index] = bits_of(results[index]); }
        }";

    fn number() -> impl Strategy<Value = f64> {
        let of_any_size = (-1.0..1.0f64, -70..70).prop_map(|(share, power)| share * 2f64.powi(power));
        let near_a_power = (-3..3i64, -4..60)
            .prop_map(|(bits, power)| f64::from_bits(2f64.powi(power).to_bits().wrapping_add_signed(bits)));
        prop_oneof![of_any_size, near_a_power, any::<i32>().prop_map(f64::from), (-4..4).prop_map(f64::from)]
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(4))]
        #[test]
        fn doubles_on_the_gpu_have_the_hosts_bits(pairs in prop::collection::vec((number(), number()), 2000)) {
            let gpu = Gpu::for_tests();
            let rows: Vec<_> = pairs.iter().map(|&(a, b)| [a, b, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).collect();
            let words = Buffer::from_slice(&gpu, "words", &rows).unwrap();
            let assembly = Assembly::new(&gpu, "doubles").sources(&[KERNEL, wgsl!("lib/double"), wgsl!("lib/fixed")]);
            let mut recorder = gpu.recorder();
            recorder.dispatch(&assembly.bind("words", &words).dispatch("operate", rows.len()).unwrap());
            recorder.submit().unwrap();
            for ((a, b), found) in pairs.into_iter().zip(pollster::block_on(words.read(&gpu)).unwrap()) {
                let order = f64::from(a > b) - f64::from(a < b);
                let right = [a + b, a - b, a * b, a / b, a % b, a.floor(), a.ceil(), order];
                let [found, right] = [found, right].map(|row| row.map(|value| value.is_finite().then_some(value)));
                prop_assert_eq!(found, right, "for {} and {}", a, b);
            }
        }
    }
}
