//! Compressed files.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::DeflateEncoder;

use super::{Bookmark, Sink};

/// A file may expand to this many times its size, and by so many bytes more. Real ones expand about fourfold.
const MAX_RATIO: u64 = 100;
const ALLOWANCE: u64 = 4 << 20;

/// That of a member without a name or a time (RFC 1952).
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// How flushed data ends: at a whole byte, after a block that is stored and empty (RFC 1951).
const FLUSHED: [u8; 4] = [0, 0, 0xff, 0xff];
/// A block that is empty and the last.
const LAST_BLOCK: [u8; 2] = [3, 0];

/// What ends a member: [`LAST_BLOCK`], then the CRC-32 and the size of its contents.
type Ending = [u8; ENDING_BYTES];
pub(crate) const ENDING_BYTES: usize = 10;

/// Writes a file as one gzip member, since some readers, such as OVITO, stop after the first. Each flush ends the member, so
/// that the file is complete, and the next write takes that ending off again. A pipe cannot be cut, so it gets a member
/// for each flush.
pub(super) struct Compressor {
    file: Box<dyn Sink>,
    /// The file's length when it was last complete, and its ending then.
    complete: Option<(u64, Ending)>,
    open: Option<Member>,
}

struct Member {
    encoder: DeflateEncoder<Vec<u8>>,
    checksum: crc32fast::Hasher,
    size: u32,
}

impl Compressor {
    /// Goes on with the last member of a file that was written so.
    pub fn new(file: Box<dyn Sink>) -> io::Result<Self> {
        let (length, bytes) = (file.length()?, FLUSHED.len() + size_of::<Ending>());
        let tail = (length >= bytes as u64).then(|| file.tail(bytes).ok()).flatten().unwrap_or_default();
        let ending = tail.strip_prefix(&FLUSHED).filter(|ending| ending.starts_with(&LAST_BLOCK));
        let complete = ending.and_then(|ending| Some((length, ending.try_into().ok()?)));
        let mut compressor = Self { file, complete, open: None };
        // Even without contents it must have a member.
        if length == 0 {
            compressor.write(&[]).and_then(|_| compressor.flush())?;
        }
        Ok(compressor)
    }

    fn reopen(&mut self) -> io::Result<Member> {
        let length = self.file.length()?;
        // Another program may have added to the file.
        let ending = match self.complete {
            Some((end, ending)) if end == length && length > 0 => {
                self.file.cut(length - ending.len() as u64).map(|()| ending)?
            }
            _ => {
                self.complete = None;
                self.file.write_all(&HEADER).map(|()| [0; 10])?
            }
        };
        let [checksum, size] =
            [2, 6].map(|at| u32::from_le_bytes([0, 1, 2, 3].map(|byte| ending[at + byte])));
        let encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        Ok(Member { encoder, checksum: crc32fast::Hasher::new_with_initial(checksum), size })
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let member = self.open.take().map_or_else(|| self.reopen(), Ok)?;
        let Member { encoder, checksum, size } = self.open.insert(member);
        encoder.write_all(bytes)?;
        checksum.update(bytes);
        *size = size.wrapping_add(bytes.len() as u32);
        self.file.write_all(&std::mem::take(encoder.get_mut())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(Member { mut encoder, checksum, size }) = self.open.take() {
            encoder.flush()?;
            let mut ending = [0; 10];
            ending.copy_from_slice(
                &[&LAST_BLOCK[..], &checksum.finalize().to_le_bytes(), &size.to_le_bytes()].concat(),
            );
            self.file.write_all(&[encoder.get_ref(), &ending[..]].concat())?;
            self.complete = Some((self.file.length()?, ending));
        }
        self.file.flush()
    }
}

impl Sink for Compressor {
    fn length(&self) -> io::Result<u64> {
        self.file.length()
    }

    fn tail(&self, bytes: usize) -> io::Result<Vec<u8>> {
        self.file.tail(bytes)
    }

    /// The length must be one at which the file was complete.
    fn cut(&mut self, length: u64) -> io::Result<()> {
        self.open = None;
        let ending = self.complete.as_ref().filter(|&&(end, _)| end == length && length > 0);
        let ending = ending.map_or(&[][..], |(_, ending)| ending);
        self.file.cut(length - ending.len() as u64).and_then(|()| self.file.write_all(ending))
    }

    fn go_to(&mut self, _: u64) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a compressed file cannot be rewritten"))
    }

    fn bookmark(&self) -> Option<Bookmark> {
        self.file.bookmark()
    }
}

pub(super) struct Decompressor<R> {
    /// Its limit counts the bytes that have been read down.
    decoder: MultiGzDecoder<io::Take<R>>,
    expanded: u64,
}

impl<R: Read> Decompressor<R> {
    pub fn new(file: R) -> Self {
        Self { decoder: MultiGzDecoder::new(file.take(u64::MAX)), expanded: 0 }
    }
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(bytes)?;
        self.expanded += length as u64;
        if self.expanded > ALLOWANCE + MAX_RATIO * (u64::MAX - self.decoder.get_ref().limit()) {
            let cause =
                format!("it expands to more than {MAX_RATIO} times its size; if it should, unpack it first");
            return Err(io::Error::other(cause));
        }
        Ok(length)
    }
}
