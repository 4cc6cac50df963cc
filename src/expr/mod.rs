//! The formulas of variables: their tree, their parser, their functions, and the table of variables.

mod build;
mod function;
mod parse;
mod variables;

use crate::system::{ColumnId, Group};

pub(crate) use function::Function;
pub(crate) use variables::{SharedLoop, Variable, Variables};

/// The names of the hidden values that functions of time are made of.
pub(crate) mod hidden {
    /// The share of the way from a ramp's first step to its last.
    pub const RAMP: &str = "the ramp";
    /// The simulated time since a ramp's first step.
    pub const RUN_TIME: &str = "the run's time";
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Number(f64),
    /// A thermo keyword or an attribute of atoms.
    Name(String),
    Reference(Reference),
    /// An operator, or a function of numbers alone.
    Apply(&'static Function, Vec<Expr>),
    /// `random` or `normal`, with its two parameters and its seed.
    Random {
        normal: bool,
        arguments: Vec<Expr>,
    },
    /// A function whose arguments are names, such as `xcm(all,x)`, `gmask(wall)` or `is_file(a.data)`.
    Query(String, Vec<String>),
    /// A function of a compute's or a fix's vector, such as `sum`.
    Reduce(String, Reference),
    /// The value that a formula has for the atom with an id, as in `x[3]`.
    OneAtom(Box<[Expr; 2]>),
    /// A variable's formula that could not be read. As in LAMMPS, that is an error only if it is evaluated.
    Faulty(crate::error::Error),
    /// A value of each atom that computes are made of, and that scripts cannot name.
    OfAtom(OfAtom),
    /// Likewise a value of the whole system, which only a fix's kernel evaluates.
    OfSystem(OfSystem),
}

#[derive(Clone, Debug)]
pub(crate) enum OfSystem {
    /// Of a formula, over a group's atoms in a region.
    Sum {
        group: Group,
        region: Option<String>,
        term: Box<Expr>,
    },
    /// lx, ly, lz, xy, xz or yz.
    Edge(usize),
    /// xlo, ylo or zlo.
    Corner(usize),
    /// The timestep and the simulated time, in a run that changes its timestep.
    Timestep,
    Time,
    /// A component of the potential's virial.
    Virial(usize),
    Energy {
        with_fixes: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum OfAtom {
    /// 1 for a member, and otherwise 0.
    Member(Group),
    Energy,
    /// A component of its share of the virial.
    Virial(usize),
    /// One of the nine components of its virial about the centroids of its terms.
    Centroid(usize),
    /// A component of its vector in a column.
    Stored(ColumnId, usize),
    /// A component of the way from its place in a column to its unwrapped position.
    Displacement(ColumnId, usize),
    /// A component of the way to its unwrapped position from some point near all the atoms that are being summed over.
    FromCorner(usize),
    /// A coordinate with the full precision of its own size, wherever the cell starts.
    Coordinate {
        axis: usize,
        is_unwrapped: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Variable,
    Compute,
    Fix,
}

/// `v_name`, `c_ID` or `f_ID`, with up to two indices.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub source: Source,
    pub id: String,
    /// Counted from 1.
    pub indices: Vec<Expr>,
}

impl Reference {
    /// Reads a word that has the prefix of a reference and no index.
    pub fn named(word: &str) -> Option<Self> {
        let sources = [("v_", Source::Variable), ("c_", Source::Compute), ("f_", Source::Fix)];
        let (id, source) =
            sources.into_iter().find_map(|(prefix, source)| Some((word.strip_prefix(prefix)?, source)))?;
        Some(Self { source, id: id.to_owned(), indices: Vec::new() })
    }

    pub fn indexed(mut self, index: usize) -> Self {
        self.indices.push(Expr::Number(index as f64));
        self
    }
}

impl Expr {
    /// `v_name`.
    pub fn variable(name: &str) -> Self {
        Self::Reference(Reference { source: Source::Variable, id: name.to_owned(), indices: Vec::new() })
    }

    /// A formula's value for the atom with an id.
    pub fn of_atom(self, id: Self) -> Self {
        Self::OneAtom(Box::new([self, id]))
    }

    /// The value that goes linearly from `start` to `stop` over a run.
    pub fn ramp(start: f64, stop: f64) -> Self {
        if start == stop {
            return Self::Number(start);
        }
        Self::Apply(
            &function::RAMP,
            vec![Self::Number(start), Self::Number(stop), Self::Name(hidden::RAMP.into())],
        )
    }

    /// If it is a `ternary`: its condition, and its values where that holds and where not. Only one of those is evaluated.
    pub fn as_choice(&self) -> Option<&[Self; 3]> {
        match self {
            Self::Apply(function, arguments) if function.name == "ternary" => arguments.as_array(),
            _ => None,
        }
    }

    /// The expressions directly inside this one.
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Apply(_, arguments) | Self::Random { arguments, .. } => arguments,
            Self::Reference(reference) | Self::Reduce(_, reference) => &reference.indices,
            Self::OneAtom(parts) => &parts[..],
            _ => &[],
        }
    }
}
