//! `chunk/atom`: dividing the atoms by type, or by layers along up to three axes.

use crate::error::{Result, ensure};
use crate::expr::{Expr, OfAtom};
use crate::measure::{Compute, Scope, Shape};
use crate::system::{AXES, Cell, ColumnId, Group};

const MAX_CHUNKS: f64 = 1e7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    /// At a share of the way from the lower bound to the upper.
    Share(f64),
    At(f64),
}

/// Layers along one axis, in box units or as fractions of the cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layers {
    pub axis: usize,
    pub origin: Origin,
    pub thickness: f64,
    /// In place of the cell's faces.
    pub bounds: [Option<f64>; 2],
}

#[derive(Clone)]
pub(crate) struct Chunks {
    pub group: Group,
    pub region: Option<String>,
    /// None for a chunk for each type.
    pub layers: Vec<Layers>,
    /// Whether the layers are fractions of the cell.
    pub reduced: bool,
    /// Whether an atom beyond the layers is left out, rather than given to the nearest. By default it is where a bound
    /// was given.
    pub discard: Option<bool>,
    /// The cell that the layers stay laid out for.
    pub frozen: Option<Cell>,
    /// The chunk that each atom stays in.
    pub assigned: Option<ColumnId>,
}

/// The chunks for one cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub count: usize,
    /// For each of the layers: where the first starts, their thickness and their number.
    grids: Vec<(f64, f64, usize)>,
}

impl Layout {
    /// The middle of a chunk that is counted from 0. The last axis counts fastest.
    pub fn coordinates(&self, chunk: usize) -> Vec<f64> {
        let mut stride = self.count;
        let middle = |&(start, thickness, count): &(f64, f64, usize)| {
            stride /= count;
            start + ((chunk / stride % count) as f64 + 0.5) * thickness
        };
        self.grids.iter().map(middle).collect()
    }
}

impl Chunks {
    /// Whether [`Self::layout`] depends on the cell.
    pub fn follows_cell(&self) -> bool {
        !self.layers.is_empty() && !self.reduced && self.frozen.is_none()
    }

    pub fn layout(&self, types: usize, cell: &Cell) -> Result<Layout> {
        let cell = self.frozen.as_ref().unwrap_or(cell);
        ensure!(
            self.layers.is_empty() || self.reduced || !cell.triclinic,
            "in a triclinic box, `chunk/atom` needs `units reduced`"
        );
        let (mut grids, mut total) = (Vec::new(), if self.layers.is_empty() { types as f64 } else { 1.0 });
        for &Layers { axis, origin, thickness, bounds } in &self.layers {
            let faces = if self.reduced { [0.0, 1.0] } else { [cell.lo[axis], cell.hi[axis]] };
            let [low, high] = [0, 1].map(|side| bounds[side].unwrap_or(faces[side]));
            ensure!(low < high, "the chunks' bounds along {} leave no room", AXES[axis]);
            let origin = match origin {
                Origin::Share(share) => low + share * (high - low),
                Origin::At(place) => place,
            };
            // A bound within rounding of a layer's edge makes no further layer.
            let first = ((low - origin) / thickness + 1e-9).floor();
            let count = (((high - origin) / thickness - 1e-9).ceil() - first).max(1.0);
            total *= count;
            grids.push((origin + first * thickness, thickness, count as usize));
        }
        ensure!(total <= MAX_CHUNKS, "that makes {total:.3e} chunks, and the limit is {MAX_CHUNKS:e}");
        Ok(Layout { count: total as usize, grids })
    }

    pub fn volume(&self, cell: &Cell) -> f64 {
        let share =
            |layers: &Layers| layers.thickness / if self.reduced { 1.0 } else { cell.lengths()[layers.axis] };
        cell.volume() * self.layers.iter().map(share).product::<f64>()
    }

    /// Each atom's chunk, counted from 1, or 0 for none.
    pub fn formula(&self, layout: &Layout) -> Expr {
        if let Some(assigned) = self.assigned {
            return OfAtom::Stored(assigned, 0).into();
        }
        let (mut chunk, mut tests) = (Expr::Number(0.0), Vec::new());
        for (layers, &(start, thickness, count)) in self.layers.iter().zip(&layout.grids) {
            let place = Expr::name(format!("{}{}", AXES[layers.axis], if self.reduced { "s" } else { "" }));
            let (layer, last) =
                (Expr::call("floor", [(place - start) * thickness.recip()]), count as f64 - 1.0);
            let [below, above] =
                [("<", 0.0), (">", last)].map(|(sign, end)| Expr::call(sign, [layer.clone(), end.into()]));
            for (beyond, bound) in [&below, &above].into_iter().zip(layers.bounds) {
                tests.extend(
                    self.discard.unwrap_or(bound.is_some()).then(|| Expr::Number(1.0) - beyond.clone()),
                );
            }
            let nearest = Expr::call(
                "ternary",
                [below, 0.0.into(), Expr::call("ternary", [above, last.into(), layer])],
            );
            chunk = chunk * count as f64 + nearest;
        }
        let chunk = if self.layers.is_empty() { Expr::name("type") } else { chunk + 1.0 };
        tests.extend(self.region.clone().map(|region| Expr::Query("rmask".into(), vec![region])));
        tests.into_iter().fold(chunk, |chunk, test| chunk * test).within(self.group)
    }
}

impl Compute for Chunks {
    fn group(&self) -> Group {
        self.group
    }

    fn shape(&self) -> Shape {
        Shape::per_atom(0)
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let system = scope.system()?;
        let formula = self.formula(&self.layout(system.types(), &system.cell)?);
        Ok(vec![scope.for_atoms(&formula, &system.indices(Group::ALL))?])
    }

    fn stored(&self) -> Option<ColumnId> {
        self.assigned
    }

    fn as_chunks(&self) -> Option<&Chunks> {
        Some(self)
    }
}
