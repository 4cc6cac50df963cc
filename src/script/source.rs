//! A script as a list of commands, each joined from its continued lines.

use super::words;
use crate::error::{Place, Result, error};
use crate::text::Reader;

/// The most bytes in a script, and in all those that are open at once.
pub(super) const MAX_SCRIPT: usize = 64 << 20;

/// A command as written, before substitution.
pub(super) struct Line {
    pub place: Place,
    /// Without the `&` and the line breaks of continued lines.
    pub text: String,
}

pub(crate) struct Script {
    pub(super) lines: Vec<Line>,
}

impl Script {
    /// About the bytes that it takes.
    pub(super) fn size(&self) -> usize {
        self.lines.iter().map(|line| line.text.len() + size_of::<Line>()).sum()
    }

    /// Each label's place and name.
    pub(super) fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines.iter().enumerate().filter_map(|(place, line)| {
            match words::split(words::without_comment(&line.text)).ok()?[..] {
                ["label", name] => Some((place, name)),
                _ => None,
            }
        })
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::read(Reader::new(name, std::io::Cursor::new(text.to_owned())))
    }

    pub fn read(mut reader: Reader) -> Result<Self> {
        let (mut lines, mut size) = (Vec::new(), 0);
        while reader.advance()? {
            let mut line = Line { place: reader.place(), text: String::new() };
            let mut in_triple_quotes = false;
            loop {
                size += reader.line().len() + size_of::<Line>();
                if size > MAX_SCRIPT {
                    return Err(reader.locate(error!("the script is larger than {} MiB", MAX_SCRIPT >> 20)));
                }
                in_triple_quotes ^= reader.line().matches("\"\"\"").count() % 2 == 1;
                let continued = reader.line().trim_end().strip_suffix('&');
                line.text.push_str(continued.unwrap_or(reader.line()));
                if continued.is_none() && !in_triple_quotes {
                    break;
                }
                if continued.is_none() {
                    line.text.push('\n');
                }
                if !reader.advance()? {
                    break;
                }
                line.place.text.push('\n');
                line.place.text.push_str(reader.line());
            }
            lines.push(line);
        }
        Ok(Self { lines })
    }
}
