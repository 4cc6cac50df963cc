//! Interatomic potentials. Each gives its physics twice, in `f64` and in WGSL; the walk over neighbours and
//! the accumulation of forces are shared. `docs/extending.md` shows how to add one.

mod eam;
mod entries;
mod file;
mod force_field;
pub(crate) mod host;
pub(crate) mod host_forces;
mod kernels;
mod local_energy;
mod pair;
mod recent;
mod records;
mod settings;
pub(crate) mod sw;
mod term_kernels;
mod tersoff;

use std::sync::Arc;

pub(crate) use force_field::{ForceField, Term, TypePairs};
pub(crate) use kernels::{ForceKernels, Parts, Quantity, TOTALS};
pub(crate) use local_energy::LocalEnergy;
pub(crate) use recent::Recent;
pub(crate) use records::Layout;
pub(crate) use settings::{PairSettings, take_term};
pub(crate) use term_kernels::{FastPath, Pass, PathTables, Scratch, TermKernels};

use crate::error::{Result, bail};
use crate::system::Units;
use crate::text::Files;

pub(crate) type NewStyle = fn() -> Box<dyn PairStyle>;

/// Every pair style but the hybrid ones, which combine these.
pub(crate) const STYLES: &[(&str, NewStyle)] = &[
    ("eam", || eam::style(eam::Format::Single)),
    ("eam/alloy", || eam::style(eam::Format::Alloy)),
    ("eam/fs", || eam::style(eam::Format::FinnisSinclair)),
    ("lj/cut", || pair::style(&pair::lennard_jones::FUNCTION)),
    ("morse", || pair::style(&pair::morse::FUNCTION)),
    ("sw", || sw::style(false)),
    ("sw/mod", || sw::style(true)),
    ("tersoff", || tersoff::style(false)),
    ("tersoff/zbl", || tersoff::style(true)),
];

pub(crate) trait Potential: Send + Sync {
    /// The distance beyond which no two atoms interact.
    fn cutoff(&self) -> f64;

    /// The element of each atom type.
    fn elements(&self) -> &[u32];

    fn element_names(&self) -> &[String];

    /// Adds the terms that an atom of element `centre` is the centre of, in `f64`.
    fn centre_terms(&self, centre: u32, neighbors: &[host::Neighbor], terms: &mut host::Terms<'_>);

    fn kernels(&self) -> TermKernels;

    /// Itself, if it has this form, which makes Monte Carlo swaps faster.
    fn as_embedding(&self) -> Option<&dyn Embedding> {
        None
    }

    /// What a data file has for two atom types, if the style takes no file. The last number is the cutoff.
    fn coefficients(&self, _kinds: [usize; 2]) -> Option<Vec<f64>> {
        None
    }
}

/// A potential in which a centre's energy is a sum over its neighbours, and a function of another such sum, the density.
pub(crate) trait Embedding {
    /// What a neighbour of one element adds to the density and to the energy of a centre of another.
    fn shares(&self, centre: u32, neighbor: u32, distance: f64) -> [f64; 2];

    fn energy_of_density(&self, _centre: u32, _density: f64) -> f64 {
        0.0
    }
}

/// What `pair_coeff` may use, and what it has to tell.
pub(crate) struct Context<'a> {
    pub files: &'a dyn Files,
    pub units: Units,
    pub types: usize,
    pub warnings: Vec<String>,
    /// Atom types, counted from 0, with the masses that a parameter file gives them.
    pub masses: Vec<(usize, f64)>,
    /// The pairs of atom types, the lower first, that the command has given parameters.
    pub pairs: Vec<[usize; 2]>,
    /// Whether the style has forgotten those of earlier commands.
    pub replaces_earlier: bool,
    pub recent: Recent,
}

impl<'a> Context<'a> {
    pub fn new(files: &'a dyn Files, units: Units, types: usize) -> Self {
        Self {
            files,
            units,
            types,
            warnings: Vec::new(),
            masses: Vec::new(),
            pairs: Vec::new(),
            replaces_earlier: false,
            recent: Recent::default(),
        }
    }
}

/// How the parameters of unlike atoms follow from those of like ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mixing {
    #[default]
    Geometric,
    Arithmetic,
    SixthPower,
}

/// What `pair_modify` sets. A many-body potential has no use for either, as in LAMMPS.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modifiers {
    pub mixing: Mixing,
    /// Whether a pair's energy is shifted to be 0 at its cutoff.
    pub shift: bool,
}

impl Mixing {
    pub const NAMES: [(&str, Self); 3] =
        [("geometric", Self::Geometric), ("arithmetic", Self::Arithmetic), ("sixthpower", Self::SixthPower)];

    /// A length of unlike atoms, from those of like ones.
    fn length(self, one: f64, other: f64) -> f64 {
        match self {
            Self::Geometric => (one * other).sqrt(),
            Self::Arithmetic => 0.5 * (one + other),
            Self::SixthPower => (0.5 * (one.powi(6) + other.powi(6))).powf(1.0 / 6.0),
        }
    }
}

/// A `pair_style`, gathering its coefficients.
pub(crate) trait PairStyle: Send {
    /// Takes the words after its name, each time that `pair_style` names it.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        match words {
            [] => Ok(()),
            _ => bail!("this pair style takes no settings, so not `{}`", words.join(" ")),
        }
    }

    /// Takes the words of a `pair_coeff` command, and tells the context which pairs they are for. After an error it is as it was.
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()>;

    /// The potential that is to act between some pairs of atom types, or an error that says what is still missing.
    fn potential(&self, acts: &TypePairs, modifiers: Modifiers) -> Result<Arc<dyn Potential>>;

    /// Whether each of its terms has only two atoms.
    fn is_pairwise(&self) -> bool {
        false
    }

    /// If it takes no file, the numbers of each `pair_coeff` that would set it up again. Checkpoints have these.
    fn given(&self) -> Option<Vec<Vec<f64>>> {
        None
    }
}

/// What a style gives before any `pair_coeff`.
fn no_coefficients() -> crate::error::Error {
    crate::error::error!("the pair style has no parameters: give them with `pair_coeff`")
}
