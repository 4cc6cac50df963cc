//! `kspace_style`, `kspace_modify` and `dielectric`, and what the log says of the long-range solver.

use crate::error::{Result, ensure, unsupported};
use crate::potential::ForceField;
use crate::script::args::Args;
use crate::script::{Action, Session, plain, with_atoms};
use crate::system::{Solver, Splitting, System, Units};
use crate::text::general;

/// What the two commands have said.
#[derive(Clone, Copy, Default)]
pub(in crate::script) struct KspaceSettings {
    /// As a share of the force between unit charges a unit of length apart, unless it is given as a force.
    accuracy: f64,
    force: Option<f64>,
    damping: Option<f64>,
    slab: Option<f64>,
}

impl KspaceSettings {
    /// It lacks the cutoff.
    pub fn solver(self, units: Units) -> Solver {
        let (Self { accuracy, force, damping, slab }, constant) = (self, units.coulomb());
        Solver { accuracy: force.unwrap_or(accuracy * constant), constant, cutoff: 0.0, damping, slab }
    }
}

/// These are all one sum, which is taken in one way.
pub(super) fn kspace_style(args: &mut Args<'_>) -> Result<Action> {
    let styles = ["ewald", "pppm", "pppm/cg", "pppm/stagger", "none"].map(|name| (name, name));
    let (style, mut settings) = (args.style("kspace style", &styles)?, None);
    if style != "none" {
        // LAMMPS drops the sign. With 0, a script gives the mesh itself, which is only a hint here.
        let accuracy = Some(args.number("the accuracy")?.abs()).filter(|&given| given != 0.0).unwrap_or(1e-6);
        ensure!(
            (1e-30..=1.0).contains(&accuracy),
            "the accuracy is a relative error of the forces, such as 1e-5, so not {accuracy}"
        );
        settings = Some(KspaceSettings { accuracy, ..KspaceSettings::default() });
    }
    if style == "pppm/cg" && args.peek().is_some() {
        args.non_negative("the smallest charge")?;
    }
    with_atoms(move |session| {
        session.model.kspace = settings;
        session.renew_potential()
    })
}

pub(super) fn kspace_modify(args: &mut Args<'_>) -> Result<Action> {
    const KEYWORDS: [&str; 15] = [
        "gewald",
        "slab",
        "force",
        "compute",
        "mesh",
        "kmax/ewald",
        "order",
        "minorder",
        "diff",
        "overlap",
        "collective",
        "nonblocking",
        "fftbench",
        "cutoff/adjust",
        "pressure/scalar",
    ];
    let (mut damping, mut slab, mut force) = (None, None, None);
    while let Some(keyword) = args.keyword(&KEYWORDS)? {
        match keyword {
            "gewald" => damping = Some(args.non_negative(keyword)?),
            "force" => force = Some(args.number("the accuracy")?),
            "slab" if let Some(word @ ("nozforce" | "ew2d" | "auto")) = args.peek() => {
                return Err(unsupported!("`slab {word}` is not supported")
                    .about(word)
                    .help("give a factor, such as 3.0"));
            }
            "slab" => {
                let factor = *slab.insert(args.number("the factor of the slab's volume")?);
                ensure!(
                    factor > 1.0 && factor <= 1e3,
                    "the factor of the slab's volume must be over 1 and at most 1000, not {factor}"
                );
            }
            "compute" => args.setting("value of `compute`", &["yes"], None)?,
            "pressure/scalar" => args.setting("value of `pressure/scalar`", &["no"], None)?,
            // The rest only steer how LAMMPS reaches the accuracy.
            "mesh" | "kmax/ewald" => {
                (0..3).try_for_each(|_| args.integer(keyword, 0..=i32::MAX).map(drop))?
            }
            "order" | "minorder" => drop(args.integer(keyword, 2..=64)?),
            "diff" => args.setting("value of `diff`", &["ik", "ad"], None)?,
            _ => drop(args.flag(keyword)?),
        }
    }
    with_atoms(move |session| {
        let missing = || crate::error::error!("`kspace_modify` must come after `kspace_style`");
        let settings = session.model.kspace.as_mut().ok_or_else(missing)?;
        // A value that is not positive gives the choice back.
        let given = |new: Option<f64>, old: Option<f64>| new.or(old).filter(|&value| value > 0.0);
        (settings.damping, settings.slab, settings.force) =
            (given(damping, settings.damping), slab.or(settings.slab), given(force, settings.force));
        session.renew_potential()
    })
}

pub(super) fn dielectric(args: &mut Args<'_>) -> Result<Action> {
    if args.positive("the dielectric constant")? != 1.0 {
        return Err(unsupported!("a dielectric constant other than 1 is not supported")
            .help("divide the charges by its square root"));
    }
    plain(|_| Ok(()))
}

fn warnings(field: &ForceField, splitting: &Splitting, system: &System, sums_pairs: bool) -> Vec<String> {
    let (Splitting { solver, errors: [of_cutoff, _, rounding], .. }, mut is_charged) =
        (*splitting, vec![false; system.types()]);
    system.atoms.iter().for_each(|atom| is_charged[atom.kind as usize] |= atom.charge != 0.0);
    let [net] = system.sum(|_| true, |atom| [atom.charge]);
    let is_odd = |pair @ [i, j]: [usize; 2]| {
        is_charged[i]
            && is_charged[j]
            && field.short_range_parts().filter(|(term, _)| term.acts.has(pair)).count() != 1
    };
    let reached = general(splitting.error() / solver.constant, 2);
    let warnings = [
        (net.abs() > 1e-5).then(|| {
            let remedy = if solver.slab.is_some() { "the slab's energy depends on its factor" } else { "a uniform background makes up for it" };
            format!("the system is not neutral: its net charge is {}, and {remedy}", general(net, 8))
        }),
        (of_cutoff > solver.accuracy).then(|| format!("`gewald` is too small for the cutoff, so the relative accuracy is only {reached}")),
        (rounding > solver.accuracy && of_cutoff <= solver.accuracy).then(|| {
            format!("single precision gives a run's forces a relative accuracy of only {reached}. The energy of `run 0`, and a minimisation's results, are in double precision")
        }),
        field.terms[0].acts.all_pairs().find(|&pair| is_odd(pair)).map(|[i, j]| {
            format!("the charged atom types {} and {} do not have exactly one `coul/long` sub-style, so their forces depend on `gewald`", i + 1, j + 1)
        }),
        solver.slab.filter(|&factor| factor < 2.0).map(|_| "a `slab` factor under 2 may leave the slab close enough to its images to feel them".to_owned()),
        (sums_pairs && solver.damping.is_none()).then(|| "`group/group` has only the pair style's share of Coulomb's law, which is arbitrary without `kspace_modify gewald`".to_owned()),
        (!system.exclusions.is_empty()).then(|| "`neigh_modify exclude` does not apply to the long-range solver, so the forces between excluded charges depend on `gewald`".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}

impl Session {
    /// Says how the long-range solver is set up for the next run or minimisation, unless that has been said.
    pub(in crate::script) fn announce_solver(&mut self) -> Result<()> {
        let driver = self.model.driver()?;
        let Some((field, splitting)) = driver.long_range()? else { return Ok(()) };
        let ([x, y, z], error) = (splitting.meshes[0], splitting.error());
        let summary = format!(
            "Long-range solver: G vector (1/distance) = {}, grid = {x} {y} {z}\n  estimated absolute RMS force accuracy = {}\n  estimated relative force accuracy = {}",
            general(splitting.damping, 8),
            general(error, 3),
            general(error / splitting.solver.constant, 3)
        );
        let sums_pairs = self.names.computes.values().any(|compute| compute.sums_pairs());
        let lines = [vec![summary], warnings(&field, &splitting, driver.system(), sums_pairs)].concat();
        if lines != self.model.said_of_solver {
            self.log.line(&lines[0])?;
            lines[1..].iter().try_for_each(|warning| self.log.warn(warning))?;
            self.model.said_of_solver = lines;
        }
        Ok(())
    }
}
