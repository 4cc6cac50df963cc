//! Comments, quotes and `$`: from a command's text to its words.

use crate::error::{Result, bail, ensure, error};

/// The longest text that substitution may make.
const MAX_LENGTH: usize = 1 << 20;

const QUOTES: [&str; 3] = ["\"\"\"", "\"", "'"];

/// The quote that a text starts with.
fn opening_quote(text: &str) -> Option<&'static str> {
    QUOTES.into_iter().find(|quote| text.starts_with(quote))
}

/// The place of the first `wanted` outside quotes. An unclosed quote runs to the end.
fn find_unquoted(text: &str, wanted: char) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find([wanted, '"', '\''])?;
        let Some(quote) = opening_quote(&text[at..]) else { return Some(at) };
        at += quote.len();
        at += text[at..].find(quote)? + quote.len();
    }
}

/// Turns the typographic quotes of a word processor into plain ones, unless they stand inside plain ones.
pub(super) fn with_plain_quotes(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    // The quote that is open, and whether it was written as a plain one.
    let mut open = None;
    let plain = |written: char| {
        let quote = match written {
            '“' | '”' | '"' => '"',
            '‘' | '’' | '\'' => '\'',
            _ => return written,
        };
        match open {
            None => open = Some((quote, written == quote)),
            Some((known, was_plain)) if known == quote && (written == quote || !was_plain) => open = None,
            Some(_) => return written,
        }
        quote
    };
    text.chars().map(plain).collect::<String>().into()
}

pub(super) fn without_comment(text: &str) -> &str {
    &text[..find_unquoted(text, '#').unwrap_or(text.len())]
}

/// What follows a `$`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reference<'a> {
    /// `$x` or `${name}`.
    Variable(&'a str),
    /// `$(expression)`.
    Immediate(&'a str),
}

/// The first `$` outside quotes: the text before it, what it refers to, and the text after.
pub(super) fn next_reference(text: &str) -> Result<Option<(&str, Reference<'_>, &str)>> {
    let Some(at) = find_unquoted(text, '$') else { return Ok(None) };
    let (before, rest) = (&text[..at], &text[at + 1..]);
    let (reference, after) = match rest.chars().next() {
        Some('{') => {
            let (name, after) =
                rest[1..].split_once('}').ok_or_else(|| error!("`${{` is never closed").about("${"))?;
            (Reference::Variable(name), after)
        }
        Some('(') => {
            let mut depth = 0;
            let end = rest.find(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            });
            let end = end.ok_or_else(|| error!("`$(` is never closed").about("$("))?;
            (Reference::Immediate(&rest[1..end]), &rest[end + 1..])
        }
        Some(letter) if !letter.is_whitespace() => {
            (Reference::Variable(&rest[..letter.len_utf8()]), &rest[letter.len_utf8()..])
        }
        _ => return Err(error!("`$` must be followed by a variable's name").about("$")),
    };
    Ok(Some((before, reference, after)))
}

/// Replaces each `$` outside quotes. As in LAMMPS, a value that has a `$` is substituted in turn.
pub(super) async fn substitute(
    text: &str,
    mut value: impl AsyncFnMut(Reference<'_>) -> Result<String>,
) -> Result<String> {
    let (mut done, mut rest) = (String::new(), text.to_owned());
    for _ in 0..10_000 {
        let Some((before, reference, after)) = next_reference(&rest)? else { return Ok(done + &rest) };
        done.push_str(before);
        rest = value(reference).await? + after;
        ensure!(
            done.len() + rest.len() <= MAX_LENGTH,
            "substitution makes the line longer than {MAX_LENGTH} bytes"
        );
    }
    bail!("substitution does not end: a variable's value refers to the variable")
}

/// Splits at white space. A word that starts with a quote runs to the closing one, and loses both.
pub(super) fn split(text: &str) -> Result<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let (word, after) = match opening_quote(rest) {
            Some(quote) => rest[quote.len()..]
                .split_once(quote)
                .ok_or_else(|| error!("the quote {quote} is never closed").about(quote))?,
            None => rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len())),
        };
        ensure!(
            after.is_empty() || after.starts_with(char::is_whitespace),
            "a closing quote must be followed by a space"
        );
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}
