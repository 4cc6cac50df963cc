//! Messages of bytes between the ranks of an MPI job, for Moissan. All of Moissan's `unsafe` is here.
//!
//! The library is loaded at run time, so one binary serves every MPI, and machines that have none.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod abi;

use std::ffi::c_int;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::abi::{Constants, Functions, Handle};

/// A message starts with a head: its length, and then its contents if those have at most so many bytes.
const SHORT: usize = 2040;
/// Longer contents follow in pieces, since MPI counts in 32 bits.
const PIECE: usize = 1 << 30;

/// An MPI library that is loaded, but not started.
pub struct Library {
    functions: Functions,
    constants: Constants,
}

/// This process's part in the job. Any thread may use it.
pub struct World {
    /// This process's number, from 0.
    pub rank: usize,
    /// The number of ranks.
    pub size: usize,
    /// Its number among the ranks on its machine.
    pub local_rank: usize,
    /// That machine's name.
    pub host: String,
    /// The lock keeps calls from overlapping. After the end there is nothing in it.
    calls: Mutex<Option<Calls>>,
}

struct Calls {
    library: Library,
    sending: Vec<Sending>,
}

/// A message whose bytes MPI may still read.
struct Sending {
    tag: u8,
    requests: Vec<Handle>,
    _bytes: [Vec<u8>; 2],
}

impl Library {
    /// Loads a library by its path, or by a name that the system's loader knows.
    pub fn load(path: &Path) -> Result<Self, String> {
        let (functions, constants) = abi::load(path).map_err(|why| why.to_string())?;
        Ok(Self { functions, constants })
    }

    /// Joins the job. All ranks must call it, and the same thread must later call [`World::finish`].
    pub fn start(self) -> Result<World, String> {
        static HAS_STARTED: AtomicBool = AtomicBool::new(false);
        if HAS_STARTED.swap(true, Ordering::Relaxed) {
            return Err("a process can start MPI only once".into());
        }
        let (mpi, &Constants { comm_world, comm_type_shared, info_null, thread_serialized, .. }) =
            (&self.functions, &self.constants);
        let [mut provided, mut rank, mut size, mut local_rank, mut length] = [0; 5];
        let (mut machine, mut name) = (0, [0u8; 1024]);
        // SAFETY: MPI is started once, and before all else. Each pointer is to at least as much as any MPI writes there.
        unsafe {
            (mpi.init_thread)(null_mut(), null_mut(), thread_serialized, &mut provided);
            (mpi.comm_rank)(comm_world, &mut rank);
            (mpi.comm_size)(comm_world, &mut size);
            (mpi.comm_split_type)(comm_world, comm_type_shared, rank, info_null, &mut machine);
            (mpi.comm_rank)(machine, &mut local_rank);
            (mpi.comm_free)(&mut machine);
            (mpi.get_processor_name)(name.as_mut_ptr().cast(), &mut length);
        }
        if provided < thread_serialized {
            return Err("it was built without support for threads".into());
        }
        Ok(World {
            rank: rank as usize,
            size: size as usize,
            local_rank: local_rank as usize,
            host: String::from_utf8_lossy(&name[..length as usize]).into_owned(),
            calls: Mutex::new(Some(Calls { library: self, sending: Vec::new() })),
        })
    }
}

impl Calls {
    /// Lets messages go on their way, and frees those that have gone.
    fn make_progress(&mut self) {
        let Library { functions, constants } = &self.library;
        self.sending.retain_mut(|message| {
            message.requests.retain_mut(|request| {
                let mut is_done = 0;
                // SAFETY: the request is active, and its bytes are kept until it is not.
                unsafe { (functions.test)(request, &mut is_done, constants.status_ignore) };
                is_done == 0
            });
            !message.requests.is_empty()
        });
    }
}

impl World {
    fn calls(&self) -> MutexGuard<'_, Option<Calls>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts sending a message to another rank, and returns at once. Those with one tag arrive in order.
    ///
    /// Some networks move it only while this rank calls [`Self::try_receive`] or [`Self::is_sending`].
    pub fn send(&self, to: usize, tag: u8, contents: Vec<u8>) {
        let Some(calls) = &mut *self.calls() else { return };
        let Library { functions, constants: Constants { byte, comm_world, .. } } = &calls.library;
        let (short, long) = contents.split_at(if contents.len() <= SHORT { contents.len() } else { 0 });
        let head = [&(contents.len() as u64).to_le_bytes(), short].concat();
        let start = |piece: &[u8]| {
            let (mut request, length) = (0, piece.len() as c_int);
            // SAFETY: `Sending` keeps the bytes where they are until the request is done.
            unsafe {
                (functions.isend)(
                    piece.as_ptr(),
                    length,
                    *byte,
                    to as c_int,
                    tag.into(),
                    *comm_world,
                    &mut request,
                )
            };
            request
        };
        let requests = [&head[..]].into_iter().chain(long.chunks(PIECE)).map(start).collect();
        calls.sending.push(Sending { tag, requests, _bytes: [head, contents] });
        calls.make_progress();
    }

    /// Lets messages go on their way, and says whether one with a tag, or with any, has yet to go.
    pub fn is_sending(&self, tag: Option<u8>) -> bool {
        let Some(calls) = &mut *self.calls() else { return false };
        calls.make_progress();
        calls.sending.iter().any(|message| tag.is_none_or(|tag| tag == message.tag))
    }

    /// The next message with a tag from another rank, if it has begun to arrive.
    pub fn try_receive(&self, from: usize, tag: u8) -> Option<Vec<u8>> {
        let mut guard = self.calls();
        let calls = guard.as_mut()?;
        calls.make_progress();
        let Library { functions, constants: Constants { byte, comm_world, status_ignore, .. } } =
            &calls.library;
        let (from, tag, mut has_come) = (from as c_int, tag.into(), 0);
        // SAFETY: it writes only the flag.
        unsafe { (functions.iprobe)(from, tag, *comm_world, &mut has_come, *status_ignore) };
        if has_come == 0 {
            return None;
        }
        let receive = |room: &mut [u8]| {
            // SAFETY: it writes no more bytes than it is told that there is room for.
            unsafe {
                (functions.recv)(
                    room.as_mut_ptr(),
                    room.len() as c_int,
                    *byte,
                    from,
                    tag,
                    *comm_world,
                    *status_ignore,
                )
            };
        };
        let mut head = [0; 8 + SHORT];
        receive(&mut head);
        let (length, short) = head.split_first_chunk()?;
        let length = u64::from_le_bytes(*length) as usize;
        Some(short.get(..length).map(<[u8]>::to_vec).unwrap_or_else(|| {
            let mut contents = vec![0; length];
            contents.chunks_mut(PIECE).for_each(receive);
            contents
        }))
    }

    /// Leaves the job, once all that this rank has sent has been received. All ranks must call it. Later calls do nothing.
    pub fn finish(&self) {
        let Some(mut calls) = self.calls().take() else { return };
        while !calls.sending.is_empty() {
            calls.make_progress();
            std::thread::yield_now();
        }
        // SAFETY: nothing is under way, and no call can follow.
        unsafe { (calls.library.functions.finalize)() };
    }

    /// Ends every rank of the job at once.
    pub fn abort(&self, status: u8) -> ! {
        if let Some(Calls { library, .. }) = &*self.calls() {
            // SAFETY: MPI is running.
            unsafe { (library.functions.abort)(library.constants.comm_world, status.into()) };
        }
        std::process::exit(status.into())
    }
}
