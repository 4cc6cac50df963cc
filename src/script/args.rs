//! A command's words, taken one at a time as what they should be.
//!
//! A bad number or an unknown keyword does not end the parsing. It is noted and passed over, so that all of a line's
//! faults are found at once, and [`Args::finish`] returns them.

use std::fmt::Display;
use std::ops::RangeInclusive;

use glam::{BVec3, DVec3};

use crate::error::{Error, Result, error, nearest, unsupported};
use crate::expr::Expr;
use crate::output::Timetable;
use crate::system::{AXES, MAX_TYPES, ParkMiller, Ramp};
use crate::text;

pub(crate) struct Args<'a> {
    command: &'a str,
    words: &'a [&'a str],
    faults: Vec<Error>,
    /// The atom types' labels. Where they are not known, any label stands for the first type.
    labels: Option<&'a [String]>,
}

/// The most faults that are noted in one line.
const MAX_FAULTS: usize = 50;

impl<'a> Args<'a> {
    pub fn new(command: &'a str, words: &'a [&'a str]) -> Self {
        Self { command, words, faults: Vec::new(), labels: None }
    }

    pub fn with_labels(self, labels: Option<&'a [String]>) -> Self {
        Self { labels, ..self }
    }

    /// Notes a fault, after which the parser can go on.
    pub fn note(&mut self, fault: Error) -> Result<()> {
        self.faults.push(fault);
        if self.faults.len() < MAX_FAULTS { Ok(()) } else { Err(error!("the line has too many faults")) }
    }

    /// A word's value or, with its fault noted, a stand-in. A word that is a name is more likely the next keyword, after a
    /// value that is missing, so there the parsing ends.
    fn or_stand_in<T>(&mut self, word: &str, value: Result<T>, stand_in: T) -> Result<T> {
        match value {
            Err(fault) if word.starts_with("v_") || !word.starts_with(char::is_alphabetic) => {
                self.note(fault).map(|()| stand_in)
            }
            value => value,
        }
    }

    /// The values of those of some words that have one. The faults of the others are noted.
    pub fn each<T>(&mut self, words: &[&'a str], parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for word in words {
            parse(word).map(|value| values.push(value)).or_else(|fault| self.note(fault))?;
        }
        Ok(values)
    }

    /// What the parser has made, unless the line has a fault or a word that is left.
    pub fn finish<T>(self, parsed: Result<T>) -> Result<T> {
        let left = |word| Err(error!("`{}` does not take `{word}` here", self.command).about(word));
        let parsed = parsed.and_then(|made| self.peek().map_or(Ok(made), left));
        // A last fault that blames no word may come from a stand-in, or from what was passed over.
        let last = parsed.as_ref().err().filter(|fault| fault.word().is_some()).cloned();
        Error::unless_none(self.faults.into_iter().chain(last)).and(parsed)
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.words.first().copied()
    }

    /// Whether a word is among those that are left.
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn optional(&mut self) -> Option<&'a str> {
        self.words.split_off_first().copied()
    }

    /// Takes the next word if it is this one.
    pub fn take(&mut self, word: &str) -> bool {
        self.peek() == Some(word) && self.optional().is_some()
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.optional().ok_or_else(|| error!("`{}` needs {what} here", self.command))
    }

    pub fn text(&mut self, what: &str) -> Result<String> {
        self.word(what).map(str::to_owned)
    }

    /// The name of something that the script defines.
    pub fn id(&mut self, what: &str) -> Result<String> {
        let word = self.word(what)?;
        if word.is_empty() || !word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(
                error!("{what} may have only letters, digits and underscores, unlike `{word}`").about(word)
            );
        }
        Ok(word.to_owned())
    }

    /// A style's name, without the suffix of any LAMMPS accelerator.
    pub fn style<T: Clone>(&mut self, what: &str, table: &[(&str, T)]) -> Result<T> {
        let name = self.peek_style();
        self.word(&format!("a {what}"))?;
        text::choose(name, what, table)
    }

    /// The next word, without the suffix of any LAMMPS accelerator.
    pub fn peek_style(&self) -> &'a str {
        text::without_suffix(self.peek().unwrap_or_default())
    }

    pub fn choice<T: Clone>(&mut self, what: &str, table: &[(&str, T)]) -> Result<T> {
        text::choose(self.word(&format!("a {what}"))?, what, table)
    }

    /// One of some words.
    pub fn one_of(&mut self, what: &str, words: &[&'static str]) -> Result<&'static str> {
        self.choice(what, &words.iter().map(|&word| (word, word)).collect::<Vec<_>>())
    }

    /// The next of the optional keywords, or `None` at the end.
    pub fn keyword(&mut self, known: &[&'static str]) -> Result<Option<&'static str>> {
        let what = format!("keyword of `{}`", self.command);
        let mut is_among_values = false;
        while let Some(word) = self.optional() {
            if let Some(&keyword) = known.iter().find(|&&keyword| keyword == word) {
                return Ok(Some(keyword));
            }
            // An unknown keyword's values follow it, and nothing tells how many.
            let is_misspelt = || word.len() > 3 && nearest(word, known.iter().copied()).is_some();
            if !is_among_values || text::is_lammps_keyword(word) || is_misspelt() {
                self.note(text::unknown(word, &what, known.iter().copied()))?;
            }
            is_among_values = true;
        }
        Ok(None)
    }

    /// The value of a keyword, which is one of some words.
    pub fn setting(&mut self, what: &str, words: &[&'static str], help: Option<&str>) -> Result<()> {
        let is_given = self.peek().is_some();
        match self.one_of(what, words) {
            Err(fault) if is_given => self.note(help.into_iter().fold(fault, Error::help)),
            outcome => outcome.map(drop),
        }
    }

    pub fn flag(&mut self, what: &str) -> Result<bool> {
        match self.word(&format!("yes or no for `{what}`"))? {
            "yes" | "on" | "true" | "1" => Ok(true),
            "no" | "off" | "false" | "0" => Ok(false),
            word => {
                self.note(error!("expected yes or no for `{what}`, not `{word}`").about(word)).map(|()| false)
            }
        }
    }

    pub fn number(&mut self, what: &str) -> Result<f64> {
        let word = self.word(what)?;
        let refuse = |name| {
            let help = format!("`$(v_{name})` gives the value that it has now");
            Err(unsupported!("a variable as {what} is not supported").about(word).help(help))
        };
        self.or_stand_in(word, word.strip_prefix("v_").map_or_else(|| text::number(word, what), refuse), 1.0)
    }

    fn number_that(&mut self, what: &str, rule: &str, holds: fn(f64) -> bool) -> Result<f64> {
        let word = self.peek().unwrap_or_default();
        let value = self.number(what)?;
        let fault = || error!("{what} must be {rule}, not {word}").about(word);
        self.or_stand_in(word, holds(value).then_some(value).ok_or_else(fault), 1.0)
    }

    pub fn positive(&mut self, what: &str) -> Result<f64> {
        self.number_that(what, "positive", |value| value > 0.0)
    }

    pub fn non_negative(&mut self, what: &str) -> Result<f64> {
        self.number_that(what, "zero or more", |value| value >= 0.0)
    }

    pub fn fraction(&mut self, what: &str) -> Result<f64> {
        self.number_that(what, "from 0 to 1", |value| (0.0..=1.0).contains(&value))
    }

    pub fn vector(&mut self, what: &str) -> Result<DVec3> {
        Ok(DVec3::new(self.number(what)?, self.number(what)?, self.number(what)?))
    }

    /// Three numbers of which any may be `NULL`, which gives 0, and which of them are not.
    pub fn nullable_vector(&mut self, what: &str) -> Result<(DVec3, BVec3)> {
        let mut component = || (!self.take("NULL")).then(|| self.number(what)).transpose();
        let given = [component()?, component()?, component()?];
        Ok((given.map(Option::unwrap_or_default).into(), given.map(|given| given.is_some()).into()))
    }

    /// A unit vector along three numbers.
    pub fn direction(&mut self) -> Result<DVec3> {
        self.vector("a direction")?.try_normalize().ok_or_else(|| error!("a direction cannot be zero"))
    }

    /// The words of a ramp, as in `vx 0 5 y 0 10`, where the names of its components start with `prefix`.
    pub fn ramp(&mut self, prefix: &str) -> Result<Ramp> {
        let names = AXES.map(|axis| format!("{prefix}{axis}"));
        let component = self.choice("component", &[0, 1, 2].map(|axis| (names[axis].as_str(), axis)))?;
        let (values, axis) =
            ([self.number("the first value")?, self.number("the last value")?], self.axis()?);
        let bounds = [self.number("the first coordinate")?, self.number("the last coordinate")?];
        (bounds[0] != bounds[1])
            .then_some(Ramp { component, values, axis, bounds })
            .ok_or_else(|| error!("a ramp's two coordinates must differ"))
    }

    pub fn integer<T: TryFrom<i128> + PartialOrd + Display + Copy>(
        &mut self,
        what: &str,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let (word, lowest) = (self.word(what)?, *range.start());
        self.or_stand_in(word, text::integer(word, what, range), lowest)
    }

    /// A number, or `v_name`.
    pub fn value(&mut self, what: &str) -> Result<Expr> {
        let word = self.word(what)?;
        word.strip_prefix("v_")
            .map_or_else(|| text::number(word, what).map(Expr::Number), |name| Ok(Expr::variable(name)))
    }

    /// `x`, `y` or `z`, counted from 0.
    pub fn axis(&mut self) -> Result<usize> {
        self.choice("axis", &[0, 1, 2].map(|axis| (AXES[axis], axis)))
    }

    /// A thermostat's target: a ramp's two ends, or a variable and a number that is not used.
    pub fn temperatures(&mut self) -> Result<Expr> {
        let is_variable = self.peek().is_some_and(|word| word.starts_with("v_"));
        let variable = is_variable.then(|| self.value("the temperature")).transpose()?;
        let start = if is_variable { 0.0 } else { self.non_negative("the temperature")? };
        let stop = self.non_negative("the final temperature")?;
        Ok(variable.unwrap_or(Expr::ramp(start, stop)))
    }

    /// An interval of at least `least` steps, or `v_name` for a variable that gives each next step.
    pub fn timetable(&mut self, least: i64) -> Result<Timetable> {
        if self.peek().is_some_and(|word| word.starts_with("v_")) {
            return self.value("the interval").map(Timetable::given_by);
        }
        self.integer("the interval", least..=i64::MAX).map(Timetable::Every)
    }

    /// The next words for which `belongs` holds, of which there must be some.
    pub fn several(&mut self, what: &str, belongs: impl Fn(&str) -> bool) -> Result<&'a [&'a str]> {
        let count = self.words.iter().take_while(|word| belongs(word)).count();
        if count == 0 {
            let word = self.word(what)?;
            return Err(error!("expected {what}, not `{word}`").about(word));
        }
        Ok(self.words.split_off(..count).unwrap_or_default())
    }

    /// Three of [`Self::value`], any of which may be `NULL` if `nullable`.
    pub fn components(&mut self, what: &str, nullable: bool) -> Result<[Option<Expr>; 3]> {
        let mut component =
            || if nullable && self.take("NULL") { Ok(None) } else { self.value(what).map(Some) };
        Ok([component()?, component()?, component()?])
    }

    /// Three of 0 or 1.
    pub fn axes(&mut self, what: &str) -> Result<BVec3> {
        Ok(BVec3::new(self.flag(what)?, self.flag(what)?, self.flag(what)?))
    }

    /// The words that are left, of which there must be some.
    pub fn texts(&mut self, what: &str) -> Result<Vec<String>> {
        Ok([self.text(what)?].into_iter().chain(self.rest().iter().map(|&word| word.to_owned())).collect())
    }

    pub fn seed(&mut self) -> Result<u32> {
        self.integer("the seed", 1..=ParkMiller::MAX_SEED)
    }

    /// Takes the next word if it is a label, and gives its atom type, counted from 1.
    pub fn label(&mut self) -> Result<Option<usize>> {
        let Some(word) = self.peek().filter(|word| text::is_label(word) && !word.starts_with("v_")) else {
            return Ok(None);
        };
        self.optional();
        let Some(labels) = self.labels else { return Ok(Some(1)) };
        let found = labels.iter().position(|label| label == word).map(|kind| Some(kind + 1));
        found.ok_or_else(|| {
            error!("no atom type has the label `{word}`")
                .suggest(word, labels.iter().map(String::as_str).filter(|label| !label.is_empty()))
        })
    }

    /// An atom type, counted from 1.
    pub fn kind(&mut self) -> Result<usize> {
        self.label()?.map_or_else(|| self.integer("the atom type", 1..=MAX_TYPES), Ok)
    }

    /// Atom types, as in [`text::range`].
    pub fn kinds(&mut self) -> Result<RangeInclusive<usize>> {
        self.label()?.map_or_else(|| self.range("the atom type"), |kind| Ok(kind..=kind))
    }

    /// See [`text::range`].
    pub fn range(&mut self, what: &str) -> Result<RangeInclusive<usize>> {
        text::range(self.word(what)?, what)
    }

    /// The value of a `units` keyword: whether lengths are in lattice spacings.
    pub fn in_lattice_units(&mut self) -> Result<bool> {
        self.choice("value of `units`", &[("lattice", true), ("box", false)])
    }

    pub fn rest(&mut self) -> &'a [&'a str] {
        std::mem::take(&mut self.words)
    }
}
