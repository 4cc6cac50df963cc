//! Reading a parameter file as a stream of words, whatever their lines.

use crate::error::{Error, Result, error};
use crate::text::{Reader, number};

pub(super) struct Words {
    pub reader: Reader,
    /// What is left of the current line, the next word last.
    left: Vec<String>,
    /// Characters that count as blanks.
    blanks: &'static str,
}

impl Words {
    /// From the line after the reader's current one.
    pub fn new(reader: Reader, blanks: &'static str) -> Self {
        Self { reader, left: Vec::new(), blanks }
    }

    /// From that line itself.
    pub fn including_current_line(mut self) -> Self {
        self.take_line();
        self
    }

    fn take_line(&mut self) {
        let words = self.reader.content().rsplit(|c: char| c.is_whitespace() || self.blanks.contains(c));
        self.left = words.filter(|word| !word.is_empty()).map(String::from).collect();
    }

    /// The next word, which is not taken.
    pub fn peek(&mut self) -> Result<Option<&str>> {
        while self.left.is_empty() && self.reader.advance_to_content()? {
            self.take_line();
        }
        Ok(self.left.last().map(String::as_str))
    }

    /// The rest of the current line, or else all of the next.
    pub fn line(&mut self) -> Result<Vec<String>> {
        self.peek()?;
        Ok(self.left.drain(..).rev().collect())
    }

    pub fn is_at_end_of_line(&self) -> bool {
        self.left.is_empty()
    }

    /// Drops the rest of the current line.
    pub fn end_line(&mut self) {
        self.left.clear();
    }

    pub fn word(&mut self, what: &str) -> Result<String> {
        self.peek()?;
        self.left.pop().ok_or_else(|| self.blame(error!("{} ends before {what}", self.reader.name())))
    }

    /// The next word, as some function parses it.
    pub fn parse<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(&self.word(what)?).map_err(|error| self.blame(error))
    }

    pub fn number(&mut self, what: &str) -> Result<f64> {
        self.parse(what, |word| modest_number(word, what))
    }

    /// Points an error at the current line.
    pub fn blame(&self, error: Error) -> Error {
        self.reader.locate(error)
    }
}

/// A number whose products the GPU can hold.
pub(super) fn modest_number(word: &str, what: &str) -> Result<f64> {
    let value = number(word, what)?;
    (value.abs() < 1e12)
        .then_some(value)
        .ok_or_else(|| error!("{what} must be from -1e12 to 1e12, not {word}").about(word))
}
