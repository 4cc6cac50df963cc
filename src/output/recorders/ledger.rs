//! The file that a recorder writes: lines of titles, then its results.

use crate::error::Result;
use crate::text::{Fields, Files, Format, Output, Rewritten, general};

#[derive(Clone, Debug, Default)]
pub(crate) struct LedgerSettings {
    pub path: Option<String>,
    pub append: bool,
    /// Whether each result takes the place of the one before.
    pub overwrite: bool,
    /// In place of the usual ones.
    pub titles: [Option<String>; 3],
    pub format: Option<Format>,
}

pub(crate) struct Ledger {
    file: Option<Output>,
    /// Where results start, and the one that is there, if they are overwritten.
    latest: Option<(u64, String)>,
    format: Format,
}

impl LedgerSettings {
    pub fn open(self, files: &dyn Files, usual_titles: &[String]) -> Result<Ledger> {
        let titles = self.titles.iter().zip(usual_titles).map(|(own, usual)| own.as_ref().unwrap_or(usual));
        let heading: String = titles.map(|title| format!("{title}\n")).collect();
        let file = self.path.map(|path| Output::create(files, &path, self.append)).transpose()?;
        let mut ledger =
            Ledger { file, latest: None, format: self.format.unwrap_or(Format::general(0, 6)).parted(false) };
        ledger.write(|_| heading.clone())?;
        let from = self.overwrite.then_some(heading.len() as u64);
        ledger.file.iter_mut().for_each(|file| file.will_rewrite(Rewritten { head: 0, from }));
        Ok(Ledger { latest: from.map(|start| (start, String::new())), ..ledger })
    }
}

impl Ledger {
    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.file("file", &mut self.file);
        fields.keep("overwritten", &mut self.latest);
    }

    /// Writes a result, whose text is made only if there is a file.
    pub fn write(&mut self, text: impl FnOnce(&Self) -> String) -> Result<()> {
        let text = self.file.is_some().then(|| text(self));
        let Some((file, text)) = self.file.as_mut().zip(text) else { return Ok(()) };
        let Some((start, latest)) = &mut self.latest else {
            return file.add_record(|out| out.write_all(text.as_bytes()));
        };
        file.go_to(*start, true)?;
        // If a longer result does not fit on the disk, the one before it still does.
        file.add_record(|out| out.write_all(text.as_bytes()))
            .inspect_err(|_| drop(file.add_record(|out| out.write_all(latest.as_bytes()))))?;
        *latest = text;
        Ok(())
    }

    /// A line: what it starts with, numbers that say what it is for, and the values.
    pub fn line(&self, start: String, labels: &[f64], values: impl IntoIterator<Item = f64>) -> String {
        let mut line = labels.iter().fold(start, |line, &label| line + " " + &general(label, 6));
        values.into_iter().for_each(|value| self.format.append(&mut line, value));
        line + "\n"
    }
}
