//! Compressed files.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::Sink;

/// A file may expand to this many times its size, and by so many bytes more. Real ones expand about fourfold.
const MAX_RATIO: u64 = 100;
const ALLOWANCE: u64 = 4 << 20;

/// Each flush ends a gzip member, so the file is complete whenever it has been flushed.
pub(super) struct Compressor<W> {
    file: W,
    member: Option<GzEncoder<Vec<u8>>>,
}

fn new_member() -> GzEncoder<Vec<u8>> {
    GzEncoder::new(Vec::new(), Compression::default())
}

impl<W> Compressor<W> {
    pub fn new(file: W) -> Self {
        Self { file, member: Some(new_member()) }
    }
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let member = self.member.get_or_insert_with(new_member);
        let taken = member.write(bytes)?;
        self.file.write_all(&std::mem::take(member.get_mut())).map(|()| taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(member) = self.member.take() {
            self.file.write_all(&member.finish()?)?;
        }
        self.file.flush()
    }
}

impl Sink for Compressor<Box<dyn Sink>> {
    fn length(&self) -> io::Result<u64> {
        self.file.length()
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        self.member = None;
        self.file.cut(length)
    }

    fn go_to(&mut self, _: u64) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a compressed file cannot be rewritten"))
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
