//! `pair_style`, `pair_coeff` and `pair_modify`.

use crate::error::{Result, ensure, error};
use crate::potential::{Context, Mixing, Modification, PairSettings};
use crate::script::args::Args;
use crate::script::resume::Deed;
use crate::script::{Action, Session, with_atoms};

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

pub(super) fn pair_style(args: &mut Args<'_>) -> Result<Action> {
    if args.take("none") {
        return with_atoms(|session| {
            (session.model.pair, session.model.needs_pair_style) = (None, false);
            (
                session.names.saved_pair_style,
                session.names.term_names,
                session.names.surroundings.is_pairwise,
            ) = (None, Vec::new(), None);
            if session.model.driver.is_some() { session.do_without_pair_style() } else { Ok(()) }
        });
    }
    let settings = PairSettings::new(args.rest())?;
    with_atoms(move |session| {
        session.model.pair = Some(settings.after(session.model.pair.take())?);
        session.renew_potential()
    })
}

pub(super) fn pair_coeff(args: &mut Args<'_>) -> Result<Action> {
    let mut words = Vec::new();
    while words.len() < 2
        && let Some(word) =
            args.label()?.map(|kind| kind.to_string()).or_else(|| args.optional().map(str::to_owned))
    {
        words.push(word);
    }
    words.extend(args.rest().iter().map(|&word| word.to_owned()));
    ensure!(words.len() >= 2, "`pair_coeff` needs two atom types and their coefficients");

    with_atoms(move |session| session.add_coefficients(&words).and_then(|()| session.renew_potential()))
}

/// A style's name, and the number after it that says which of several is meant, if there is one.
pub(super) fn sub_style(args: &mut Args<'_>) -> Result<Vec<String>> {
    let name = args.text("a pair style")?;
    let number = args.peek().filter(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    Ok([name].into_iter().chain(number.and_then(|_| args.optional()).map(String::from)).collect())
}

pub(super) fn pair_modify(args: &mut Args<'_>) -> Result<Action> {
    let (only, mut changes) =
        (if args.take("pair") { sub_style(args)? } else { Vec::new() }, Modification::default());
    while let Some(keyword) = args.keyword(&["mix", "shift", "tail", "table", "tabinner"])? {
        match keyword {
            "mix" => changes.mixing = Some(args.choice("rule of mixing", &Mixing::NAMES)?),
            "shift" => changes.shift = Some(args.flag(keyword)?),
            // These only steer LAMMPS's tables of the Coulomb function.
            "table" => drop(args.integer("the table's bits", 0..=32)?),
            "tabinner" => drop(args.positive(keyword)?),
            _ => changes.tail = Some(args.flag(keyword)?),
        }
    }
    with_atoms(move |session| {
        session.pair("`pair_modify`")?.modify(&borrowed(&only), changes)?;
        session.renew_potential()
    })
}

impl Session {
    fn pair(&mut self, what: &str) -> Result<&mut PairSettings> {
        self.model.pair.as_mut().ok_or_else(|| error!("{what} must come after `pair_style`"))
    }

    /// [`Self::renew_potential`] must follow.
    pub(in crate::script) fn add_coefficients(&mut self, words: &[String]) -> Result<()> {
        let (files, system) = (self.files.clone(), self.model.system()?);
        let mut context = Context::new(&*files, system.units, system.types());
        context.recent = self.recent_potentials.clone();
        self.pair("a pair's coefficients")?.coefficients(&borrowed(words), &mut context)?;
        for (kind, mass) in context.masses {
            self.model.edit()?.masses[kind] = mass;
        }
        context.warnings.iter().try_for_each(|warning| self.log.warn(warning))
    }

    /// What is missing is no error until the force field is needed.
    pub(in crate::script) fn renew_potential(&mut self) -> Result<()> {
        let Some(driver) = &mut self.model.driver else { return Ok(()) };
        let Some(pair) = &self.model.pair else {
            return if self.model.is_without_forces { self.do_without_pair_style() } else { Ok(()) };
        };
        let (system, solver) =
            (driver.system(), self.model.kspace.map(|kspace| kspace.solver(driver.system().units)));
        let field =
            pair.force_field(system.types()).and_then(|field| field.suited_to(system)?.with_solver(solver));
        self.names.surroundings.is_pairwise = Some(pair.is_pairwise());
        self.names.cutoff = field.as_ref().ok().map(|field| field.cutoff());
        (self.names.field, self.names.term_parts) = (field.as_ref().ok().cloned(), pair.term_parts());
        (self.names.saved_pair_style, self.names.term_names) = (pair.saved(), pair.term_names());
        driver.set_force_field(field);
        Ok(())
    }

    /// Has the atoms exert no force on each other. The system must be in sync.
    pub(super) fn do_without_pair_style(&mut self) -> Result<()> {
        (self.model.is_without_forces, self.names.field) = (true, None);
        let (kspace, driver) = (self.model.kspace, self.model.driver()?);
        let field = PairSettings::without_forces(&mut Context::new(
            &*self.files,
            driver.system().units,
            driver.system().types(),
        ));
        let solver = kspace.map(|kspace| kspace.solver(driver.system().units));
        driver.set_force_field(field.and_then(|field| field.with_solver(solver)));
        Ok(())
    }

    /// Carries out the commands that a checkpoint has of its pair style.
    pub(in crate::script) async fn restore_pair_style(&mut self, commands: Vec<Vec<String>>) -> Result<()> {
        let definition = self.begin_definition();
        self.model.pair = None;
        for words in commands.iter().map(|command| borrowed(command)) {
            let action = match words[..] {
                ["pair_style", ref rest @ ..] => pair_style(&mut Args::new(words[0], rest)),
                // There may be thousands, and the `pair_modify` that follows makes the force field.
                ["pair_coeff", _, _, ..] => {
                    self.add_coefficients(&words[1..].iter().map(|&word| word.into()).collect::<Vec<_>>())?;
                    continue;
                }
                ["pair_modify", ref rest @ ..] => pair_modify(&mut Args::new(words[0], rest)),
                _ => Err(error!("the checkpoint's pair style is damaged")),
            };
            action?.0(self).await?;
        }
        self.end_definition(definition, || Deed::SavedPairStyle(commands));
        Ok(())
    }
}
