//! A rank's side of a team: carrying out the leader's orders on the rank's own device.
//!
//! After a failure a server does no more work. It tells its peers, so that none waits for it, and gives the failure as every later reply.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use super::orders::{Order, Step, seal};
use super::{Channel, Id, Link, Span, decode, wait_for};
use crate::gpu::kernel::Key;
use crate::gpu::{Binding, Buffer, Dispatch, Error, Gpu, Readback, Recorder, Result};

/// What servers do in the middle of a submission, with more knowledge than the GPU layer has. Each has one, which lasts from duty to duty.
pub(crate) trait Duties: Default + 'static {
    type Duty: DeserializeOwned;

    fn perform(&mut self, server: &mut Server, duty: Self::Duty, argument: u32) -> Result<()>;
}

pub(crate) struct Server {
    pub gpu: Gpu,
    pub(super) link: Arc<dyn Link>,
    /// The rank that waits for this one's turn on their card to end.
    pub(super) next_mate: Option<usize>,
    buffers: HashMap<Id, Buffer<u32>>,
    kernels: HashMap<Id, Key>,
    launches: HashMap<Id, Dispatch>,
    /// What has been recorded of the present submission.
    recorder: Option<Recorder>,
    /// For the replies that it owes. After a failure, nothing is read.
    owed: VecDeque<Option<Readback<u8>>>,
    /// How many of those are for orders before the present one.
    earlier: usize,
    /// With the number of the rank that has had it.
    failure: Option<String>,
}

fn unknown(Id(id): Id) -> Error {
    Error::Argument(format!("an order names {id}, which does not exist"))
}

fn binding(buffers: &HashMap<Id, Buffer<u32>>, Span { buffer, offset, size }: Span) -> Result<Binding<'_>> {
    Ok(buffers.get(&buffer).ok_or_else(|| unknown(buffer))?.binding().part(offset, size))
}

fn pass_on_signals(link: &dyn Link, signal: &AtomicUsize) {
    if link.rank() == 0 {
        for message in (1..link.size()).filter_map(|rank| link.try_receive(rank, Channel::Signals)) {
            let _ = signal.compare_exchange(0, message[0].into(), Ordering::Relaxed, Ordering::Relaxed);
        }
    } else if let number @ 1.. = signal.swap(0, Ordering::Relaxed) {
        link.send(0, Channel::Signals, vec![number as u8]);
    }
}

impl Server {
    /// Carries out orders until the team is dismissed. Once a signal's number is in one rank's `signal`, it gets into rank 0's.
    pub fn serve<D: Duties>(gpu: &Gpu, link: Arc<dyn Link>, signal: &AtomicUsize) {
        let (mut duties, alert_for) = (D::default(), gpu.alert_for());
        let mut server = Self {
            gpu: gpu.staying_alert(),
            link: link.clone(),
            buffers: HashMap::new(),
            kernels: HashMap::new(),
            launches: HashMap::new(),
            recorder: None,
            owed: VecDeque::new(),
            next_mate: None,
            earlier: 0,
            failure: None,
        };
        // glibc keeps freed memory up to the size of the largest block so far. Otherwise each halo's pages would be mapped anew.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
        loop {
            let next = || {
                pass_on_signals(&*link, signal);
                link.try_receive(0, Channel::Orders)
            };
            // The device gets all the work that there is before the server waits for it.
            let Some(message) =
                next().or_else(|| server.is_idle().then(|| wait_for(&*link, alert_for, next)))
            else {
                continue;
            };
            let (order, bytes) = decode::<Order>(&message).unwrap_or_else(|error| panic!("{error}"));
            let steps = if let Order::Submit(steps) = &order { &steps[..] } else { &[] };
            let reads =
                steps.iter().filter(|step| matches!(step, Step::Read { rank, .. } if *rank == link.rank()));
            let replies = reads.count();
            if matches!(order, Order::Quit) {
                server.owed.push_back(None);
                while !server.is_idle() {}
                return;
            }
            server.earlier = server.owed.len();
            if server.failure.is_none() {
                let outcome = catch_unwind(AssertUnwindSafe(|| server.carry_out(order, bytes, &mut duties)));
                server
                    .note(outcome.unwrap_or_else(|_| Err(Error::Argument("its server has panicked".into()))));
            }
            server.owed.resize_with(server.earlier + replies, || None);
        }
    }

    /// Does one thing that others wait for, unless there is none.
    fn is_idle(&mut self) -> bool {
        let is_idle = self.next_mate.is_none() && self.owed.is_empty();
        if self.next_mate.is_some() {
            let outcome = self.end_turn();
            self.note(outcome);
        } else if !is_idle {
            self.reply();
        }
        is_idle
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        if let (Err(error), None) = (&outcome, &self.failure) {
            let cause = if let Error::Device(cause) = error { cause.clone() } else { error.to_string() };
            self.fail(format!("on rank {}, {cause}", self.rank()));
        }
        outcome.ok()
    }

    pub(super) fn fail(&mut self, failure: String) {
        for peer in (0..self.link.size()).filter(|&peer| peer != self.rank()) {
            self.link.send(peer, Channel::Peers, seal(Err(&failure)));
        }
        (self.failure, self.recorder, self.next_mate) = (Some(failure), None, None);
    }

    pub(super) fn reply_to_earlier_orders(&mut self) -> Result<()> {
        (0..std::mem::take(&mut self.earlier)).for_each(|_| self.reply());
        self.failure.clone().map_or(Ok(()), |failure| Err(Error::Device(failure)))
    }

    /// Sends the oldest reply that it owes.
    fn reply(&mut self) {
        let readback = self.owed.pop_front().flatten().filter(|_| self.failure.is_none());
        let bytes = readback.and_then(|readback| self.note(pollster::block_on(readback.get())));
        let reply = seal(self.failure.as_deref().map_or(Ok(bytes.unwrap_or_default()), Err));
        self.link.send(0, Channel::Replies, reply);
    }

    fn carry_out<D: Duties>(&mut self, order: Order, bytes: &[u8], duties: &mut D) -> Result<()> {
        match order {
            Order::Buffer { id, label, size } => {
                self.buffers.insert(id, Buffer::zeroed(&self.gpu, &label, size.div_ceil(4) as usize)?);
            }
            Order::Write { buffer, offset } => self.write(buffer, offset, bytes)?,
            Order::Kernel { id, recipe } => _ = self.kernels.insert(id, recipe.into()),
            Order::Launch { id, kernel, buffers, workgroups } => {
                let (shader, entry, overrides) = self.kernels.get(&kernel).ok_or_else(|| unknown(kernel))?;
                let kernel = self.gpu.start_kernel(shader, entry, overrides, true)?;
                let bindings = buffers.into_iter().map(|span| binding(&self.buffers, span));
                let bindings = bindings.collect::<Result<Vec<_>>>()?;
                self.launches.insert(id, kernel.bind_in_order(&self.gpu, bindings.into_iter(), workgroups)?);
            }
            Order::Forget(id) => {
                _ = (self.buffers.remove(&id), self.kernels.remove(&id), self.launches.remove(&id))
            }
            Order::Submit(steps) => {
                steps.into_iter().try_for_each(|step| self.take(step, duties))?;
                self.submit()?;
            }
            Order::Quit => {}
        }
        Ok(())
    }

    fn take<D: Duties>(&mut self, step: Step, duties: &mut D) -> Result<()> {
        let recorder = self.recorder.get_or_insert_with(|| self.gpu.recorder());
        let buffer = |id| self.buffers.get(&id).ok_or_else(|| unknown(id));
        match step {
            Step::Launch { id, offset, grid } => {
                recorder.dispatch_on(self.launches.get(&id).ok_or_else(|| unknown(id))?, offset, grid)
            }
            Step::Zero(span) => recorder.zero(binding(&self.buffers, span)?)?,
            Step::Copy { source, target } => recorder.copy(buffer(source)?, buffer(target)?)?,
            Step::Read { rank, spans } if rank == self.link.rank() => {
                let readback = self.read(&spans)?;
                self.owed.push_back(Some(readback));
            }
            Step::Read { .. } => {}
            Step::Duty { duty, argument } => duties.perform(self, decode(&duty)?.0, argument)?,
        }
        Ok(())
    }

    pub fn rank(&self) -> usize {
        self.link.rank()
    }

    /// Records a launch, with the offset of its dynamic uniform, on so many workgroups.
    pub fn launch(&mut self, id: Id, offset: u32, workgroups: usize) -> Result<()> {
        let launch = self.launches.get(&id).ok_or_else(|| unknown(id))?;
        let grid = crate::gpu::dispatch::grid(&self.gpu, "of a domain", workgroups as u32)?;
        self.recorder.get_or_insert_with(|| self.gpu.recorder()).dispatch_on(launch, offset, Some(grid));
        Ok(())
    }

    /// Overwrites some bytes, ahead of all that has been recorded since the last [`Self::submit`].
    pub fn write<T: Pod>(&self, buffer: Id, offset: u64, data: &[T]) -> Result<()> {
        let raw = self.buffers.get(&buffer).ok_or_else(|| unknown(buffer))?.raw();
        if data.is_empty() {
            return Ok(());
        }
        self.gpu.guarded(|| self.gpu.queue().write_buffer(raw, offset, bytemuck::cast_slice(data)))
    }

    /// Records a copy of some spans, one after the other, to the host.
    pub fn read<T: Pod>(&mut self, spans: &[Span]) -> Result<Readback<T>> {
        let parts = spans.iter().map(|&span| binding(&self.buffers, span)).collect::<Result<Vec<_>>>()?;
        let len = spans.iter().map(|span| span.size as usize).sum::<usize>() / size_of::<T>();
        self.recorder.get_or_insert_with(|| self.gpu.recorder()).read_parts(&parts, len)
    }

    /// Hands what has been recorded to the device.
    pub fn submit(&mut self) -> Result<()> {
        self.recorder.take().map_or(Ok(()), Recorder::submit)
    }

    /// Does both, and waits.
    pub fn read_now<T: Pod>(&mut self, spans: &[Span]) -> Result<Vec<T>> {
        let readback = self.read(spans)?;
        self.submit()?;
        pollster::block_on(readback.get())
    }
}
