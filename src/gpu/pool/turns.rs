//! Running a pool's members. In a *turn*, each goes on until it must wait, on the thread that it was dealt to. Between turns, convoys are
//! sent and delivered. Each member is asked at every turn, so a waker only says that another turn should come before the next convoy.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender as Channel, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::convoy::{Convoy, Load, Sender};
use super::{Member, Pool};
use crate::gpu::{Error, Gpu, Result};
use crate::profile::charge;

/// While the members look at one convoy's results, the device has the other to work on. A third is sent during their turn.
const CONVOYS_IN_FLIGHT: usize = 2;

/// Set when a member has freed others that wait for it. They then get their turn first, so that all go on in one convoy.
#[derive(Default)]
struct HasFreed(AtomicBool);

impl Wake for HasFreed {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// One device's pool, and its convoys.
struct Fleet {
    pool: Arc<Pool>,
    members: Vec<Arc<Member>>,
    sender: Sender,
    in_flight: VecDeque<Convoy>,
    third: Option<Load>,
}

impl Fleet {
    fn new(pool: Arc<Pool>, members: usize) -> Result<Self> {
        let members = (0..members).map(|_| Member::new(&pool)).collect();
        Ok(Self { members, sender: Sender::new(&pool)?, pool, in_flight: VecDeque::new(), third: None })
    }

    fn send_third(&mut self) {
        if let Some(load) = self.third.take() {
            let _charge = charge("merging and sending the replicas' work");
            self.in_flight.push_back(self.sender.send(load));
        }
    }

    /// Takes what the members have submitted. All but the third convoy go at once.
    fn load(&mut self) {
        self.third = Load::of(&self.pool, &self.members);
        while self.third.is_some() && self.in_flight.len() < CONVOYS_IN_FLIGHT {
            self.send_third();
            self.third = Load::of(&self.pool, &self.members);
        }
    }

    fn deliver_oldest(&mut self) {
        self.in_flight
            .pop_front()
            .into_iter()
            .for_each(|oldest| pollster::block_on(self.sender.deliver(oldest)));
    }
}

/// Runs so many tasks, each given its number and a [`Gpu`] whose dispatches it shares with the others, and returns their results in order. Under a team
/// they are dealt out to the ranks' devices in turn, but a lone task has all.
///
/// The device must have been [proved](crate::ops::prove). A task may wait only for its GPU and for the other tasks. On a device with too few bindings, or if there is only one, each has the
/// device to itself in turn.
pub(crate) fn side_by_side<T: Send>(
    gpu: &Gpu,
    count: usize,
    task: impl AsyncFn(usize, Gpu) -> T + Sync,
) -> Result<Vec<T>> {
    let (ranks, mut fleets) = (gpu.ranks(), Vec::new());
    for rank in (0..ranks.min(count)).filter(|_| count > 1 && Pool::suits(gpu)) {
        fleets.push(Fleet::new(Pool::new(&gpu.of_rank(rank), count)?, (count - rank).div_ceil(ranks))?);
    }
    let gpu_of = |number: usize| {
        let member = fleets.get(number % ranks).map(|fleet| fleet.members[number / ranks].clone());
        if count == 1 { gpu.clone() } else { gpu.of_rank(number % ranks).as_member(member) }
    };
    let gpus: Vec<_> = (0..count).map(gpu_of).collect();
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(count);
    let (task, gpus) = (&task, &gpus);
    let has_freed = Arc::new(HasFreed::default());
    let waker = &Waker::from(has_freed.clone());
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for first in 0..threads {
            let ((go, turns), (report, reports)) = (channel(), channel());
            let futures = move || {
                (first..count)
                    .step_by(threads)
                    .map(move |number| (number, task(number, gpus[number].clone())))
            };
            // A script may nest as deeply here as on a program's first thread.
            let builder = std::thread::Builder::new().stack_size(8 << 20);
            (builder
                .spawn_scoped(scope, move || take_turns(futures(), &turns, &report, waker, gpu.alert_for())))
            .map_err(|why| Error::Device(format!("cannot start a thread: {why}")))?;
            workers.push((go, reports));
        }
        let mut results = Vec::new();
        let _charge = charge("the replicas' scripts, on other threads");
        while results.len() < count {
            // A thread that has panicked has hung up, and the scope passes its panic on.
            workers.iter().for_each(|(go, _)| _ = go.send(()));
            fleets.iter_mut().for_each(Fleet::send_third);
            for (_, reports) in &workers {
                results.extend(
                    receive(reports, gpu.alert_for())
                        .ok_or_else(|| Error::Device("a thread has ended".into()))?,
                );
            }
            if has_freed.0.swap(false, Ordering::Relaxed) {
                continue;
            }
            fleets.iter_mut().for_each(Fleet::load);
            fleets.iter_mut().for_each(Fleet::deliver_oldest);
        }
        results.sort_by_key(|&(number, _)| number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}

/// The next message, unless the other side has hung up. See [`Gpu::alert_for`].
fn receive<T>(messages: &Receiver<T>, alert_for: Duration) -> Option<T> {
    let started = Instant::now();
    while started.elapsed() < alert_for {
        if let Ok(message) = messages.try_recv() {
            return Some(message);
        }
        std::thread::yield_now();
    }
    messages.recv().ok()
}

/// At each turn, asks each future once, and reports the results of those that have ended.
fn take_turns<F: Future>(
    futures: impl Iterator<Item = (usize, F)>,
    turns: &Receiver<()>,
    report: &Channel<Vec<(usize, F::Output)>>,
    waker: &Waker,
    alert_for: Duration,
) {
    let mut futures: Vec<_> = futures.map(|(number, future)| (number, Box::pin(future))).collect();
    while receive(turns, alert_for).is_some() {
        let mut results = Vec::new();
        futures.retain_mut(|(number, future)| match future.as_mut().poll(&mut Context::from_waker(waker)) {
            Poll::Ready(result) => {
                results.push((*number, result));
                false
            }
            Poll::Pending => true,
        });
        let _ = report.send(results);
    }
}
