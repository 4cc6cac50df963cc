//! The error that everything above the GPU layer returns: a cause, and the lines that led to it.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The result of a call on a [`Simulation`](crate::Simulation).
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong and where. It displays as a compiler's message does, with the lines at fault.
///
/// ```
/// # let gpu = pollster::block_on(moissan::gpu::Gpu::new(&Default::default()))?;
/// let mut simulation = moissan::Simulation::new(&gpu);
/// let error = pollster::block_on(simulation.script("my.in", "units metal\nlatice sc 3")).unwrap_err();
/// assert_eq!(error.message(), "unknown command `latice`");
/// assert_eq!(error.advice(), Some("did you mean `lattice`?"));
/// assert_eq!(error.places().next(), Some(("my.in", 2)));
/// # moissan::Result::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    /// The word at fault, to be underlined in the innermost place.
    word: Option<String>,
    help: Option<String>,
    /// Innermost first: a line of a data file, then the command that read it.
    places: Vec<Place>,
    kind: Kind,
    /// Other faults of the same line, which only `moissan check` lists.
    others: Vec<Error>,
}

/// The errors that something may act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Other,
    Stop,
    /// A force or an energy is too large for the GPU's sums.
    OutOfRange,
    /// The input asks for something that LAMMPS has and Moissan lacks.
    Unsupported,
}

/// A line of a file, or several that make one command.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
    pub text: String,
}

/// Makes an [`Error`] from a format string.
macro_rules! error {
    ($($format:tt)*) => { $crate::error::Error::new(format!($($format)*)) };
}

/// Makes an [`Error`] of [`Kind::Unsupported`] from a format string.
macro_rules! unsupported {
    ($($format:tt)*) => { $crate::error::error!($($format)*).of_kind($crate::error::Kind::Unsupported) };
}

/// Returns an [`Error`] made from a format string.
macro_rules! bail {
    ($($format:tt)*) => { return Err($crate::error::error!($($format)*)) };
}

/// Returns an [`Error`] made from a format string unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($format:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($format)*);
        }
    };
}
pub(crate) use {bail, ensure, error, unsupported};

impl Error {
    /// The cause, without places or advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What might mend it.
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The files and lines that led to it, innermost first: a line of a data file, then the command that read it.
    pub fn places(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.places.iter().map(|place| (place.file.as_str(), place.line))
    }

    /// Whether it only says that [`Remote::stop`](crate::Remote::stop) has taken effect.
    pub fn is_stop(&self) -> bool {
        self.0.kind == Kind::Stop
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind
    }

    pub(crate) fn of_kind(mut self, kind: Kind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            word: None,
            help: None,
            places: Vec::new(),
            kind: Kind::Other,
            others: Vec::new(),
        }))
    }

    pub(crate) fn about(mut self, word: &str) -> Self {
        self.0.word = Some(word.to_owned());
        self
    }

    /// The word at fault.
    pub(crate) fn word(&self) -> Option<&str> {
        self.0.word.as_deref()
    }

    /// The message and the innermost place, in one line.
    pub(crate) fn summary(&self) -> String {
        let place = self.0.places.first().map(|place| format!("{}:{}: ", place.file, place.line));
        place.unwrap_or_default() + &shortened(&self.0.message)
    }

    pub(crate) fn prefixed(mut self, prefix: &str) -> Self {
        self.0.message.insert_str(0, prefix);
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Blames `word`, and suggests the nearest of the `known` ones, or else lists them if they are few.
    pub(crate) fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let mut known: Vec<_> = known.into_iter().collect();
        known.sort_unstable();
        let error = self.about(&shortened(word));
        match nearest(word, known.iter().copied()) {
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
            None => error.listing(known),
        }
    }

    /// Lists the choices, if they are few.
    pub(crate) fn listing(self, mut known: Vec<&str>) -> Self {
        known.sort_unstable();
        match known.len() {
            1..=20 => self.help(format!("the choices are {}", shortened(&known.join(", ")))),
            _ => self,
        }
    }

    /// One error for all the faults of a line, if there are any. It displays as the first.
    pub(crate) fn unless_none(faults: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut faults = faults.into_iter().flat_map(Self::faults);
        let Some(mut first) = faults.next() else { return Ok(()) };
        first.0.others = faults.collect();
        Err(first)
    }

    /// The inverse of [`Self::unless_none`].
    pub(crate) fn faults(mut self) -> Vec<Self> {
        let others = std::mem::take(&mut self.0.others);
        [self].into_iter().chain(others).collect()
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.places.push(place);
        self
    }

    /// The message with its lines shown, as a compiler would print it.
    pub(crate) fn render(&self, colour: bool) -> String {
        let Details { message, word, help, places, .. } = &*self.0;
        let texts: Vec<_> = places.iter().map(|place| shortened(&place.text)).collect();
        let mut group = Group::with_title(Level::ERROR.with_name("ERROR").primary_title(shortened(message)));
        for (depth, (place, text)) in places.iter().zip(&texts).enumerate() {
            let blamed = word.as_deref().filter(|_| depth == 0).and_then(|word| find_word(text, word));
            let span = blamed.unwrap_or(text.len() - text.trim_start().len()..text.len());
            let kind = if depth == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let snippet = Snippet::source(text).path(&place.file).line_start(place.line);
            group = group.element(snippet.annotation(kind.span(span)));
        }
        if let Some(help) = help {
            group = group.element(Level::HELP.message(help));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The first of the names that are nearest to a word, if it is near enough to be what was meant.
pub(crate) fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (word, most) = (shortened(word).to_lowercase(), word.len().max(3) / 3);
    let distance = |name: &&str| strsim::damerau_levenshtein(&word, &name.to_lowercase());
    let nearest = names.filter(|name| name.len().abs_diff(word.len()) <= most).min_by_key(distance);
    nearest.filter(|name| distance(name) <= most)
}

/// Keeps a binary file's "line" from flooding the terminal.
fn shortened(text: &str) -> String {
    text.trim_end().chars().take(600).collect()
}

fn find_word(text: &str, word: &str) -> Option<std::ops::Range<usize>> {
    let is_part = |c: char| c.is_alphanumeric() || "_.-/".contains(c);
    let spans = || text.match_indices(word).map(|(start, _)| start..start + word.len());
    let whole =
        spans().find(|span| !text[..span.start].ends_with(is_part) && !text[span.end..].starts_with(is_part));
    whole.or_else(|| spans().next())
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}

impl From<crate::gpu::Error> for Error {
    fn from(error: crate::gpu::Error) -> Self {
        let cause = Self::new(error.to_string());
        match error {
            crate::gpu::Error::OutOfMemory | crate::gpu::Error::Limit { .. } => {
                cause.help("use fewer atoms or a shorter cutoff, or a device with more free memory")
            }
            _ => cause,
        }
    }
}
