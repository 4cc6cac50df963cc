//! The parser of formulas, with LAMMPS's precedence: `-2^2` is 4 and `2^3^2` is 64.

use super::function::{self, NEGATE, NOT, OPERATORS};
use super::{Expr, Reference};
use crate::error::{Error, Result, ensure, error};
use crate::text::unknown;

/// The deepest nesting of brackets and unary operators, and the most operands, in one formula.
const MAX_NESTING: usize = 100;
const MAX_OPERANDS: usize = 1000;

/// The functions whose arguments are names, with how many they take. A group function's last is a region.
const QUERIES: &[(&str, usize, usize)] = &[
    ("count", 1, 2),
    ("mass", 1, 2),
    ("charge", 1, 2),
    ("gyration", 1, 2),
    ("ke", 1, 2),
    ("xcm", 2, 3),
    ("vcm", 2, 3),
    ("fcm", 2, 3),
    ("bound", 2, 3),
    ("angmom", 2, 3),
    ("torque", 2, 3),
    ("inertia", 2, 3),
    ("omega", 2, 3),
    ("gmask", 1, 1),
    ("rmask", 1, 1),
    ("grmask", 2, 2),
    ("is_file", 1, 1),
    ("is_defined", 2, 2),
    ("is_active", 2, 2),
    ("is_available", 2, 2),
    ("is_typelabel", 2, 2),
    ("label2type", 2, 2),
    ("extract_setting", 1, 1),
];
/// The date of the LAMMPS whose language this is.
const VERSION: f64 = 20_250_722.0;

const REDUCTIONS: [&str; 6] = ["sum", "min", "max", "ave", "trap", "slope"];

struct Parser<'a> {
    rest: &'a str,
    nesting: usize,
    operands: usize,
    /// Those that the parser has gone on after.
    faults: Vec<Error>,
    check: fn(&Expr) -> Result<()>,
}

impl Expr {
    /// `check` is given each bare name and each query, and may find a fault with it.
    pub fn parse(text: &str, check: fn(&Self) -> Result<()>) -> Result<Self> {
        let mut parser = Parser { rest: text, nesting: 0, operands: 0, faults: Vec::new(), check };
        let parsed = parser.operations(0).and_then(|expr| match parser.rest.trim() {
            "" => Ok(expr),
            _ => Err(parser.expected("an operator")),
        });
        Error::unless_none(parser.faults.into_iter().chain(parsed.as_ref().err().cloned())).and(parsed)
    }
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim() {
            "" => error!("the formula ends where {what} should be"),
            rest => error!("expected {what} in the formula, at `{rest}`").about(rest),
        }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Operands joined by operators that bind more tightly than `looser`.
    fn operations(&mut self, looser: u8) -> Result<Expr> {
        let mut left = self.operand()?;
        loop {
            let next =
                OPERATORS.iter().find(|(_, operator)| self.rest.trim_start().starts_with(operator.name));
            let Some((precedence, operator)) = next.filter(|(precedence, _)| *precedence > looser) else {
                return Ok(left);
            };
            self.take(operator.name);
            let right = self.operations(*precedence)?;
            // These two are choices, so that their left side can guard a right side that has no value.
            let truth = |right| Expr::call("!=", [right, 0.0.into()]);
            left = match operator.name {
                "&&" => Expr::call("ternary", [left, truth(right), 0.0.into()]),
                "||" => Expr::call("ternary", [left, 1.0.into(), truth(right)]),
                _ => Expr::Apply(operator, vec![left, right]),
            };
        }
    }

    fn operand(&mut self) -> Result<Expr> {
        (self.nesting, self.operands) = (self.nesting + 1, self.operands + 1);
        ensure!(self.nesting <= MAX_NESTING, "the formula is nested more than {MAX_NESTING} deep");
        ensure!(self.operands <= MAX_OPERANDS, "the formula has more than {MAX_OPERANDS} operands");
        self.rest = self.rest.trim_start();
        let operand =
            if let Some(operator) = [&NEGATE, &NOT].into_iter().find(|operator| self.take(operator.name)) {
                Expr::Apply(operator, vec![self.operand()?])
            } else if self.take("(") {
                let inner = self.operations(0)?;
                self.expect(")")?;
                inner
            } else if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
                self.number()?
            } else {
                let word = self.word()?;
                self.faults.extend((self.check)(&word).err());
                word
            };
        self.nesting -= 1;
        Ok(operand)
    }

    fn number(&mut self) -> Result<Expr> {
        let start = self.rest;
        self.take_while(|c| c.is_ascii_digit() || c == '.');
        if let Some(exponent) = self.rest.strip_prefix(['e', 'E']) {
            self.rest = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            self.take_while(|c| c.is_ascii_digit());
        }
        crate::text::number(&start[..start.len() - self.rest.len()], "an operand").map(Expr::Number)
    }

    fn word(&mut self) -> Result<Expr> {
        let word = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        // With a capital, as in `C_ID[3]`, the first index is an atom's id.
        let is_of_atom = word.starts_with("C_") || word.starts_with("F_");
        let plain = if is_of_atom { word[..1].to_lowercase() + &word[1..] } else { word.to_owned() };
        if let Some(mut reference) = Reference::named(&plain) {
            let id = is_of_atom.then(|| self.expect("[").and_then(|()| self.index())).transpose()?;
            while reference.indices.len() + usize::from(is_of_atom) < 2 && self.take("[") {
                reference.indices.push(self.index()?);
            }
            return Ok(id.into_iter().fold(Expr::Reference(reference), Expr::of_atom));
        }
        Ok(match word {
            "" => return Err(self.expected("a number, a name or a bracket")),
            _ if self.take("(") => self.call(word)?,
            _ if self.take("[") => {
                self.faults.extend((self.check)(&Expr::name(word)).err());
                Expr::name(word).of_atom(self.index()?)
            }
            "PI" => Expr::Number(std::f64::consts::PI),
            "version" => Expr::Number(VERSION),
            "yes" | "on" | "true" => Expr::Number(1.0),
            "no" | "off" | "false" => Expr::Number(0.0),
            _ => Expr::Name(word.to_owned()),
        })
    }

    /// From after its opening bracket.
    fn index(&mut self) -> Result<Expr> {
        let index = self.operations(0)?;
        self.expect("]").map(|()| index)
    }

    /// Goes on after the bracket that closes one that has been taken, and returns a stand-in for what was passed over.
    fn pass_brackets(&mut self) -> Expr {
        let mut depth = 1;
        let end = self.rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        self.rest = end.map_or("", |end| &self.rest[end + 1..]);
        Expr::Number(1.0)
    }

    /// A call, from after its opening bracket.
    fn call(&mut self, name: &str) -> Result<Expr> {
        let count = |given: usize, least: usize, most: usize| {
            let wanted = if least == most { least.to_string() } else { format!("{least} or {most}") };
            (least..=most)
                .contains(&given)
                .then_some(())
                .ok_or_else(|| error!("`{name}` takes {wanted} arguments, not {given}").about(name))
        };
        if let Some(&(_, least, most)) = QUERIES.iter().find(|(known, ..)| *known == name) {
            let names: Vec<_> =
                self.take_while(|c| c != ')').split(',').map(|name| name.trim().to_owned()).collect();
            self.expect(")")?;
            return count(names.len(), least, most).map(|()| Expr::Query(name.to_owned(), names));
        }
        let function = function::all().find(|function| function.name == name);
        if function.is_none() && !["random", "normal"].contains(&name) && !REDUCTIONS.contains(&name) {
            let known = function::all()
                .map(|function| function.name)
                .chain(QUERIES.iter().map(|query| query.0))
                .chain(REDUCTIONS);
            self.faults.push(unknown(name, "function", known));
            return Ok(self.pass_brackets());
        }
        let mut arguments = vec![self.operations(0)?];
        while self.take(",") {
            arguments.push(self.operations(0)?);
        }
        self.expect(")")?;
        if let Some(function) = function {
            count(arguments.len(), function.arity, function.arity)?;
            arguments.extend(function.hidden.map(|name| Expr::Name(name.to_owned())));
            return Ok(Expr::Apply(function, arguments));
        }
        match arguments.as_slice() {
            _ if !REDUCTIONS.contains(&name) => {
                count(arguments.len(), 3, 3).map(|()| Expr::Random { normal: name == "normal", arguments })
            }
            [Expr::Reference(vector)] if vector.indices.len() < 2 => {
                Ok(Expr::Reduce(name.to_owned(), vector.clone()))
            }
            _ => {
                Err(error!("`{name}` takes one vector, such as c_ID, or a column, such as f_ID[3]")
                    .about(name))
            }
        }
    }
}
