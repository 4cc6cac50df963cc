//! A script as a list of commands, each joined from its continued lines.

use serde::{Deserialize, Serialize};

use super::words;
use crate::error::{Place, Result, error};
use crate::text::Reader;

/// The most bytes in a script, and in all those that are open at once.
pub(super) const MAX_SCRIPT: usize = 64 << 20;

/// A command as written, before substitution.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Line {
    pub place: Place,
    /// Without the `&` and the line breaks of continued lines.
    pub text: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Script {
    pub(super) lines: Vec<Line>,
}

impl Line {
    /// Reads the next command, which with `size` bytes before it must stay within [`MAX_SCRIPT`], and adds to that size.
    fn read(reader: &mut Reader, size: &mut usize) -> Result<Option<Self>> {
        if !reader.advance()? {
            return Ok(None);
        }
        let mut line = Line { place: reader.place(), text: String::new() };
        let mut in_triple_quotes = false;
        loop {
            *size += reader.line().len() + size_of::<Line>();
            if *size > MAX_SCRIPT {
                return Err(reader.locate(error!("the script is larger than {} MiB", MAX_SCRIPT >> 20)));
            }
            in_triple_quotes ^= reader.line().matches("\"\"\"").count() % 2 == 1;
            let continued = reader.line().trim_end().strip_suffix('&');
            line.text.push_str(continued.unwrap_or(reader.line()));
            if continued.is_none() && in_triple_quotes {
                line.text.push('\n');
            }
            if (continued.is_none() && !in_triple_quotes) || !reader.advance()? {
                return Ok(Some(line));
            }
            line.place.text.push('\n');
            line.place.text.push_str(reader.line());
        }
    }

    /// Its name, if it is a `label`.
    pub fn label(&self) -> Option<&str> {
        match words::split(words::without_comment(&self.text)).ok()?[..] {
            ["label", name] => Some(name),
            _ => None,
        }
    }
}

impl Script {
    /// About the bytes that it takes.
    pub(super) fn size(&self) -> usize {
        self.lines.iter().map(|line| line.text.len() + size_of::<Line>()).sum()
    }

    /// A CRC-32 of its commands, whatever its file's name and line endings.
    #[cfg(feature = "cli")]
    pub fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.lines
            .iter()
            .flat_map(|line| [line.text.as_bytes(), b"\0"])
            .for_each(|bytes| hasher.update(bytes));
        hasher.finalize()
    }

    /// Each label's place and name.
    pub(super) fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines.iter().enumerate().filter_map(|(place, line)| Some((place, line.label()?)))
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::read(Reader::new(name, std::io::Cursor::new(text.to_owned())))
    }

    pub fn read(mut reader: Reader) -> Result<Self> {
        let mut size = 0;
        let lines = std::iter::from_fn(|| Line::read(&mut reader, &mut size).transpose());
        Ok(Self { lines: lines.collect::<Result<_>>()? })
    }
}

/// A script whose commands are read only as they are needed, since its writer may be waiting for their output. Those that
/// have been read are kept for `jump SELF`.
pub(super) struct Stream {
    reader: Reader,
    /// That of the commands that are kept.
    size: usize,
    has_label: bool,
    /// Whether the first commands are gone. A program may send commands for days, so they go once they fill half the
    /// room, unless a label says that they may be needed.
    pub has_forgotten: bool,
}

impl Stream {
    #[cfg(feature = "cli")]
    pub fn new(reader: Reader) -> Self {
        Self { reader, size: 0, has_label: false, has_forgotten: false }
    }

    /// Adds the next command to those that are kept, and returns its place among them, unless the stream has ended.
    pub fn read_into(&mut self, kept: &mut Script) -> Result<Option<usize>> {
        if self.size > MAX_SCRIPT / 2 && !self.has_label {
            (*kept, self.size, self.has_forgotten) = (Script::default(), 0, true);
        }
        let Some(line) = Line::read(&mut self.reader, &mut self.size)? else { return Ok(None) };
        self.has_label |= line.label().is_some();
        kept.lines.push(line);
        Ok(Some(kept.lines.len() - 1))
    }
}
