//! `chunk/atom`: dividing the atoms by a value such as their type, or by layers and shells.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{BVec3, DVec3};
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::expr::{Expr, OfAtom};
use crate::measure::{Compute, Reading, Scope, Shape};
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

/// Shells around a point, or rings around a line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shells {
    pub centre: DVec3,
    /// The axes along which the distance is measured.
    pub axes: BVec3,
    pub radii: [f64; 2],
    pub count: usize,
    /// Whether it is the distance of the nearest periodic image.
    pub wraps: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Chunks {
    pub group: Group,
    pub region: Option<String>,
    /// The formula that gives each atom's chunk. Without it, shells or layers, there is a chunk for each type.
    pub value: Option<Expr>,
    pub shells: Option<Shells>,
    pub layers: Vec<Layers>,
    /// Whether the layers are fractions of the cell.
    pub reduced: bool,
    /// Whether an atom beyond the chunks is left out, rather than given to the nearest. By default it is where a bound was given,
    /// and for a value.
    pub discard: Option<bool>,
    /// The most chunks, and whether there are always so many.
    pub limit: Option<(usize, bool)>,
    /// Whether empty chunks are left out, and the rest numbered anew.
    pub compresses: bool,
    /// Whether the chunks, and each atom's among them, are to stay as they are when the next run starts.
    pub once: [bool; 2],
    /// Those chunks, and the column with each atom's.
    pub frozen: Option<Layout>,
    pub assigned: Option<ColumnId>,
}

/// The chunks at one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub count: usize,
    /// For the shells and for each of the layers: where the first starts, their thickness and their number.
    grids: Vec<(f64, f64, usize)>,
    /// How many there are with the empty ones, and if those are left out, which remain, counted from 0.
    whole: usize,
    kept: Option<Arc<[usize]>>,
    /// The number of the first of them all. As in LAMMPS, a value of 0 makes a chunk where they are compressed.
    first_id: usize,
}

impl Layout {
    /// A chunk's place among all, the empty ones too. Both are counted from 0.
    fn original(&self, chunk: usize) -> usize {
        self.kept.as_ref().and_then(|kept| kept.get(chunk).copied()).unwrap_or(chunk)
    }

    /// The number that a chunk had before any were left out.
    pub fn original_id(&self, chunk: usize) -> usize {
        self.original(chunk) + self.first_id
    }

    /// The middle of a chunk that is counted from 0. The last axis counts fastest.
    pub fn coordinates(&self, chunk: usize) -> Vec<f64> {
        let (mut stride, chunk) = (self.whole, self.original(chunk));
        let middle = |&(start, thickness, count): &(f64, f64, usize)| {
            stride /= count;
            start + ((chunk / stride % count) as f64 + 0.5) * thickness
        };
        self.grids.iter().map(middle).collect()
    }
}

impl Shells {
    fn distance(&self, periodic: BVec3) -> Expr {
        let square = |axis: usize| {
            let (way, length) =
                (Expr::name(AXES[axis]) - self.centre[axis], Expr::name(format!("l{}", AXES[axis])));
            let periods = (self.wraps && periodic.test(axis))
                .then(|| Expr::call("round", [way.clone() / length.clone()]) * length);
            (way - Expr::sum(periods)).squared()
        };
        Expr::call("sqrt", [Expr::sum((0..3).filter(|&axis| self.axes.test(axis)).map(square))])
    }
}

impl Chunks {
    pub fn dimensions(&self) -> usize {
        usize::from(self.shells.is_some()) + self.layers.len()
    }

    /// Whether [`Self::layout`] depends on the cell.
    pub fn follows_cell(&self) -> bool {
        !self.layers.is_empty() && !self.reduced && self.frozen.is_none()
    }

    /// Whether it depends on the atoms.
    pub fn follows_atoms(&self) -> bool {
        self.frozen.is_none()
            && (self.compresses || (self.value.is_some() && !matches!(self.limit, Some((_, true)))))
    }

    /// Whether [`Self::formula`] gives the chunks as they are numbered in the end.
    pub fn has_formula(&self) -> bool {
        !self.compresses || self.assigned.is_some()
    }

    /// The layers and the shells, or else the types.
    pub fn grid(&self, types: usize, cell: &Cell) -> Result<Layout> {
        ensure!(
            self.layers.is_empty() || self.reduced || !cell.triclinic,
            "in a triclinic box, `chunk/atom` needs `units reduced`"
        );
        let radial =
            |&Shells { radii: [inner, outer], count, .. }| (inner, (outer - inner) / count as f64, count);
        let mut grids: Vec<_> = self.shells.iter().map(radial).collect();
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
            grids.push((origin + first * thickness, thickness, count as usize));
        }
        let total = if grids.is_empty() {
            types as f64
        } else {
            grids.iter().map(|&(.., count)| count as f64).product()
        };
        ensure!(total <= MAX_CHUNKS, "that makes {total:.3e} chunks, and the limit is {MAX_CHUNKS:e}");
        Ok(Layout {
            count: total as usize,
            whole: total as usize,
            grids,
            kept: None,
            first_id: usize::from(!self.compresses || self.value.is_none()),
        })
    }

    /// The scope needs atoms only if it [`Self::follows_atoms`].
    pub fn layout(&self, scope: &Scope<'_>) -> Result<Layout> {
        if let Some(frozen) = &self.frozen {
            return Ok(frozen.clone());
        }
        let view = scope.view()?;
        let mut layout = self.grid(view.system.types(), &view.sample.cell)?;
        if self.value.is_some() {
            layout.whole = u32::MAX as usize;
        }
        if self.follows_atoms() {
            let chunks = scope.for_atoms(
                &self.uncompressed(&layout, &view.sample.cell),
                &scope.system()?.indices(Group::ALL),
            )?;
            let mut used: Vec<_> =
                chunks.into_iter().filter_map(|chunk| (chunk as usize).checked_sub(1)).collect();
            used.sort_unstable();
            used.dedup();
            layout.count =
                if self.compresses { used.len() } else { used.last().map_or(0, |last| last + 1) }.max(1);
            layout.kept = self.compresses.then(|| used.into());
        }
        if let Some((most, is_exact)) = self.limit.filter(|_| layout.grids.is_empty()) {
            layout.count = if is_exact { most } else { layout.count.min(most) };
        }
        if layout.grids.is_empty() && !self.compresses {
            layout.whole = layout.count;
        }
        ensure!(
            layout.count as f64 <= MAX_CHUNKS,
            "that makes {} chunks, and the limit is {MAX_CHUNKS:e}",
            layout.count
        );
        Ok(layout)
    }

    /// That of a chunk that is counted from 0.
    pub fn volume(&self, layout: &Layout, chunk: usize, cell: &Cell) -> f64 {
        let share =
            |layers: &Layers| layers.thickness / if self.reduced { 1.0 } else { cell.lengths()[layers.axis] };
        let Some(Shells { axes, .. }) = self.shells else {
            return cell.volume() * self.layers.iter().map(share).product::<f64>();
        };
        let [inner, outer] = [-0.5, 0.5].map(|side| layout.coordinates(chunk)[0] + side * layout.grids[0].1);
        let across = if axes.all() {
            4.0 / 3.0 * (outer.powi(3) - inner.powi(3))
        } else {
            outer * outer - inner * inner
        };
        PI * across
            * self.layers.iter().map(|layers| share(layers) * cell.lengths()[layers.axis]).product::<f64>()
    }

    fn uncompressed(&self, layout: &Layout, cell: &Cell) -> Expr {
        let of_layers = self.layers.iter().map(|layers| {
            (
                Expr::name(format!("{}{}", AXES[layers.axis], if self.reduced { "s" } else { "" })),
                layers.bounds.map(|bound| bound.is_some()),
            )
        });
        let mut places: Vec<_> = self
            .shells
            .iter()
            .map(|shells| (shells.distance(cell.periodic()), [false; 2]))
            .chain(of_layers)
            .collect();
        let by_value = [(layout.first_id as f64, 1.0, layout.whole)];
        let grids = if places.is_empty() { &by_value[..] } else { &layout.grids };
        places
            .extend(places.is_empty().then(|| (self.value.clone().unwrap_or(Expr::name("type")), [true; 2])));
        let (mut chunk, mut tests) = (Expr::Number(0.0), Vec::new());
        for ((place, is_bounded), &(start, thickness, count)) in places.into_iter().zip(grids) {
            let (layer, last) =
                (Expr::call("floor", [(place - start) * thickness.recip()]), count as f64 - 1.0);
            let [below, above] =
                [("<", 0.0), (">", last)].map(|(sign, end)| Expr::call(sign, [layer.clone(), end.into()]));
            for (beyond, is_bounded) in [&below, &above].into_iter().zip(is_bounded) {
                tests.extend(self.discard.unwrap_or(is_bounded).then(|| Expr::Number(1.0) - beyond.clone()));
            }
            // As in LAMMPS, a value that is under 1 goes to the last chunk.
            let lowest =
                if layout.grids.is_empty() && layout.whole as f64 <= MAX_CHUNKS { last } else { 0.0 };
            let nearest = Expr::call(
                "ternary",
                [below, lowest.into(), Expr::call("ternary", [above, last.into(), layer])],
            );
            chunk = chunk * count as f64 + nearest;
        }
        tests.extend(self.region.clone().map(|region| Expr::Query("rmask".into(), vec![region])));
        tests.into_iter().fold(chunk + 1.0, |chunk, test| chunk * test).within(self.group)
    }

    /// Each atom's chunk, counted from 1, or 0 for none. See [`Self::has_formula`].
    pub fn formula(&self, layout: &Layout, cell: &Cell) -> Expr {
        self.assigned
            .map_or_else(|| self.uncompressed(layout, cell), |assigned| OfAtom::Stored(assigned, 0).into())
    }

    /// The chunks of the atoms at some places.
    pub fn assign(&self, layout: &Layout, scope: &Scope<'_>, atoms: &[usize]) -> Result<Vec<f64>> {
        let chunks = scope.for_atoms(&self.formula(layout, &scope.view()?.sample.cell), atoms)?;
        let Some(kept) = layout.kept.as_ref().filter(|_| self.assigned.is_none()) else { return Ok(chunks) };
        let renumbered =
            |chunk: f64| match (chunk as usize).checked_sub(1).map(|chunk| kept.binary_search(&chunk)) {
                Some(Ok(rank)) if rank < layout.count => rank + 1,
                Some(_) if self.discard == Some(false) => layout.count,
                _ => 0,
            };
        Ok(chunks.into_iter().map(|chunk| renumbered(chunk) as f64).collect())
    }
}

impl Compute for Chunks {
    fn group(&self) -> Group {
        self.group
    }

    /// Its scalar is the number of chunks.
    fn shape(&self) -> Shape {
        Shape { scalar: true, ..Shape::per_atom(0) }
    }

    fn inputs(&self) -> Option<Vec<Expr>> {
        Some(
            self.value
                .iter()
                .cloned()
                .chain(self.region.clone().map(|region| Expr::Query("rmask".into(), vec![region])))
                .collect(),
        )
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        Ok(Reading::of(vec![self.layout(scope)?.count as f64], Vec::new()))
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        Ok(vec![self.assign(&self.layout(scope)?, scope, &scope.system()?.indices(Group::ALL))?])
    }

    fn stored(&self) -> &[ColumnId] {
        self.assigned.as_slice()
    }

    fn as_chunks(&self) -> Option<&Chunks> {
        Some(self)
    }
}
