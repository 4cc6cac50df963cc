//! The top-level declarations of WGSL files, and which of them each one names.
//!
//! This tells what a function can touch before there is a shader to compile, and lets a kernel take from a file only
//! what it calls. It goes by names alone, so a local variable counts as a use of a declaration of the same name.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone)]
pub(crate) struct Declaration {
    pub name: &'static str,
    pub source: &'static str,
    /// Its bytes in the source, with its attributes.
    span: Range<usize>,
    mentions: Arc<BTreeSet<&'static str>>,
}

impl Declaration {
    pub fn is_buffer(&self) -> bool {
        ["var<storage", "var<uniform"].iter().any(|start| self.source[self.span.clone()].starts_with(start))
    }
}

#[derive(Default)]
pub(crate) struct Outline(Vec<Declaration>);

/// The words and the single other characters of a source, outside comments, with their offsets.
fn tokens(source: &'static str) -> impl Iterator<Item = (usize, &'static str)> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = source;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let comment_end = [("//", "\n"), ("/*", "*/")].iter().find(|(start, _)| rest.starts_with(start));
            let Some((_, end)) = comment_end else { break };
            rest = rest.split_once(end).map_or("", |(_, after)| after);
        }
        let first = rest.chars().next()?;
        let length = match is_in_word(first) {
            true => rest.find(|character| !is_in_word(character)).unwrap_or(rest.len()),
            false => first.len_utf8(),
        };
        let (offset, token) = (source.len() - rest.len(), &rest[..length]);
        rest = &rest[length..];
        Some((offset, token))
    })
}

/// What a declaration is said to mention if it assigns to a member of the step's `atom`, or takes a pointer to one.
pub(crate) mod assigns {
    pub const FORCE: &str = "atom.force =";
    pub const VELOCITY: &str = "atom.velocity =";
    pub const TRAVEL: &str = "atom.travel =";
    pub const POSITION: &str = "atom.position =";
}

/// The one of [`assigns`] that some tokens do, if any. `atom` is their third.
fn assignment(tokens: &[&str]) -> Option<&'static str> {
    let [before, just_before, "atom", ".", member, after @ ..] = tokens else { return None };
    let mut after = after;
    loop {
        after = match after {
            [".", _, rest @ ..] => rest,
            ["[", rest @ ..] => &rest[rest.iter().position(|&token| token == "]")? + 1..],
            _ => break,
        };
    }
    let is_pointer = *just_before == "&" && ["(", ",", "="].contains(before);
    let is_assigned =
        matches!(after, ["+" | "-" | "*" | "/", "=", ..]) || matches!(after, ["=", next, ..] if *next != "=");
    let all = [assigns::FORCE, assigns::VELOCITY, assigns::TRAVEL, assigns::POSITION];
    all.into_iter().find(|name| (is_pointer || is_assigned) && **name == format!("atom.{member} ="))
}

/// The name that some tokens declare.
fn declared(tokens: &[&'static str]) -> Option<&'static str> {
    const KEYWORDS: [&str; 6] = ["fn", "struct", "const", "override", "alias", "var"];
    match &tokens[tokens.iter().position(|token| KEYWORDS.contains(token))? + 1..] {
        ["<", template @ ..] => template.iter().skip_while(|&&token| token != ">").nth(1).copied(),
        rest => rest.first().copied(),
    }
}

impl Outline {
    pub fn of(sources: &[&'static str]) -> Self {
        let mut outline = Self::default();
        sources.iter().for_each(|source| outline.add(source));
        outline
    }

    pub fn add(&mut self, source: &'static str) {
        if self.0.iter().any(|known| known.source == source) {
            return;
        }
        // Each run's fixes bring their files anew.
        static READ: Mutex<BTreeMap<(usize, usize), Vec<Declaration>>> = Mutex::new(BTreeMap::new());
        let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
        let place = (source.as_ptr() as usize, source.len());
        self.0.extend_from_slice(read.entry(place).or_insert_with(|| Self::declarations(source)));
    }

    fn declarations(source: &'static str) -> Vec<Declaration> {
        let (mut start, mut depth, mut words, mut declarations) = (None, 0, Vec::new(), Vec::new());
        let mut tokens = tokens(source).peekable();
        while let Some((offset, token)) = tokens.next() {
            let first = *start.get_or_insert(offset);
            words.push(token);
            depth += i32::from(token == "{") - i32::from(token == "}");
            // A declaration that is never closed is kept, for the compiler to complain of.
            if (depth <= 0 && ["}", ";"].contains(&token)) || tokens.peek().is_none() {
                let (name, span) = (declared(&words).unwrap_or_default(), first..offset + token.len());
                let mut mentions: BTreeSet<_> =
                    (0..words.len()).filter_map(|at| assignment(&words[at..])).collect();
                mentions.extend(words.drain(..));
                declarations.push(Declaration { name, source, span, mentions: mentions.into() });
                (start, depth) = (None, 0);
            }
        }
        declarations
    }

    /// Whether one of some sources declares a name.
    pub fn declares(&self, sources: &[&str], name: &str) -> bool {
        self.0.iter().any(|declaration| declaration.name == name && sources.contains(&declaration.source))
    }

    /// Every name that some declarations mention, themselves or through others: those of a library, and those in some of
    /// this outline's sources.
    pub fn reach<'n>(
        &self,
        sources: &[&str],
        library: &Self,
        roots: impl IntoIterator<Item = &'n str>,
    ) -> BTreeSet<&'n str> {
        let files = self.0.chunk_by(|one, next| std::ptr::eq(one.source, next.source));
        let own = files.filter(|file| sources.contains(&file[0].source)).flatten();
        let mut visible: Vec<_> = own.chain(&library.0).collect();
        visible.sort_unstable_by_key(|declaration| (declaration.name.len(), declaration.name));
        let mut reached: BTreeSet<&str> = roots.into_iter().collect();
        let mut waiting: Vec<_> = reached.iter().copied().collect();
        while let Some(name) = waiting.pop() {
            let first = visible.partition_point(|known| (known.name.len(), known.name) < (name.len(), name));
            for declaration in visible[first..].iter().take_while(|declaration| declaration.name == name) {
                waiting.extend(declaration.mentions.iter().filter(|&&mention| reached.insert(mention)));
            }
        }
        reached
    }

    /// The sources with only some of their declarations. What is left keeps its line numbers.
    pub fn keeping(&self, is_wanted: impl Fn(&Declaration) -> bool) -> Vec<String> {
        let is_kept = |declaration: &Declaration| declaration.name.is_empty() || is_wanted(declaration);
        let files = self.0.chunk_by(|one, next| std::ptr::eq(one.source, next.source));
        let cut = |declarations: &[Declaration]| {
            let mut text = declarations[0].source.to_owned();
            for Declaration { span, .. } in
                declarations.iter().rev().filter(|declaration| !is_kept(declaration))
            {
                text.replace_range(span.clone(), &"\n".repeat(text[span.clone()].matches('\n').count()));
            }
            text
        };
        files.filter(|declarations| declarations.iter().any(is_kept)).map(cut).collect()
    }
}

#[cfg(test)]
#[test]
fn a_function_brings_what_it_calls_and_nothing_else() {
    let library =
        Outline::of(&["var<workgroup> sums: array<f32, 4>;\nfn total() -> f32 { return sums[0]; }"]);
    let source = "// fn idle() {}\n@compute @workgroup_size(1)\nfn idle() {\n  if true { }\n}\n\
         const TWO = 2.0; /* idle */\nfn twice() -> f32 { return TWO * total(); } // idle";
    let files = Outline::of(&[source, "fn total() { idle(); }"]);
    let reached = files.reach(&[source], &library, ["twice"]);
    assert!(reached.contains("sums") && !reached.contains("idle"));
    assert_eq!(
        files.keeping(|declaration| declaration.source == source && reached.contains(declaration.name)),
        [
            "// fn idle() {}\n\n\n\n\nconst TWO = 2.0; /* idle */\nfn twice() -> f32 { return TWO * total(); } // idle"
        ]
    );
}
