//! How fixes join the step: each gives WGSL functions for some phases, and all are called from one kernel.

use std::fmt::Write;

use crate::gpu::{Assembly, wgsl};

/// The phases of a step that fixes can join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    InitialIntegrate,
    FinalIntegrate,
}

pub(crate) trait Fix: Send {
    /// The WGSL that defines its functions.
    fn source(&self) -> &'static str;

    /// Its call in a phase, if it has one.
    fn call(&self, phase: Phase) -> Option<String>;
}

/// Adds the step kernel, with the fixes' calls in script order.
pub(super) fn compose<'a>(assembly: Assembly<'a>, fixes: &[&dyn Fix]) -> Assembly<'a> {
    let mut glue = String::new();
    for (phase, name) in
        [(Phase::InitialIntegrate, "initial_integrate"), (Phase::FinalIntegrate, "final_integrate")]
    {
        let calls: String =
            fixes.iter().filter_map(|fix| fix.call(phase)).map(|call| format!("    {call};\n")).collect();
        let _ = writeln!(glue, "fn {name}() {{\n{calls}}}");
    }
    fixes
        .iter()
        .fold(assembly.source(wgsl!("dynamics/step")), |assembly, fix| assembly.source(fix.source()))
        .source(glue)
}
