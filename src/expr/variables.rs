//! A script's variables.

use std::collections::{HashMap, VecDeque};

use super::Expr;
use crate::error::{Result, bail, error};
use crate::text::Format;

#[derive(Clone, Debug)]
pub(crate) enum Variable {
    /// The first value is the current one. A `file` and a `world` variable are held so too.
    Index(VecDeque<String>),
    /// Padded with zeros to a width.
    Loop {
        current: u64,
        last: u64,
        width: usize,
    },
    /// Also the value of a `getenv` variable.
    String(String),
    /// Another variable's number, in a format.
    Format(String, Format),
    Equal(Expr),
    Atom(Expr),
    /// A formula of vectors, and one that is written `[a,b,c]`.
    Vector(Expr),
    List(Vec<Expr>),
    /// A number that is set from outside: an `internal` or a `timer` variable.
    Internal(f64),
    /// Sets of values by atoms' ids. The first is the current one, and has 0 for atoms that it leaves out.
    AtomFile(VecDeque<HashMap<u32, f64>>),
}

impl Variable {
    /// The value, for the styles that hold text.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Index(values) => values.front().cloned(),
            Self::Loop { current, width, .. } => Some(format!("{current:0width$}")),
            Self::String(text) => Some(text.clone()),
            _ => None,
        }
    }

    pub fn formulas(&self) -> &[Expr] {
        match self {
            Self::Equal(formula) | Self::Atom(formula) | Self::Vector(formula) => {
                std::slice::from_ref(formula)
            }
            Self::List(entries) => entries,
            _ => &[],
        }
    }

    pub fn is_per_atom(&self) -> bool {
        matches!(self, Self::Atom(_) | Self::AtomFile(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(_) | Self::List(_))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Variables(HashMap<String, Variable>);

impl Variables {
    /// An index or loop variable never replaces another, which is how loops pass their own definition and
    /// how `-var` overrides a script's default.
    pub fn define(&mut self, name: &str, variable: Variable) -> Result<()> {
        match (self.0.get(name), &variable) {
            (Some(_), Variable::Index(_) | Variable::Loop { .. } | Variable::AtomFile(_)) => {}
            (Some(old), new)
                if std::mem::discriminant(old) != std::mem::discriminant(new)
                    && !(old.is_vector() && new.is_vector()) =>
            {
                let cause = error!("variable {name} exists in another style");
                return Err(cause
                    .about(name)
                    .help(format!("remove it first, with `variable {name} delete`")));
            }
            _ => drop(self.0.insert(name.to_owned(), variable)),
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn delete(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn get(&self, name: &str) -> Result<&Variable> {
        self.0.get(name).ok_or_else(|| error!("variable {name} is not defined").suggest(name, self.names()))
    }

    /// Gives a variable its next value. If it has none, deletes it and returns false.
    pub fn advance(&mut self, name: &str) -> Result<bool> {
        self.get(name)?;
        let has_more = match self.0.get_mut(name) {
            Some(Variable::Index(values)) => values.pop_front().is_some() && !values.is_empty(),
            Some(Variable::AtomFile(sets)) => sets.pop_front().is_some() && !sets.is_empty(),
            Some(Variable::Loop { current, last, .. }) => {
                *current += 1;
                current <= last
            }
            _ => bail!("`next` needs an index, loop, file or atomfile variable, and {name} is none of those"),
        };
        if !has_more {
            self.delete(name);
        }
        Ok(has_more)
    }
}
