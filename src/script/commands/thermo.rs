//! `thermo`, `thermo_style` and `thermo_modify`.

use super::columns::{Wanted, Word};
use crate::error::Result;
use crate::measure::Keyword;
use crate::output::{Column, FormatChange, Lost, ThermoStyle};
use crate::script::args::Args;
use crate::script::{Action, plain};
use crate::text::{Format, unknown};

pub(super) fn thermo(args: &mut Args<'_>) -> Result<Action> {
    let steps = args.timetable(0)?;
    plain(move |session| {
        session.model.outputs.thermo_steps = steps;
        Ok(())
    })
}

pub(super) fn thermo_style(args: &mut Args<'_>) -> Result<Action> {
    let mut words = None;
    if args.one_of("thermo style", &["one", "custom"])? == "custom" {
        let column = |word: &str| {
            Word::parse(word, Column::keyword)?
                .ok_or_else(|| unknown(word, "thermo keyword", Keyword::names()))
        };
        let given = args.several("a keyword", |_| true)?;
        words = Some(args.each(given, column)?);
    }
    plain(move |session| {
        let custom = words.map(|words| Word::columns(&words, session, Wanted::Values)).transpose()?;
        session.model.outputs.thermo = ThermoStyle { custom, ..ThermoStyle::default() };
        session.names.reset_thermo();
        Ok(())
    })
}

pub(super) fn thermo_modify(args: &mut Args<'_>) -> Result<Action> {
    let (mut formats, mut per_atom, mut flush, mut temperature, mut lost) =
        (Vec::new(), None, None, None, None);
    while let Some(keyword) = args.keyword(&["format", "norm", "flush", "temp", "lost", "line"])? {
        match keyword {
            "format" => formats.push(format_change(args)?),
            "norm" => per_atom = Some(args.flag(keyword)?),
            "flush" => flush = Some(args.flag(keyword)?),
            "temp" => temperature = Some(args.text("a compute's id")?),
            "lost" => {
                lost = Some(args.choice(
                    "way to handle lost atoms",
                    &[("error", Lost::Error), ("warn", Lost::Warn), ("ignore", Lost::Ignore)],
                )?)
            }
            _ => args.setting("line style", &["one"], None)?,
        }
    }
    plain(move |session| {
        if let Some(id) = temperature {
            session.names.set_thermometers(&id)?;
        }
        session.names.per_atom = per_atom.or(session.names.per_atom);
        let thermo = &mut session.model.outputs.thermo;
        thermo.lost = lost.unwrap_or(thermo.lost);
        thermo.flush = flush.unwrap_or(thermo.flush);
        let columns = thermo.columns(false).len();
        formats.into_iter().try_for_each(|change| thermo.formats.change(change, columns))
    })
}

/// What follows the keyword `format`.
pub(super) fn format_change(args: &mut Args<'_>) -> Result<FormatChange> {
    let format = |args: &mut Args<'_>| Format::parse(args.word("a format")?);
    Ok(match () {
        () if args.take("none") => FormatChange::Reset,
        () if args.take("line") => FormatChange::Line(Format::parse_line(args.word("a format")?)?),
        () if args.take("int") => FormatChange::Whole(format(args)?),
        () if args.take("float") => FormatChange::Float(format(args)?),
        () => {
            let columns = args.range("the column (or line, int, float or none)")?;
            FormatChange::Columns(columns.start() - 1..=columns.end() - 1, format(args)?)
        }
    })
}
