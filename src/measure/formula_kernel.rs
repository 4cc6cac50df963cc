//! A sample's kernels that evaluate formulas for each atom: the host's side of `wgsl/measure/inputs.wgsl` and `evaluate.wgsl`.
//!
//! Besides the atom itself, such a kernel can bind one set of planes and one column. Where its formulas read more, each of their
//! inputs is first copied into one set of planes.

use std::collections::HashMap;
use std::sync::Arc;

use super::{FORMULA_SOURCES, Lowering, Needs, NeighborPass, REGION_ROWS, Scope, Survey, Width};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, OfAtom, Reference, Source, Variable};
use crate::gpu::{Assembly, Buffer, Dispatch, wgsl};
use crate::potential::{Parts, Quantity};
use crate::state::{MAX_FIX_VALUES, MAX_TICK_VALUES, State};
use crate::system::AXES;

pub(super) const GROUP_SIZE: usize = 128;
/// The words of `constants` in the shader.
const MAX_CONSTANTS: usize = 512;
/// The powers of ten, either way, that a part of a formula may reach in `f32`.
const DECADES: f64 = 28.0;

/// Where the GPU has a value of each atom.
#[derive(Clone)]
enum Store {
    /// The energies are also the first plane of each other quantity.
    Potential(Quantity),
    Pass(Arc<NeighborPass>),
    /// By its place among the columns in use.
    Column(usize),
}

/// Formulas that have been turned into WGSL.
#[derive(Clone, Default)]
pub(super) struct Lowered {
    /// One expression for each formula.
    pub wgsl: Vec<String>,
    constants: Vec<u32>,
    /// What the functions `input0`, `input1` and so on return, and where that is.
    inputs: Vec<(String, Store)>,
    /// Whether they measure from the corner of the atoms that are summed over.
    pub needs_corner: bool,
}

/// Lowers the formulas of one sample.
pub(super) struct Lowerer<'a> {
    scope: Scope<'a>,
    state: &'a State,
    cell_changes: bool,
    /// The formulas of the step alone that the host works out for each sample, into the tick's words after those of the fixes.
    pub timed: Vec<(Expr, Width)>,
    lowered: Lowered,
}

/// The planes that a sample's earlier kernels have filled.
pub(super) struct Measured<'a> {
    pub state: &'a State,
    pub sum_scale: f64,
    pub potential: HashMap<Quantity, Buffer<Parts>>,
    pub passes: Vec<(Arc<NeighborPass>, Buffer<Parts>)>,
}

impl Measured<'_> {
    pub fn of_pass(&self, pass: &Arc<NeighborPass>) -> Option<&Buffer<Parts>> {
        self.passes.iter().find(|(known, _)| Arc::ptr_eq(known, pass)).map(|(_, values)| values)
    }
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
            let is_same = |known: &(Expr, Width)| format!("{known:?}") == format!("{:?}", (expr, width));
            let place = self.timed.iter().position(is_same).unwrap_or(self.timed.len());
            let first = MAX_FIX_VALUES
                + self.timed[..place].iter().map(|(_, width)| width.word_count()).sum::<usize>();
            ensure!(first + width.word_count() <= MAX_TICK_VALUES, "too many formulas of the step");
            self.timed.extend((place == self.timed.len()).then(|| (expr.clone(), width)));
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
        let fits = pass.fits(self.state, &self.scope);
        fits.then(|| self.input(format!("analysed({column}u)"), Store::Pass(pass.clone())))
    }

    fn measured(&mut self, value: &OfAtom) -> Result<String> {
        let (quantity, plane) = match *value {
            OfAtom::Virial(component) => (Quantity::Virials, 1 + component),
            OfAtom::Centroid(component) => (Quantity::Centroids, 1 + component),
            OfAtom::Stored(column, axis) | OfAtom::Displacement(column, axis) => {
                let reader =
                    if matches!(value, OfAtom::Stored(..)) { "stored_vector" } else { "displacement" };
                let (place, _) = self.scope.view()?.system.columns.find(column)?;
                return Ok(self.input(format!("{reader}().{}", AXES[axis]), Store::Column(place)));
            }
            OfAtom::Coordinate { axis, is_unwrapped } => {
                return Ok(format!("exact_coordinate({axis}u, {is_unwrapped})"));
            }
            OfAtom::FromCorner(axis) => {
                self.lowered.needs_corner = true;
                return Ok(format!("from_corner().{}", AXES[axis]));
            }
            _ => (Quantity::Energies, 0),
        };
        Ok(self.input(format!("share_of({plane}u)"), Store::Potential(quantity)))
    }
}

impl Store {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Potential(one), Self::Potential(other)) => one == other,
            (Self::Pass(one), Self::Pass(other)) => Arc::ptr_eq(one, other),
            (Self::Column(one), Self::Column(other)) => one == other,
            _ => false,
        }
    }
}

impl<'a> Lowerer<'a> {
    pub fn new(scope: Scope<'a>, state: &'a State, cell_changes: bool) -> Self {
        Self { scope, state, cell_changes, timed: Vec::new(), lowered: Lowered::default() }
    }

    /// `None` if the GPU cannot evaluate them. If a formula is at fault, the host will then say so.
    pub fn lower_all<'e>(&mut self, formulas: impl IntoIterator<Item = &'e Expr>) -> Option<Lowered> {
        let earlier = self.timed.len();
        let lower = |formula| self.decades(formula).and_then(|_| self.lower(formula)).ok();
        let wgsl: Option<Vec<_>> = formulas.into_iter().map(lower).collect();
        let lowered = std::mem::take(&mut self.lowered);
        let wgsl = wgsl.filter(|_| self.has_room_for(lowered.inputs.len() * size_of::<Parts>()));
        self.timed.truncate(if wgsl.is_some() { usize::MAX } else { earlier });
        Some(Lowered { wgsl: wgsl?, ..lowered })
    }

    /// Whether one binding holds so many bytes for each atom. It goes by the whole system, since the host's formulas have other last digits.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes * self.state.atoms() <= self.state.gpu.binding_limit() as usize
    }

    fn input(&mut self, wgsl: String, store: Store) -> String {
        let inputs = &mut self.lowered.inputs;
        let place =
            inputs.iter().position(|known| known.0 == wgsl && known.1.is(&store)).unwrap_or(inputs.len());
        inputs.extend((place == inputs.len()).then_some((wgsl, store)));
        format!("input{place}()")
    }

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
    /// What must have been measured of the potential.
    pub fn needs(&self) -> Needs {
        let has = |quantity| self.inputs.iter().any(|(_, store)| store.is(&Store::Potential(quantity)));
        let [energies, virials, centroids] =
            [Quantity::Energies, Quantity::Virials, Quantity::Centroids].map(has);
        Needs { energies, virials, centroids, ..Needs::NOTHING }
    }

    pub fn passes(&self) -> impl Iterator<Item = &Arc<NeighborPass>> {
        self.inputs
            .iter()
            .filter_map(|(_, store)| if let Store::Pass(pass) = store { Some(pass) } else { None })
    }

    /// The bindings `shares` and `stored` that the inputs are in, if there is only one of each.
    fn bindings<'m>(&self, measured: &'m Measured<'_>) -> Option<(Option<&'m Buffer<Parts>>, Option<usize>)> {
        let (mut planes, mut column) = (None, None);
        let richest =
            self.needs().quantities().pop().filter(|quantity| measured.potential.contains_key(quantity));
        for (_, store) in &self.inputs {
            let buffer = match store {
                Store::Column(place) if column.get_or_insert(*place) == place => continue,
                Store::Column(_) => return None,
                Store::Pass(pass) => measured.of_pass(pass)?,
                Store::Potential(Quantity::Energies) => match richest {
                    Some(quantity) => &measured.potential[&quantity],
                    None => [Quantity::Virials, Quantity::Centroids]
                        .iter()
                        .find_map(|with| measured.potential.get(with))?,
                },
                Store::Potential(quantity) => measured.potential.get(quantity)?,
            };
            std::ptr::eq(*planes.get_or_insert(buffer), buffer).then_some(())?;
        }
        Some((planes, column))
    }

    /// The kernels that copy the inputs, if they must be, and those that `own` makes of an assembly that has them.
    pub fn kernels(
        &self,
        measured: &Measured<'_>,
        label: &str,
        own: impl FnOnce(Assembly<'_>) -> Result<Vec<Dispatch>>,
    ) -> Result<Vec<Dispatch>> {
        let (state, mut kernels, copies) = (measured.state, Vec::new(), &mut None);
        let (planes, column) = match self.bindings(measured) {
            Some(bindings) => bindings,
            None if self.inputs.len() == 1 => return Err(error!("a formula's input has not been measured")),
            None => {
                let copies =
                    copies.insert(Buffer::zeroed(&state.gpu, "inputs", self.inputs.len() * state.slots())?);
                for (plane, input) in self.inputs.iter().enumerate() {
                    let alone = Self {
                        wgsl: vec!["input0()".into()],
                        inputs: vec![input.clone()],
                        ..Self::default()
                    };
                    kernels.extend(alone.evaluate_into(measured, copies, plane)?);
                }
                (Some(&*copies), None)
            }
        };
        let input = |(place, (wgsl, _)): (usize, &(String, Store))| {
            let value = if kernels.is_empty() { wgsl.clone() } else { format!("analysed({place}u)") };
            format!("fn input{place}() -> f32 {{ return {value}; }}\n")
        };
        let constants = Buffer::zeroed(&state.gpu, "constants", MAX_CONSTANTS)?;
        constants.write(&state.gpu, 0, &self.constants)?;
        let assembly = (state.assembly(label).source(wgsl!("measure/inputs")).sources(&FORMULA_SOURCES))
            .source(self.inputs.iter().enumerate().map(input).collect::<String>())
            .set("SUM_SCALE", measured.sum_scale)
            .bind("constants", &constants);
        let assembly = planes.into_iter().fold(assembly, |assembly, planes| assembly.bind("shares", planes));
        let assembly =
            column.into_iter().fold(assembly, |assembly, place| assembly.bind("stored", state.column(place)));
        kernels.extend(own(assembly)?);
        Ok(kernels)
    }

    /// The kernels that put each formula's values into a plane of floats, from one on.
    fn evaluate_into(
        &self,
        measured: &Measured<'_>,
        planes: &Buffer<Parts>,
        first: usize,
    ) -> Result<Vec<Dispatch>> {
        let puts: String = self
            .wgsl
            .iter()
            .enumerate()
            .map(|(plane, wgsl)| format!("    put({plane}u, {wgsl});\n"))
            .collect();
        self.kernels(measured, "formulas", |assembly| {
            let assembly =
                assembly.source(wgsl!("measure/evaluate")).source(format!("fn put_values() {{\n{puts}}}\n"));
            let assembly = assembly.set("FIRST_PLANE", first as u32).bind("results", planes);
            Ok(vec![assembly.dispatch("evaluate", measured.state.slots().div_ceil(GROUP_SIZE))?])
        })
    }

    /// The same with planes of their own.
    pub fn evaluate(&self, measured: &Measured<'_>) -> Result<(Vec<Dispatch>, Buffer<Parts>)> {
        let planes = Buffer::zeroed(
            &measured.state.gpu,
            "formulas' values",
            self.wgsl.len() * measured.state.slots(),
        )?;
        Ok((self.evaluate_into(measured, &planes, 0)?, planes))
    }
}
