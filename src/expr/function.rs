//! Operators and mathematical functions, each in `f64` and in WGSL.

use std::f64::consts::TAU;

use super::{Expr, hidden};
use crate::error::{Result, ensure};

pub(crate) struct Function {
    pub name: &'static str,
    /// The arguments that a script gives.
    pub arity: usize,
    /// A named value that is passed after them.
    pub hidden: Option<&'static str>,
    value: fn(&[f64]) -> f64,
    /// With `#0`, `#1` and so on for the arguments. Its helpers are in `wgsl/measure/formula.wgsl`.
    wgsl: Option<&'static str>,
}

impl std::fmt::Debug for Function {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

impl Function {
    pub fn apply(&self, arguments: &[f64]) -> Result<f64> {
        let value = (self.value)(arguments);
        ensure!(value.is_finite(), "`{}` has no finite value for {:?}", self.name, &arguments[..self.arity]);
        Ok(value)
    }

    /// A function of the time as arithmetic, so that the parts without an atom's values can be left to the host.
    pub fn written_out(&self, arguments: &[Expr]) -> Option<Expr> {
        let argument = |index: usize| arguments[index].clone();
        let wave = |name| Expr::call(name, [argument(3) * TAU / argument(2)]);
        let factor = match self.name {
            "vdisplace" => argument(2),
            "swiggle" => wave("sin"),
            "cwiggle" => Expr::from(1.0) - wave("cos"),
            _ => return None,
        };
        Some(argument(0) + argument(1) * factor)
    }

    /// Whether it gives the next step of a schedule, which only the host can.
    pub fn is_schedule(&self) -> bool {
        self.hidden == Some("step")
    }

    /// The call in WGSL, if the GPU has the function.
    pub fn lower(&self, arguments: &[String]) -> Option<String> {
        let with =
            |text: String, (index, argument): (usize, &String)| text.replace(&format!("#{index}"), argument);
        Some(arguments.iter().enumerate().fold(self.wgsl?.to_owned(), with))
    }
}

const fn pure(name: &'static str, arity: usize, value: fn(&[f64]) -> f64, wgsl: &'static str) -> Function {
    Function { name, arity, hidden: None, value, wgsl: Some(wgsl) }
}

const fn of(hidden: &'static str, function: Function) -> Function {
    Function { hidden: Some(hidden), ..function }
}

/// A function of the run's time, which [`Function::written_out`] turns into others for the GPU.
const fn of_time(name: &'static str, arity: usize, value: fn(&[f64]) -> f64) -> Function {
    Function { name, arity, hidden: Some(hidden::RUN_TIME), value, wgsl: None }
}

/// A function of the step that gives the next step of some schedule.
const fn schedule(name: &'static str, arity: usize, value: fn(&[f64]) -> f64) -> Function {
    Function { name, arity, hidden: Some("step"), value, wgsl: None }
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

pub(super) static NEGATE: Function = pure("-", 1, |a| -a[0], "(- #0)");
pub(super) static NOT: Function = pure("!", 1, |a| truth(a[0] == 0.0), "f32(#0 == 0.0)");

/// With their precedence. All group to the left, and none binds as tightly as a unary operator.
pub(super) static OPERATORS: [(u8, Function); 15] = [
    (1, pure("||", 2, |a| truth(a[0] != 0.0 || a[1] != 0.0), "f32((#0 != 0.0) | (#1 != 0.0))")),
    (1, pure("|^", 2, |a| truth((a[0] != 0.0) != (a[1] != 0.0)), "f32((#0 != 0.0) != (#1 != 0.0))")),
    (2, pure("&&", 2, |a| truth(a[0] != 0.0 && a[1] != 0.0), "f32((#0 != 0.0) & (#1 != 0.0))")),
    (3, pure("==", 2, |a| truth(a[0] == a[1]), "f32(#0 == #1)")),
    (3, pure("!=", 2, |a| truth(a[0] != a[1]), "f32(#0 != #1)")),
    (4, pure("<=", 2, |a| truth(a[0] <= a[1]), "f32(#0 <= #1)")),
    (4, pure(">=", 2, |a| truth(a[0] >= a[1]), "f32(#0 >= #1)")),
    (4, pure("<", 2, |a| truth(a[0] < a[1]), "f32((#0) < (#1))")),
    (4, pure(">", 2, |a| truth(a[0] > a[1]), "f32((#0) > (#1))")),
    (5, pure("+", 2, |a| a[0] + a[1], "(#0 + #1)")),
    (5, pure("-", 2, |a| a[0] - a[1], "(#0 - #1)")),
    (6, pure("*", 2, |a| a[0] * a[1], "(#0 * #1)")),
    (6, pure("/", 2, |a| a[0] / a[1], "(#0 / #1)")),
    (6, pure("%", 2, |a| a[0] % a[1], "remainder(#0, #1)")),
    (7, pure("^", 2, |a| a[0].powf(a[1]), "signed_power(#0, #1)")),
];

pub(super) static RAMP: Function =
    of(hidden::RAMP, pure("ramp", 2, |a| a[0] + a[2] * (a[1] - a[0]), "mix(#0, #1, #2)"));

static FUNCTIONS: [Function; 23] = [
    pure("sqrt", 1, |a| a[0].sqrt(), "sqrt(#0)"),
    pure("exp", 1, |a| a[0].exp(), "exp(#0)"),
    pure("ln", 1, |a| a[0].ln(), "log(#0)"),
    pure("log", 1, |a| a[0].log10(), "(log(#0) * 0.4342944819)"),
    pure("abs", 1, |a| a[0].abs(), "abs(#0)"),
    pure("sign", 1, |a| if a[0] < 0.0 { -1.0 } else { 1.0 }, "select(1.0, -1.0, (#0) < 0.0)"),
    pure("sin", 1, |a| a[0].sin(), "sine(#0)"),
    pure("cos", 1, |a| a[0].cos(), "cosine(#0)"),
    pure("tan", 1, |a| a[0].tan(), "tangent(#0)"),
    pure("asin", 1, |a| a[0].asin(), "arcsine(#0)"),
    pure("acos", 1, |a| a[0].acos(), "arccosine(#0)"),
    pure("atan", 1, |a| a[0].atan(), "arctangent(#0, 1.0)"),
    pure("atan2", 2, |a| a[0].atan2(a[1]), "arctangent(#0, #1)"),
    pure("ceil", 1, |a| a[0].ceil(), "ceil(#0)"),
    pure("floor", 1, |a| a[0].floor(), "floor(#0)"),
    pure("round", 1, |a| a[0].floor() + truth(a[0] - a[0].floor() >= 0.5), "floor(#0 + 0.5)"),
    pure("ternary", 3, |a| if a[0] != 0.0 { a[1] } else { a[2] }, "select(#2, #1, #0 != 0.0)"),
    of_time("vdisplace", 2, |a| a[0] + a[1] * a[2]),
    of_time("swiggle", 3, |a| a[0] + a[1] * (TAU * a[3] / a[2]).sin()),
    of_time("cwiggle", 3, |a| a[0] + a[1] * (1.0 - (TAU * a[3] / a[2]).cos())),
    schedule("stagger", 2, |a| stagger(a[0], a[1], a[2])),
    schedule("logfreq", 3, |a| logfreq(a[0], a[1], a[2], a[3])),
    schedule("stride", 3, |a| stride(a[0], a[1], a[2], a[3])),
];

pub(super) fn all() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().chain([&RAMP])
}

/// Steps `offset` after each multiple of `period`, and those multiples.
fn stagger(period: f64, offset: f64, step: f64) -> f64 {
    let start = (step / period).floor() * period;
    start + if step - start < offset { offset } else { period }
}

/// `count` multiples of `first`, then as many of `factor` times that, and so on.
fn logfreq(first: f64, count: f64, factor: f64, step: f64) -> f64 {
    if first < 1.0 || count < 1.0 || factor < 2.0 || count >= factor {
        return f64::NAN;
    }
    let mut unit = first;
    while step >= unit * count {
        unit *= factor;
    }
    ((step / unit).floor() + 1.0) * unit
}

/// Every `interval` steps from `first` to `last`, and then never.
fn stride(first: f64, last: f64, interval: f64, step: f64) -> f64 {
    let next =
        if step < first { first } else { first + (((step - first) / interval).floor() + 1.0) * interval };
    if next > last { i64::MAX as f64 } else { next }
}
