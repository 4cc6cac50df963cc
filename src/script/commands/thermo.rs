//! `thermo`, `thermo_style` and `thermo_modify`.

use super::columns::{Wanted, Word};
use crate::error::Result;
use crate::measure::Keyword;
use crate::output::{Column, FormatChange, Line, Lost, ThermoStyle};
use crate::script::args::Args;
use crate::script::{Action, plain};
use crate::text::{Format, unknown};

const LINES: [(&str, Line); 3] = [("one", Line::One), ("multi", Line::Multi), ("yaml", Line::Yaml)];

pub(super) fn thermo(args: &mut Args<'_>) -> Result<Action> {
    let steps = args.timetable(0)?;
    plain(move |session| {
        session.model.outputs.thermo_steps = steps;
        Ok(())
    })
}

pub(super) fn thermo_style(args: &mut Args<'_>) -> Result<Action> {
    let mut words = None;
    let usual = args.choice(
        "thermo style",
        &[LINES.map(|(name, line)| (name, Some(line))).as_slice(), &[("custom", None)]].concat(),
    )?;
    if usual.is_none() {
        let column = |word: &str| {
            Word::parse(word, Column::keyword)?
                .ok_or_else(|| unknown(word, "thermo keyword", Keyword::names()))
        };
        let given = args.several("a keyword", |_| true)?;
        words = Some(args.each(given, column)?);
    }
    plain(move |session| {
        let custom = words.map(|words| Word::columns(&words, session, Wanted::Values)).transpose()?;
        session.model.outputs.thermo = ThermoStyle {
            custom,
            usual: usual.unwrap_or_default(),
            line: usual.unwrap_or_default(),
            ..ThermoStyle::default()
        };
        session.names.reset_thermo();
        Ok(())
    })
}

pub(super) fn thermo_modify(args: &mut Args<'_>) -> Result<Action> {
    let (mut formats, mut per_atom, mut flush, mut temperature, mut lost) =
        (Vec::new(), None, None, None, None);
    let (mut line, mut titles) = (None, Vec::new());
    while let Some(keyword) = args.keyword(&["format", "colname", "norm", "flush", "temp", "lost", "line"])? {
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
            "colname" => titles.push(title_change(args)?),
            _ => line = Some(args.choice("line style", &LINES)?),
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
        thermo.line = line.unwrap_or(thermo.line);
        let columns = ThermoStyle { titles: Default::default(), ..thermo.clone() }.columns(true);
        for change in titles {
            match change {
                Some([name, title]) => thermo.titles.change(&name, title, &columns)?,
                None => thermo.titles = Default::default(),
            }
        }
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

/// What follows the keyword `colname`: a column and its title, or `None` for all the usual titles.
pub(super) fn title_change(args: &mut Args<'_>) -> Result<Option<[String; 2]>> {
    if args.take("default") {
        return Ok(None);
    }
    let (name, title) = (args.text("a column")?, args.text("a title")?);
    Ok(Some([name, if title == "default" { String::new() } else { title }]))
}
