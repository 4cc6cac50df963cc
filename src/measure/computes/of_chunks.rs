//! The computes with a row for each chunk, such as `com/chunk`. The host works them out from all the atoms.

use std::sync::{Arc, OnceLock};

use glam::DVec3;

use super::{Chunks, OnHost};
use crate::error::{Result, ensure};
use crate::expr::{Expr, Reference, Source};
use crate::measure::{Reading, Scope, Shape};
use crate::system::{Atom, ColumnId, Group, outer};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OfChunks {
    Centre,
    Velocity,
    /// The radius of gyration, or its tensor.
    Gyration {
        as_tensor: bool,
    },
    /// The square of each component of the centre's displacement, and their sum.
    Displacement,
    Properties(Vec<Property>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Property {
    Count,
    /// Its number before empty chunks were left out.
    Id,
    Coordinate(usize),
}

impl OfChunks {
    fn width(&self) -> usize {
        match self {
            Self::Centre | Self::Velocity => 3,
            Self::Gyration { as_tensor } => {
                if *as_tensor {
                    6
                } else {
                    1
                }
            }
            Self::Displacement => 4,
            Self::Properties(properties) => properties.len(),
        }
    }

    /// `first` keeps the centres of the first reading.
    fn rows(
        &self,
        group: Group,
        chunks: &Chunks,
        first: &OnceLock<Vec<DVec3>>,
        scope: &Scope<'_>,
    ) -> Result<Vec<Vec<f64>>> {
        let (system, layout) = (scope.system()?, chunks.layout(scope)?);
        let (atoms, mut members) = (system.indices(group), vec![Vec::new(); layout.count]);
        for (&atom, chunk) in
            atoms.iter().zip(chunks.assign(&layout, scope, &atoms)?).filter(|&(_, chunk)| chunk >= 1.0)
        {
            members
                .get_mut(chunk as usize - 1)
                .into_iter()
                .for_each(|members| members.push(&system.atoms[atom]));
        }
        let mass = |members: &[&Atom]| {
            members.iter().map(|atom| system.mass(atom)).sum::<f64>().max(f64::MIN_POSITIVE)
        };
        let mean = |members: &[&Atom], of: &dyn Fn(&Atom) -> DVec3| {
            members.iter().map(|atom| system.mass(atom) * of(atom)).sum::<DVec3>() / mass(members)
        };
        let centres: Vec<_> =
            members.iter().map(|members| mean(members, &|atom| system.unwrapped(atom))).collect();
        let first =
            if *self == Self::Displacement { first.get_or_init(|| centres.clone()) } else { &centres };
        ensure!(
            first.len() == centres.len(),
            "there were {} chunks at first, and there are {} now",
            first.len(),
            centres.len()
        );
        let row = |(chunk, members): (usize, &Vec<&Atom>)| match self {
            Self::Centre => centres[chunk].to_array().into(),
            Self::Velocity => mean(members, &|atom| atom.velocity).to_array().into(),
            Self::Gyration { as_tensor } => {
                let moments = |atom: &Atom| {
                    outer(system.unwrapped(atom) - centres[chunk], system.unwrapped(atom) - centres[chunk])
                };
                let [diagonal, shear] =
                    [0, 3].map(|first| mean(members, &|atom| DVec3::from_slice(&moments(atom)[first..])));
                if *as_tensor {
                    [diagonal.to_array(), shear.to_array()].concat()
                } else {
                    vec![diagonal.element_sum().sqrt()]
                }
            }
            Self::Displacement => {
                let squares = (centres[chunk] - first[chunk]).powf(2.0);
                squares.extend(squares.element_sum()).to_array().into()
            }
            Self::Properties(properties) => {
                let value = |property: &Property| match *property {
                    Property::Count => members.len() as f64,
                    Property::Id => layout.original_id(chunk) as f64,
                    Property::Coordinate(axis) => layout.coordinates(chunk).get(axis).copied().unwrap_or(0.0),
                };
                properties.iter().map(value).collect()
            }
        };
        Ok(members.iter().enumerate().map(row).collect())
    }
}

impl OnHost {
    /// For the `chunk/atom` compute with an id. One value for each chunk is a vector, and several are an array.
    pub fn of_chunks(group: Group, id: String, what: OfChunks, stored: Option<ColumnId>) -> Self {
        let (width, first) = (what.width(), Arc::new(OnceLock::new()));
        let origins = (what == OfChunks::Displacement).then(|| first.clone());
        let shape = if width == 1 {
            Shape { vector: 1, ..Shape::default() }
        } else {
            Shape { array: [1, width], ..Shape::default() }
        };
        let chunks =
            Expr::Reference(Reference { source: Source::Compute, id: id.clone(), indices: Vec::new() });
        let compute =
            Self::new(group, Shape { varies: true, ..shape }, vec![chunks], move |inputs, scope| {
                let table = || {
                    let rows = what.rows(group, scope.names.chunks(&id)?, &first, scope)?;
                    Ok((0..width).map(|column| rows.iter().map(|row| row[column]).collect()).collect())
                };
                let mut columns = scope.view()?.sample.derived.get(inputs, table)?.to_vec();
                Ok(if width == 1 {
                    Reading { vector: columns.remove(0), ..Reading::default() }
                } else {
                    Reading { columns, is_open_ended: true, ..Reading::default() }
                })
            });
        Self { origins, stored, ..compute }
    }
}
