//! The table that `neb` prints, in LAMMPS's columns.

use std::ops::Neg;

use glam::DVec3;

use crate::minimize::band::{cosine, norm};
use crate::text::general;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verbosity {
    Terse,
    Default,
    Verbose,
}

/// What the table shows of one image.
pub(crate) struct ImageRow {
    pub energy: f64,
    /// Its distance from the image before.
    pub spacing: f64,
    /// As they are before the band's part, on the atoms of the springs' group.
    pub true_forces: Vec<DVec3>,
    /// With the band's part: the length of the vector of all, and its largest component.
    pub forces: [f64; 2],
    /// The cosines of the path's angle at it, and of that between its tangent and its true force.
    pub cosines: [Option<f64>; 2],
}

/// The highest image, and the first of those if several are as high.
pub(crate) fn highest(images: &[ImageRow]) -> usize {
    (0..images.len())
        .fold(0, |top, image| if images[image].energy > images[top].energy { image } else { top })
}

pub(crate) fn heading(images: usize, verbosity: Verbosity) -> String {
    let common = ["MaxReplicaForce", "MaxAtomForce", "GradV0", "GradV1", "GradVc", "EBF", "EBR", "RDT"];
    let of_each = |names: &'static [&str], width: usize| {
        (1..=images).flat_map(move |image| {
            names.iter().map(move |name| format!("{:^width$}", format!("{name}{image}")))
        })
    };
    let mut cells = vec![format!("{:^12}", "Step")];
    cells.extend(common.map(|name| format!("{name:^14}")));
    if verbosity != Verbosity::Terse {
        cells.extend(of_each(&["RD", "PE"], 14));
    }
    if verbosity == Verbosity::Verbose {
        cells.extend(of_each(
            &["pathangle", "angletangrad", "anglegrad", "gradV", "RepForce", "MaxAtomForce"],
            12,
        ));
    }
    cells.join(" ").trim_end().to_owned()
}

/// Energies are shown over `divisor`.
pub(crate) fn row(
    step: i64,
    divisor: f64,
    images: &[ImageRow],
    climber: Option<usize>,
    verbosity: Verbosity,
) -> String {
    let (first, last, top) =
        (&images[0], &images[images.len() - 1], &images[climber.unwrap_or_else(|| highest(images))]);
    let most = |which: usize| images.iter().map(|image| image.forces[which]).fold(0.0, f64::max);
    let length: f64 = images.iter().map(|image| image.spacing).sum();
    let mut numbers = vec![most(0), most(1).powi(2)];
    numbers.extend([first, last, top].map(|image| norm(&image.true_forces)));
    numbers.extend([(top.energy - first.energy) / divisor, (top.energy - last.energy) / divisor, length]);
    let mut come = 0.0;
    for image in images.iter().filter(|_| verbosity != Verbosity::Terse) {
        come += image.spacing;
        numbers.extend([if length > 0.0 { come / length } else { 0.0 }, image.energy / divisor]);
    }
    let mut cells = vec![format!("{step:10}  ")];
    cells.extend(numbers.into_iter().map(|number| format!("{:<14}", general(number, 8))));
    for (number, image) in images.iter().enumerate().filter(|_| verbosity == Verbosity::Verbose) {
        let with_next = images.get(number + 1).and_then(|next| cosine(&image.true_forces, &next.true_forces));
        // LAMMPS prints the supplements of the two angles with a force.
        let angles = [image.cosines[0], image.cosines[1].map(Neg::neg), with_next.map(Neg::neg)]
            .map(|cosine| cosine.map(|of| libm::acos(of).to_degrees()));
        let sizes = [norm(&image.true_forces), image.forces[0], image.forces[1].powi(2)].map(Some);
        let shown = angles
            .into_iter()
            .chain(sizes)
            .map(|value| value.map_or("nan".into(), |value| general(value, 5)));
        cells.extend(shown.map(|text| format!("{text:<12}")));
    }
    cells.join(" ").trim_end().to_owned()
}
