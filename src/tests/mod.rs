//! Tests that span the crate's layers and need its internals. Those that drive the command are in `tests/`.

mod blow_ups;
mod charges;
mod combinations;
mod domains;
mod faults;
mod fix_mistakes;
mod forces;
mod minimizing;
mod oracle;
mod readers;
#[cfg(feature = "cli")]
mod replicas;
mod same_bits;
mod statics;
mod variants;
