//! A rank's side of a team: carrying out the leader's orders on the rank's own device.
//!
//! After a failure a server does no more work. It tells its peers, so that none waits for it, and gives the failure as every later reply.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use super::orders::{Order, Step, seal, unseal};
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
    link: Arc<dyn Link>,
    buffers: HashMap<Id, Buffer<u32>>,
    kernels: HashMap<Id, Key>,
    launches: HashMap<Id, Dispatch>,
    /// What has been recorded of the present submission.
    recorder: Option<Recorder>,
    /// For the replies that it owes. After a failure, nothing is read.
    owed: VecDeque<Option<Readback<u8>>>,
    /// With the number of the rank that has had it.
    failure: Option<String>,
}

fn unknown(Id(id): Id) -> Error {
    Error::Argument(format!("an order names {id}, which does not exist"))
}

fn binding(buffers: &HashMap<Id, Buffer<u32>>, Span { buffer, offset, size }: Span) -> Result<Binding<'_>> {
    Ok(buffers.get(&buffer).ok_or_else(|| unknown(buffer))?.binding().part(offset, size))
}

impl Server {
    /// Carries out orders until the team is dismissed. The leader is told of a signal once its number is there.
    pub fn serve<D: Duties>(gpu: &Gpu, link: Arc<dyn Link>, signal: &AtomicUsize) {
        let (mut duties, alert_for) = (D::default(), gpu.alert_for());
        let mut server = Self {
            gpu: gpu.clone(),
            link: link.clone(),
            buffers: HashMap::new(),
            kernels: HashMap::new(),
            launches: HashMap::new(),
            recorder: None,
            owed: VecDeque::new(),
            failure: None,
        };
        loop {
            let next = || link.try_receive(0, Channel::Orders);
            // The device gets all the work that there is before the server waits for it.
            let Some(message) =
                (if server.owed.is_empty() { Some(wait_for(alert_for, next)) } else { next() })
            else {
                server.reply(signal);
                continue;
            };
            let (order, bytes) = match decode::<Order>(&message) {
                Ok(decoded) => decoded,
                Err(error) => panic!("{error}"),
            };
            let (ends, steps) = (
                matches!(order, Order::Quit),
                if let Order::Submit(steps) = &order { &steps[..] } else { &[] },
            );
            if ends || steps.iter().any(|step| matches!(step, Step::Duty { .. })) {
                (0..server.owed.len()).for_each(|_| server.reply(signal));
            }
            let reads =
                steps.iter().filter(|step| matches!(step, Step::Read { rank, .. } if *rank == link.rank()));
            let owed = server.owed.len() + reads.count() + usize::from(ends);
            if server.failure.is_none() {
                let outcome = catch_unwind(AssertUnwindSafe(|| server.carry_out(order, bytes, &mut duties)));
                server
                    .note(outcome.unwrap_or_else(|_| Err(Error::Argument("its server has panicked".into()))));
            }
            server.owed.resize_with(owed, || None);
            if ends {
                return server.reply(signal);
            }
        }
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        if let (Err(error), None) = (&outcome, &self.failure) {
            let cause = if let Error::Device(cause) = error { cause.clone() } else { error.to_string() };
            self.fail(format!("on rank {}, {cause}", self.rank()));
        }
        outcome.ok()
    }

    fn fail(&mut self, failure: String) {
        for peer in (0..self.link.size()).filter(|&peer| peer != self.rank()) {
            self.link.send(peer, Channel::Peers, seal(Err(&failure)));
        }
        (self.failure, self.recorder) = (Some(failure), None);
    }

    /// Sends the oldest reply that it owes.
    fn reply(&mut self, signal: &AtomicUsize) {
        let readback = self.owed.pop_front().flatten().filter(|_| self.failure.is_none());
        let bytes = readback.and_then(|readback| self.note(pollster::block_on(readback.get())));
        let mut reply = seal(self.failure.as_deref().map_or(Ok(bytes.unwrap_or_default()), Err));
        reply.push(signal.load(Ordering::Relaxed) as u8);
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

    /// Gives each of the first so many ranks its parcel, and returns what each has given this one. All of them must call it.
    pub fn exchange<T: Pod>(&mut self, parcels: Vec<Vec<T>>) -> Result<Vec<Vec<T>>> {
        let rank = self.rank();
        for (peer, parcel) in parcels.iter().enumerate().filter(|&(peer, _)| peer != rank) {
            // There is room for the seal.
            let mut bytes = Vec::with_capacity(size_of_val(&parcel[..]) + 1);
            bytes.extend_from_slice(bytemuck::cast_slice(parcel));
            self.link.send(peer, Channel::Peers, seal(Ok(bytes)));
        }
        let mut parcels = parcels;
        for (peer, parcel) in parcels.iter_mut().enumerate().filter(|&(peer, _)| peer != rank) {
            match unseal(wait_for(self.gpu.alert_for(), || self.link.try_receive(peer, Channel::Peers))) {
                Ok(bytes) => *parcel = bytemuck::pod_collect_to_vec(&bytes),
                Err(failure) => {
                    self.fail(failure.clone());
                    return Err(Error::Device(failure));
                }
            }
        }
        Ok(parcels)
    }
}
