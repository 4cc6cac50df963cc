//! Stillinger-Weber parameters from a caller's text.

use std::io::{self, Read};

use super::{Error, ForcesBuilder, NeighborList, Result};
use crate::gpu::Buffer;
use crate::potential::{Context, Potential, sw};
use crate::system::Units;
use crate::text::{Files, Sink};

/// The length of `Shape::elements` in `wgsl/forces/list.wgsl`.
pub(super) const MAX_TYPES: usize = 256;

/// The Stillinger-Weber potential (Phys. Rev. B 31, 5262, 1985), for up to 32 elements.
///
/// ```text
/// E  = Σ_i Σ_{j>i} φ₂(r_ij) + Σ_i Σ_{j≠i} Σ_{k>j} φ₃(r_ij, r_ik, θ_jik)
/// φ₂ = Aε [B (σ/r)^p − (σ/r)^q] exp(σ / (r − aσ))
/// φ₃ = λε (cos θ − cos θ₀)² exp(γ_ij σ_ij / (r_ij − a_ij σ_ij)) exp(γ_ik σ_ik / (r_ik − a_ik σ_ik))
/// ```
///
/// Both terms vanish from r = aσ on. Lengths are in the unit of σ and energies in that of ε; nothing is
/// converted. Terms are summed with a resolution of 2⁻²², so use units in which ε and σ are near 1, such as
/// eV and Å.
///
/// ```
/// # use moissan::forces::StillingerWeber;
/// let text = "
///     ## I J  K  ε      σ      a   λ  γ   cos θ₀          A           B            p q tol
///     Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0";
/// let silicon = StillingerWeber::parse(text, &["Si"])?;
/// assert_eq!(silicon.cutoff(), 1.8 * 2.0951);
/// assert!(silicon.warnings().is_empty());
/// # moissan::forces::Result::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct StillingerWeber {
    pub(super) potential: sw::StillingerWeber,
    warnings: Vec<String>,
}

impl StillingerWeber {
    /// Reads the text of a LAMMPS `.sw` file. `elements[t]` names the element of type `t`, counted from 0, for
    /// 1 to 256 types. A code that counts from 1 can repeat its first name.
    ///
    /// An entry is `I J K ε σ a λ γ cosθ₀ A B p q tol`, with I the centre. The values of a pair come from
    /// entry I J J, and λε and cos θ₀ from I J K. Entries that describe the same term are averaged. A `tol`
    /// above 0 is capped at 0.01, and shortens the cutoff to aσ + min(γ, 1) σ / ln(tol).
    pub fn parse(text: &str, elements: &[&str]) -> Result<Self> {
        let types = elements.len();
        if !(1..=MAX_TYPES).contains(&types) {
            return Err(Error::Parameters(format!("there must be 1 to {MAX_TYPES} atom types, not {types}")));
        }
        let files = Text(text);
        let mut context = Context::new(&files, own_units(text), types);
        let words = [&["*", "*", "the parameter file"], elements].concat();
        let potential = sw::StillingerWeber::read(&words, true, &mut context)
            .map_err(|error| Error::Parameters(error.to_string()))?;
        Ok(Self { potential, warnings: context.warnings })
    }

    /// The distance from which no two atoms interact, which a neighbour list must reach.
    pub fn cutoff(&self) -> f64 {
        self.potential.cutoff()
    }

    /// What is doubtful in the parameters, such as entries I J K and I K J that differ by more than 1e-4.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Starts to set up the evaluation of forces. See the [module's example](super).
    ///
    /// `positions` holds x, y, z and the type, as a float, of every atom, ghosts included: at most 2²⁷. No
    /// periodic image is applied. `forces` is three planes, x then y then z, each as long as `positions`, of
    /// [fixed-point numbers](crate::ops::from_fixed). An evaluation adds −∂E/∂r to it, where E is the terms
    /// that owned atoms are the centres of, a pair counting half from each end.
    pub fn forces<'a>(
        &'a self,
        positions: &'a Buffer<[f32; 4]>,
        list: NeighborList<'a>,
        forces: &'a Buffer<i64>,
    ) -> ForcesBuilder<'a> {
        ForcesBuilder::new(self, positions, list, forces)
    }
}

/// The units that the first line names, so that nothing is converted.
fn own_units(text: &str) -> Units {
    let tag =
        text.lines().take(1).flat_map(str::split_whitespace).skip_while(|&word| word != "UNITS:").nth(1);
    Units::NAMES.iter().find(|(name, _)| Some(*name) == tag).map_or(Units::Metal, |&(_, units)| units)
}

/// One text, under any name.
struct Text<'a>(&'a str);

impl Files for Text<'_> {
    fn open(&self, _: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(io::Cursor::new(self.0.to_owned())))
    }

    fn create(&self, _: &str, _: bool) -> io::Result<Box<dyn Sink>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn environment(&self, _: &str) -> Option<String> {
        None
    }
}
