//! The conditions of `if`: numbers and words, compared and combined.

use crate::error::{Result, error};
use crate::expr::Expr;

const OPERATORS: [&str; 12] = ["==", "!=", "<=", ">=", "&&", "||", "|^", "<", ">", "!", "(", ")"];

fn is_number(token: &str) -> bool {
    token.parse::<f64>().is_ok_and(f64::is_finite)
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| c.is_whitespace() || "=!<>&|()".contains(c)).unwrap_or(rest.len());
        let length = OPERATORS
            .iter()
            .find(|operator| rest.starts_with(**operator))
            .map_or(word.max(first.len_utf8()), |operator| operator.len());
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// A condition in which nothing is left to substitute, as a formula of numbers.
pub(super) fn parse(text: &str) -> Result<Expr> {
    let (tokens, mut formula) = (tokens(text), String::new());
    let is_word = |token: &str| !OPERATORS.contains(&token) && !is_number(token);
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        rest = after;
        match after {
            [test @ ("==" | "!="), other, beyond @ ..]
                if !OPERATORS.contains(token) && (is_word(token) || is_word(other)) =>
            {
                formula.push_str(if (token == other) == (*test == "==") { "(1)" } else { "(0)" });
                rest = beyond;
            }
            _ if is_word(token) => {
                let cause =
                    error!("in a condition, a word such as `{token}` can only be compared by == or !=");
                return Err(cause.about(token).help("arithmetic goes in $(...), and a variable in ${...}"));
            }
            _ if is_number(token) => formula.push_str(&format!("({})", token.trim_start_matches('+'))),
            _ => formula.push_str(token),
        }
    }
    Expr::parse(&formula, |_| Ok(()))
}
