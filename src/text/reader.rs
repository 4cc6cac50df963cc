//! Reading text a line at a time, and words as numbers, with errors that name the place.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use super::Files;
use super::gzip::Decompressor;
use crate::error::{Error, Place, Result, error};

/// The longest line, in bytes.
const MAX_LINE: u64 = 1 << 20;

/// The lines of a file, whatever their ending. A byte that is not UTF-8 reads as U+FFFD.
pub(crate) struct Reader {
    name: String,
    source: Box<dyn BufRead + Send>,
    bytes: Vec<u8>,
    line: String,
    number: usize,
}

impl Reader {
    pub fn new(name: &str, source: impl Read + Send + 'static) -> Self {
        Self {
            name: name.to_owned(),
            source: Box::new(BufReader::new(source)),
            bytes: Vec::new(),
            line: String::new(),
            number: 0,
        }
    }

    /// Opens a file, compressed if its name ends in `.gz`.
    pub fn open(files: &dyn Files, path: &str) -> Result<Self> {
        let file = files.open(path).map_err(|why| error!("cannot read {path}: {why}").about(path))?;
        Ok(if path.ends_with(".gz") {
            Self::new(path, Decompressor::new(file))
        } else {
            Self::new(path, file)
        })
    }

    /// The bytes that are still to be read, unless there are more than `most`. It goes on reading as it would have.
    pub fn peek_all(&mut self, most: u64) -> Result<Option<Arc<[u8]>>> {
        let mut bytes = Vec::new();
        let read = self.source.by_ref().take(most + 1).read_to_end(&mut bytes);
        read.map_err(|why| error!("cannot read {}: {why}", self.name))?;
        let bytes: Arc<[u8]> = bytes.into();
        let rest = std::mem::replace(&mut self.source, Box::new(std::io::empty()));
        self.source = Box::new(Cursor::new(bytes.clone()).chain(rest));
        Ok((bytes.len() as u64 <= most).then_some(bytes))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Moves to the next line. At the end of the file, stays on the last and returns false.
    pub fn advance(&mut self) -> Result<bool> {
        self.bytes.clear();
        let read = self.source.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.bytes);
        let length = read.map_err(|why| error!("cannot read {}: {why}", self.name))?;
        if length == 0 {
            return Ok(false);
        }
        self.number += 1;
        self.line.clear();
        self.line.push_str(
            String::from_utf8_lossy(&self.bytes)
                .trim_start_matches('\u{feff}')
                .trim_end_matches(['\n', '\r']),
        );
        if length as u64 == MAX_LINE {
            return Err(self.locate(error!("the line is longer than {MAX_LINE} bytes")));
        }
        if self.line.contains(['\0', '\r']) {
            let cause = error!("{} is not plain text with LF or CRLF line endings", self.name);
            return Err(cause.help("save it as UTF-8; a compressed file's name must end in .gz"));
        }
        Ok(true)
    }

    /// Moves to the next line that has more than a comment.
    pub fn advance_to_content(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.content().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    /// The line before any `#`, trimmed.
    pub fn content(&self) -> &str {
        self.line.split('#').next().unwrap_or_default().trim()
    }

    /// The line after its first `#`, trimmed.
    pub fn comment(&self) -> &str {
        self.line.split_once('#').map_or("", |(_, comment)| comment.trim())
    }

    pub fn place(&self) -> Place {
        Place { file: self.name.clone(), line: self.number.max(1), text: self.line.clone() }
    }

    /// Points an error at the current line.
    pub fn locate(&self, error: Error) -> Error {
        error.at(self.place())
    }
}

/// Whether a word can be the label of an atom type, rather than its number.
pub(crate) fn is_label(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit() && !"*#+-.".contains(c))
        && !word.contains(char::is_whitespace)
}

/// A finite number.
pub(crate) fn number(word: &str, what: &str) -> Result<f64> {
    let parsed = word.parse().ok().filter(|value: &f64| value.is_finite());
    parsed.ok_or_else(|| error!("expected a number for {what}, not `{word}`").about(word))
}

/// A whole number in a range.
pub(crate) fn integer<T>(word: &str, what: &str, range: std::ops::RangeInclusive<T>) -> Result<T>
where
    T: TryFrom<i128> + PartialOrd + std::fmt::Display,
{
    let whole: i128 =
        word.parse().map_err(|_| error!("expected a whole number for {what}, not `{word}`").about(word))?;
    let value = T::try_from(whole).ok().filter(|value| range.contains(value));
    value.ok_or_else(|| {
        error!("{what} must be from {} to {}, not {word}", range.start(), range.end()).about(word)
    })
}

/// `N`, `*`, `*N`, `N*` or `M*N`, counted from 1. An open end is `usize::MAX`.
pub(crate) fn range(word: &str, what: &str) -> Result<std::ops::RangeInclusive<usize>> {
    let (first, last) = word.split_once('*').unwrap_or((word, word));
    let bound = |text: &str, open| {
        if text.is_empty() { Ok(open) } else { integer(text, what, 1..=i32::MAX as usize) }
    };
    let range = bound(first, 1)?..=bound(last, usize::MAX)?;
    if range.is_empty() { Err(error!("the range `{word}` is empty").about(word)) } else { Ok(range) }
}
