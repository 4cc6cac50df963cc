//! Taking [`Sums`] on the GPU: the host's side of `wgsl/measure/sums.wgsl`.

use std::fmt::Write;
use std::sync::Arc;

use super::{FORMULA_SOURCES, Lowering, Needs, NeighborPass, REGION_ROWS, Scope, Sums, Survey, Width};
use crate::error::{Result, ensure};
use crate::expr::{Expr, OfAtom, Reference, Source, Variable};
use crate::gpu::{Buffer, Dispatch, wgsl};
use crate::ops::clear;
use crate::potential::{ForceKernels, Parts, Quantity};
use crate::state::{MAX_TICK_VALUES, State};
use crate::system::AXES;

const GROUP_SIZE: usize = 128;
const LIMBS: usize = 13;
/// The words that a sum takes in a sample.
const WORDS: usize = 8;
/// The sums that fit a workgroup's memory, and the most that one kernel takes.
const CACHED_SUMS: usize = 256;
const MAX_SUMS: usize = 8192;
/// The words of `constants` in the shader.
const MAX_CONSTANTS: usize = 512;
/// The powers of ten, either way, that a part of a formula may reach in `f32`.
const DECADES: f64 = 28.0;

/// Sums that have been turned into WGSL.
pub(super) struct Lowered {
    glue: String,
    constants: Vec<u32>,
    /// The formulas of the step alone that the host works out for each sample, into the tick's words from `first_timed` on.
    pub timed: Vec<(Expr, Width)>,
    first_timed: usize,
    /// What the terms read of the potential.
    shares: Needs,
    /// What they read of a compute's kernel instead.
    pub pass: Option<Arc<NeighborPass>>,
    /// The column that they read, by its place among those in use.
    stored: Option<usize>,
    /// What finds the corner that they measure from, if they do: the highest unwrapped coordinates among their atoms.
    corner: Option<Box<(Sums, Lowered)>>,
}

struct Lowerer<'a> {
    scope: Scope<'a>,
    cell_changes: bool,
    needs_corner: bool,
    lowered: Lowered,
}

impl Lowering for Lowerer<'_> {
    fn scope(&self) -> Scope<'_> {
        self.scope
    }

    fn uniform(&mut self, expr: &Expr, width: Width) -> Result<String> {
        // These few stay in the source, where the compiler can fold a square or a factor.
        if let (Expr::Number(whole @ (0.0 | 1.0 | 2.0)), Width::Single) = (expr, width) {
            return Ok(format!("f32({whole})"));
        }
        if self.survey_of_uniform(expr)?.on_step {
            let first = self.lowered.end_of_timed();
            self.lowered.timed.push((expr.clone(), width));
            ensure!(self.lowered.end_of_timed() <= MAX_TICK_VALUES, "too many formulas of the step");
            return Ok(width.read(|word| format!("tick_word({}u)", first + word)));
        }
        let (words, constants) = (width.words(self.scope.number(expr)?), &mut self.lowered.constants);
        let first =
            constants.windows(words.len()).position(|known| known == words).unwrap_or(constants.len());
        if first == constants.len() {
            constants.extend(words);
        }
        ensure!(constants.len() <= MAX_CONSTANTS, "too many constants");
        Ok(width.read(|word| format!("constants[{}][{}]", (first + word) / 4, (first + word) % 4)))
    }

    fn region_row(&mut self, row: [f32; 4]) -> Option<String> {
        let constants = &mut self.lowered.constants;
        // Half of the room is left for formulas.
        let index = Some(constants.len().div_ceil(4)).filter(|&index| index < REGION_ROWS / 2)?;
        constants.resize(4 * index, 0);
        constants.extend(row.map(f32::to_bits));
        Some(format!("bitcast<vec4<f32>>(constants[{index}])"))
    }

    fn analysed(&mut self, pass: &Arc<NeighborPass>, column: usize) -> Option<String> {
        Arc::ptr_eq(self.lowered.pass.get_or_insert(pass.clone()), pass)
            .then(|| format!("analysed({column}u)"))
    }

    fn measured(&mut self, value: &OfAtom) -> Result<String> {
        let shares = &mut self.lowered.shares;
        let (flag, plane) = match *value {
            OfAtom::Virial(component) => (&mut shares.virials, 1 + component),
            OfAtom::Centroid(component) => (&mut shares.centroids, 1 + component),
            OfAtom::Stored(column, axis) | OfAtom::Displacement(column, axis) => {
                let is_place = matches!(value, OfAtom::Displacement(..));
                let (place, _) = self.scope.view()?.system.columns.find(column)?;
                ensure!(
                    *self.lowered.stored.get_or_insert(place) == place,
                    "a kernel has room for one column"
                );
                return Ok(format!(
                    "{}().{}",
                    if is_place { "displacement" } else { "stored_vector" },
                    AXES[axis]
                ));
            }
            OfAtom::Coordinate { axis, is_unwrapped } => {
                return Ok(format!("exact_coordinate({axis}u, {is_unwrapped})"));
            }
            OfAtom::FromCorner(axis) => {
                self.needs_corner = true;
                return Ok(format!("from_corner().{}", AXES[axis]));
            }
            _ => (&mut shares.energies, 0),
        };
        *flag = true;
        Ok(format!("share_of({plane}u)"))
    }
}

impl Lowerer<'_> {
    /// Refuses a formula that the host cannot work out ahead of its step.
    fn survey_of_uniform(&self, expr: &Expr) -> Result<Survey> {
        let survey = self.scope.names.survey(expr)?;
        let varies = survey.fickle || survey.on_averages || (survey.on_cell && self.cell_changes);
        ensure!(!varies && survey.needs == Needs::NOTHING, "not known in advance");
        Ok(survey)
    }

    /// Its value at the step that the sums are first taken at.
    fn constant(&self, expr: &Expr) -> Result<f64> {
        self.survey_of_uniform(expr).and_then(|_| self.scope.number(expr))
    }

    /// A formula's rough power of ten, taking an atom's own values as 1. It refuses one that `f32` might not hold.
    fn decades(&self, expr: &Expr) -> Result<f64> {
        let decades = match expr {
            _ if !self.scope.names.survey(expr)?.per_atom => {
                Some(self.constant(expr)?.abs()).filter(|&size| size > 0.0).map_or(0.0, f64::log10)
            }
            Expr::Name(name) if name == "id" => {
                ensure!(self.scope.view()?.system.largest_id() <= 1 << 24, "ids would be rounded");
                0.0
            }
            Expr::Apply(function, arguments) => {
                let parts = arguments.iter().map(|part| self.decades(part)).collect::<Result<Vec<_>>>()?;
                match function.name {
                    "*" => parts[0] + parts[1],
                    "/" => parts[0] - parts[1],
                    "^" => parts[0] * self.constant(&arguments[1]).unwrap_or(1.0),
                    _ => parts.into_iter().fold(f64::MIN, f64::max),
                }
            }
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => {
                match self.scope.names.variables.get(id)? {
                    Variable::Atom(formula) => self.decades(formula)?,
                    _ => 0.0,
                }
            }
            _ => 0.0,
        };
        ensure!(decades.abs() <= DECADES, "out of the range of `f32`");
        Ok(decades)
    }
}

impl Lowered {
    /// `None` if the GPU cannot take them. If a formula is at fault, the host will then say so.
    pub fn new(sums: &Sums, scope: Scope<'_>, cell_changes: bool, first_timed: usize) -> Option<Self> {
        let lowered = Self {
            glue: String::new(),
            constants: Vec::new(),
            timed: Vec::new(),
            first_timed,
            shares: Needs::NOTHING,
            pass: None,
            stored: None,
            corner: None,
        };
        let mut lowerer = Lowerer { scope, cell_changes, needs_corner: false, lowered };
        sums.formulas().try_for_each(|formula| lowerer.decades(formula).map(drop)).ok()?;
        let mut glue = format!("fn bin_of_atom() -> f32 {{ return {}; }}\n", lowerer.lower(&sums.bin).ok()?);
        glue += "fn add_terms() {\n";
        for (index, term) in sums.terms.iter().enumerate() {
            let _ = writeln!(glue, "    add_term({index}u, {});", lowerer.lower(term).ok()?);
        }
        let mut lowered = Self { glue: glue + "}\n", ..lowerer.lowered };
        if lowerer.needs_corner {
            let places = AXES.map(|axis| Expr::name(format!("{axis}u"))).into();
            let highest = Sums { terms: places, maxima: true, ..sums.clone() };
            let corner = Self::new(&highest, scope, cell_changes, lowered.end_of_timed())?;
            lowered.timed.extend_from_slice(&corner.timed);
            lowered.corner = Some(Box::new((highest, corner)));
        }
        let fits = sums.terms.len() <= CACHED_SUMS && sums.bins * sums.terms.len() <= MAX_SUMS;
        (fits && lowered.shares.quantities().len() + usize::from(lowered.pass.is_some()) <= 1)
            .then_some(lowered)
    }

    pub fn end_of_timed(&self) -> usize {
        self.first_timed + self.timed.iter().map(|(_, width)| width.word_count()).sum::<usize>()
    }

    pub fn quantity(&self) -> Option<Quantity> {
        self.shares.quantities().pop()
    }

    /// The kernels that leave the sums at an offset in the tick's slot. `shares` holds [`Self::quantity`], or the
    /// values of [`Self::pass`].
    pub fn kernels(
        &self,
        sums: &Sums,
        state: &State,
        forces: &ForceKernels,
        shares: Option<&Buffer<Parts>>,
        offset: usize,
    ) -> Result<Vec<Dispatch>> {
        let (mut kernels, mut corner) = (Vec::new(), None);
        if let Some((highest, lowered)) = self.corner.as_deref() {
            let ([gather, _], totals) = lowered.pair_of_kernels(highest, state, forces, [None; 2], offset)?;
            kernels.extend([clear(&state.gpu, &[totals.binding()])?, gather]);
            corner = Some(totals);
        }
        kernels.extend(self.pair_of_kernels(sums, state, forces, [shares, corner.as_ref()], offset)?.0);
        Ok(kernels)
    }

    /// The kernel that gathers the sums, the one that hands them over, and the buffer between the two.
    fn pair_of_kernels(
        &self,
        sums: &Sums,
        state: &State,
        forces: &ForceKernels,
        [shares, corner]: [Option<&Buffer<Parts>>; 2],
        offset: usize,
    ) -> Result<([Dispatch; 2], Buffer<Parts>)> {
        let (gpu, count) = (&state.gpu, sums.bins * sums.terms.len());
        let constants = Buffer::zeroed(gpu, "constants", MAX_CONSTANTS)?;
        constants.write(gpu, 0, &self.constants)?;
        let totals = Buffer::zeroed(gpu, "sums", count * LIMBS)?;
        let assembly = state
            .assembly("sums")
            .source(wgsl!("measure/sums"))
            .sources(&FORMULA_SOURCES)
            .source(self.glue.clone())
            .set("SUM_SCALE", forces.sum_scale())
            .set("GROUP", sums.group.0)
            .set("BINS", sums.bins as u32)
            .set("TERMS", sums.terms.len() as u32)
            .set("MAXIMA", sums.maxima)
            .set("CACHED_BINS", (CACHED_SUMS / sums.terms.len()).min(sums.bins).min(16) as u32)
            .bind("constants", &constants)
            .bind("totals", &totals);
        let assembly = shares.into_iter().fold(assembly, |assembly, shares| assembly.bind("shares", shares));
        let assembly = corner.into_iter().fold(assembly, |assembly, corner| assembly.bind("corner", corner));
        let assembly = self
            .stored
            .into_iter()
            .fold(assembly, |assembly, place| assembly.bind("stored", state.column(place)));
        let kernels = [
            assembly.dispatch("gather", state.atoms().div_ceil(GROUP_SIZE))?,
            assembly.set("OFFSET", offset as u32).dispatch("hand_over", count.div_ceil(GROUP_SIZE))?,
        ];
        Ok((kernels, totals))
    }
}

impl Sums {
    pub(super) fn words(&self) -> usize {
        self.bins * self.terms.len() * WORDS
    }

    /// The inverse of the kernel `hand_over`.
    pub(super) fn decode(&self, words: &[u32]) -> Vec<Vec<f64>> {
        let value = |words: &[u32]| match (words[6] as usize, words[4]) {
            (highest, _) if highest == LIMBS - 1 => f64::NAN,
            (_, 0) if self.maxima => Self::LOWEST,
            (_, key) if self.maxima => {
                f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }).into()
            }
            (highest, _) => {
                let limbs = words[..6].chunks(2).rev();
                let exact = limbs.fold(0, |sum, limb| {
                    (sum << 24) + (i128::from(limb[1] as i32) << 32) + i128::from(limb[0])
                });
                exact as f64 * 2f64.powi(24 * (highest as i32 - 2) - 150)
            }
        };
        let bins = words[..self.words()].chunks(self.terms.len() * WORDS);
        bins.map(|bin| bin.chunks(WORDS).map(value).collect()).collect()
    }
}
