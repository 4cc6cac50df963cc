//! A column of thermo output or of a dump.

use std::collections::HashMap;

use crate::error::{Result, error};
use crate::expr::{Expr, Reference};
use crate::measure::{Attribute, Keyword, is_property};

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub title: String,
    pub is_whole: bool,
    pub value: Expr,
}

impl Column {
    pub fn keyword(name: &str) -> Option<Self> {
        let keyword = Keyword::named(name).filter(|keyword| !keyword.title.is_empty())?;
        Some(Self {
            title: keyword.title.to_owned(),
            is_whole: keyword.is_whole(),
            value: Expr::Name(name.to_owned()),
        })
    }

    /// An `element` has the value of the type, which is named as it is written.
    pub fn attribute(name: &str) -> Option<Self> {
        if name == "element" {
            return Some(Self { title: name.to_owned(), is_whole: false, value: Expr::name("type") });
        }
        if is_property(name) {
            return Some(Self {
                title: name.to_owned(),
                is_whole: name.starts_with('i'),
                value: Expr::name(name),
            });
        }
        Attribute::named(name).map(|attribute| Self {
            title: name.to_owned(),
            is_whole: attribute.is_whole,
            value: Expr::Name(name.to_owned()),
        })
    }

    pub fn reference(title: String, reference: Reference) -> Self {
        Self { title, is_whole: false, value: Expr::Reference(reference) }
    }
}

/// What `colname` has given some columns in place of their titles, by their places.
#[derive(Clone, Default)]
pub(crate) struct Titles(HashMap<usize, String>);

impl Titles {
    /// A column is named by its keyword, or by its number from the start or, if negative, from the end. An empty title is the usual one.
    pub fn change(&mut self, name: &str, title: String, columns: &[Column]) -> Result<()> {
        let is_named =
            |column: &Column| column.title == name || matches!(&column.value, Expr::Name(own) if own == name);
        let place = match name.parse::<isize>() {
            Ok(number) => {
                if number < 0 {
                    columns.len().checked_add_signed(number)
                } else {
                    number.unsigned_abs().checked_sub(1)
                }
            }
            Err(_) => columns.iter().position(is_named),
        };
        let place = place
            .filter(|&place| place < columns.len())
            .ok_or_else(|| error!("there is no column `{name}`").about(name))?;
        self.0.insert(place, title);
        Ok(())
    }

    pub fn given_to(&self, mut columns: Vec<Column>) -> Vec<Column> {
        for (place, column) in columns.iter_mut().enumerate() {
            self.0
                .get(&place)
                .filter(|title| !title.is_empty())
                .into_iter()
                .for_each(|title| column.title.clone_from(title));
        }
        columns
    }
}
