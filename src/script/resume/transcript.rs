//! The files that a definition has read, such as a potential's. A job may overwrite them later, so its state has their contents.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Seat;
use crate::text::{Files, Sink};

/// Files' contents, by their hashes.
pub(crate) type Texts = HashMap<u64, Arc<[u8]>>;

/// What a file or an environment variable has held.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Answer {
    /// The path, or `$` and the variable's name.
    question: String,
    pub hash: u64,
    /// A state has each text once, for all its replicas.
    #[serde(skip)]
    pub text: Arc<[u8]>,
}

type Heard = Arc<Mutex<Vec<(String, Vec<u8>)>>>;

fn locked(heard: &Heard) -> MutexGuard<'_, Vec<(String, Vec<u8>)>> {
    heard.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Files that take note of what is read from them.
pub(super) struct Transcriber {
    pub files: Arc<dyn Files>,
    heard: Heard,
}

struct Overheard {
    file: Box<dyn Read + Send>,
    heard: Heard,
    place: usize,
}

impl Read for Overheard {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(bytes)?;
        locked(&self.heard)[self.place].1.extend(&bytes[..length]);
        Ok(length)
    }
}

impl Transcriber {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, heard: Heard::default() }
    }

    pub fn answers(&self, seat: &dyn Seat) -> Vec<Answer> {
        let answer = |(question, text): &mut (String, Vec<u8>)| {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            let hash = hasher.finish();
            Answer { question: question.clone(), hash, text: seat.share(hash, std::mem::take(text)) }
        };
        locked(&self.heard).iter_mut().map(answer).collect()
    }
}

impl Files for Transcriber {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let (file, mut heard) = (self.files.open(path)?, locked(&self.heard));
        heard.push((path.to_owned(), Vec::new()));
        Ok(Box::new(Overheard { file, heard: self.heard.clone(), place: heard.len() - 1 }))
    }

    fn create(&self, path: &str, append: bool) -> io::Result<Box<dyn Sink>> {
        self.files.create(path, append)
    }

    fn environment(&self, name: &str) -> Option<String> {
        let value = self.files.environment(name)?;
        locked(&self.heard).push((format!("${name}"), value.clone().into()));
        Some(value)
    }
}

/// Files that give a definition the same answers again, and lose what it writes.
pub(super) struct Replay(pub Vec<Answer>);

impl Replay {
    /// A file may have been opened twice, and read to its end only once.
    fn answer(&self, question: &str) -> Option<Arc<[u8]>> {
        let answers = self.0.iter().filter(|answer| answer.question == question);
        answers.map(|answer| answer.text.clone()).max_by_key(|text| text.len())
    }
}

impl Files for Replay {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Cursor::new(self.answer(path).ok_or(io::ErrorKind::NotFound)?)))
    }

    fn create(&self, _: &str, _: bool) -> io::Result<Box<dyn Sink>> {
        Ok(Box::new(Nowhere))
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.answer(&format!("${name}")).map(|text| String::from_utf8_lossy(&text).into_owned())
    }
}

struct Nowhere;

impl Write for Nowhere {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Nowhere {
    fn length(&self) -> io::Result<u64> {
        Ok(0)
    }

    fn tail(&self, _: usize) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn cut(&mut self, _: u64) -> io::Result<()> {
        Ok(())
    }

    fn go_to(&mut self, _: u64) -> io::Result<()> {
        Ok(())
    }
}
