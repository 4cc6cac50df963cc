//! `pair_style`, `pair_coeff` and `pair_modify`, and the coefficients that data files and checkpoints can hold.

use crate::error::{Result, ensure, error, unsupported};
use crate::io::data::PairSection;
use crate::potential::{Context, Mixing, Modifiers, PairStyle, STYLES};
use crate::script::args::{Args, refuse_type_label};
use crate::script::{Action, Session, with_atoms};
use crate::state::{FixState, SavedFix};
use crate::text::choose;

/// What a checkpoint has a pair style under. No fix can have this id.
const SAVED_AS: &str = "pair style";

/// What the three commands have said.
pub(in crate::script) struct Pair {
    pub name: String,
    pub style: Box<dyn PairStyle>,
    modifiers: Modifiers,
}

impl Pair {
    /// The coefficients for a data file, if the style has them all. As in LAMMPS, those of like types have no cutoff.
    pub fn section(&self, types: usize, for_pairs: bool) -> Option<PairSection> {
        let potential = self.style.potential(types, self.modifiers).ok()?;
        let row = |[i, j]: [usize; 2]| {
            let row = [&[i as f64 + 1.0, j as f64 + 1.0], &potential.coefficients([i, j])?[..]].concat();
            Some(if for_pairs { row } else { row[1..row.len() - 1].to_vec() })
        };
        let pairs = (0..types).flat_map(|i| (i..if for_pairs { types } else { i + 1 }).map(move |j| [i, j]));
        Some(PairSection {
            style: self.name.clone(),
            for_pairs,
            rows: pairs.map(row).collect::<Option<_>>()?,
        })
    }
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

pub(super) fn pair_style(args: &mut Args<'_>) -> Result<Action> {
    let name = args.peek_style().to_owned();
    let (mut trial, words) = (args.style("pair style", STYLES)?(), args.rest());
    trial.settings(words)?;
    let words: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
    with_atoms(move |session| session.set_pair_style(&name, &words))
}

pub(super) fn pair_coeff(args: &mut Args<'_>) -> Result<Action> {
    let words: Vec<_> = args.rest().iter().map(|&word| word.to_owned()).collect();
    ensure!(words.len() >= 2, "`pair_coeff` needs two atom types and their coefficients");
    words[..2].iter().try_for_each(|word| refuse_type_label(Some(word)))?;
    if words.iter().skip(3).any(|word| word == "NULL") {
        return Err(unsupported!("an element of NULL is for hybrid pair styles, which are not supported")
            .about("NULL"));
    }
    with_atoms(move |session| session.add_coefficients(&words).and_then(|()| session.renew_potential()))
}

pub(super) fn pair_modify(args: &mut Args<'_>) -> Result<Action> {
    let (mut mixing, mut shift) = (None, None);
    while let Some(keyword) = args.keyword(&["mix", "shift", "tail"])? {
        match keyword {
            "mix" => mixing = Some(args.choice("rule of mixing", &Mixing::NAMES)?),
            "shift" => shift = Some(args.flag(keyword)?),
            _ if args.flag(keyword)? => {
                args.note(
                    unsupported!("`tail yes`, the long-range correction, is not supported").about(keyword),
                )?;
            }
            _ => {}
        }
    }
    with_atoms(move |session| {
        let modifiers = &mut session.pair("`pair_modify`")?.modifiers;
        *modifiers =
            Modifiers { mixing: mixing.unwrap_or(modifiers.mixing), shift: shift.unwrap_or(modifiers.shift) };
        session.renew_potential()
    })
}

impl Session {
    fn pair(&mut self, what: &str) -> Result<&mut Pair> {
        self.model.pair.as_mut().ok_or_else(|| error!("{what} must come after `pair_style`"))
    }

    /// A style that is named again keeps its coefficients.
    fn set_pair_style(&mut self, name: &str, words: &[String]) -> Result<()> {
        let new = Pair {
            name: name.to_owned(),
            style: choose(name, "pair style", STYLES)?(),
            modifiers: Modifiers::default(),
        };
        let pair = self.model.pair.take().filter(|pair| pair.name == name).unwrap_or(new);
        self.model.pair.insert(pair).style.settings(&borrowed(words))?;
        self.renew_potential()
    }

    /// [`Self::renew_potential`] must follow.
    pub(super) fn add_coefficients(&mut self, words: &[String]) -> Result<()> {
        let (files, system) = (self.files.clone(), self.model.system()?);
        let mut context = Context::new(&*files, system.units, system.types());
        self.pair("a pair's coefficients")?.style.coefficients(&borrowed(words), &mut context)?;
        for (kind, mass) in context.masses {
            self.model.edit()?.masses[kind] = mass;
        }
        context.warnings.iter().try_for_each(|warning| self.log.warn(warning))
    }

    /// What is missing is no error until the potential is needed.
    pub(super) fn renew_potential(&mut self) -> Result<()> {
        let (Some(Pair { name, style, modifiers }), Some(driver)) =
            (&self.model.pair, &mut self.model.driver)
        else {
            return Ok(());
        };
        let potential = style.potential(driver.system().types(), *modifiers);
        self.names.cutoff = potential.as_ref().ok().map(|potential| potential.cutoff());
        // The modifiers, then each row of numbers after its length.
        self.names.saved_pair_style = style.numbers().map(|rows| {
            let rows = rows.into_iter().flat_map(|row| [vec![row.len() as f64], row].concat());
            let notes =
                [f64::from(modifiers.mixing as u8), modifiers.shift.into()].into_iter().chain(rows).collect();
            SavedFix {
                id: SAVED_AS.into(),
                style: name.clone(),
                state: FixState { notes, ..FixState::default() },
            }
        });
        driver.set_potential(potential);
        Ok(())
    }

    /// Takes up the pair style of a checkpoint that has just been read, if it has one.
    pub(super) fn restore_pair_style(&mut self) -> Result<()> {
        let driver = self.model.driver()?;
        let saved =
            STYLES.iter().find_map(|(name, _)| Some((name, driver.take_saved(SAVED_AS, name)?.notes)));
        self.model.pair = None;
        let Some((name, notes)) = saved else { return Ok(()) };
        let damaged = || error!("the checkpoint's pair style is damaged");
        let (&[mixing, shift], mut rest) = notes.split_first_chunk().ok_or_else(damaged)?;
        while let Some(&length) = rest.split_off_first() {
            let words: Vec<_> =
                rest.split_off(..length as usize).ok_or_else(damaged)?.iter().map(f64::to_string).collect();
            if self.model.pair.is_none() {
                self.set_pair_style(name, &words)?
            } else {
                self.add_coefficients(&words)?
            }
        }
        let mixing = Mixing::NAMES.get(mixing as usize).ok_or_else(damaged)?.1;
        self.pair("a checkpoint's coefficients")?.modifiers = Modifiers { mixing, shift: shift != 0.0 };
        self.renew_potential()
    }
}
