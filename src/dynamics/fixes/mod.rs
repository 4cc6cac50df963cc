//! The fixes, one to a file.

mod berendsen_pressure;
mod box_relax;
mod deform;
mod evaporate;
mod exchange;
mod force;
mod heat;
mod langevin;
mod momentum;
mod nose_hoover;
mod nve;
mod rescale;
mod spring_self;

pub(crate) use berendsen_pressure::BerendsenPressure;
pub(crate) use box_relax::BoxRelax;
pub(crate) use deform::{Change, Deform};
pub(crate) use evaporate::Evaporate;
pub(crate) use exchange::Exchange;
pub(crate) use force::Force;
pub(crate) use heat::Heat;
pub(crate) use langevin::Langevin;
pub(crate) use momentum::Momentum;
pub(crate) use nose_hoover::{Chain, NoseHoover};
pub(crate) use nve::Nve;
pub(crate) use rescale::Rescale;
pub(crate) use spring_self::SpringSelf;

/// See [`Fix::usual_mistake`](super::Fix::usual_mistake).
const HUGE_VALUE: &str = "a value that is huge, or a formula that has none for this atom";
const SHORT_DAMPING: &str = "a damping time that is not well above the timestep, or an extreme target";
