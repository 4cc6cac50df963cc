//! WGSL source, joined from parts, and what naga finds in it.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Error, Result};

/// Bindings that the source leaves unnumbered are numbered from here, clear of any it numbers itself.
const FIRST_AUTOMATIC_BINDING: u32 = 100;

/// WGSL source, joined from parts by concatenation.
///
/// A line that starts with `var<storage` or `var<uniform` needs no `@group` or `@binding`: buffers are
/// bound by name. Declarations that have them must be in group 0.
///
/// ```
/// # use moissan::gpu::*;
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let shader = Shader::new("halve", "@compute @workgroup_size(1) fn halve() { value = half(value); }")
///     .with("fn half(x: f32) -> f32 { return 0.5 * x; }")
///     .with("var<storage, read_write> value: f32;");
/// gpu.kernel(&shader, "halve", &Overrides::new())?;
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub(crate) label: String,
    parts: Vec<Cow<'static, str>>,
    /// The uniform that takes a dynamic offset with each dispatch.
    pub(super) dynamic: Option<&'static str>,
}

impl Shader {
    /// A shader of one part. The label names it in errors.
    pub fn new(label: impl Into<String>, source: impl Into<Cow<'static, str>>) -> Self {
        Self { label: label.into(), parts: vec![source.into()], dynamic: None }
    }

    /// Appends a part, unless the shader has it already.
    #[must_use]
    pub fn with(mut self, source: impl Into<Cow<'static, str>>) -> Self {
        let source = source.into();
        if !self.parts.contains(&source) {
            self.parts.push(source);
        }
        self
    }

    pub(crate) fn with_dynamic_offset(mut self, uniform: &'static str) -> Self {
        self.dynamic = Some(uniform);
        self
    }

    /// The parts as one module, every binding numbered.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        let mut binding = FIRST_AUTOMATIC_BINDING;
        let mut after_attribute = false;
        for line in self.parts.iter().flat_map(|part| part.lines()) {
            let code = line.split("//").next().unwrap_or_default().trim();
            if !after_attribute && (code.starts_with("var<storage") || code.starts_with("var<uniform")) {
                let _ = write!(text, "@group(0) @binding({binding}) ");
                binding += 1;
            }
            if !code.is_empty() {
                after_attribute = code.starts_with('@') && code.ends_with(')');
            }
            text.push_str(line);
            text.push('\n');
        }
        text
    }

    pub(crate) fn reflect(&self) -> Result<(naga::Module, naga::valid::ModuleInfo)> {
        let text = self.text();
        let module =
            naga::front::wgsl::parse_str(&text).map_err(|error| self.error(error.emit_to_string(&text)))?;
        let info = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::all(),
        )
        .validate(&module)
        .map_err(|error| self.error(error.emit_to_string(&text)))?;
        Ok((module, info))
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::Shader { label: self.label.clone(), message: message.into() }
    }
}

/// Asserts that a `#[repr(C)]` struct has the size of its WGSL namesake, and the listed fields its offsets.
#[cfg(test)]
macro_rules! assert_layout {
    ($shader:expr, $name:literal, $rust:ty { $($field:ident),* }) => {{
        let (module, _) = $shader.reflect().unwrap();
        let (_, found) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some($name)).expect($name);
        let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{} is no struct", $name) };
        let wgsl: Vec<_> = members.iter().map(|m| (m.name.as_deref().unwrap(), m.offset as usize)).collect();
        assert_eq!(wgsl, [$((stringify!($field), std::mem::offset_of!($rust, $field))),*], $name);
        assert_eq!(*span as usize, size_of::<$rust>(), $name);
    }};
}
#[cfg(test)]
pub(crate) use assert_layout;
