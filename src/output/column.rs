//! A column of thermo output or of a dump.

use crate::error::Result;
use crate::expr::{Expr, Reference};
use crate::measure::{Attribute, Keyword, Names, Needs};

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

    pub fn attribute(name: &str) -> Option<Self> {
        Attribute::named(name).map(|attribute| Self {
            title: name.to_owned(),
            is_whole: attribute.is_whole,
            value: Expr::Name(name.to_owned()),
        })
    }

    pub fn reference(title: String, reference: Reference) -> Self {
        Self { title, is_whole: false, value: Expr::Reference(reference) }
    }

    /// What must be sampled for some columns.
    pub fn needs(columns: &[Self], names: &Names) -> Result<Needs> {
        columns
            .iter()
            .try_fold(Needs::NOTHING, |needs, column| Ok(needs | names.survey(&column.value)?.needs))
    }
}
