//! Where the script comes from: a file, which is read whole, or a pipe, which is read as its commands are run.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::dynamics::Remote;
use crate::error::{Result, error};
use crate::script::Script;
use crate::text::{Disk, Files, Reader};

/// How soon a signal is noticed while no command comes.
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) enum Input {
    Whole(Script),
    Piped(Reader),
}

/// Opens a script, or standard input.
pub(super) fn open(path: Option<&str>, remote: &Remote) -> Result<Input> {
    const STANDARD: &str = "standard input";
    // Windows cannot be asked about standard input.
    let is_file =
        std::fs::metadata(path.unwrap_or("/dev/stdin")).map_or(path.is_some(), |found| found.is_file());
    let (name, source): (_, Box<dyn Read + Send>) = match path {
        Some(path) if is_file => return Script::read(Reader::open(&Disk, path)?).map(Input::Whole),
        Some(path) => (path, Disk.open(path).map_err(|why| error!("cannot read {path}: {why}"))?),
        None if io::stdin().is_terminal() => {
            return Err(
                error!("there is no script to run").help("try `moissan -in SCRIPT`, or `moissan --help`")
            );
        }
        None if is_file => return Script::read(Reader::new(STANDARD, io::stdin())).map(Input::Whole),
        None => (STANDARD, Box::new(io::stdin())),
    };
    let pipe = Pipe::new(source, remote.clone()).map_err(|why| error!("cannot read {name}: {why}"))?;
    Ok(Input::Piped(Reader::new(name, pipe)))
}

/// Reads on a thread of its own, so that a wait for more can be given up after a signal.
struct Pipe {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: io::Cursor<Vec<u8>>,
    remote: Remote,
}

impl Pipe {
    fn new(mut source: Box<dyn Read + Send>, remote: Remote) -> io::Result<Self> {
        let (sender, pieces) = sync_channel(1);
        std::thread::Builder::new().spawn(move || {
            let mut bytes = [0; 8192];
            loop {
                let piece = source.read(&mut bytes).map(|length| bytes[..length].to_vec());
                if piece.as_ref().is_ok_and(Vec::is_empty) || sender.send(piece).is_err() {
                    return;
                }
            }
        })?;
        Ok(Self { pieces, piece: io::Cursor::default(), remote })
    }
}

impl Read for Pipe {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            match self.pieces.recv_timeout(PATIENCE) {
                Ok(piece) => self.piece = io::Cursor::new(piece?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(_) if self.remote.wants_to_stop() => return Err(io::Error::other("a signal came")),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.piece.read(bytes)
    }
}
