//! Many simulations in the same dispatches.
//!
//! Each *member* of a pool has a [`Gpu`] that it uses as if it were alone: it makes buffers, binds kernels, records and reads back.
//! But its buffers are blocks of pages that all share (`pages.rs`), its kernels are rewritten to find their blocks through a table
//! (`rewrite.rs`), and what it submits only joins a queue (`member.rs`). The members are futures that take turns on a few threads
//! (`turns.rs`). Between turns, their queues are merged so that one dispatch serves all that are at the same kernel (`merge.rs`),
//! and go to the device as one submission, a *convoy* (`convoy.rs`).
//!
//! No member can see another's memory or change the order of its work, so its results do not depend on the others.

#![cfg_attr(target_family = "wasm", allow(dead_code, clippy::arc_with_non_send_sync))]

mod convoy;
mod member;
mod merge;
mod orders;
mod pages;
mod rewrite;
#[cfg(test)]
mod tests;
#[cfg(not(target_family = "wasm"))]
mod turns;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use self::member::{Bound, Lease, Member, Recording, Ticket};
use self::pages::{PageId, Pages};
pub(super) use self::rewrite::Rewritten;
#[cfg(test)]
pub(crate) use self::rewrite::rewrite_for_tests;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::turns::side_by_side;
use super::{Buffer, Gpu, Kernel, Result, locked};

/// The storage buffers that a rewritten kernel may need: its own, with its uniforms, and the tables.
const BINDINGS_NEEDED: u32 = 18;

/// The most atoms of a member's system that shares dispatches. A larger one keeps a device busy by itself.
const MOST_ATOMS_POOLED: usize = 500_000;

struct Pool {
    /// The device itself.
    gpu: Gpu,
    /// With those of the job's pools on other ranks, so that kernels are chosen as on one GPU.
    members: usize,
    /// What stands for the wgpu buffer of a member's [`Buffer`].
    placeholder: wgpu::Buffer,
    pages: Mutex<Pages>,
    kernels: Mutex<KernelsOnPages>,
    /// How long the host has had to wait for the latest convoy.
    latest_wait: Mutex<Duration>,
}

/// A rewritten kernel with the page for each of its bindings. Launches that agree in these can share a dispatch.
struct KernelOnPages {
    id: u32,
    kernel: Kernel,
    pages: Vec<PageId>,
}

#[derive(Default)]
struct KernelsOnPages {
    /// By the kernel's address and the pages.
    known: HashMap<(usize, Vec<PageId>), Arc<KernelOnPages>>,
    next_id: u32,
}

impl Pool {
    /// Whether a device has the bindings for rewritten kernels.
    fn suits(gpu: &Gpu) -> bool {
        gpu.limits().max_storage_buffers_per_shader_stage >= BINDINGS_NEEDED
    }

    fn new(gpu: &Gpu, members: usize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            gpu: gpu.alone(),
            members,
            placeholder: Buffer::<u32>::zeroed(&gpu.alone(), "placeholder", 0)?.raw().clone(),
            pages: Mutex::new(Pages::new(gpu.binding_limit())),
            kernels: Mutex::default(),
            latest_wait: Mutex::default(),
        }))
    }

    fn kernel_on(&self, kernel: &Kernel, pages: Vec<PageId>) -> Arc<KernelOnPages> {
        let KernelsOnPages { known, next_id } = &mut *locked(&self.kernels);
        let entry = known.entry((Arc::as_ptr(&kernel.0) as usize, pages)).or_insert_with_key(|(_, pages)| {
            *next_id += 1;
            Arc::new(KernelOnPages { id: *next_id, kernel: kernel.clone(), pages: pages.clone() })
        });
        entry.clone()
    }
}

impl Gpu {
    /// The device for a system of so many atoms: this, or the same outside its pool.
    pub(crate) fn for_atoms(&self, atoms: usize) -> Self {
        if atoms > MOST_ATOMS_POOLED { self.alone() } else { self.clone() }
    }

    /// About how many atoms a dispatch works on, if this system has so many. In a pool, it is the same for a wide range of sizes,
    /// so that those choose the same kernels.
    pub(crate) fn atoms_in_a_dispatch(&self, atoms: usize) -> usize {
        let typical = match atoms {
            0..=2_048 => 512,
            2_049..=32_768 => 8_192,
            _ => 131_072,
        };
        self.member().map_or(atoms, |member| member.pool.members * typical)
    }

    /// How many simulations share its dispatches.
    pub(crate) fn sharers(&self) -> usize {
        self.member().map_or(1, |member| member.pool.members)
    }

    /// In a pool, how long the host has waited for the latest convoy. The time between a member's own reports tells more of the others' work
    /// on the host than of the device.
    pub(crate) fn latest_wait(&self) -> Option<Duration> {
        self.member().map(|member| *locked(&member.pool.latest_wait))
    }
}
