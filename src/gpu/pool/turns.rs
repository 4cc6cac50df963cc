//! Running a pool's members. In a *turn*, each goes on until it must wait, on the thread that it was dealt to. Between turns, convoys are
//! sent and delivered. Each member is asked at every turn, so a waker only says that another turn should come before the next convoy.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender as Channel, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::convoy::{Load, Sender};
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

/// Runs so many tasks, each given its number and a [`Gpu`] whose dispatches it shares with the others, and returns their results in order.
///
/// The device must have been [proved](crate::ops::prove). A task may wait only for its GPU and for the other tasks. On a device with too few bindings, or if there is only one, each has the
/// device to itself in turn.
pub(crate) fn side_by_side<T: Send>(
    gpu: &Gpu,
    count: usize,
    task: impl AsyncFn(usize, Gpu) -> T + Sync,
) -> Result<Vec<T>> {
    let pool = (count > 1 && Pool::suits(gpu)).then(|| Pool::new(gpu, count)).transpose()?;
    let members: Vec<_> = pool.iter().flat_map(|pool| (0..count).map(|_| Member::new(pool))).collect();
    let mut sender = pool.as_ref().map(Sender::new).transpose()?;
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(count);
    let (task, gpu_of) = (&task, &|number: usize| gpu.as_member(members.get(number).cloned()));
    let has_freed = Arc::new(HasFreed::default());
    let waker = &Waker::from(has_freed.clone());
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for first in 0..threads {
            let ((go, turns), (report, reports)) = (channel(), channel());
            let futures = move || {
                (first..count).step_by(threads).map(move |number| (number, task(number, gpu_of(number))))
            };
            // A script may nest as deeply here as on a program's first thread.
            let builder = std::thread::Builder::new().stack_size(8 << 20);
            (builder
                .spawn_scoped(scope, move || take_turns(futures(), &turns, &report, waker, gpu.alert_for())))
            .map_err(|why| Error::Device(format!("cannot start a thread: {why}")))?;
            workers.push((go, reports));
        }
        let (mut results, mut in_flight) = (Vec::new(), VecDeque::new());
        let mut third = None;
        let send = |sender: &mut Sender, load| {
            let _charge = charge("merging and sending the replicas' work");
            sender.send(load)
        };
        let _charge = charge("the replicas' scripts, on other threads");
        while results.len() < count {
            // A thread that has panicked has hung up, and the scope passes its panic on.
            workers.iter().for_each(|(go, _)| _ = go.send(()));
            in_flight.extend(third.take().zip(sender.as_mut()).map(|(load, sender)| send(sender, load)));
            for (_, reports) in &workers {
                results.extend(
                    receive(reports, gpu.alert_for())
                        .ok_or_else(|| Error::Device("a thread has ended".into()))?,
                );
            }
            if has_freed.0.swap(false, Ordering::Relaxed) {
                continue;
            }
            let Some((pool, sender)) = pool.as_ref().zip(sender.as_mut()) else { continue };
            let mut loads = std::iter::from_fn(|| Load::of(pool, &members));
            in_flight.extend(
                loads.by_ref().take(CONVOYS_IN_FLIGHT - in_flight.len()).map(|load| send(sender, load)),
            );
            third = loads.next();
            if let Some(oldest) = in_flight.pop_front() {
                pollster::block_on(sender.deliver(oldest));
            }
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
