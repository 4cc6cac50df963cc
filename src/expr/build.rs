//! Writing formulas in Rust, as computes do.

use std::ops::{Add, Div, Mul, Sub};

use super::{Expr, OfAtom, OfSystem, function};
use crate::system::Group;

impl Expr {
    /// A thermo keyword or an attribute of atoms.
    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    /// An operator or a function, which must exist.
    pub fn call<const N: usize>(name: &str, arguments: [Self; N]) -> Self {
        let operators = function::OPERATORS.iter().map(|(_, operator)| operator);
        let found =
            operators.chain([&function::NOT]).chain(function::all()).find(|function| function.name == name);
        Self::Apply(found.expect("computes call only functions that exist"), arguments.into())
    }

    /// Itself, or the nearer of two bounds that it lies outside.
    pub fn clamped(self, [lo, hi]: [f64; 2]) -> Self {
        let unless = |comparison, bound: f64, otherwise| {
            Self::call(
                "ternary",
                [Self::call(comparison, [self.clone(), bound.into()]), bound.into(), otherwise],
            )
        };
        unless("<", lo, unless(">", hi, self.clone()))
    }

    /// Itself times a factor. A number stays a number.
    pub fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Number(value) => Self::Number(value * factor),
            _ if factor == 1.0 => self,
            _ => self * factor,
        }
    }

    pub fn squared(self) -> Self {
        Self::call("^", [self, 2.0.into()])
    }

    /// Itself for the members of a group, and 0 for other atoms.
    pub fn within(self, group: Group) -> Self {
        if group == Group::ALL { self } else { Self::from(OfAtom::Member(group)) * self }
    }

    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().reduce(Add::add).unwrap_or(Self::Number(0.0))
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<OfAtom> for Expr {
    fn from(value: OfAtom) -> Self {
        Self::OfAtom(value)
    }
}

impl From<OfSystem> for Expr {
    fn from(value: OfSystem) -> Self {
        Self::OfSystem(value)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $symbol:literal),*) => {$(
        impl<T: Into<Expr>> $operator<T> for Expr {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self::call($symbol, [self, other.into()])
            }
        }
    )*};
}
operators!(Add add "+", Sub sub "-", Mul mul "*", Div div "/");
