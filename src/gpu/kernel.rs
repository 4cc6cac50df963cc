//! Pipelines, cached by source and overrides, and their bindings, found by name.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Binding, Error, Gpu, Result, Shader};

/// Values for a shader's `override` constants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overrides(BTreeMap<String, u64>);

impl Overrides {
    /// No values: every constant keeps its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a constant to a `bool`, an integer or a float.
    #[must_use]
    pub fn set(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.0.insert(name.to_owned(), value.into().to_bits());
        self
    }

    pub(crate) fn and(mut self, others: &Self) -> Self {
        self.0.extend(others.0.clone());
        self
    }
}

/// A compiled entry point. Clones share the pipeline.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<Pipeline>);

#[derive(Debug)]
struct Pipeline {
    name: Arc<str>,
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    /// The buffers that the entry point uses, by their names in the source.
    slots: Vec<(String, wgpu::BindGroupLayoutEntry)>,
    dynamic: bool,
}

/// A kernel with its buffers and its number of workgroups, ready to be recorded again and again.
#[derive(Clone, Debug)]
pub struct Dispatch {
    kernel: Kernel,
    bind_group: wgpu::BindGroup,
    grid: [u32; 2],
}

struct Module {
    compiled: wgpu::ShaderModule,
    parsed: naga::Module,
    info: naga::valid::ModuleInfo,
}

#[derive(Default)]
pub(super) struct Cache {
    modules: HashMap<Shader, Module>,
    kernels: HashMap<(Shader, String, Overrides), Kernel>,
}

impl Gpu {
    /// Compiles an entry point, or finds it in the cache, which is keyed by source and overrides.
    pub fn kernel(&self, shader: &Shader, entry: &str, overrides: &Overrides) -> Result<Kernel> {
        let key = (shader.clone(), entry.to_owned(), overrides.clone());
        let mut cache = self.cache();
        if let Some(kernel) = cache.kernels.get(&key) {
            return Ok(kernel.clone());
        }
        let blame_shader = |error| match error {
            Error::Argument(message) => shader.error(message),
            other => other,
        };
        if !cache.modules.contains_key(shader) {
            cache.modules.insert(shader.clone(), self.module(shader).map_err(blame_shader)?);
        }
        let kernel = self.pipeline(shader, &cache.modules[shader], entry, overrides).map_err(blame_shader)?;
        cache.kernels.insert(key, kernel.clone());
        Ok(kernel)
    }

    fn module(&self, shader: &Shader) -> Result<Module> {
        let (parsed, info) = shader.reflect()?;
        let source = wgpu::ShaderSource::Wgsl(shader.text().into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&shader.label), source };
        Ok(Module {
            compiled: self.guarded(|| self.device().create_shader_module(descriptor))?,
            parsed,
            info,
        })
    }

    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    fn pipeline(
        &self,
        shader: &Shader,
        module: &Module,
        entry: &str,
        overrides: &Overrides,
    ) -> Result<Kernel> {
        let slots = module.slots(shader, entry)?;
        let dynamic = slots.iter().any(|(name, _)| Some(name.as_str()) == shader.dynamic);
        let entries: Vec<_> = slots.iter().map(|(_, entry)| *entry).collect();
        let constants: Vec<_> =
            overrides.0.iter().map(|(name, bits)| (name.as_str(), f64::from_bits(*bits))).collect();
        let name: Arc<str> =
            if shader.label == entry { entry.into() } else { format!("{}: {entry}", shader.label).into() };
        let device = self.device();
        self.guarded(|| {
            let label = Some(&*name);
            let layout = device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            });
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&pipeline_layout),
                module: &module.compiled,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            });
            Kernel(Arc::new(Pipeline { name: name.clone(), pipeline, layout, slots, dynamic }))
        })
    }
}

impl Module {
    fn slots(&self, shader: &Shader, entry: &str) -> Result<Vec<(String, wgpu::BindGroupLayoutEntry)>> {
        let index = self.parsed.entry_points.iter().position(|point| point.name == entry);
        let uses = self
            .info
            .get_entry_point(index.ok_or_else(|| shader.error(format!("no entry point `{entry}`")))?);
        let mut slots = Vec::new();
        for (handle, variable) in self.parsed.global_variables.iter() {
            let (Some(place), Some(name), false) =
                (&variable.binding, &variable.name, uses[handle].is_empty())
            else {
                continue;
            };
            let ty = match variable.space {
                naga::AddressSpace::Uniform if place.group == 0 => wgpu::BufferBindingType::Uniform,
                naga::AddressSpace::Storage { access } if place.group == 0 => {
                    wgpu::BufferBindingType::Storage {
                        read_only: !access.contains(naga::StorageAccess::STORE),
                    }
                }
                _ => return Err(shader.error(format!("`{name}` is not a buffer in group 0"))),
            };
            let size = self.parsed.types[variable.ty].inner.size(self.parsed.to_ctx());
            let entry = wgpu::BindGroupLayoutEntry {
                binding: place.binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: shader.dynamic == Some(name),
                    min_binding_size: wgpu::BufferSize::new(size.into()),
                },
                count: None,
            };
            slots.push((name.clone(), entry));
        }
        Ok(slots)
    }
}

impl Kernel {
    /// Binds buffers by their names in the shader. Names that the entry point does not use are passed over.
    ///
    /// More workgroups than one axis allows are laid out in rows, the last of which may run over. A
    /// kernel's place is `workgroup_id.y * num_workgroups.x + workgroup_id.x`, which it must check.
    pub fn bind(&self, gpu: &Gpu, buffers: &[(&str, Binding<'_>)], workgroups: u32) -> Result<Dispatch> {
        let Pipeline { name, layout, slots, .. } = &*self.0;
        let mut entries = Vec::new();
        for (slot, entry) in slots {
            let Some((_, binding)) = buffers.iter().find(|(given, _)| given == slot) else {
                return Err(Error::Argument(format!("kernel `{name}` was given no buffer `{slot}`")));
            };
            if binding.size > gpu.binding_limit() {
                let what = format!("the binding `{slot}`, in bytes,");
                return Err(Error::Limit { what, needed: binding.size, limit: gpu.binding_limit() });
            }
            let Binding { buffer, offset, size } = *binding;
            let range = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) };
            entries.push(wgpu::BindGroupEntry {
                binding: entry.binding,
                resource: wgpu::BindingResource::Buffer(range),
            });
        }
        let descriptor = wgpu::BindGroupDescriptor { label: Some(name), layout, entries: &entries };
        let bind_group = gpu.guarded(|| gpu.device().create_bind_group(&descriptor))?;
        let rows = workgroups.div_ceil(gpu.limits().max_compute_workgroups_per_dimension).max(1);
        Ok(Dispatch { kernel: self.clone(), bind_group, grid: [workgroups.div_ceil(rows), rows] })
    }
}

impl Dispatch {
    pub(super) fn name(&self) -> &Arc<str> {
        &self.kernel.0.name
    }

    pub(super) fn record(&self, pass: &mut wgpu::ComputePass<'_>, offset: u32) {
        let offsets: &[u32] = if self.kernel.0.dynamic { &[offset] } else { &[] };
        pass.set_pipeline(&self.kernel.0.pipeline);
        pass.set_bind_group(0, &self.bind_group, offsets);
        pass.dispatch_workgroups(self.grid[0], self.grid[1], 1);
    }
}
