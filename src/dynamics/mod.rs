//! Molecular dynamics: the step loop, and the fixes that act on atoms in it.

mod engine;
mod events;
mod fault;
mod fix;
pub(crate) mod fixes;
mod formula;
mod handle;
mod hook;
mod pace;
mod plan;
mod receiver;
mod relaxing;
mod remote;
mod run;
mod scene;
mod shaders;
mod shared;
mod stages;
mod step_builder;
mod ticks;
mod weighing;

pub(crate) use engine::{Engine, Job};
pub(crate) use events::{HostEvent, Steps};
pub(crate) use fix::{Definition, Fix, FixEntry, Reporting, Start, StaticForce, StaticForces, Statics};
use handle::Handle;
pub(crate) use handle::{Argument, Code, call, member};
pub(crate) use hook::Phase;
pub(crate) use receiver::Receiver;
pub use remote::Remote;
pub(crate) use run::{Ending, Statistics};
pub(crate) use scene::{Scene, Stage};
pub(crate) use shared::{Detail, PressureTarget, Upper};
pub(crate) use step_builder::StepBuilder;
