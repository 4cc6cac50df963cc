//! Rewriting a kernel so that it serves all members of a pool in one dispatch.
//!
//! Each buffer that the kernel uses becomes a whole page, and each use adds the place of the member's block, which the workgroup looks up
//! as it starts (`wgsl/gpu/pooled.wgsl`). With `B` for that place in elements:
//!
//! | Declared as | A use | Becomes |
//! |---|---|---|
//! | An array of any length | `name[i]` | `name[B + i]` |
//! | A struct that ends in such an array, or the dynamic uniform | `name.head`, `name.tail[i]` | `name[B].value.head`, `name_tail[B + i]` |
//! | Anything else | `name` | `name[B].value` |
//!
//! naga finds the uses, so a local variable of the same name is left alone. Elements must be a power of two in size, but those of constants.

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use naga::{ArraySize, Expression, TypeInner};

use super::pages::{ENTRIES, PageId};
use crate::gpu::{Gpu, Kernel, Result, Shader, wgsl};

/// The most buffers of a kernel. A launch's record has each one's first word, and then each one's length.
pub(super) const MOST_SLOTS: usize = 16;
pub(super) const RECORD_WORDS: usize = 2 * MOST_SLOTS;

/// A kernel for a pool.
#[derive(Debug)]
pub(in crate::gpu) struct Rewritten {
    pub(super) kernel: Kernel,
    /// For each slot of the original, the words that its block must start at a multiple of.
    pub(super) strides: Vec<u32>,
    /// What each slot of its own is bound to.
    sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    /// The page of one of the original's slots.
    Slot(usize),
    Entries,
    Records,
}

impl Rewritten {
    /// The page for each of its slots, given those of the original's and that of the launch's record.
    pub(super) fn pages(&self, of_original: &[PageId], of_record: PageId) -> Vec<PageId> {
        let page = |source: &Source| match *source {
            Source::Slot(slot) => of_original[slot],
            Source::Entries => ENTRIES,
            Source::Records => of_record,
        };
        self.sources.iter().map(page).collect()
    }
}

impl Kernel {
    /// The same for a pool, with some slots writable, as bits.
    pub(super) fn rewritten(&self, gpu: &Gpu, writable: u32) -> Result<Arc<Rewritten>> {
        let mut variants = self.0.rewritten.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = variants.get(&writable) {
            return Ok(known.clone());
        }
        let (shader, entry, overrides) = &self.0.key;
        let names: Vec<_> = self.0.slots.iter().map(|(name, _)| name.as_str()).collect();
        let (pooled, strides) = rewrite(shader, &self.0.parsed, entry, &names, writable)?;
        let kernel = gpu.alone().start_kernel(&pooled, entry, overrides, true)?;
        let source = |(name, _): &(String, _)| {
            let is_of =
                |original: &&str| [Some(name.as_str()), name.strip_suffix("_tail")].contains(&Some(original));
            let table = if name == "pool_entries" { Source::Entries } else { Source::Records };
            names.iter().position(is_of).map_or(table, Source::Slot)
        };
        let sources = kernel.0.slots.iter().map(source).collect();
        Ok(variants.entry(writable).or_insert(Arc::new(Rewritten { kernel, strides, sources })).clone())
    }
}

/// A shader's text, and the changes to be made to it.
struct Rewriter<'a> {
    module: &'a naga::Module,
    text: String,
    edits: Vec<(Range<usize>, String)>,
    /// Declarations for the end, and the statements that look the blocks up.
    declarations: String,
    lookups: String,
    bindings: usize,
}

/// Returns the shader, and for each slot the words that its block must start at a multiple of.
fn rewrite(
    shader: &Shader,
    module: &naga::Module,
    entry: &str,
    slots: &[&str],
    writable: u32,
) -> Result<(Shader, Vec<u32>)> {
    let mut rewriter = Rewriter {
        module,
        text: shader.text(),
        edits: Vec::new(),
        declarations: String::new(),
        lookups: String::new(),
        bindings: 0,
    };
    let strides = slots.iter().enumerate().map(|(slot, name)| {
        (rewriter.move_to_page(
            name,
            slot,
            writable >> slot & 1 != 0,
            shader.dynamic.as_deref() == Some(name),
        ))
        .filter(|_| slot < MOST_SLOTS)
        .ok_or_else(|| shader.error(format!("replicas cannot share `{name}` as it is declared or used")))
    });
    let strides = strides.collect::<Result<_>>()?;
    let head = format!("fn {entry}(invocation: Invocation) {{");
    let start =
        rewriter.text.find(&head).ok_or_else(|| shader.error(format!("`{entry}` takes no `Invocation`")))?;
    let entering =
        "let invocation = pool_enter(launched); if pool_is_spare(invocation) { return; } pool_look_up();";
    rewriter
        .edits
        .push((start..start + head.len(), format!("fn {entry}(launched: Invocation) {{ {entering}")));

    let Rewriter { mut text, mut edits, declarations, lookups, .. } = rewriter;
    edits.sort_by_key(|(range, _)| std::cmp::Reverse((range.start, range.end)));
    edits.dedup();
    edits.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
    let pooled = Shader::new(&shader.label, text)
        .with(wgsl!("gpu/pooled"))
        .with(format!("{declarations}fn pool_look_up() {{\n{lookups}}}"));
    Ok((pooled.with_dynamic_offset("pool_entries"), strides))
}

impl Rewriter<'_> {
    /// Rewrites a buffer's declaration and uses, and returns the words of an element.
    fn move_to_page(&mut self, name: &str, slot: usize, is_writable: bool, is_dynamic: bool) -> Option<u32> {
        let module = self.module;
        let (handle, variable) =
            module.global_variables.iter().find(|(_, variable)| variable.name.as_deref() == Some(name))?;
        let line = self.line_around(module.global_variables.get_span(handle).to_range()?.end - 1);
        let declared = self.text[line.clone()].split_once(':')?.1.split(';').next()?.trim().to_owned();
        self.edits.push((line, String::new()));

        let functions = module.functions.iter().map(|(_, function)| function);
        let functions = functions.chain(module.entry_points.iter().map(|point| &point.function));
        let uses = functions.flat_map(|function| {
            let found =
                function.expressions.iter().filter(|(_, used)| **used == Expression::GlobalVariable(handle));
            found.map(|(used, _)| function.expressions.get_span(used).to_range())
        });
        let uses: Vec<_> = uses.collect::<Option<_>>()?;

        let first_word = format!("pool_word({slot}u){}", if is_dynamic { " + pool_entry.y" } else { "" });
        let array = |ty: naga::Handle<naga::Type>| match module.types[ty].inner {
            TypeInner::Array { size, stride, .. } if size == ArraySize::Dynamic || is_dynamic => {
                Some(stride / 4)
            }
            _ => None,
        };
        let inner = &module.types[variable.ty].inner;
        if let Some(stride) = array(variable.ty) {
            self.declare(name, &declared, is_writable, &first_word, stride);
            for range in uses {
                match self.text[..range.start].strip_suffix("arrayLength(&").map(str::len) {
                    Some(start) => {
                        let length = format!("(pool_word({}u) / {stride}u", MOST_SLOTS + slot);
                        self.edits.push((start..range.end, length));
                    }
                    None => self.index(range, name)?,
                }
            }
            return Some(stride);
        }

        let (mut head, mut bytes, mut tail) = (declared, inner.size(module.to_ctx()), None);
        if let TypeInner::Struct { members, .. } = inner
            && let Some((last, stride)) = members.last().and_then(|last| Some((last, array(last.ty)?)))
        {
            let (member, whole) =
                (last.name.as_deref()?, &self.text[module.types.get_span(variable.ty).to_range()?]);
            let (fields, of_tail) = whole.split_once('{')?.1.rsplit_once(&format!("{member}:"))?;
            // Without its length, if it has one.
            let element =
                of_tail.trim_matches([' ', '\n', '}', ',']).strip_prefix("array<")?.strip_suffix('>')?;
            let element =
                element.rsplit_once(',').filter(|_| is_dynamic).map_or(element, |(element, _)| element);
            let (fields, _tails_attributes) = fields.rsplit_once('\n')?;
            self.declarations += &format!("struct PoolHead{slot} {{{fields}\n}}\n");
            let (declared, first_word) =
                (format!("array<{element}>"), format!("{first_word} + {}u", last.offset / 4));
            self.declare(&format!("{name}_tail"), &declared, is_writable, &first_word, stride);
            (head, bytes, tail) = (format!("PoolHead{slot}"), last.offset, Some(format!(".{member}")));
        }
        let bytes = bytes.next_power_of_two();
        self.declarations += &format!("struct PoolElement{slot} {{ @size({bytes}) value: {head} }}\n");
        self.declare(name, &format!("array<PoolElement{slot}>"), is_writable, &first_word, bytes / 4);
        for range in uses {
            match tail.as_ref().filter(|tail| self.text[range.end..].starts_with(&format!("{tail}["))) {
                Some(tail) => self.index(range.start..range.end + tail.len(), &format!("{name}_tail"))?,
                None => self.edits.push((range, format!("{name}[pool_first_{name}].value"))),
            }
        }
        Some(bytes / 4)
    }

    /// The line that has a byte, without its line break.
    fn line_around(&self, byte: usize) -> Range<usize> {
        let start = self.text[..byte].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[byte..].find('\n').map_or(self.text.len(), |at| byte + at)
    }

    /// Declares a page, and `pool_first_NAME`, the member's first element in it.
    fn declare(&mut self, name: &str, declared: &str, is_writable: bool, first_word: &str, stride: u32) {
        let (binding, access) = (self.bindings + 2, if is_writable { "read_write" } else { "read" });
        self.bindings += 1;
        self.declarations += &format!(
            "@group(0) @binding({binding}) var<storage, {access}> {name}: {declared};\nvar<private> pool_first_{name}: u32;\n"
        );
        self.lookups += &format!("    pool_first_{name} = ({first_word}) / {stride}u;\n");
    }

    /// Has the index that follows some text count from the member's first element in a page.
    fn index(&mut self, range: Range<usize>, page: &str) -> Option<()> {
        let mut depth = 0;
        let closes = |character: char| {
            depth += i32::from(character == '[') - i32::from(character == ']');
            depth == 0
        };
        let end = range.end + self.text[range.end..].find(closes).filter(|&length| length > 0)?;
        self.edits.push((range.start..range.end + 1, format!("{page}[pool_first_{page} + u32(")));
        self.edits.push((end..end, ")".into()));
        Some(())
    }
}

/// An entry point as a pool would compile it, and each of its buffers' names with the words of an element.
#[cfg(test)]
pub(crate) fn rewrite_for_tests(shader: &Shader, entry: &str) -> Result<(Shader, Vec<(String, u32)>)> {
    let (module, info) = shader.reflect()?;
    let uses =
        info.get_entry_point(module.entry_points.iter().position(|point| point.name == entry).unwrap());
    let buffers = module
        .global_variables
        .iter()
        .filter(|(handle, of)| of.binding.is_some() && !uses[*handle].is_empty());
    let names: Vec<_> = buffers.map(|(_, variable)| variable.name.as_deref().unwrap()).collect();
    let (pooled, strides) = rewrite(shader, &module, entry, &names, u32::MAX)?;
    Ok((pooled, names.into_iter().map(str::to_owned).zip(strides).collect()))
}
