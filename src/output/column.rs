//! A column of thermo output or of a dump.

use crate::expr::{Expr, Reference};
use crate::measure::{Attribute, Keyword};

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
