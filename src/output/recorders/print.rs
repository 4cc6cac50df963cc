//! `fix print`.

use super::{Ledger, Recorder};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{Needs, Scope};
use crate::output::{Log, Timetable};
use crate::text::{Fields, Format};

/// A part of the line.
pub(crate) enum Piece {
    Text(String),
    Variable(String),
    Formula(Expr, Format),
}

pub(crate) struct Print {
    pub timetable: Timetable,
    pub pieces: Vec<Piece>,
    pub ledger: Ledger,
    /// Whether the line also goes to the screen and the log.
    pub shown: bool,
}

impl Recorder for Print {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.timetable.declare_state(fields);
        self.ledger.declare_state(fields);
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        let formula = |piece: &Piece| match piece {
            Piece::Text(_) => None,
            Piece::Variable(name) => Some(Expr::variable(name)),
            Piece::Formula(expr, _) => Some(expr.clone()),
        };
        scope.names.needs(&self.pieces.iter().filter_map(formula).collect::<Vec<_>>())
    }

    fn is_due(&self, step: i64) -> bool {
        self.timetable.has(step)
    }

    fn record(&mut self, scope: &Scope<'_>, log: &mut Log) -> Result<bool> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Variable(name) => scope.text(name),
            Piece::Formula(expr, format) => scope.number(expr).map(|value| format.apply(value)),
        };
        let line: String = self.pieces.iter().map(text).collect::<Result<_>>()?;
        if self.shown {
            log.line(&line)?;
        }
        self.ledger.write(|_| line + "\n").map(|()| false)
    }

    fn timetable(&mut self) -> Option<&mut Timetable> {
        Some(&mut self.timetable)
    }
}
