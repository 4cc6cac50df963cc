//! What a fast path's kernels leave for each other: up to three records of four words for each atom.

use crate::gpu::{Assembly, Buffer, Gpu, Result};
use crate::state::Entry;

const NAMES: [&str; 3] = ["records", "second_records", "third_records"];
/// The storage buffers of a step kernel that reads one buffer of records.
const STEP_BINDINGS: usize = 8;

/// How many records an atom has, and how kernels read them.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    /// Each kernel reads one of them, so each is an array of its own.
    Apart(usize),
    /// The step reads them all, so they lie side by side for as long as they fit one binding.
    Together(usize),
}

impl Layout {
    /// The buffers that it takes, and the records of an atom in each.
    fn shape(self, gpu: &Gpu, atoms: usize) -> [usize; 2] {
        match self {
            Self::Together(count) if (count * atoms * size_of::<Entry>()) as u64 <= gpu.binding_limit() => {
                [1, count]
            }
            Self::Together(count) | Self::Apart(count) => [count, 1],
        }
    }

    /// Whether the device lets the step bind all that it reads.
    pub fn suits(self, gpu: &Gpu, atoms: usize) -> bool {
        let most = gpu.limits().max_storage_buffers_per_shader_stage as usize;
        matches!(self, Self::Apart(_)) || STEP_BINDINGS - 1 + self.shape(gpu, atoms)[0] <= most
    }
}

pub(super) struct Records {
    buffers: Vec<Buffer<Entry>>,
    side_by_side: usize,
}

impl Records {
    /// With room for so many of a system's atoms.
    pub fn new(gpu: &Gpu, layout: Layout, atoms: usize, room: usize) -> Result<Self> {
        let [buffers, side_by_side] = layout.shape(gpu, atoms);
        let buffers = NAMES[..buffers].iter().map(|name| Buffer::zeroed(gpu, name, side_by_side * room));
        Ok(Self { buffers: buffers.collect::<Result<_>>()?, side_by_side })
    }

    /// Gives a kernel `record(which, atom)`.
    pub fn to_read<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        self.declare(assembly, |_| false)
    }

    /// Gives a kernel that and `set_record(which, atom, words)`, for one record or for all.
    pub fn to_write<'a>(&'a self, assembly: Assembly<'a>, only: Option<usize>) -> Assembly<'a> {
        let only = only.filter(|_| self.buffers.len() > 1);
        let write = match only {
            Some(which) => format!("{}[atom] = words;", NAMES[which]),
            None => self.on_record(|record| format!("{record} = words;")),
        };
        self.declare(assembly, |which| only.is_none_or(|only| only == which))
            .source(format!("fn set_record(which: u32, atom: u32, words: vec4<u32>) {{ {write} }}"))
    }

    fn declare<'a>(&'a self, assembly: Assembly<'a>, is_written: impl Fn(usize) -> bool) -> Assembly<'a> {
        let read = self.on_record(|record| format!("return {record};"));
        let assembly = assembly.source(format!("fn record(which: u32, atom: u32) -> vec4<u32> {{ {read} }}"));
        NAMES.iter().zip(&self.buffers).enumerate().fold(assembly, |assembly, (which, (name, buffer))| {
            let access = if is_written(which) { "read_write" } else { "read" };
            assembly.source(format!("var<storage, {access}> {name}: array<vec4<u32>>;")).bind(*name, buffer)
        })
    }

    /// A statement on a record. Kernels name theirs by constants, so no choice is left for run time.
    fn on_record(&self, statement: impl Fn(&str) -> String) -> String {
        if self.buffers.len() == 1 {
            return statement(&format!("records[{}u * atom + which]", self.side_by_side));
        }
        let case = |which: usize| statement(&format!("{}[atom]", NAMES[which]));
        (1..self.buffers.len()).fold(case(0), |rest, which| {
            format!("if which == {which}u {{ {} }} else {{ {rest} }}", case(which))
        })
    }
}
