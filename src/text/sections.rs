//! The container of checkpoints and of jobs' states: a header with a checksum, then named sections in postcard's encoding.
//!
//! An error in reading one reads as the rest of a sentence that starts with the file's name.

use std::io::{self, BufWriter, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, ensure, error};

/// The magic, the version, the body's length and its CRC-32.
const HEADER: usize = 32;

/// A kind of file.
pub(crate) struct Container {
    pub magic: &'static [u8; 16],
    /// The version that is written. All earlier ones are read too.
    pub version: u32,
    /// The error for a file that starts with other bytes.
    pub refusal: fn(&[u8]) -> Error,
}

fn read_up_to(file: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes).map(|_| bytes).map_err(|why| error!("cannot be read: {why}"))
}

impl Container {
    fn header(&self, length: u64, checksum: u32) -> Vec<u8> {
        [&self.magic[..], &self.version.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes()]
            .concat()
    }

    /// A whole file, with the sections that `body` appends.
    #[cfg(any(test, feature = "cli"))]
    pub fn encode(&self, body: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; HEADER];
        body(&mut bytes)?;
        let (header, body) = bytes.split_at_mut(HEADER);
        header.copy_from_slice(&self.header(body.len() as u64, crc32fast::hash(body)));
        Ok(bytes)
    }

    /// Writes a file that may be too large to hold. The header comes first, so `body` is asked twice.
    pub fn stream(
        &self,
        file: &mut dyn Write,
        body: &dyn Fn(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut measured = flate2::CrcWriter::new(Counter(0));
        body(&mut measured)?;
        file.write_all(&self.header(measured.get_ref().0, measured.crc().sum()))?;
        let mut file = BufWriter::new(file);
        body(&mut file).and_then(|()| file.flush())
    }

    /// The version, the body's length and its checksum.
    pub fn read_header(&self, file: &mut impl Read) -> Result<[u64; 3]> {
        let (header, newest) = (read_up_to(file, HEADER as u64)?, self.version);
        if header.iter().zip(self.magic).any(|(byte, magic)| byte != magic) {
            return Err((self.refusal)(&header));
        }
        ensure!(header.len() == HEADER, "is truncated: it ends within its header");
        let fields @ [version, ..] = [16..20, 20..28, 28..32]
            .map(|range| header[range].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)));
        ensure!(
            version <= newest.into(),
            "has format version {version}, from a newer Moissan: this one reads up to {newest}"
        );
        Ok(fields)
    }

    /// The version and the body.
    #[cfg(feature = "cli")]
    pub fn read(&self, file: impl Read) -> Result<(u64, Vec<u8>)> {
        self.read_after(file, |_, _| Ok((Vec::new(), ()))).map(|(version, body, ())| (version, body))
    }

    /// The same, after `first` has been given the version and has taken something from the body. It returns what is to stand for the bytes that it has read.
    pub fn read_after<T>(
        &self,
        mut file: impl Read,
        first: impl FnOnce(u64, &mut dyn Read) -> io::Result<(Vec<u8>, T)>,
    ) -> Result<(u64, Vec<u8>, T)> {
        let [version, length, checksum] = self.read_header(&mut file)?;
        let mut file = flate2::CrcReader::new(file.take(length.saturating_add(1)));
        let read = first(version, &mut file)
            .and_then(|(mut body, taken)| file.read_to_end(&mut body).map(|_| (body, taken)));
        let (body, taken) = read.map_err(|why| error!("cannot be read: {why}"))?;
        let found = length.saturating_add(1) - file.get_ref().limit();
        ensure!(found >= length, "is truncated: it has {found} of its {length} bytes");
        ensure!(
            version > 0 && found == length && checksum == u64::from(file.crc().sum()),
            "is damaged: its checksum is wrong"
        );
        Ok((version, body, taken))
    }
}

fn append(bytes: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) -> Result<()> {
    let extended = postcard::to_extend(value, std::mem::take(bytes));
    *bytes = extended.map_err(|why| error!("cannot encode a section: {why}"))?;
    Ok(())
}

/// Appends a section that holds a value.
pub(crate) fn write(bytes: &mut Vec<u8>, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
    write_raw(bytes, name, |bytes| append(bytes, value))
}

/// Appends one that holds whatever `contents` appends, such as further sections.
pub(crate) fn write_raw(
    bytes: &mut Vec<u8>,
    name: &str,
    contents: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    append(bytes, &(name, [0u8; 8]))?;
    let start = bytes.len();
    contents(bytes)?;
    let length = (bytes.len() - start) as u64;
    bytes[start - 8..start].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

/// Counts what it is given.
struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The sections that have not been read yet.
pub(crate) struct Unread<'a>(Vec<(&'a str, &'a [u8])>);

impl<'a> Unread<'a> {
    pub fn split(mut body: &'a [u8]) -> Option<Self> {
        let mut sections = Vec::new();
        while !body.is_empty() {
            let (name, length): (&str, [u8; 8]);
            ((name, length), body) = postcard::take_from_bytes(body).ok()?;
            sections.push((name, body.split_off(..usize::try_from(u64::from_le_bytes(length)).ok()?)?));
        }
        Some(Self(sections))
    }

    /// The contents of all the sections with a name, in order.
    pub fn all(&mut self, name: &str) -> Vec<&'a [u8]> {
        self.0.extract_if(.., |(found, _)| *found == name).map(|(_, bytes)| bytes).collect()
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let read = self.all(name).pop().map(postcard::from_bytes).transpose();
        read.map_err(|_| error!("is damaged: its section `{name}` cannot be read"))
    }

    pub fn needed<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| error!("is damaged: it has no section `{name}`"))
    }

    /// Refuses a section that nothing has read.
    pub fn finish(self) -> Result<()> {
        let unknown =
            self.0.first().map_or(String::new(), |(name, _)| name.escape_debug().take(40).collect());
        ensure!(self.0.is_empty(), "has a section `{unknown}`, from a newer Moissan: this one would lose it");
        Ok(())
    }
}
