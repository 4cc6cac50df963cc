//! `thermo`, `thermo_style` and `thermo_modify`.

use crate::error::{Result, ensure, error};
use crate::measure::Keyword;
use crate::output::{FormatChange, Thermo};
use crate::script::args::Args;
use crate::script::{Action, plain};
use crate::text::Format;

pub(super) fn thermo(args: &mut Args<'_>) -> Result<Action> {
    let every = args.integer("the interval", 0..=i64::MAX)?;
    plain(move |session| {
        session.model.outputs.thermo_every = every;
        Ok(())
    })
}

pub(super) fn thermo_style(args: &mut Args<'_>) -> Result<Action> {
    let mut custom = None;
    if args.one_of("thermo style", &["one", "custom"])? == "custom" {
        let unknown = |word| {
            error!("`{word}` is not a supported thermo keyword")
                .suggest(word, Keyword::all().iter().map(|known| known.name))
        };
        let columns = args.rest().iter().map(|&word| Keyword::named(word).ok_or_else(|| unknown(word)));
        let columns = custom.insert(columns.collect::<Result<Vec<_>>>()?);
        ensure!(!columns.is_empty(), "`thermo_style custom` needs at least one keyword");
    }
    plain(|session| {
        session.model.outputs.thermo = Thermo { custom, ..Thermo::default() };
        Ok(())
    })
}

pub(super) fn thermo_modify(args: &mut Args<'_>) -> Result<Action> {
    let (mut formats, mut per_atom, mut flush) = (Vec::new(), None, None);
    while let Some(keyword) = args.keyword(&["format", "norm", "flush", "lost", "line"])? {
        match keyword {
            "format" => formats.push(format_change(args)?),
            "norm" => per_atom = Some(args.flag(keyword)?),
            "flush" => flush = Some(args.flag(keyword)?),
            "lost" => drop(args.one_of("way to handle lost atoms", &["error"])?),
            _ => drop(args.one_of("line style", &["one"])?),
        }
    }
    plain(move |session| {
        let thermo = &mut session.model.outputs.thermo;
        thermo.per_atom = per_atom.or(thermo.per_atom);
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
