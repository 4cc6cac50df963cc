//! How the buffer kernels deal items out to threads.

use crate::gpu::{Binding, Dispatch, Gpu, INVOCATION_WGSL, Overrides, Result, Shader, wgsl};

const GROUP_SIZE: u32 = 256;

/// A shader that is built on `wgsl/ops/tile.wgsl`, with its own constants.
pub(super) struct Tiled<'a> {
    gpu: &'a Gpu,
    shader: Shader,
    overrides: Overrides,
}

impl<'a> Tiled<'a> {
    pub fn new(gpu: &'a Gpu, shader: Shader, overrides: Overrides) -> Self {
        Self { gpu, shader: shader.with(INVOCATION_WGSL).with(wgsl!("ops/tile")), overrides }
    }

    /// Runs an entry point over `items`, of which each thread takes `per_thread`.
    pub fn dispatch(
        &self,
        entry: &str,
        buffers: &[(&str, Binding<'_>)],
        items: u64,
        per_thread: u32,
    ) -> Result<Dispatch> {
        let limits = self.gpu.limits();
        let size = GROUP_SIZE
            .min(limits.max_compute_invocations_per_workgroup)
            .min(limits.max_compute_workgroup_size_x);
        let overrides = self.overrides.clone().set("GROUP_SIZE", size).set("ITEMS_PER_THREAD", per_thread);
        let kernel = self.gpu.kernel(&self.shader, entry, &overrides)?;
        let workgroups = items.div_ceil(u64::from(size.max(1) * per_thread));
        kernel.bind(self.gpu, buffers, u32::try_from(workgroups).unwrap_or(u32::MAX))
    }
}
