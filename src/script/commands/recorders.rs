//! The fixes that only record: `ave/time`, `ave/chunk`, `ave/correlate`, `ave/histo`, `vector`, `print` and `halt`.

use super::columns::{Wanted, Word, formulas, is_reference, shape};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::output::Column;
use crate::output::recorders::{
    Beyond, Correlation, Ending, Halt, Histogram, HistogramSettings, LedgerSettings, Memory, Norm, Pairing,
    Piece, Print, Profile, ProfileSettings, Profiled, Recorder, Series, TimeAverage, Windows,
};
use crate::script::Session;
use crate::script::args::Args;
use crate::script::session::immediate;
use crate::script::words::{self, Reference};
use crate::text::Format;

/// The most numbers that a recorder may have to keep.
const MAX_NUMBERS: f64 = 1e8;

/// Given the fix's id and its group's name.
pub(super) type MakeRecorder = Box<dyn FnOnce(&mut Session, &str, &str) -> Result<Box<dyn Recorder>>>;

/// What the averaging fixes share.
struct Common {
    memory: Memory,
    start: i64,
    ledger: LedgerSettings,
}

impl Common {
    /// Reads the keywords to the end. Those among `own` are handed to `take`.
    fn parse(
        args: &mut Args<'_>,
        own: &[&'static str],
        mut take: impl FnMut(&str, &mut Args<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (mut memory, mut start, mut ledger) = (Memory::of_latest(1), 0, LedgerSettings::default());
        let shared = ["ave", "start", "file", "append", "overwrite", "format", "title1", "title2", "title3"];
        while let Some(keyword) = args.keyword(&[own, &shared].concat())? {
            match keyword {
                "ave" => {
                    memory = match args.one_of("way to average", &["one", "running", "window"])? {
                        "one" => Memory::of_latest(1),
                        "running" => Memory::of_all(),
                        _ => Memory::of_latest(args.integer("the window's length", 1..=1_000_000)?),
                    }
                }
                "start" => start = args.integer("the first step", 0..=i64::MAX)?,
                "file" | "append" => {
                    (ledger.path, ledger.append) = (Some(args.text("a file")?), keyword == "append")
                }
                "overwrite" => ledger.overwrite = true,
                "format" => ledger.format = Some(Format::parse(args.word("a format")?)?),
                "title1" | "title2" | "title3" => {
                    ledger.titles[usize::from(keyword.as_bytes()[5] - b'1')] = Some(args.text("a title")?);
                }
                _ => take(keyword, args)?,
            }
        }
        ensure!(
            !ledger.overwrite || (memory.is_running() && !ledger.append),
            "`overwrite` needs `ave running` and `file`"
        );
        Ok(Self { memory, start, ledger })
    }

    fn open(
        self,
        session: &Session,
        mut windows: Windows,
        titles: &[String],
    ) -> Result<crate::output::recorders::Averaging> {
        windows.start = self.start;
        let ledger = self.ledger.open(&*session.files, titles)?;
        Ok(crate::output::recorders::Averaging { windows, memory: self.memory, ledger })
    }
}

fn intervals(args: &mut Args<'_>) -> Result<[i64; 3]> {
    let mut next = |what| args.integer(what, 1..=i64::MAX);
    Ok([
        next("the steps between samples")?,
        next("the number of samples")?,
        next("the steps between results")?,
    ])
}

pub(super) fn windows(args: &mut Args<'_>) -> Result<Windows> {
    intervals(args).and_then(|[every, repeats, frequency]| Windows::new(every, repeats, frequency))
}

fn references(args: &mut Args<'_>) -> Result<Vec<Word>> {
    Word::parse_several(args, "a value, such as c_ID, f_ID or v_name", |_| None)
}

fn titles(columns: &[Column]) -> String {
    columns.iter().map(|column| format!(" {}", column.title)).collect()
}

/// The one length of some vectors, or columns of arrays.
fn length(columns: &[Column], session: &Session) -> Result<usize> {
    let length = |Column { title, value, .. }: &Column| {
        let Expr::Reference(reference) = value else { return Ok(0) };
        let shape = shape(reference, session)?;
        let length = if reference.indices.is_empty() { shape.vector } else { shape.array[0] };
        ensure!(length > 0, "`{title}` is not a vector, or a column of an array, whose length is known");
        Ok(length)
    };
    let lengths = columns.iter().map(length).collect::<Result<Vec<_>>>()?;
    ensure!(lengths.iter().all(|&length| length == lengths[0]), "the vectors' lengths differ: {lengths:?}");
    Ok(lengths[0])
}

pub(super) fn time_average(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let (windows, words) = (windows(args)?, references(args)?);
    let (mut wanted, mut unaveraged) = (Wanted::Values, Vec::new());
    let common = Common::parse(args, &["mode", "off"], |keyword, args| {
        match keyword {
            "mode" => {
                wanted = args.choice("mode", &[("scalar", Wanted::Values), ("vector", Wanted::Vectors)])?
            }
            _ => unaveraged.push(args.integer("the value's number", 1..=usize::MAX)? - 1),
        }
        Ok(())
    })?;
    Ok(Box::new(move |session, id, _| {
        let columns = Word::columns(&words, session, wanted)?;
        let inputs = formulas(&columns, session, false)?;
        ensure!(
            unaveraged.iter().all(|&input| input < inputs.len()),
            "`off` names a value that is not there"
        );
        let rows = (wanted == Wanted::Vectors).then(|| length(&columns, session)).transpose()?;
        let mut heading = vec![format!("# Time-averaged data for fix {id}")];
        heading.extend(rows.map(|_| "# TimeStep Number-of-rows".to_owned()));
        heading.push(format!("# {}{}", if rows.is_some() { "Row" } else { "TimeStep" }, titles(&columns)));
        let varies = |input: &Expr| matches!(input, Expr::Reference(reference) if shape(reference, session).is_ok_and(|shape| shape.varies));
        let rows_vary = rows.is_some() && inputs.iter().any(varies);
        let mut average =
            TimeAverage::new(common.open(session, windows, &heading)?, inputs, rows, unaveraged);
        average.rows_vary = rows_vary;
        Ok(Box::new(average))
    }))
}

pub(super) fn correlation(args: &mut Args<'_>) -> Result<MakeRecorder> {
    const PAIRINGS: [(&str, Pairing); 7] = [
        ("auto", |i, j| i == j),
        ("upper", |i, j| i < j),
        ("lower", |i, j| i > j),
        ("auto/upper", |i, j| i <= j),
        ("auto/lower", |i, j| i >= j),
        ("first", |i, _| i == 0),
        ("full", |_, _| true),
    ];
    let (intervals @ [every, lags, frequency], words) = (intervals(args)?, references(args)?);
    let (mut pairing, mut prefactor) = (PAIRINGS[0].1, 1.0);
    let Common { memory, start, ledger } = Common::parse(args, &["type", "prefactor"], |keyword, args| {
        match keyword {
            "type" => pairing = args.choice("type of correlation", &PAIRINGS)?,
            _ => prefactor = args.number("the prefactor")?,
        }
        Ok(())
    })?;
    ensure!(
        memory.is_running() || !memory.spans_results(),
        "`ave/correlate` takes `ave one` or `ave running`"
    );
    Windows::new(every, if memory.is_running() { 1 } else { lags - 1 }, frequency)?;
    Ok(Box::new(move |session, id, _| {
        let columns = Word::columns(&words, session, Wanted::Values)?;
        let fits = |count: usize| count as f64 * lags as f64 <= MAX_NUMBERS;
        let pairs = (columns.len() <= 1000).then(|| Correlation::pairs(columns.len(), pairing));
        let pairs = pairs.filter(|pairs| fits(pairs.len() + columns.len()));
        let pairs =
            pairs.ok_or_else(|| error!("the correlations would take more than {MAX_NUMBERS:e} numbers"))?;
        let products: String =
            pairs.iter().map(|&[i, j]| format!(" {}*{}", columns[i].title, columns[j].title)).collect();
        let heading = [
            format!("# Time-correlated data for fix {id}"),
            "# Timestep Number-of-time-windows".to_owned(),
            format!("# Index TimeDelta Ncount{products}"),
        ];
        let inputs = formulas(&columns, session, false)?;
        let mut correlation =
            Correlation::new(intervals, inputs, pairs, ledger.open(&*session.files, &heading)?);
        (correlation.start, correlation.running, correlation.prefactor) =
            (start, memory.is_running(), prefactor);
        Ok(Box::new(correlation))
    }))
}

pub(super) fn profile(args: &mut Args<'_>) -> Result<MakeRecorder> {
    const OF_CHUNKS: [(&str, Profiled); 3] = [
        ("density/number", Profiled::NumberDensity),
        ("density/mass", Profiled::MassDensity),
        ("temp", Profiled::Temperature),
    ];
    fn of_chunks(word: &str) -> Option<Profiled> {
        OF_CHUNKS.into_iter().find(|(name, _)| *name == word).map(|(_, value)| value)
    }
    let named = |word: &str| {
        let stand_in = || Column { title: word.to_owned(), is_whole: false, value: Expr::name("mass") };
        of_chunks(word).map(|_| stand_in()).or(Column::attribute(word))
    };
    let (windows, compute) = (windows(args)?, args.text("a `chunk/atom`'s id")?);
    ensure!(!is_reference(&compute), "name the `chunk/atom` compute by its id alone, without c_");
    let words = Word::parse_several(args, "a value, such as temp, vx or c_ID", named)?;
    let (mut norm, mut bias, mut freedom) = (Norm::All, None, [None; 2]);
    let common = Common::parse(args, &["norm", "bias", "adof", "cdof"], |keyword, args| {
        match keyword {
            "norm" => {
                norm = args
                    .choice("norm", &[("all", Norm::All), ("sample", Norm::Sample), ("none", Norm::None)])?
            }
            "bias" => bias = Some(args.text("a temperature's id")?),
            _ => freedom[usize::from(keyword == "cdof")] = Some(args.number("the degrees of freedom")?),
        }
        Ok(())
    })?;
    Ok(Box::new(move |session, id, group| {
        let sources = (compute, bias);
        let (chunks, bias) = ProfileSettings::look_up(&session.names, &sources)?;
        let columns = Word::columns(&words, session, Wanted::Values)?;
        let value =
            |(column, formula): (&Column, _)| of_chunks(&column.title).unwrap_or(Profiled::Value(formula));
        let values = columns.iter().zip(formulas(&columns, session, true)?).map(value).collect();
        let coordinates: String = (1..=chunks.dimensions()).map(|axis| format!(" Coord{axis}")).collect();
        let heading = [
            format!("# Chunk-averaged data for fix {id} and group {group}"),
            "# Timestep Number-of-chunks Total-count".to_owned(),
            format!(
                "# Chunk{}{coordinates} Ncount{}",
                if chunks.compresses { " OrigID" } else { "" },
                titles(&columns)
            ),
        ];
        let settings = ProfileSettings {
            group: session.model.group(group)?,
            sources,
            chunks,
            values,
            norm,
            bias,
            freedom: [
                freedom[0].unwrap_or(session.names.surroundings.dimension as f64),
                freedom[1].unwrap_or(0.0),
            ],
        };
        Ok(Box::new(Profile::new(common.open(session, windows, &heading)?, settings)))
    }))
}

pub(super) fn histogram(args: &mut Args<'_>, is_weighted: bool) -> Result<MakeRecorder> {
    let (windows, bounds) =
        (windows(args)?, [args.number("the lower bound")?, args.number("the upper bound")?]);
    let bins = args.integer("the number of bins", 1..=1_000_000)?;
    ensure!(bounds[0] < bounds[1], "the lower bound must be under the upper one");
    let words = Word::parse_several(args, "a value, such as vx or c_ID", Column::attribute)?;
    let (mut beyond, mut takes_vectors) = (Beyond::Ignored, false);
    let common = Common::parse(args, &["mode", "beyond", "kind"], |keyword, args| {
        match keyword {
            "mode" => takes_vectors = args.choice("mode", &[("scalar", false), ("vector", true)])?,
            "beyond" => {
                beyond = args.choice(
                    "value of `beyond`",
                    &[("ignore", Beyond::Ignored), ("end", Beyond::End), ("extra", Beyond::Extra)],
                )?
            }
            _ => args.setting("kind of values", &["global", "peratom"], None)?,
        }
        Ok(())
    })?;
    Ok(Box::new(move |session, id, group| {
        let of_arrays = |word: &Word| matches!(word, Word::Several(_, reference, _) if shape(reference, session).is_ok_and(|shape| shape.per_atom.is_none()));
        let wanted =
            if takes_vectors && words.iter().any(of_arrays) { Wanted::Vectors } else { Wanted::Values };
        let values: Vec<_> =
            Word::columns(&words, session, wanted)?.into_iter().map(|column| column.value).collect();
        let inputs = match (is_weighted, &values[..]) {
            (false, _) => values.into_iter().map(|value| [value, 1.0.into()]).collect(),
            (true, [value, weight]) => vec![[value.clone(), weight.clone()]],
            (true, _) => {
                return Err(error!("`ave/histo/weight` takes two values: what is counted, and its weight"));
            }
        };
        let heading = [
            format!("# Histogrammed data for fix {id}"),
            "# TimeStep Number-of-bins Total-counts Missing-counts Min-value Max-value".to_owned(),
            "# Bin Coord Count Count/Total".to_owned(),
        ];
        let settings = HistogramSettings {
            group: session.model.group(group)?,
            bounds,
            bins,
            beyond,
            inputs,
            takes_vectors,
        };
        Ok(Box::new(Histogram::new(common.open(session, windows, &heading)?, settings)))
    }))
}

pub(super) fn series(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let (every, words) = (args.integer("the interval", 1..=i64::MAX)?, references(args)?);
    let most = args
        .keyword(&["nmax"])?
        .map_or(Ok(usize::MAX), |_| args.integer("the most values", 1..=usize::MAX))?;
    Ok(Box::new(move |session, id, _| {
        let inputs = formulas(&Word::columns(&words, session, Wanted::Values)?, session, false)?;
        Ok(Box::new(Series { id: id.to_owned(), every, inputs, most, taken: 0, latest: None }))
    }))
}

pub(super) fn print(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let (timetable, mut rest, mut pieces) = (args.timetable(1)?, args.word("a text")?, Vec::new());
    while let Some((before, reference, after)) = words::next_reference(rest)? {
        let value = match reference {
            Reference::Variable(name) => Piece::Variable(name.to_owned()),
            Reference::Immediate(text) => {
                immediate(text).map(|(expr, format)| Piece::Formula(expr, format))?
            }
        };
        pieces.extend([Piece::Text(before.to_owned()), value]);
        rest = after;
    }
    pieces.push(Piece::Text(rest.to_owned()));
    let (mut ledger, mut shown) = (LedgerSettings::default(), true);
    while let Some(keyword) = args.keyword(&["file", "append", "screen", "title"])? {
        match keyword {
            "screen" => shown = args.flag(keyword)?,
            "title" => ledger.titles[0] = Some(args.text("a title")?),
            _ => (ledger.path, ledger.append) = (Some(args.text("a file")?), keyword == "append"),
        }
    }
    Ok(Box::new(move |session, id, _| {
        let ledger = ledger.open(&*session.files, &[format!("# Fix print output for fix {id}")])?;
        Ok(Box::new(Print { timetable, pieces, ledger, shown }))
    }))
}

pub(super) fn halt(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let every = args.integer("the interval", 1..=i64::MAX)?;
    let value = match args.peek().and_then(|word| word.strip_prefix("v_")) {
        Some(_) => args.value("the value to watch")?,
        None => args.one_of("value to watch (or v_name)", &["tlimit"]).map(|_| Expr::name("cpu"))?,
    };
    let comparison =
        (args.one_of("comparison", &["<", "<=", ">", ">=", "==", "!=", "|^"])?, args.number("the limit")?);
    let (mut ending, mut says_so) = (Ending::Soft, true);
    while let Some(keyword) = args.keyword(&["error", "message"])? {
        match keyword {
            "error" => {
                ending = args.choice(
                    "value of `error`",
                    &[("hard", Ending::Hard), ("soft", Ending::Soft), ("continue", Ending::Continue)],
                )?
            }
            _ => says_so = args.flag(keyword)?,
        }
    }
    Ok(Box::new(move |_, id, _| {
        Ok(Box::new(Halt { id: id.to_owned(), every, value, comparison, ending, says_so, is_met: false }))
    }))
}

/// `fix balance` only steers LAMMPS's own parallelism, so it is a `fix print` that is never due.
pub(super) fn balance(args: &mut Args<'_>) -> Result<MakeRecorder> {
    args.rest();
    Ok(Box::new(|session, _, _| {
        let ledger = LedgerSettings::default().open(&*session.files, &[])?;
        Ok(Box::new(Print { timetable: Default::default(), pieces: Vec::new(), ledger, shown: false }))
    }))
}
