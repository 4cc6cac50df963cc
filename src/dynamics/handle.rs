//! The typed handles that a fix is given for values on the GPU, and the calls of its WGSL functions that it makes of them.

use std::marker::PhantomData;

use glam::{BVec3, Vec3};

use crate::gpu::Layout;
use crate::system::Group;

/// A WGSL expression, with what it uses of the step's room. The order of the step's kernels is worked out from that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub(super) text: String,
    /// The [`Sums`] and [`Maxima`] that it adds to or reads, each by a number of its own.
    pub(super) sums: Vec<usize>,
    /// The per-atom columns that it reads, by their places in the register.
    pub(super) columns: Vec<usize>,
    /// Those of them that it changes.
    pub(super) changes_columns: Vec<usize>,
    /// Whether it reads the fix's [`Memory`] where the atoms do.
    pub(super) reads_memory: bool,
    /// Where the fix's [`Memory`] is kept, if it is to be changed.
    pub(super) changes_memory: Option<String>,
    /// Any other words of the fixes that a global hook sets.
    pub(super) stores: Vec<String>,
}

impl Code {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Text that is made of some parts, and so uses all that they do.
    pub(super) fn of_parts(text: String, parts: &[Self]) -> Self {
        Self {
            text,
            sums: parts.iter().flat_map(|part| part.sums.clone()).collect(),
            columns: parts.iter().flat_map(|part| part.columns.clone()).collect(),
            changes_columns: parts.iter().flat_map(|part| part.changes_columns.clone()).collect(),
            stores: Vec::new(),
            reads_memory: parts.iter().any(|part| part.reads_memory),
            changes_memory: parts.iter().find_map(|part| part.changes_memory.clone()),
        }
    }

    /// See [`call!`].
    pub fn call(function: &str, arguments: &[Self]) -> Self {
        let texts: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Self::of_parts(format!("{function}({})", texts.join(", ")), arguments)
    }
}

/// What can be passed to a WGSL function. Numbers that a script may vary are not among these, since each value would
/// compile a kernel of its own: they go in the fix's parameters.
pub(crate) trait Argument {
    fn code(&self) -> Code;
}

/// A call of a WGSL function, as in `call!(heat_weigh(sums))`. Each argument is an [`Argument`], and so is the call.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::dynamics::Code::call(stringify!($function), &[$($crate::dynamics::Argument::code(&$argument)),*])
    };
}
pub(crate) use call;

/// The handle of a member of a struct that has one, as in `member!(memory.heat.drift)`.
macro_rules! member {
    ($handle:ident $(.$field:ident)+) => {
        $handle.member(concat!($(".", stringify!($field)),+), |whole| whole$(.$field)+)
    };
}
pub(crate) use member;

/// A value of type `T` on the GPU.
#[derive(Clone, Debug)]
pub(crate) struct Handle<T>(Code, PhantomData<T>);

impl<T> Handle<T> {
    pub(super) fn new(code: Code) -> Self {
        Self(code, PhantomData)
    }

    pub(super) fn from_text(text: impl Into<String>) -> Self {
        Self::new(Code::new(text))
    }

    /// See [`member!`].
    pub fn member<M>(&self, path: &str, _of: fn(T) -> M) -> Handle<M> {
        Handle::new(Code { text: self.0.text.clone() + path, ..self.0.clone() })
    }
}

impl<T: Layout> Handle<T> {
    /// All zeroes. If `T` is a struct, the fix must have declared it.
    pub fn zero() -> Self {
        Self::new(Code::call(&T::wgsl_name(), &[]))
    }
}

impl From<[Handle<f32>; 3]> for Handle<Vec3> {
    fn from(components: [Handle<f32>; 3]) -> Self {
        Self::new(Code::call("vec3<f32>", &components.map(|component| component.0)))
    }
}

/// A struct of a fix that outlasts steps, runs and restarts. Any hook may take it by value. A global hook that is
/// to change it takes `&mut memory`, which in WGSL is a `ptr<function, T>`.
pub(crate) struct Memory<T>(pub(super) Handle<T>);

impl<T> std::ops::Deref for Memory<T> {
    type Target = Handle<T>;

    fn deref(&self) -> &Handle<T> {
        &self.0
    }
}

/// Some consecutive sums over atoms, which a hook on atoms adds to with `add_to`, and the fix's next global hook reads with
/// `sum_of`.
#[derive(Clone, Copy)]
pub(crate) struct Sums {
    pub(super) first: usize,
    pub(super) count: usize,
}

impl Sums {
    /// The WGSL of its struct, given that of the place that sums of its kind start from.
    fn among(self, start: &str) -> String {
        format!("Sums({start} + {}u, {}u)", self.first, self.count)
    }
}

/// The largest of some numbers over all atoms, none of them negative. A hook on atoms calls `raise`, and the fix's next global
/// hook reads them with `maximum_of`.
#[derive(Clone, Copy)]
pub(crate) struct Maxima(pub(super) usize);

/// The atom's vector in a column, by that column's place in the register. A hook that is to change it takes `&mut column`,
/// which in WGSL is a `ptr<function, vec3<f32>>`. The column must be one that kernels write.
pub(crate) struct PerAtom(pub(super) usize);

impl PerAtom {
    pub(super) fn read(place: usize) -> String {
        format!("bitcast<vec3<f32>>(column{place}[atom.index].xyz)")
    }
}

/// Sums for the host, at the steps that have output. WGSL adds to them with `report`.
#[derive(Clone, Copy)]
pub(crate) struct Reports(pub(super) Sums);

/// Sums over atoms and over all steps, for the host. WGSL takes them as `Sums`, and adds to them with `add_to`.
#[derive(Clone, Copy)]
pub(crate) struct Totals(pub(super) Sums);

macro_rules! arguments {
    ($($(<$generic:ident>)? for $type:ty: $this:pat => $code:expr;)*) => {$(
        impl$(<$generic>)? Argument for $type {
            fn code(&self) -> Code {
                let $this = self;
                $code
            }
        }
    )*};
}

arguments! {
    for Code: code => code.clone();
    <T> for Handle<T>: handle => handle.0.clone();
    <T> for Memory<T>: memory => memory.0.code();
    <T> for &mut Memory<T>: memory => Code { changes_memory: Some(memory.0.code().text), ..Code::new("&memory") };
    for Sums: sums => Code { sums: vec![sums.first], ..Code::new(sums.among("0u")) };
    for Maxima: Maxima(first) => Code { sums: vec![usize::MAX - first], ..Code::new(format!("Maxima({first}u)")) };
    for PerAtom: &PerAtom(place) => Code { columns: vec![place], ..Code::new(PerAtom::read(place)) };
    for &mut PerAtom: column => Code { changes_columns: vec![column.0], text: format!("&in_column{}", column.0), ..(**column).code() };
    for Reports: Reports(sums) => Code::new(format!("Reports({})", sums.among("CONSUMED")));
    for Totals: Totals(sums) => Code::new(sums.among("TOTALS"));
    for bool: flag => Code::new(flag.to_string());
    for u32: number => Code::new(format!("{number}u"));
    for Group: Group(bit) => bit.code();
    for BVec3: flags => call!(vec3(flags.x, flags.y, flags.z));
    for [u32; 2]: [x, y] => call!(vec2(*x, *y));
    for [bool; 2]: [x, y] => call!(vec2(*x, *y));
}
