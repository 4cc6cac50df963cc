//! The GPUs of several ranks, driven as one.
//!
//! Only the *leader*, on rank 0, runs the script. It has a [`Gpu`] that it uses as if that were a device: it makes buffers, binds kernels, records and reads
//! back. But each call becomes an order (`orders.rs`) to some of the ranks, its *crew* (`crew.rs`). There a *server* carries the order out on its own device
//! (`server.rs`). So all ranks have the same buffers and run the same kernels, on contents of their own. What they must do together in the middle
//! of a submission, such as passing atoms on, is a [duty](Duties), which the servers perform without the leader (`peers.rs`).
//!
//! Ranks are processes under MPI, or threads that share a device (`link.rs`).

#![cfg_attr(any(target_family = "wasm", not(feature = "cli")), allow(dead_code))]
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync, unused_variables))]

mod crew;
mod link;
mod orders;
mod peers;
mod server;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

pub(crate) use self::crew::Named;
pub(super) use self::crew::{Crew, Handle, Ordered, Recording, Ticket};
pub(crate) use self::link::{Channel, Link, Threads, wait_for};
use self::orders::Order;
pub(crate) use self::orders::{Id, Span, decode, encode};
pub(crate) use self::server::{Duties, Server};
use super::{Buffer, Error, Gpu, Kernel, Result, locked};

/// Past so many, the servers are told to forget the kernels. Their launches, and their caches, keep those that are in use.
const KERNELS_KEPT: usize = 256;

/// Where a reply is put.
type Arrival = OnceLock<Result<Vec<u8>>>;

pub(crate) struct Team {
    link: Arc<dyn Link>,
    /// What stands for the wgpu buffer of a [`Buffer`] that is on the ranks.
    placeholder: wgpu::Buffer,
    alert_for: Duration,
    next_id: AtomicU64,
    /// By their addresses.
    kernels: Mutex<HashMap<usize, (Kernel, Id)>>,
    /// For each rank, the replies that it owes, in order.
    awaited: Vec<Mutex<VecDeque<Arc<Arrival>>>>,
    /// The servers in this process.
    threads: Mutex<Vec<JoinHandle<()>>>,
    is_dismissed: AtomicBool,
    /// Whether a system is to be split however few its atoms.
    pub always_splits: bool,
    /// The number of ranks that the user was last told a system runs on.
    pub announced: AtomicUsize,
}

/// A server's failure. A lack of memory stays what it is, since there is advice for that.
fn as_error(failure: String) -> Error {
    if failure.ends_with(&Error::OutOfMemory.to_string()) {
        Error::OutOfMemory
    } else {
        Error::Device(failure)
    }
}

impl Team {
    /// Starts a server for each of some links, on the leader's device. The first is rank 0's. Other ranks must call [`Server::serve`].
    pub fn new<D: Duties>(
        gpu: &Gpu,
        links: Vec<Arc<dyn Link>>,
        signal: Arc<AtomicUsize>,
        always_splits: bool,
    ) -> Result<Arc<Self>> {
        let (gpu, size) = (gpu.local(), links[0].size());
        let team = Arc::new(Self {
            link: links[0].clone(),
            placeholder: Buffer::<u32>::zeroed(&gpu, "placeholder", 0)?.raw().clone(),
            alert_for: gpu.alert_for(),
            next_id: AtomicU64::new(0),
            kernels: Mutex::default(),
            awaited: (0..size).map(|_| Mutex::default()).collect(),
            threads: Mutex::default(),
            is_dismissed: AtomicBool::new(true),
            always_splits,
            announced: AtomicUsize::new(size),
        });
        #[cfg(not(target_family = "wasm"))]
        for link in links {
            let (gpu, signal) = (gpu.clone(), signal.clone());
            // A driver's compiler may need as much stack as a program's first thread has.
            let builder = std::thread::Builder::new().stack_size(8 << 20);
            let thread = builder.spawn(move || Server::serve::<D>(&gpu, link, &signal));
            locked(&team.threads)
                .push(thread.map_err(|why| Error::Device(format!("cannot start a thread: {why}")))?);
        }
        team.is_dismissed.store(false, Ordering::Relaxed);
        Ok(team)
    }

    /// One whose ranks are threads that share a device.
    pub fn of_threads<D: Duties>(gpu: &Gpu, size: usize) -> Result<Arc<Self>> {
        let links = Threads::links(size).into_iter().map(|link| Arc::new(link) as _);
        Self::new::<D>(gpu, links.collect(), Arc::default(), true)
    }

    pub fn size(&self) -> usize {
        self.awaited.len()
    }

    fn new_id(&self) -> Id {
        Id(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Sends a rank a message, and notes the replies that it then owes.
    fn post(&self, rank: usize, message: Vec<u8>, replies: impl IntoIterator<Item = Arc<Arrival>>) {
        let mut awaited = locked(&self.awaited[rank]);
        if !self.is_dismissed.load(Ordering::Relaxed) {
            awaited.extend(replies);
            self.link.send(rank, Channel::Orders, message);
        }
    }

    fn tell(&self, ranks: std::ops::Range<usize>, order: &Order) {
        let message = encode(order);
        ranks.for_each(|rank| self.post(rank, message.clone(), None));
    }

    /// Has all ranks know a kernel while some work is done with its id.
    fn with_kernel<T>(&self, kernel: &Kernel, work: impl FnOnce(Id) -> T) -> T {
        let (mut kernels, all) = (locked(&self.kernels), 0..self.size());
        if kernels.len() > KERNELS_KEPT {
            kernels.drain().for_each(|(_, (_, id))| self.tell(all.clone(), &Order::Forget(id)));
        }
        let &mut (_, id) = kernels.entry(Arc::as_ptr(&kernel.0) as usize).or_insert_with(|| {
            let id = self.new_id();
            self.tell(all, &Order::Kernel { id, recipe: kernel.0.key.clone().into() });
            (kernel.clone(), id)
        });
        work(id)
    }

    /// Takes in a rank's replies up to one.
    fn wait<'a>(&self, rank: usize, arrival: &'a Arrival) -> Result<&'a [u8]> {
        let ask = || {
            let mut awaited = locked(&self.awaited[rank]);
            while arrival.get().is_none() && !awaited.is_empty() {
                let reply = self.link.try_receive(rank, Channel::Replies)?;
                awaited.pop_front()?.get_or_init(|| orders::unseal(reply).map_err(as_error));
            }
            Some(arrival.get())
        };
        let unsent = || Error::Argument("a read-back was awaited, but its recorder was not submitted".into());
        wait_for(&*self.link, self.alert_for, ask).ok_or_else(unsent)?.as_deref().map_err(Clone::clone)
    }

    /// Has the servers end. If one has failed, there may be messages between them that none will receive.
    pub fn dismiss(&self) -> Result<()> {
        if self.is_dismissed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let arrivals: Vec<Arc<Arrival>> = self.awaited.iter().map(|_| Arc::default()).collect();
        (0..)
            .zip(&arrivals)
            .for_each(|(rank, arrival)| self.post(rank, encode(&Order::Quit), [arrival.clone()]));
        self.is_dismissed.store(true, Ordering::Relaxed);
        let outcomes: Vec<_> =
            (0..).zip(&arrivals).map(|(rank, arrival)| self.wait(rank, arrival).map(drop)).collect();
        locked(&self.threads).drain(..).for_each(|thread| _ = thread.join());
        outcomes.into_iter().collect()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        let _ = self.dismiss();
    }
}

impl Gpu {
    /// The devices of all a team's ranks. This must be rank 0's, whose limits and proof then stand for all.
    pub(crate) fn leading(&self, team: &Arc<Team>) -> Self {
        self.local().with_crew(Some(Crew { team: team.clone(), ranks: 0..team.size() }))
    }

    pub(crate) fn team(&self) -> Option<&Team> {
        self.crew().map(|crew| &*crew.team)
    }

    /// How many ranks its work goes to.
    pub(crate) fn ranks(&self) -> usize {
        self.crew().map_or(1, |crew| crew.ranks.len())
    }

    /// The same for some of its ranks, counted from its first. Buffers that it has made can be written and read through that.
    pub(crate) fn on_ranks(&self, ranks: std::ops::Range<usize>) -> Self {
        let narrowed = |crew: &Crew| Crew {
            team: crew.team.clone(),
            ranks: crew.ranks.start + ranks.start..crew.ranks.start + ranks.end,
        };
        self.with_crew(self.crew().map(narrowed))
    }

    /// One rank's device, for work that is all its own. That of rank 0 needs no server.
    pub(crate) fn of_rank(&self, rank: usize) -> Self {
        match self.crew() {
            Some(crew) if crew.ranks.start + rank > 0 => self.on_ranks(rank..rank + 1),
            _ => self.with_crew(None),
        }
    }
}
