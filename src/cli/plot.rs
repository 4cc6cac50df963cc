//! `moissan plot`: which lines it draws of which files. `chart.rs` draws them.

use std::collections::BTreeMap;
use std::io::Write;

use super::chart::{Chart, Ink, Line, Panel, Series};
use super::picture::Format;
use crate::error::{Result, ensure, error};
use crate::io::tables::{self, Table};
use crate::measure::Keyword;
use crate::text::{Disk, Files, Output, Reader};

const MAX_PANELS: usize = 100;
/// A longer line is thinned to the extremes of half as many stretches. Many logs share `MAX_POINTS_IN_ALL`.
const MAX_POINTS: usize = 4000;
const MAX_POINTS_IN_ALL: usize = 40_000;

/// What the command line asks for.
pub(super) struct Request<'a> {
    pub file: &'a str,
    /// More files, and the columns.
    pub words: &'a [String],
    pub across: Option<&'a str>,
    pub mean: bool,
    pub output: Option<&'a str>,
}

/// A file's name, and its tables.
type Source<'a> = (&'a str, Vec<Table>);

pub(super) fn plot(request: &Request<'_>) -> Result<()> {
    let path = request.file;
    let read = |path| Ok((path, tables::read(&mut Reader::open(&Disk, path)?)?));
    let first: Source<'_> = read(path)?;
    let (others, columns): (Vec<_>, Vec<_>) = (request.words.iter().map(String::as_str))
        .partition(|word| Disk.is_file(word) && word.split(',').any(|name| title_of(name, &first).is_err()));
    let sources = [Ok(first)].into_iter().chain(others.into_iter().map(read)).collect::<Result<Vec<_>>>()?;
    ensure!(!request.mean || sources.len() > 1, "`--mean` needs two files or more");
    let is_default = columns.is_empty() && request.across.is_none() && !request.mean;
    let chart = match paths(&sources).filter(|_| is_default) {
        Some(chart) => chart,
        None => of_columns(&sources, &columns, request)?,
    };

    let (default, mut screen) = (format!("{path}.svg"), std::io::stdout());
    let output = request.output.unwrap_or(&default);
    let picture = Format::of(output)?.encode(&chart).map_err(|why| error!("cannot draw {path}: {why}"))?;
    match output {
        "-" => screen.write_all(&picture),
        output => {
            Output::replace(&Disk, output, |file| file.write_all(&picture))?;
            writeln!(screen, "Wrote {output}")
        }
    }
    .map_err(|why| error!("cannot write to the screen: {why}"))
}

/// A panel for each of some columns, or by default for all of the first file's.
fn of_columns<'a>(sources: &'a [Source<'a>], columns: &[&str], request: &Request<'_>) -> Result<Chart<'a>> {
    let first @ (path, tables) = &sources[0];
    let mut wanted = Vec::new();
    for name in columns.iter().flat_map(|names| names.split(',')) {
        wanted.push(title_of(name, first)?);
    }
    let across =
        request.across.map_or(Ok(tables[tables.len() - 1].argument()), |name| title_of(name, first))?;
    for title in tables.iter().flat_map(Table::values).filter(|&title| columns.is_empty() && title != across)
    {
        wanted.extend((!wanted.contains(&title)).then_some(title));
    }
    let most = (MAX_POINTS_IN_ALL / sources.len()).clamp(100, MAX_POINTS);
    let panel = |title| {
        let of_source = |(number, (path, tables)): (usize, &'a Source<'a>)| {
            let lines = tables
                .iter()
                .map(|table| thinned(points(table, across, title).map(|(_, point)| point).collect(), most));
            let ink = if request.mean { Ink::Faint } else { Ink::Numbered(number) };
            let label = (sources.len() > 1 && !request.mean).then(|| path.to_string());
            Series { label, ink, lines: lines.filter(|line| !line.is_empty()).collect(), ..Series::default() }
        };
        let mut series: Vec<_> = sources.iter().enumerate().map(of_source).collect();
        series.extend(request.mean.then(|| mean(sources, across, title)));
        series.retain(|series| !series.lines.is_empty());
        Panel { title, series }
    };
    let panels: Vec<_> = wanted.into_iter().map(panel).filter(|panel| !panel.series.is_empty()).collect();
    ensure!(!panels.is_empty(), "{path} has nothing to draw against {across}");
    ensure!(
        panels.len() <= MAX_PANELS,
        "{path} has {} columns: name up to {MAX_PANELS} of them",
        panels.len()
    );
    let has_mean = |panel: &Panel<'_>| panel.series.iter().any(|series| !series.bands.is_empty());
    ensure!(
        !request.mean || panels.iter().any(has_mean),
        "the files have no step in common to take a mean at"
    );
    Ok(Chart { across, panels })
}

/// A column can be named by its title, in any case, or by its thermo keyword.
fn title_of<'a>(name: &str, (path, tables): &'a Source<'_>) -> Result<&'a str> {
    let titles = || tables.iter().flat_map(|table| &table.titles).map(String::as_str);
    let heading = Keyword::named(name).map_or(name, |keyword| keyword.title);
    let found =
        titles().find(|&title| title == name).or(titles().find(|title| title.eq_ignore_ascii_case(heading)));
    let distinct: std::collections::BTreeSet<_> = titles().collect();
    found.ok_or_else(|| {
        let no_file = if name.contains(['.', '/']) { ", and there is no such file" } else { "" };
        error!("{path} has no column `{name}`{no_file}").suggest(name, distinct)
    })
}

/// The finite points of two columns, if a table has both, each with the value that its row is for, which is usually the step.
fn points(table: &Table, across: &str, up: &str) -> impl Iterator<Item = (f64, (f64, f64))> {
    let [key, x, y] = [table.argument(), across, up].map(|wanted| table.column(wanted));
    let points = table.rows.iter().filter_map(move |row| Some((row[key?], (row[x?], row[y?]))));
    points.filter(|(_, (x, y))| x.abs() < 1e300 && y.abs() < 1e300)
}

/// The mean of the files, and a band of one standard error about it. It pairs the files' runs in order, and has each step that two or more reach.
fn mean(sources: &[Source<'_>], across: &str, up: &str) -> Series {
    let mut series =
        Series { label: Some(format!("mean of {} ± standard error", sources.len())), ..Series::default() };
    for run in 0..sources.iter().map(|(_, tables)| tables.len()).max().unwrap_or(0) {
        let mut by_step = BTreeMap::<u64, Line>::new();
        for (step, point) in sources
            .iter()
            .filter_map(|(_, tables)| tables.get(run))
            .flat_map(|table| points(table, across, up))
        {
            by_step.entry(step.to_bits()).or_default().push(point);
        }
        let mut rows: Vec<_> = by_step.into_iter().filter(|(_, points)| points.len() > 1).collect();
        rows.sort_by(|(one, _), (other, _)| f64::from_bits(*one).total_cmp(&f64::from_bits(*other)));
        let spread = |(_, points): &(u64, Line)| {
            let count = points.len() as f64;
            let (x, y) = points.iter().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x / count, sum.1 + y / count));
            let squares: f64 = points.iter().map(|point| (point.1 - y).powi(2)).sum();
            (x, y, (squares / (count * (count - 1.0))).sqrt().min(1e300))
        };
        let rows: Vec<_> = rows.iter().map(spread).collect();
        let shifted =
            |by: f64| thinned(rows.iter().map(|&(x, y, error)| (x, y + by * error)).collect(), MAX_POINTS);
        if !rows.is_empty() {
            series.lines.push(shifted(0.0));
            series.bands.push(shifted(1.0).into_iter().chain(shifted(-1.0).into_iter().rev()).collect());
        }
    }
    series
}

/// If each file has the table of a `neb`: the energy along its latest path. One file also shows the path before an image climbed.
fn paths<'a>(sources: &[Source<'_>]) -> Option<Chart<'a>> {
    let path = |table: &Table| {
        let (row, first) = (table.rows.last()?, table.column("PE1")?);
        let image = |number: usize| {
            Some((
                row[table.column(&format!("RD{number}"))?],
                row[table.column(&format!("PE{number}"))?] - row[first],
            ))
        };
        Some((1..).map_while(image).collect::<Line>())
            .filter(|line| !line.is_empty() && line.iter().all(|(x, y)| (x + y).abs() < 1e300))
    };
    let mut series = Vec::new();
    for (number, (name, tables)) in sources.iter().enumerate() {
        let mut stages = tables.iter().rev().filter_map(path);
        let mut add = |label: String, ink, line| {
            series.push(Series {
                label: Some(label),
                ink,
                lines: vec![line],
                has_dots: true,
                ..Series::default()
            })
        };
        let last = stages.next()?;
        if let Some(before) = stages.next().filter(|_| sources.len() == 1) {
            add("before climbing".into(), Ink::Faint, before);
        }
        let barrier = last.iter().map(|&(_, energy)| energy).fold(0.0, f64::max);
        add(format!("{name}: barrier {}", crate::text::general(barrier, 4)), Ink::Numbered(number), last);
    }
    Some(Chart { across: "Reaction coordinate", panels: vec![Panel { title: "Energy", series }] })
}

fn thinned(line: Line, most: usize) -> Line {
    if line.len() <= most {
        return line;
    }
    let extremes = |stretch: &[(f64, f64)]| {
        let by_height = |a: &usize, b: &usize| stretch[*a].1.total_cmp(&stretch[*b].1);
        let mut places = [(0..stretch.len()).min_by(by_height), (0..stretch.len()).max_by(by_height)];
        places.sort_unstable();
        places.map(|place| stretch[place.unwrap_or(0)])
    };
    line.chunks(line.len().div_ceil(most / 2)).flat_map(extremes).collect()
}

#[cfg(test)]
#[test]
fn the_band_is_one_standard_error_wide_where_logs_share_a_step() {
    let log = |rows: &[[f64; 2]]| {
        (
            "log",
            vec![Table {
                titles: vec!["Step".into(), "Temp".into()],
                rows: rows.iter().map(|row| row.to_vec()).collect(),
            }],
        )
    };
    let logs = [log(&[[0.0, 1.0], [10.0, 2.0]]), log(&[[0.0, 1.0], [10.0, 6.0], [20.0, 9.0]])];
    let Series { lines, bands, .. } = mean(&logs, "Step", "Temp");
    assert_eq!(lines, [[(0.0, 1.0), (10.0, 4.0)]]);
    assert_eq!(bands, [[(0.0, 1.0), (10.0, 6.0), (10.0, 2.0), (0.0, 1.0)]]);
}
