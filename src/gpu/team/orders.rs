//! What a team's leader tells its servers, and what they reply.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::gpu::kernel::Key;
use crate::gpu::{Error, Overrides, Result, Shader};

/// The number of a buffer, a kernel or a launch, which is the same on all ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Id(pub(super) u64);

/// Some bytes of a buffer.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Span {
    pub buffer: Id,
    pub offset: u64,
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Buffer {
        id: Id,
        label: String,
        size: u64,
    },
    /// The bytes follow the order in its message.
    Write {
        buffer: Id,
        offset: u64,
    },
    Kernel {
        id: Id,
        recipe: Recipe,
    },
    /// Binds a kernel's slots in turn.
    Launch {
        id: Id,
        kernel: Id,
        buffers: Vec<Span>,
        workgroups: u32,
    },
    Forget(Id),
    Submit(Vec<Step>),
    /// It has an empty reply.
    Quit,
}

/// What a kernel is made from.
#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    label: String,
    parts: Vec<Cow<'static, str>>,
    dynamic: Option<Cow<'static, str>>,
    entry: String,
    overrides: BTreeMap<String, u64>,
}

impl From<Key> for Recipe {
    fn from((Shader { label, parts, dynamic }, entry, Overrides(overrides)): Key) -> Self {
        Self { label, parts, dynamic, entry, overrides }
    }
}

impl From<Recipe> for Key {
    fn from(Recipe { label, parts, dynamic, entry, overrides }: Recipe) -> Self {
        (Shader { label, parts, dynamic }, entry, Overrides(overrides))
    }
}

/// A part of a submission.
#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    /// With the offset of its dynamic uniform, and perhaps on another grid than it was bound for.
    Launch {
        id: Id,
        offset: u32,
        grid: Option<[u32; 2]>,
    },
    Zero(Span),
    Copy {
        source: Id,
        target: Id,
    },
    /// One rank replies with some spans' bytes.
    Read {
        rank: usize,
        spans: Vec<Span>,
    },
    /// See [`Duties`](super::Duties).
    Duty {
        duty: Vec<u8>,
        argument: u32,
    },
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be encoded")
}

/// A value, and the bytes after it.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    postcard::take_from_bytes(bytes).map_err(|_| {
        Error::Device("a message between ranks makes no sense: are they all the same build?".into())
    })
}

/// Appends a byte that says whether the message is some contents or the text of a failure.
pub(super) fn seal(outcome: std::result::Result<Vec<u8>, &str>) -> Vec<u8> {
    let has_failed = outcome.is_err();
    let mut message = outcome.unwrap_or_else(|failure| failure.into());
    message.push(has_failed.into());
    message
}

pub(super) fn unseal(mut message: Vec<u8>) -> std::result::Result<Vec<u8>, String> {
    match message.pop() {
        Some(0) => Ok(message),
        _ => Err(String::from_utf8_lossy(&message).into_owned()),
    }
}
