//! A YAML file as a tree, whose errors name a line and an entry.

use saphyr_parser::{Event, Parser};

use crate::error::{Error, Place, Result, error};
use crate::potential::words::modest_number;
use crate::text::{Reader, integer};

const MAX_BYTES: usize = 256 << 20;
const MAX_DEPTH: usize = 16;

/// A mapping has its keys and its values in turn, since a key can be a list.
#[derive(Default)]
pub(super) struct Node {
    text: Box<str>,
    items: Vec<Node>,
    is_mapping: bool,
    line: u32,
}

/// A node, with what its errors need.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    node: &'a Node,
    file: &'a str,
    name: &'a str,
}

fn at(file: &str, line: usize, error: Error) -> Error {
    // Lines are often thousands of characters long, so none is shown.
    error.at(Place { file: file.to_owned(), line: line.max(1), text: String::new() })
}

impl Node {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        let bytes = reader
            .peek_all(MAX_BYTES as u64)?
            .ok_or_else(|| error!("{} is larger than {MAX_BYTES} bytes", reader.name()))?;
        let (text, file, mut open) = (String::from_utf8_lossy(&bytes), reader.name(), vec![Self::default()]);
        for parsed in Parser::new_from_str(text.trim_start_matches('\u{feff}')) {
            let (event, span) = parsed.map_err(|fault| {
                at(file, fault.marker().line(), error!("{file} is not YAML: {}", fault.info()))
            })?;
            let blank = Self { line: span.start.line() as u32, ..Self::default() };
            let finished = match event {
                Event::Scalar(text, ..) => Some(Self { text: text.into(), ..blank }),
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() <= MAX_DEPTH => {
                    open.push(Self { is_mapping: matches!(event, Event::MappingStart(..)), ..blank });
                    None
                }
                Event::SequenceEnd | Event::MappingEnd => open.pop(),
                Event::SequenceStart(..) | Event::MappingStart(..) | Event::Alias(_) => {
                    return Err(at(
                        file,
                        span.start.line(),
                        error!("a model has no aliases, and no lists this deep"),
                    ));
                }
                _ => None,
            };
            open.last_mut().into_iter().zip(finished).for_each(|(parent, node)| parent.items.push(node));
        }
        Ok(open.pop().and_then(|documents| documents.items.into_iter().next()).unwrap_or_default())
    }

    pub fn entry<'a>(&'a self, file: &'a str) -> Entry<'a> {
        Entry { node: self, file, name: "the model" }
    }
}

impl<'a> Entry<'a> {
    pub fn blame(self, error: Error) -> Error {
        at(self.file, self.node.line as usize, error)
    }

    /// The value of the key that is some words: one, or a list.
    pub fn find(self, key: &[&str], name: &'a str) -> Option<Self> {
        let is_key = |node: &Node| {
            if node.items.is_empty() {
                key == [&*node.text]
            } else {
                node.items.iter().map(|item| &*item.text).eq(key.iter().copied())
            }
        };
        let [_, node] =
            self.node.items.as_chunks().0.iter().find(|[node, _]| self.node.is_mapping && is_key(node))?;
        Some(Self { node, name, ..self })
    }

    pub fn optional(self, key: &'a str) -> Option<Self> {
        self.find(&[key], key)
    }

    pub fn get(self, key: &'a str) -> Result<Self> {
        self.optional(key).ok_or_else(|| self.blame(error!("`{key}` is missing from {}", self.name)))
    }

    /// The entry of some elements, by their numbers.
    pub fn of(self, elements: &[usize]) -> Result<Self> {
        let key: Vec<_> = elements.iter().map(usize::to_string).collect();
        let found = self.find(&key.iter().map(String::as_str).collect::<Vec<_>>(), self.name);
        found.ok_or_else(|| self.blame(error!("{} has no entry for {}", self.name, key.join(", "))))
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Self> {
        self.node.items.iter().map(move |node| Self { node, ..self })
    }

    /// Its items, of which there must be so many.
    pub fn list<T>(self, length: usize, parse: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.items().len() {
            found if found == length => self.items().map(parse).collect(),
            found => Err(self.blame(error!("{} has {found} entries here, and needs {length}", self.name))),
        }
    }

    pub fn text(self) -> &'a str {
        &self.node.text
    }

    pub fn number(self) -> Result<f64> {
        // Some weights are far smaller than any rounding, and some cutoffs of densities are huge.
        self.text()
            .parse()
            .ok()
            .filter(|value: &f64| value.abs() < 1e30)
            .map_or_else(|| modest_number(self.text(), self.name), Ok)
            .map_err(|error| self.blame(error))
    }

    pub fn whole(self, range: std::ops::RangeInclusive<i32>) -> Result<i32> {
        integer(self.text(), self.name, range).map_err(|error| self.blame(error))
    }

    pub fn count(self, least: usize, most: usize) -> Result<usize> {
        integer(self.text(), self.name, least..=most).map_err(|error| self.blame(error))
    }
}
