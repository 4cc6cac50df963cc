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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    pub(crate) label: String,
    pub(super) parts: Vec<Cow<'static, str>>,
    /// The uniform that takes a dynamic offset with each dispatch.
    pub(super) dynamic: Option<Cow<'static, str>>,
}

/// Each request for a kernel hashes its shader, so the long parts, which are files, count only by their lengths.
impl std::hash::Hash for Shader {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.label.hash(hasher);
        for part in &self.parts {
            (part.len(), (part.len() < 2048).then(|| crc32fast::hash(part.as_bytes()))).hash(hasher);
        }
    }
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
        self.dynamic = Some(uniform.into());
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
        let module = naga::front::wgsl::parse_str(&text)
            .map_err(|error| self.error_at(error.location(&text), error.emit_to_string(&text)))?;
        let info = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::all(),
        )
        .validate(&module)
        .map_err(|error| {
            // The last span is the narrowest.
            let location = error.spans().last().map(|(span, _)| span.location(&text));
            self.error_at(location, error.emit_to_string(&text))
        })?;
        Ok((module, info))
    }

    /// Puts the file and the line before a compiler's message, if the place is in one of this crate's files.
    fn error_at(&self, location: Option<naga::SourceLocation>, message: String) -> Error {
        let places = self.parts.iter().flat_map(|part| {
            part.lines().scan(None, |place: &mut Option<(&str, usize)>, line| {
                let file = line.strip_prefix("/* file ").and_then(|rest| rest.split(' ').next());
                *place = file.map(|file| (file, 1)).or(place.map(|(file, number)| (file, number + 1)));
                Some(*place)
            })
        });
        match places.into_iter().zip(1..).find(|&(_, line)| location.is_some_and(|at| at.line_number == line))
        {
            Some((Some((file, line)), _)) => self.error(format!("in {file}, line {line}:\n{message}")),
            _ => self.error(message),
        }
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

#[cfg(test)]
#[test]
fn an_error_names_the_file_and_its_line() {
    let (source, call) = (super::wgsl!("lib/fixed"), "fn is_within(");
    let line = source.lines().position(|line| line.starts_with(call)).unwrap() + 1;
    let shader = Shader::new("broken", "const ONE = 1;\n").with(source.replace(call, "fn is_within(,"));
    let message = shader.reflect().unwrap_err().to_string();
    assert!(message.contains(&format!("in wgsl/lib/fixed.wgsl, line {line}:")), "{message}");
}
