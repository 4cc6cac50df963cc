//! `moissan plot`.

use std::io::Write;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::picture::{Drawing, Drawn, Format};
use crate::error::{Result, ensure, error};
use crate::io::tables::{self, Table};
use crate::measure::Keyword;
use crate::text::{Disk, Output, Reader, general};

const PANEL: [u32; 2] = [860, 220];
const MAX_PANELS: usize = 100;
/// A longer line is thinned to the extremes of half as many stretches.
const MAX_POINTS: usize = 4000;
const INK: RGBColor = RGBColor(0x1f, 0x6f, 0xc4);

type Line = Vec<(f64, f64)>;

pub(super) fn plot(path: &str, columns: &[String], across: Option<&str>, output: Option<&str>) -> Result<()> {
    let tables = tables::read(&mut Reader::open(&Disk, path)?)?;
    let mut wanted = Vec::new();
    for name in columns.iter().flat_map(|names| names.split(',')) {
        wanted.push(title_of(name, &tables, path)?);
    }
    let across =
        across.map_or(Ok(tables[tables.len() - 1].argument()), |name| title_of(name, &tables, path))?;
    for title in tables.iter().flat_map(Table::values).filter(|&title| columns.is_empty() && title != across)
    {
        wanted.extend((!wanted.contains(&title)).then_some(title));
    }
    let mut panels: Vec<_> = wanted.into_iter().map(|title| (title, lines(&tables, across, title))).collect();
    panels.retain(|(_, lines)| !lines.is_empty());
    ensure!(!panels.is_empty(), "{path} has nothing to draw against {across}");
    ensure!(
        panels.len() <= MAX_PANELS,
        "{path} has {} columns: name up to {MAX_PANELS} of them",
        panels.len()
    );

    let (default, mut screen) = (format!("{path}.svg"), std::io::stdout());
    let output = output.unwrap_or(&default);
    let picture = Format::of(output)?
        .encode(&Plot { across, panels })
        .map_err(|why| error!("cannot draw {path}: {why}"))?;
    match output {
        "-" => screen.write_all(&picture),
        output => {
            Output::replace(&Disk, output, |file| file.write_all(&picture))?;
            writeln!(screen, "Wrote {output}")
        }
    }
    .map_err(|why| error!("cannot write to the screen: {why}"))
}

/// A column can be named by its title, in any case, or by its thermo keyword.
fn title_of<'a>(name: &str, tables: &'a [Table], path: &str) -> Result<&'a str> {
    let titles = || tables.iter().flat_map(|table| &table.titles).map(String::as_str);
    let heading = Keyword::named(name).map_or(name, |keyword| keyword.title);
    let found =
        titles().find(|&title| title == name).or(titles().find(|title| title.eq_ignore_ascii_case(heading)));
    let distinct: std::collections::BTreeSet<_> = titles().collect();
    found.ok_or_else(|| error!("{path} has no column `{name}`").suggest(name, distinct))
}

/// A line for each table that has both columns.
fn lines(tables: &[Table], across: &str, up: &str) -> Vec<Line> {
    let line = |table: &Table| {
        let [x, y] = [across, up].map(|wanted| table.titles.iter().position(|title| title == wanted));
        let (x, y) = x.zip(y)?;
        let points = table.rows.iter().map(|row| (row[x], row[y]));
        Some(thinned(points.filter(|(x, y)| x.abs() < 1e300 && y.abs() < 1e300).collect()))
    };
    tables.iter().filter_map(line).filter(|line| !line.is_empty()).collect()
}

fn thinned(line: Line) -> Line {
    if line.len() <= MAX_POINTS {
        return line;
    }
    let extremes = |stretch: &[(f64, f64)]| {
        let by_height = |a: &usize, b: &usize| stretch[*a].1.total_cmp(&stretch[*b].1);
        let mut places = [(0..stretch.len()).min_by(by_height), (0..stretch.len()).max_by(by_height)];
        places.sort_unstable();
        places.map(|place| stretch[place.unwrap_or(0)])
    };
    line.chunks(line.len().div_ceil(MAX_POINTS / 2)).flat_map(extremes).collect()
}

/// The range of some values, with a margin, and the digits that tell its ticks apart.
fn axis(values: impl Iterator<Item = f64> + Clone, margin: f64) -> (Range<f64>, usize) {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
    let size = low.abs().max(high.abs());
    let margin =
        if high - low > 1e-13 * size.max(1e-200) { margin * (high - low) } else { 0.01 * size.max(1.0) };
    let digits = (size / (high - low + margin)).log10().max(0.0) as usize + 4;
    (low - margin..high + margin, digits.max(7))
}

struct Plot<'a> {
    /// The title of the horizontal axis.
    across: &'a str,
    /// Each with its title.
    panels: Vec<(&'a str, Vec<Line>)>,
}

impl Drawing for Plot<'_> {
    fn size(&self) -> (u32, u32) {
        (PANEL[0], PANEL[1] * self.panels.len() as u32)
    }

    fn draw<B: DrawingBackend<ErrorType: 'static>>(&self, page: DrawingArea<B, Shift>) -> Drawn<()> {
        let (across, panels) = (self.across, &self.panels);
        page.fill(&WHITE)?;
        let (x_range, x_digits) =
            axis(panels.iter().flat_map(|(_, lines)| lines).flatten().map(|point| point.0), 0.0);
        for (area, (title, lines)) in page.split_evenly((panels.len(), 1)).iter().zip(panels) {
            let (y_range, y_digits) = axis(lines.iter().flatten().map(|point| point.1), 0.06);
            let mut chart = ChartBuilder::on(area)
                .margin(10)
                .margin_right(36)
                .x_label_area_size(42)
                .y_label_area_size(105)
                .build_cartesian_2d(x_range.clone(), y_range)?;
            // Adding zero turns −0 into 0.
            chart
                .configure_mesh()
                .x_desc(across)
                .y_desc(*title)
                .x_label_formatter(&|value| general(value + 0.0, x_digits))
                .y_label_formatter(&|value| general(value + 0.0, y_digits))
                .y_labels(6)
                .max_light_lines(0)
                .bold_line_style(BLACK.mix(0.08))
                .label_style(("sans-serif", 15))
                .axis_desc_style(("sans-serif", 17))
                .draw()?;
            for line in lines {
                let dot = if line.len() == 1 { 3 } else { 0 };
                chart.draw_series(
                    LineSeries::new(line.iter().copied(), INK.filled().stroke_width(2)).point_size(dot),
                )?;
            }
        }
        Ok(page.present()?)
    }
}
