//! Pipelines, cached by source and overrides, and their bindings, found by name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::background::Background;
use super::device::catching;
use super::pool::Rewritten;
use super::team::Crew;
use super::{Error, Gpu, Result, Shader};

/// Values for a shader's `override` constants.
///
/// ```
/// # use moissan::gpu::Overrides;
/// let overrides = Overrides::new().set("LANES", 4).set("CUTOFF", 3.77).set("PERIODIC", true);
/// assert_ne!(overrides, Overrides::new());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overrides(pub(super) BTreeMap<String, u64>);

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

/// A compiled entry point, made by [`Gpu::kernel`]. Clones share the pipeline.
#[derive(Clone, Debug)]
pub struct Kernel(pub(super) Arc<Pipeline>);

#[derive(Debug)]
pub(super) struct Pipeline {
    pub name: Arc<str>,
    pub pipeline: Background<Result<wgpu::ComputePipeline>>,
    pub layout: wgpu::BindGroupLayout,
    /// The buffers that the entry point uses, by their names in the source.
    pub slots: Vec<(String, wgpu::BindGroupLayoutEntry)>,
    pub dynamic: bool,
    /// What it is made from, and what pools have made of that, by the bits of the slots that they write to.
    pub key: Key,
    pub parsed: Arc<naga::Module>,
    pub rewritten: Mutex<HashMap<u32, Arc<Rewritten>>>,
}

struct Module {
    /// Made by the first kernel that needs it.
    compiled: Arc<Background<Result<wgpu::ShaderModule>>>,
    parsed: Arc<naga::Module>,
    info: naga::valid::ModuleInfo,
}

/// How many kernels that nothing uses are kept for their next use. Each takes up to a few MB.
const SPARE_KERNELS: usize = 96;

pub(super) type Key = (Shader, String, Overrides);

#[derive(Default)]
pub(super) struct Cache {
    modules: HashMap<Shader, Module>,
    /// Each with the number of the request that last asked for it.
    kernels: HashMap<Key, (Kernel, u64)>,
    requests: u64,
    #[cfg(test)]
    compiled: Vec<Key>,
}

impl Cache {
    /// Forgets the spare kernels that have waited longest, and the modules that then have none.
    fn trim(&mut self) {
        let is_spare = |kernel: &Kernel| Arc::strong_count(&kernel.0) == 1;
        let mut spare: Vec<_> = self
            .kernels
            .values()
            .filter(|(kernel, _)| is_spare(kernel))
            .map(|&(_, request)| request)
            .collect();
        spare.sort_unstable();
        let Some(&oldest_kept) = spare.iter().nth_back(SPARE_KERNELS - 1) else { return };
        self.kernels.retain(|_, (kernel, request)| *request >= oldest_kept || !is_spare(kernel));
        let shaders: HashSet<_> = self.kernels.keys().map(|(shader, ..)| shader).collect();
        self.modules.retain(|shader, _| shaders.contains(shader));
    }
}

impl Gpu {
    /// Compiles an entry point, or finds it in the cache, which is keyed by source and overrides. The cache has
    /// every kernel that is in use, and the latest 96 others.
    ///
    /// A source that does not compile, a missing entry point, an override that the source does not declare
    /// and one that has no value are each an [`Error::Shader`].
    ///
    /// ```
    /// # use moissan::gpu::*;
    /// # pollster::block_on(async {
    /// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
    /// let shader = Shader::new("idle", "@compute @workgroup_size(1) fn idle() {}");
    /// let kernel = gpu.kernel(&shader, "idle", &Overrides::new())?;
    /// assert_eq!(kernel, gpu.kernel(&shader, "idle", &Overrides::new())?);
    /// assert!(matches!(gpu.kernel(&shader, "busy", &Overrides::new()), Err(Error::Shader { .. })));
    /// # Result::Ok(()) }).unwrap();
    /// ```
    pub fn kernel(&self, shader: &Shader, entry: &str, overrides: &Overrides) -> Result<Kernel> {
        let kernel = self.start_kernel(shader, entry, overrides, false)?;
        // A replica never runs the kernel as it is written, and each rank compiles its own.
        if self.member().is_none() && self.crew().is_none() {
            kernel.0.pipeline.get().as_ref().map_err(Clone::clone)?;
        }
        Ok(kernel)
    }

    /// The same, with the driver's part left for later, or to another thread. If that fails, so does the first
    /// [`Recorder`](super::Recorder) that is given the kernel.
    pub(super) fn start_kernel(
        &self,
        shader: &Shader,
        entry: &str,
        overrides: &Overrides,
        has_thread: bool,
    ) -> Result<Kernel> {
        let key = (shader.clone(), entry.to_owned(), overrides.clone());
        let mut cache = self.cache();
        cache.requests += 1;
        let request = cache.requests;
        if let Some((kernel, latest)) = cache.kernels.get_mut(&key) {
            *latest = request;
            return Ok(kernel.clone());
        }
        let _charge = crate::profile::compiling();
        cache.trim();
        if !cache.modules.contains_key(shader) {
            cache.modules.insert(shader.clone(), self.module(shader)?);
        }
        let kernel = self.pipeline(
            shader,
            &cache.modules[shader],
            entry,
            overrides,
            has_thread && self.member().is_none() && self.crew().is_none_or(Crew::has_first_rank),
        )?;
        #[cfg(test)]
        cache.compiled.push(key.clone());
        cache.kernels.insert(key, (kernel.clone(), request));
        Ok(kernel)
    }

    /// The source, entry point and overrides of every kernel that has been compiled.
    #[cfg(test)]
    pub(crate) fn variants(&self) -> Vec<(Shader, String, BTreeMap<String, f64>)> {
        let values = |overrides: &Overrides| {
            overrides.0.iter().map(|(name, bits)| (name.clone(), f64::from_bits(*bits))).collect()
        };
        let cache = self.cache();
        cache
            .compiled
            .iter()
            .map(|(shader, entry, set)| (shader.clone(), entry.clone(), values(set)))
            .collect()
    }

    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    fn module(&self, shader: &Shader) -> Result<Module> {
        let (parsed, info) = shader.reflect()?;
        let (device, shader) = (self.device().clone(), shader.clone());
        let compile = move || {
            let source = wgpu::ShaderSource::Wgsl(shader.text().into());
            let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&shader.label), source };
            catching(&device, || device.create_shader_module(descriptor))
                .map_err(|error| blame(&shader, error))
        };
        Ok(Module {
            compiled: Arc::new(Background::new(Box::new(compile), false)),
            parsed: Arc::new(parsed),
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
        has_thread: bool,
    ) -> Result<Kernel> {
        let slots = module.slots(shader, entry)?;
        if let Some((name, _)) = overrides.0.iter().find(|(_, bits)| !f64::from_bits(**bits).is_finite()) {
            return Err(shader.error(format!("the override `{name}` is not finite")));
        }
        let dynamic = slots.iter().any(|(name, _)| Some(name.as_str()) == shader.dynamic.as_deref());
        let entries: Vec<_> = slots.iter().map(|(_, entry)| *entry).collect();
        let name: Arc<str> =
            if shader.label == entry { entry.into() } else { format!("{}: {entry}", shader.label).into() };
        let (device, label) = (self.device().clone(), Some(&*name));
        let layouts = self.guarded(|| {
            let layout = device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let descriptor = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            };
            (device.create_pipeline_layout(&descriptor), layout)
        });
        let (pipeline_layout, layout) = layouts.map_err(|error| blame(shader, error))?;
        let (key, parsed) = ((shader.clone(), entry.to_owned(), overrides.clone()), module.parsed.clone());
        let (module, shader, label) = (module.compiled.clone(), shader.clone(), name.clone());
        let (entry, overrides) = (entry.to_owned(), overrides.clone());
        let compile = move || {
            let constants: Vec<_> =
                overrides.0.iter().map(|(name, bits)| (name.as_str(), f64::from_bits(*bits))).collect();
            let descriptor = wgpu::ComputePipelineDescriptor {
                label: Some(&label),
                layout: Some(&pipeline_layout),
                module: module.get().as_ref().map_err(Clone::clone)?,
                entry_point: Some(&entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            };
            catching(&device, || device.create_compute_pipeline(&descriptor))
                .map_err(|error| blame(&shader, error))
        };
        let pipeline = Background::new(Box::new(compile), has_thread);
        Ok(Kernel(Arc::new(Pipeline {
            name,
            pipeline,
            layout,
            slots,
            dynamic,
            key,
            parsed,
            rewritten: Mutex::default(),
        })))
    }
}

/// What wgpu refuses as a kernel is made is the shader's fault.
fn blame(shader: &Shader, error: Error) -> Error {
    match error {
        Error::Argument(message) => shader.error(message),
        other => other,
    }
}

impl PartialEq for Kernel {
    /// Whether both are the same pipeline, as two equal requests to the cache are.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Kernel {}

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
                    has_dynamic_offset: shader.dynamic.as_deref() == Some(name),
                    min_binding_size: wgpu::BufferSize::new(size.into()),
                },
                count: None,
            };
            slots.push((name.clone(), entry));
        }
        Ok(slots)
    }
}

#[cfg(test)]
#[test]
fn the_cache_keeps_what_is_in_use_and_only_so_much_else() {
    let gpu = Gpu::for_tests_with(wgpu::Features::empty(), wgpu::Limits::default());
    let kernel = |number: usize| {
        let source = format!("const NUMBER = {number}; @compute @workgroup_size(1) fn idle() {{}}");
        gpu.kernel(&Shader::new("idle", source), "idle", &Overrides::new()).unwrap()
    };
    let held = kernel(0);
    for number in 2..2 * SPARE_KERNELS {
        // Number 1 is not held, but is asked for all along.
        drop([kernel(number), kernel(1)]);
    }
    assert_eq!(held, kernel(0));
    let cache = gpu.cache();
    assert_eq!(cache.compiled.len(), 2 * SPARE_KERNELS);
    assert!(cache.kernels.len().max(cache.modules.len()) <= SPARE_KERNELS + 2);
}
