//! Interatomic potentials. Each gives its physics twice, in `f64` and in WGSL; the walk over neighbours and
//! the accumulation of forces are shared. `docs/extending.md` shows how to add one.

pub(crate) mod airebo;
mod eam;
mod edip;
mod entries;
mod file;
mod force_field;
pub(crate) mod host;
pub(crate) mod host_forces;
mod interlayer;
mod kernels;
mod learned;
mod local_energy;
mod long_range;
mod meam;
mod meam_spline;
mod pair;
mod radial;
mod recent;
mod records;
mod settings;
mod spline;
pub(crate) mod sw;
mod table;
pub(crate) mod terms;
mod tersoff;
mod triplets;
mod vashishta;
mod walk;
mod words;

use std::sync::Arc;

use glam::DVec2;

pub(crate) use file::{Mapping, check_units};
pub(crate) use force_field::{ForceField, Term, TypePairs};
pub(crate) use kernels::{ForceKernels, Parts, Quantity, TOTALS};
pub(crate) use local_energy::LocalEnergy;
pub(crate) use pair::coulomb::{Coulomb, Method};
pub(crate) use recent::Recent;
pub(crate) use records::Layout;
pub(crate) use settings::{Modification, PairSettings, take_term};
pub(crate) use terms::{Charges, TermEnergy, Terms, lone_pair};
pub(crate) use walk::{FastPath, Pass, PathTables, Scratch, Walk, Way};

use self::terms::Neighbor;
use crate::error::{Result, bail};
use crate::system::Units;
use crate::text::Files;

pub(crate) type NewStyle = fn() -> Box<dyn PairStyle>;

/// The pair styles without charges. The hybrid ones combine these and the next.
pub(crate) const STYLES: &[(&str, NewStyle)] = &[
    ("adp", || eam::style(eam::Format::Angular)),
    ("airebo", || airebo::style(airebo::Variant::Airebo)),
    ("airebo/morse", || airebo::style(airebo::Variant::Morse)),
    ("born", || pair::style(&pair::born::BORN)),
    ("buck", || pair::style(&pair::born::BUCKINGHAM)),
    ("eam", || eam::style(eam::Format::Single)),
    ("eam/alloy", || eam::style(eam::Format::Alloy)),
    ("eam/fs", || eam::style(eam::Format::FinnisSinclair)),
    ("eam/he", || eam::style(eam::Format::Helium)),
    ("edip", || from_files(edip::read)),
    ("ilp/graphene/hbn", interlayer::ilp::style),
    ("kolmogorov/crespi/z", interlayer::kolmogorov_crespi::style),
    ("lj/cut", || pair::style(&pair::lennard_jones::CUT)),
    ("lj/expand", || pair::style(&pair::lennard_jones::EXPANDED)),
    ("lj/smooth/linear", || pair::style(&pair::lennard_jones::SMOOTH)),
    ("meam", || from_files(meam::read)),
    ("meam/spline", || from_files(meam_spline::read)),
    ("morse", || pair::style(&pair::morse::FUNCTION)),
    ("nep", learned::nep::style),
    ("pace", learned::ace::style),
    ("rebo", || airebo::style(airebo::Variant::Rebo)),
    ("snap", || from_files(learned::snap::read)),
    ("soft", || pair::style(&pair::soft::SOFT)),
    ("sw", || sw::style(false)),
    ("sw/mod", || sw::style(true)),
    ("table", table::style),
    ("tersoff", || tersoff::style(tersoff::Variant::Plain)),
    ("tersoff/mod", || tersoff::style(tersoff::Variant::Modified)),
    ("tersoff/mod/c", || tersoff::style(tersoff::Variant::ModifiedWithConstant)),
    ("tersoff/zbl", || tersoff::style(tersoff::Variant::Zbl)),
    ("vashishta", || from_files(vashishta::read)),
    ("zbl", || pair::style(&pair::zbl::FUNCTION)),
    ("zero", || pair::style(&pair::soft::ZERO)),
];

/// Those with charges.
pub(crate) const CHARGED_STYLES: &[(&str, NewStyle)] = {
    use Method::{Cut, Long, ShiftedForce, Wolf};
    use pair::born::{BORN, BUCKINGHAM};
    use pair::coulomb::ALONE;
    use pair::lennard_jones::CUT;
    &[
        ("born/coul/dsf", || pair::charged_style("born/coul/dsf", &BORN, ShiftedForce)),
        ("born/coul/long", || pair::charged_style("born/coul/long", &BORN, Long)),
        ("born/coul/wolf", || pair::charged_style("born/coul/wolf", &BORN, Wolf)),
        ("buck/coul/cut", || pair::charged_style("buck/coul/cut", &BUCKINGHAM, Cut)),
        ("buck/coul/long", || pair::charged_style("buck/coul/long", &BUCKINGHAM, Long)),
        ("coul/cut", || pair::charged_style("coul/cut", &ALONE, Cut)),
        ("coul/dsf", || pair::charged_style("coul/dsf", &ALONE, ShiftedForce)),
        ("coul/long", || pair::charged_style("coul/long", &ALONE, Long)),
        ("coul/wolf", || pair::charged_style("coul/wolf", &ALONE, Wolf)),
        ("lj/cut/coul/cut", || pair::charged_style("lj/cut/coul/cut", &CUT, Cut)),
        ("lj/cut/coul/dsf", || pair::charged_style("lj/cut/coul/dsf", &CUT, ShiftedForce)),
        ("lj/cut/coul/long", || pair::charged_style("lj/cut/coul/long", &CUT, Long)),
        ("lj/cut/coul/wolf", || pair::charged_style("lj/cut/coul/wolf", &CUT, Wolf)),
    ]
};

pub(crate) trait Potential: Send + Sync {
    /// The distance beyond which no two atoms interact.
    fn cutoff(&self) -> f64;

    fn mapping(&self) -> &Mapping;

    /// The element of each atom type.
    fn elements(&self) -> &[u32] {
        &self.mapping().elements
    }

    fn element_names(&self) -> &[String] {
        &self.mapping().names
    }

    /// Adds the terms that an atom of element `centre` is the centre of, in `f64`.
    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>);

    /// The same on the GPU.
    fn walks(&self) -> Vec<Walk>;

    /// Whether it goes from neighbour to neighbour. It is then also given those that the centre itself does not
    /// [see](terms::View::joins).
    fn follows_bonds(&self) -> bool {
        false
    }

    /// Whether it ever calls [`Terms::object`].
    fn may_object(&self) -> bool {
        false
    }

    /// For ordered pairs of atom types, what each two such atoms add to [`ForceField::tail`].
    fn tails(&self) -> Vec<([usize; 2], DVec2)> {
        Vec::new()
    }

    /// How its atoms' charges act on each other, if they do.
    fn coulomb(&self) -> Option<Coulomb> {
        None
    }

    /// Itself, if it has this form, which makes Monte Carlo swaps faster.
    fn as_embedding(&self) -> Option<&dyn Embedding> {
        None
    }

    /// What a data file has for two atom types, if the style takes no file.
    fn coefficients(&self, _kinds: [usize; 2], _with_cutoff: bool) -> Option<Vec<f64>> {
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
    pub is_hybrid: bool,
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
            is_hybrid: false,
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

/// What `pair_modify` sets. A many-body potential has no use for any, as in LAMMPS.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modifiers {
    pub mixing: Mixing,
    /// Whether a pair's energy is shifted to be 0 at its cutoff.
    pub shift: bool,
    /// Whether the pairs beyond it are added. See [`ForceField::tail`].
    pub tail: bool,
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

    /// The entries of the vector of `compute pair`. See [`TermEnergy::parts`].
    fn parts(&self) -> usize {
        0
    }

    /// If it takes no file, the numbers of each `pair_coeff` that would set it up again. Checkpoints have these.
    fn given(&self) -> Option<Vec<Vec<f64>>> {
        None
    }
}

/// From the words of a `pair_coeff` command.
type Read = fn(&[&str], &mut Context<'_>) -> Result<Arc<dyn Potential>>;

/// A style that has no settings, and takes all its parameters from the latest `pair_coeff`.
fn from_files(read: Read) -> Box<dyn PairStyle> {
    struct FromFiles(Read, Option<Arc<dyn Potential>>);

    impl PairStyle for FromFiles {
        fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
            self.0(words, context).map(|read| self.1 = Some(read))
        }

        fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
            self.1.clone().ok_or_else(no_coefficients)
        }
    }

    Box::new(FromFiles(read, None))
}

/// Every ordered pair of so many types or elements, the second changing fastest.
fn ordered_pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count * count).map(move |index| [index / count, index % count])
}

/// The same for three.
fn ordered_triplets(count: usize) -> impl Iterator<Item = [usize; 3]> {
    ordered_pairs(count).flat_map(move |[i, j]| (0..count).map(move |k| [i, j, k]))
}

/// What a style gives before any `pair_coeff`.
fn no_coefficients() -> crate::error::Error {
    crate::error::error!("the pair style has no parameters: give them with `pair_coeff`")
}
