//! C's `printf` formats for one number, which scripts use for thermo output, dumps and variables.

use std::fmt::Write;

use crate::error::{Error, Result, error};

/// The largest width or precision.
const MAX_DIGITS: usize = 200;

/// One conversion, such as `%-12.6g`, with any text around it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Format {
    before: String,
    after: String,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

impl Format {
    pub fn parse(text: &str) -> Result<Self> {
        match Self::parse_line(text)?.as_slice() {
            [format] if format.conversion == 's' => Err(invalid(text)),
            [format] => Ok(format.clone()),
            _ => Err(error!("the format `{text}` must have exactly one conversion, such as %g").about(text)),
        }
    }

    /// Parses any number of conversions, `%s` among them, which writes a number as `%g` does. Text between two goes with the second.
    pub fn parse_line(text: &str) -> Result<Vec<Self>> {
        let invalid = || invalid(text);
        let (mut formats, mut literal, mut rest) = (Vec::<Self>::new(), String::new(), text);
        while let Some((before, tail)) = rest.split_once('%') {
            literal.push_str(before);
            rest = tail;
            if let Some(tail) = rest.strip_prefix('%') {
                literal.push('%');
                rest = tail;
                continue;
            }
            let flags = take(&mut rest, "-+ 0#").to_owned();
            let width = digits(&mut rest).ok_or_else(invalid)?;
            let has_precision = !take(&mut rest, ".").is_empty();
            let precision = has_precision.then_some(digits(&mut rest).ok_or_else(invalid)?);
            take(&mut rest, "l");
            let conversion = rest.chars().next().filter(|&c| "diueEfFgGs".contains(c)).ok_or_else(invalid)?;
            rest = &rest[1..];
            formats.push(Self {
                before: std::mem::take(&mut literal),
                after: String::new(),
                flags,
                width,
                precision,
                conversion,
            });
        }
        formats.last_mut().ok_or_else(invalid)?.after = literal + rest;
        Ok(formats)
    }

    /// `%W.Pg`.
    pub fn general(width: usize, precision: usize) -> Self {
        Self { precision: Some(precision), conversion: 'g', ..Self::integer(width) }
    }

    /// `%W.Pf`.
    pub fn fixed(width: usize, precision: usize) -> Self {
        Self { conversion: 'f', ..Self::general(width, precision) }
    }

    /// `%.Pe`.
    pub fn scientific(precision: usize) -> Self {
        Self { precision: Some(precision), conversion: 'e', ..Self::integer(0) }
    }

    /// The same with printf's flags, such as `-` to align left.
    pub fn with_flags(self, flags: &str) -> Self {
        Self { flags: flags.to_owned(), ..self }
    }

    pub fn followed_by(self, text: &str) -> Self {
        Self { after: text.to_owned(), ..self }
    }

    /// The same with a space in front, unless it starts with text or is first on its line.
    pub fn parted(mut self, first: bool) -> Self {
        if !first && self.before.is_empty() {
            self.before.push(' ');
        }
        self
    }

    /// `%Wd`.
    pub fn integer(width: usize) -> Self {
        Self {
            before: String::new(),
            after: String::new(),
            flags: String::new(),
            width,
            precision: None,
            conversion: 'd',
        }
    }

    pub fn is_integer(&self) -> bool {
        "diu".contains(self.conversion)
    }

    pub fn apply(&self, value: f64) -> String {
        let mut text = String::new();
        self.append(&mut text, value);
        text
    }

    pub fn append(&self, text: &mut String, value: f64) {
        text.push_str(&self.before);
        let start = text.len();
        let negative =
            if self.is_integer() { value <= -1.0 } else { value.is_sign_negative() && !value.is_nan() };
        text.extend(if negative {
            Some('-')
        } else {
            ['+', ' '].into_iter().find(|&sign| self.flags.contains(sign))
        });
        let digits_start = text.len();
        self.append_magnitude(text, value.abs());
        if self.conversion.is_ascii_uppercase() {
            text[start..].make_ascii_uppercase();
        }
        let missing = self.width.saturating_sub(text.len() - start);
        if self.flags.contains('-') {
            text.push_str(&" ".repeat(missing));
        } else if self.flags.contains('0') && value.is_finite() {
            text.insert_str(digits_start, &"0".repeat(missing));
        } else {
            text.insert_str(start, &" ".repeat(missing));
        }
        text.push_str(&self.after);
    }

    /// Writes a word in the place of the number.
    pub fn append_word(&self, text: &mut String, word: &str) {
        let (Self { before, after, .. }, width) = (self, self.width);
        let _ = match self.flags.contains('-') {
            true => write!(text, "{before}{word:<width$}{after}"),
            false => write!(text, "{before}{word:>width$}{after}"),
        };
    }

    fn append_magnitude(&self, text: &mut String, value: f64) {
        let precision = self.precision.unwrap_or(6);
        let _ = match self.conversion.to_ascii_lowercase() {
            _ if !value.is_finite() => text.write_str(if value.is_nan() { "nan" } else { "inf" }),
            'f' => write!(text, "{value:.precision$}"),
            'e' => {
                let exponent = append_mantissa(text, value, precision);
                write!(text, "e{exponent:+03}")
            }
            'g' | 's' => {
                let (start, decimals) = (text.len(), precision.max(1) as i32 - 1);
                let exponent = append_mantissa(text, value, decimals as usize);
                let plain = (-4..=decimals).contains(&exponent);
                if plain {
                    text.truncate(start);
                    let _ = write!(text, "{value:.*}", (decimals - exponent) as usize);
                }
                if text[start..].contains('.') && !self.flags.contains('#') {
                    text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
                }
                if plain { Ok(()) } else { write!(text, "e{exponent:+03}") }
            }
            _ => write!(text, "{:01$}", value as u64, self.precision.unwrap_or(0)),
        };
    }
}

fn invalid(text: &str) -> Error {
    error!("`{text}` is not a format for numbers, such as %.8g, %12.4f or %d").about(text)
}

/// A number as `%.Pg` prints it.
pub(crate) fn general(value: f64, precision: usize) -> String {
    Format::general(0, precision).apply(value)
}

/// Appends the mantissa, and returns the decimal exponent.
fn append_mantissa(text: &mut String, value: f64, decimals: usize) -> i32 {
    let _ = write!(text, "{value:.decimals$e}");
    let end = text.rfind('e').unwrap_or(text.len() - 1);
    let exponent = text[end + 1..].parse().unwrap_or(0);
    text.truncate(end);
    exponent
}

fn take<'a>(text: &mut &'a str, allowed: &str) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !allowed.contains(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn digits(text: &mut &str) -> Option<usize> {
    match take(text, "0123456789") {
        "" => Some(0),
        digits => digits.parse().ok().filter(|&count| count <= MAX_DIGITS),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected texts are what GNU `printf` prints.
    #[test]
    fn prints_as_c_does() {
        for (format, value, expected) in [
            ("%g", 100_000.0, "100000"),
            ("%g", 1e6, "1e+06"),
            ("%g", 999_999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%g", -0.000_012_5, "-1.25e-05"),
            ("%g", 0.0, "0"),
            ("%#g", 1.5, "1.50000"),
            ("%.20g", 0.1, "0.10000000000000000555"),
            ("%10.2e", 1.5e-7, "  1.50e-07"),
            ("%.3E", 1e100, "1.000E+100"),
            ("%-8.2f|", 2.675, "2.67    |"),
            ("%+08.2f", 1.5, "+0001.50"),
            ("%.0f", 2.5, "2"),
            ("T=%5ld%%", -42.0, "T=  -42%"),
            ("%5g", f64::INFINITY, "  inf"),
        ] {
            assert_eq!(Format::parse(format).unwrap().apply(value), expected, "{format}");
        }
    }

    #[test]
    fn refuses_what_is_not_one_number() {
        for format in ["", "%s", "%n", "%g %g", "%", "%99999999999999999999g", "%.1000f", "%é"] {
            assert!(Format::parse(format).is_err(), "{format}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(512))]
        #[test]
        fn seventeen_digits_read_back_exactly(value in proptest::num::f64::NORMAL) {
            assert_eq!(general(value, 17).parse::<f64>().unwrap(), value);
        }
    }
}
