//! The leader's side of a team: turning what is done with a [`Gpu`](crate::gpu::Gpu) into orders for some ranks.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::orders::{Order, Step};
use super::{Arrival, Id, Span, Team, encode};
use crate::gpu::dispatch::Launch;
use crate::gpu::{Binding, Dispatch, Error, Kernel, Result};

/// Some consecutive ranks.
#[derive(Clone)]
pub(in crate::gpu) struct Crew {
    pub(super) team: Arc<Team>,
    pub(super) ranks: Range<usize>,
}

/// The leader's hold on a buffer or a launch that some ranks have.
pub(in crate::gpu) struct Handle {
    crew: Crew,
    id: Id,
}

/// What a [`Dispatch`] has the ranks do.
pub(in crate::gpu) enum Ordered {
    Launch(Handle),
    /// With all that it names, which must last as long as it does.
    Duty {
        duty: Vec<u8>,
        _named: Named,
    },
}

/// Gives the ids by which a duty names buffers and launches, and keeps those.
#[derive(Default)]
pub(crate) struct Named {
    buffers: Vec<Arc<Handle>>,
    launches: Vec<Arc<Ordered>>,
}

/// A submission, being recorded.
pub(in crate::gpu) struct Recording {
    crew: Crew,
    steps: Vec<Step>,
    /// What those name.
    named: Named,
    /// Each with its rank.
    arrivals: Vec<(usize, Arc<Arrival>)>,
}

/// Some bytes on their way to the leader.
pub(in crate::gpu) struct Ticket {
    team: Arc<Team>,
    rank: usize,
    arrival: Arc<Arrival>,
}

fn not_the_teams() -> Error {
    Error::Argument("a team of ranks was given what belongs to one device".into())
}

impl Named {
    pub fn span(&mut self, Binding { handle, offset, size, .. }: Binding<'_>) -> Result<Span> {
        let handle = handle.ok_or_else(not_the_teams)?;
        Ok(Span { buffer: self.buffers.push_mut(handle.clone()).id, offset, size })
    }

    pub fn spans(&mut self, bindings: &[Binding<'_>]) -> Result<Vec<Span>> {
        bindings.iter().map(|&binding| self.span(binding)).collect()
    }

    /// The dispatch must be that of one kernel.
    pub fn launch(&mut self, dispatch: &Dispatch) -> Result<Id> {
        let [Launch::Ordered(ordered)] = &dispatch.0[..] else { return Err(not_the_teams()) };
        let Ordered::Launch(handle) = &**self.launches.push_mut(ordered.clone()) else {
            return Err(not_the_teams());
        };
        Ok(handle.id)
    }
}

impl Dispatch {
    /// One that has a team's servers perform a duty. Its argument is the offset that it is recorded with.
    pub(crate) fn of_duty<D: Serialize>(describe: impl FnOnce(&mut Named) -> Result<D>) -> Result<Self> {
        let mut named = Named::default();
        let duty = encode(&describe(&mut named)?);
        Ok(Self(vec![Launch::Ordered(Arc::new(Ordered::Duty { duty, _named: named }))]))
    }
}

impl Crew {
    pub fn placeholder(&self) -> wgpu::Buffer {
        self.team.placeholder.clone()
    }

    /// Whether the leader's own device is among its devices.
    pub fn has_first_rank(&self) -> bool {
        self.ranks.start == 0
    }

    fn create(&self, order: impl FnOnce(Id) -> Order) -> Handle {
        let id = self.team.new_id();
        self.team.tell(self.ranks.clone(), &order(id));
        Handle { crew: self.clone(), id }
    }

    /// If a rank has no room, the next read-back says so.
    pub fn zeroed(&self, label: &str, size: u64) -> Arc<Handle> {
        Arc::new(self.create(|id| Order::Buffer { id, label: label.to_owned(), size }))
    }

    pub fn write(&self, buffer: &Handle, offset: u64, bytes: &[u8]) {
        let order = encode(&Order::Write { buffer: buffer.id, offset });
        self.ranks.clone().for_each(|rank| self.team.post(rank, [&order, bytes].concat(), None));
    }

    pub fn bind<'a>(
        &self,
        kernel: &Kernel,
        buffers: impl Iterator<Item = Binding<'a>>,
        workgroups: u32,
    ) -> Result<Arc<Ordered>> {
        let buffers = buffers.map(|binding| Named::default().span(binding)).collect::<Result<_>>()?;
        let create = |kernel| self.create(|id| Order::Launch { id, kernel, buffers, workgroups });
        Ok(Arc::new(Ordered::Launch(self.team.with_kernel(kernel, create))))
    }

    pub fn record(&self) -> Recording {
        Recording { crew: self.clone(), steps: Vec::new(), named: Named::default(), arrivals: Vec::new() }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.crew.team.tell(self.crew.ranks.clone(), &Order::Forget(self.id));
    }
}

impl Recording {
    pub fn launch(&mut self, ordered: &Arc<Ordered>, offset: u32, grid: Option<[u32; 2]>) {
        self.steps.push(match &**self.named.launches.push_mut(ordered.clone()) {
            Ordered::Launch(handle) => Step::Launch { id: handle.id, offset, grid },
            Ordered::Duty { duty, .. } => Step::Duty { duty: duty.clone(), argument: offset },
        });
    }

    pub fn zero(&mut self, binding: Binding<'_>) -> Result<()> {
        self.steps.push(Step::Zero(self.named.span(binding)?));
        Ok(())
    }

    pub fn copy(&mut self, source: Binding<'_>, target: Binding<'_>) -> Result<()> {
        let (source, target) = (self.named.span(source)?.buffer, self.named.span(target)?.buffer);
        self.steps.push(Step::Copy { source, target });
        Ok(())
    }

    /// Reads some bindings back from a rank, counted from the crew's first.
    pub fn read(&mut self, rank: usize, parts: &[Binding<'_>]) -> Result<Ticket> {
        let (rank, arrival) = (self.crew.ranks.start + rank, Arc::<Arrival>::default());
        let spans = self.named.spans(parts)?;
        self.steps.push(Step::Read { rank, spans });
        self.arrivals.push((rank, arrival.clone()));
        Ok(Ticket { team: self.crew.team.clone(), rank, arrival })
    }

    pub fn submit(self) {
        let message = encode(&Order::Submit(self.steps));
        for rank in self.crew.ranks.clone() {
            let replies = self.arrivals.iter().filter(|(from, _)| *from == rank);
            self.crew.team.post(rank, message.clone(), replies.map(|(_, arrival)| arrival.clone()));
        }
    }
}

impl Ticket {
    pub fn bytes<T>(&self, size: usize, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let charge = crate::profile::waiting(size as u64);
        let bytes = self.team.wait(self.rank, &self.arrival)?;
        drop(charge);
        Ok(take(bytes))
    }
}

crate::gpu::opaque_debug!(Handle, Ordered, Ticket);
