//! Kernels bound to their buffers.

use std::sync::Arc;

use super::buffer::require_usage;
use super::pool::Bound;
use super::team::Ordered;
use super::{Binding, Error, Gpu, Kernel, Result};

/// Work that is ready to be recorded again and again: kernels, each with its buffers and its number of
/// workgroups, in order. It keeps its buffers alive. The default does nothing.
///
/// [`Recorder::dispatch`](super::Recorder::dispatch) records it, and so does [`Self::record`] in a pass of
/// the caller's. Collecting several gives one that runs them in turn.
///
/// ```
/// # use moissan::gpu::*;
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let buffer = Buffer::from_slice(&gpu, "numbers", &[1u32, 2, 3])?;
/// let clear = moissan::ops::clear(&gpu, &[buffer.binding()])?;
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// clear.record(&mut encoder.begin_compute_pass(&Default::default()));
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(buffer.read(&gpu).await?, [0, 0, 0]);
///
/// let twice: Dispatch = [clear.clone(), clear].into_iter().collect();
/// assert_eq!(twice.launches(), 2);
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "it does nothing until it is recorded"]
pub struct Dispatch(pub(super) Vec<Launch>);

#[derive(Clone, Debug)]
pub(super) enum Launch {
    Own(OwnLaunch),
    /// A replica's, whose buffers are blocks of a pool.
    Pooled(Arc<Bound>),
    /// A team's, which each of its ranks makes.
    Ordered(Arc<Ordered>),
}

/// One call of `dispatch_workgroups`.
#[derive(Clone, Debug)]
pub(super) struct OwnLaunch {
    kernel: Kernel,
    buffers: wgpu::BindGroup,
    pub grid: [u32; 2],
}

impl Kernel {
    /// Binds buffers by their names in the shader. Names that the entry point does not use are passed over.
    ///
    /// More workgroups than one axis allows are laid out in rows, the last of which may run over. A
    /// kernel's place is `workgroup_id.y * num_workgroups.x + workgroup_id.x`, which it must check.
    /// [`INVOCATION_WGSL`](super::INVOCATION_WGSL) works it out, as in the [module's example](super).
    ///
    /// A buffer that is missing, too short for its declaration, without the usage that it needs, or both
    /// written and bound a second time is an [`Error::Argument`]. One too long for a binding is an
    /// [`Error::Limit`].
    pub fn bind(&self, gpu: &Gpu, buffers: &[(&str, Binding<'_>)], workgroups: u32) -> Result<Dispatch> {
        let name = &self.0.name;
        let mut bound: Vec<(&str, Binding<'_>, bool)> = Vec::new();
        for (slot, entry) in &self.0.slots {
            let Some(&(_, binding)) = buffers.iter().find(|(given, _)| given == slot) else {
                return Err(Error::Argument(format!("kernel `{name}` was given no buffer `{slot}`")));
            };
            let written = check(gpu, slot, entry, &binding)?;
            let clash = bound.iter().find(|(_, other, also)| (written || *also) && binding.overlaps(other));
            if let Some((other, ..)) = clash {
                return Err(Error::Argument(format!(
                    "kernel `{name}` was given one buffer as both `{other}` and `{slot}`, and writes to it"
                )));
            }
            bound.push((slot, binding, written));
        }
        let Some(member) = gpu.member() else {
            return self.bind_in_order(gpu, bound.into_iter().map(|(_, binding, _)| binding), workgroups);
        };
        let bound: Vec<_> = bound.into_iter().map(|(_, binding, written)| (binding, written)).collect();
        Ok(Dispatch(vec![Launch::Pooled(member.bind(gpu, self, &bound, workgroups)?)]))
    }

    /// Binds a buffer to each slot in turn, as it is.
    pub(super) fn bind_in_order<'a>(
        &self,
        gpu: &Gpu,
        buffers: impl Iterator<Item = Binding<'a>>,
        workgroups: u32,
    ) -> Result<Dispatch> {
        if let Some(crew) = gpu.crew() {
            return Ok(Dispatch(vec![Launch::Ordered(crew.bind(self, buffers, workgroups)?)]));
        }
        let entry =
            |(Binding { buffer, offset, size, .. }, (_, slot)): (_, &(_, wgpu::BindGroupLayoutEntry))| {
                let range = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) };
                wgpu::BindGroupEntry { binding: slot.binding, resource: wgpu::BindingResource::Buffer(range) }
            };
        let (name, entries): (_, Vec<_>) = (&self.0.name, buffers.zip(&self.0.slots).map(entry).collect());
        let descriptor =
            wgpu::BindGroupDescriptor { label: Some(name), layout: &self.0.layout, entries: &entries };
        let buffers = gpu.guarded(|| gpu.device().create_bind_group(&descriptor))?;
        Ok(Dispatch(vec![Launch::Own(OwnLaunch {
            kernel: self.clone(),
            buffers,
            grid: grid(gpu, name, workgroups)?,
        })]))
    }
}

/// Checks that a binding suits its slot, and returns whether the kernel may write to it.
fn check(gpu: &Gpu, slot: &str, entry: &wgpu::BindGroupLayoutEntry, binding: &Binding<'_>) -> Result<bool> {
    let (usage, limit, written) = match entry.ty {
        wgpu::BindingType::Buffer { ty: wgpu::BufferBindingType::Storage { read_only }, .. } => {
            (wgpu::BufferUsages::STORAGE, gpu.binding_limit(), !read_only)
        }
        _ => (wgpu::BufferUsages::UNIFORM, gpu.limits().max_uniform_buffer_binding_size, false),
    };
    if binding.size > limit {
        let what = format!("the binding `{slot}`, in bytes,");
        return Err(Error::Limit { what, needed: binding.size, limit });
    }
    require_usage(binding.buffer, usage, &format!("the buffer `{slot}`"))?;
    Ok(written)
}

pub(super) fn grid(gpu: &Gpu, name: &str, workgroups: u32) -> Result<[u32; 2]> {
    let side = gpu.limits().max_compute_workgroups_per_dimension;
    let limit = u64::from(side).pow(2);
    if u64::from(workgroups) > limit {
        let what = format!("kernel `{name}`, in workgroups,");
        return Err(Error::Limit { what, needed: workgroups.into(), limit });
    }
    let rows = workgroups.div_ceil(side.max(1)).max(1);
    Ok([workgroups.div_ceil(rows), rows])
}

impl Dispatch {
    /// Records the work in a pass of the caller's, whose pipeline and bind group 0 it replaces.
    pub fn record(&self, pass: &mut wgpu::ComputePass<'_>) {
        for launch in &self.0 {
            if let Launch::Own(launch) = launch {
                launch.record(pass, 0, launch.grid);
            }
        }
    }

    /// How many calls of `dispatch_workgroups` it records.
    pub fn launches(&self) -> usize {
        self.0.len()
    }
}

impl FromIterator<Self> for Dispatch {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl OwnLaunch {
    pub fn name(&self) -> &Arc<str> {
        &self.kernel.0.name
    }

    /// Why its kernel could not be compiled, if it could not. It then records nothing.
    pub fn failure(&self) -> Option<&Error> {
        self.kernel.0.pipeline.get().as_ref().err()
    }

    pub fn record(&self, pass: &mut wgpu::ComputePass<'_>, offset: u32, [columns, rows]: [u32; 2]) {
        let Ok(pipeline) = self.kernel.0.pipeline.get() else { return };
        let offsets: &[u32] = if self.kernel.0.dynamic { &[offset] } else { &[] };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.buffers, offsets);
        pass.dispatch_workgroups(columns, rows, 1);
    }
}
