//! Putting a kernel together from modules that each bring their source, constants and buffers.

use std::borrow::Cow;

use bytemuck::Pod;

use super::{Binding, Buffer, Dispatch, Gpu, Layout, Overrides, Result, Shader, wgsl};

#[derive(Clone)]
pub(crate) struct Assembly<'a> {
    gpu: &'a Gpu,
    shader: Shader,
    overrides: Overrides,
    is_deferred: bool,
    buffers: Vec<(Cow<'static, str>, Binding<'a>)>,
}

impl<'a> Assembly<'a> {
    pub fn new(gpu: &'a Gpu, label: &str) -> Self {
        Self {
            gpu,
            shader: Shader::new(label, wgsl!("lib/dispatch")),
            overrides: Overrides::new(),
            is_deferred: false,
            buffers: Vec::new(),
        }
    }

    /// Has its kernels compiled on other threads. They must be recorded by a [`Recorder`](super::Recorder), which reports a failure.
    pub fn in_background(self) -> Self {
        Self { is_deferred: true, ..self }
    }

    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    pub fn source(mut self, source: impl Into<Cow<'static, str>>) -> Self {
        self.shader = self.shader.with(source);
        self
    }

    /// Declares a struct that Rust defines.
    pub fn declare<T: Layout>(self) -> Self {
        T::declarations().into_iter().fold(self, Self::source)
    }

    pub fn sources(self, sources: &[&'static str]) -> Self {
        sources.iter().fold(self, |assembly, &source| assembly.source(source))
    }

    pub fn set(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.overrides = self.overrides.set(name, value);
        self
    }

    pub fn set_all(mut self, overrides: &Overrides) -> Self {
        self.overrides = self.overrides.and(overrides);
        self
    }

    pub fn bind<T: Pod>(mut self, name: impl Into<Cow<'static, str>>, buffer: &'a Buffer<T>) -> Self {
        self.buffers.push((name.into(), buffer.binding()));
        self
    }

    /// Binds a uniform to a window, which each dispatch's offset moves along its buffer.
    pub fn bind_dynamic(mut self, name: &'static str, window: Binding<'a>) -> Self {
        self.shader = self.shader.with_dynamic_offset(name);
        self.buffers.push((name.into(), window));
        self
    }

    pub fn dispatch(&self, entry: &str, workgroups: usize) -> Result<Dispatch> {
        let buffers: Vec<_> = self.buffers.iter().map(|(name, binding)| (&**name, *binding)).collect();
        let kernel = match self.is_deferred {
            true => self.gpu.start_kernel(&self.shader, entry, &self.overrides, true)?,
            false => self.gpu.kernel(&self.shader, entry, &self.overrides)?,
        };
        kernel.bind(self.gpu, &buffers, workgroups as u32)
    }
}
