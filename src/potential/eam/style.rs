//! The pair styles, and how files for single elements are combined.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::{Element, Grids, read_set};
use super::{EmbeddedAtom, Mapping};
use crate::error::{Result, bail, ensure, error};
use crate::potential::file::{MAX_ELEMENTS, kinds};
use crate::potential::spline::{MIN_POINTS, Spline, resampled};
use crate::potential::{Context, Modifiers, PairStyle, Potential, TypePairs, no_coefficients};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::potential) enum Format {
    /// A funcfl file for each element.
    Single,
    Alloy,
    FinnisSinclair,
    /// The same, with negative densities.
    Helium,
    /// That of `Alloy`, and then the tables of `adp`.
    Angular,
}

pub(in crate::potential) fn style(format: Format) -> Box<dyn PairStyle> {
    match format {
        Format::Single => Box::<Elements>::default(),
        _ => Box::new(Set { format, read: None }),
    }
}

struct Set {
    format: Format,
    read: Option<Arc<dyn Potential>>,
}

impl PairStyle for Set {
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        read_set(words, self.format, context).map(|read| self.read = Some(read))
    }

    fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        self.read.clone().ok_or_else(no_coefficients)
    }
}

/// For each atom type, its file's name and contents.
#[derive(Default)]
struct Elements(BTreeMap<usize, (String, Arc<Element>)>);

impl PairStyle for Elements {
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let &[first, second, file] = words else {
            bail!(
                "`pair_style eam` needs `pair_coeff I I FILE`; a file with several elements is for eam/alloy or eam/fs"
            )
        };
        let (first, second) = (kinds(first, context.types)?, kinds(second, context.types)?);
        let like = first.start.max(second.start)..first.end.min(second.end);
        ensure!(!like.is_empty(), "`pair_style eam` takes files only for like types, and mixes the rest");
        let element = Arc::new(Element::read(file, context)?);
        context.masses.extend(like.clone().map(|kind| (kind, element.mass)));
        context.pairs = like.clone().map(|kind| [kind; 2]).collect();
        self.0.extend(like.map(|kind| (kind, (file.to_owned(), element.clone()))));
        Ok(())
    }

    /// The files' tables are put on the coarsest of their grids, as far as the longest goes.
    fn potential(&self, acts: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let types = acts.types();
        if let Some(kind) = (0..types).find(|kind| acts.has_type(*kind) && !self.0.contains_key(kind)) {
            return Err(error!(
                "atom type {0} has no parameters: give them with `pair_coeff {0} {0} FILE`",
                kind + 1
            ));
        }
        let file_of = |kind| self.0.get(&kind).filter(|_| acts.has_type(kind)).map(|(file, _)| file.as_str());
        let mapping = Mapping::new((0..types).map(file_of), MAX_ELEMENTS)?;
        let of_file =
            |name: &String| self.0.values().find(|(file, _)| file == name).map(|(_, element)| element);
        let elements: Vec<_> = mapping.names.iter().filter_map(of_file).collect();
        let largest = |of: &dyn Fn(&Grids) -> f64| {
            elements.iter().map(|element| of(&element.grids)).fold(0.0, f64::max)
        };
        let shared = |grid: fn(&Grids) -> (f64, usize)| {
            let (spacing, end) = (
                largest(&|grids| grid(grids).0),
                largest(&|grids| grid(grids).0 * (grid(grids).1 - 1) as f64),
            );
            ((spacing, ((end / spacing).round() as usize).max(MIN_POINTS)), end)
        };
        let ((density, highest_density), (distance, _)) =
            (shared(|grids| grids.density), shared(|grids| grids.distance));
        let cutoff = largest(&|grids| grids.cutoff);
        Grids { density, distance, cutoff }.check_size(elements.len())?;

        let radial =
            |element: &Element, values: &[f64]| resampled(values, element.grids.distance.0, distance);
        let (mut embeddings, mut densities, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for centre in &elements {
            embeddings
                .push(Spline::new(density.0, &resampled(&centre.embedding, centre.grids.density.0, density)));
            for end in &elements {
                densities.push(Spline::new(distance.0, &radial(end, &end.density)));
                let charges = radial(centre, &centre.charge).into_iter().zip(radial(end, &end.charge));
                pairs.push(Spline::new(
                    distance.0,
                    &charges.map(|(one, other)| one * other).collect::<Vec<_>>(),
                ));
            }
        }
        Ok(Arc::new(EmbeddedAtom {
            mapping,
            cutoff,
            embeddings,
            highest_density,
            format: Format::Single,
            densities,
            pairs,
            kernels: Default::default(),
        }))
    }
}
