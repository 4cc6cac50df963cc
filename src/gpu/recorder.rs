//! Recording work into one submission, and reading results back while the GPU goes on.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::commands::{Commands, Staged};
use super::dispatch::Launch;
use super::{Binding, Buffer, Dispatch, Gpu, Result, pool, team};

/// Collects dispatches and copies for one submission. They take effect in the order recorded.
/// Dropping it discards them.
///
/// ```
/// # use moissan::gpu::*;
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let buffer = Buffer::from_slice(&gpu, "numbers", &[1u32, 2])?;
/// let mut recorder = gpu.recorder();
/// let before = recorder.read(&buffer)?;
/// recorder.encoder().clear_buffer(buffer.raw(), 0, None);
/// let after = recorder.read(&buffer)?;
/// recorder.submit()?;
/// assert_eq!((before.get().await?, after.get().await?), (vec![1, 2], vec![0, 0]));
/// # Result::Ok(()) }).unwrap();
/// ```
#[must_use = "nothing runs until it is submitted"]
pub struct Recorder(Destination);

enum Destination {
    Device(Box<Commands>),
    /// A replica's work waits for that of the others.
    Pool(pool::Recording),
    Team(team::Recording),
}

/// A buffer's contents at one point of a submission, on their way to the host. See [`Recorder`] for an
/// example.
#[derive(Debug)]
pub struct Readback<T> {
    source: Source,
    len: usize,
    element: PhantomData<T>,
}

#[derive(Debug)]
enum Source {
    Device(Staged),
    Pool(pool::Ticket),
    Team(team::Ticket),
}

impl Gpu {
    /// Starts recording a submission.
    pub fn recorder(&self) -> Recorder {
        Recorder(match (self.member(), self.crew()) {
            (Some(member), _) => Destination::Pool(member.record()),
            (None, Some(crew)) => Destination::Team(crew.record()),
            (None, None) => Destination::Device(Box::new(Commands::new(self))),
        })
    }

    /// What a dynamic offset must be a multiple of, in bytes, for a uniform that has so many before its last member, an array.
    pub(crate) fn dynamic_alignment(&self, head: usize) -> usize {
        self.member().map_or(256, |_| head.next_power_of_two())
    }
}

impl Recorder {
    /// Records a dispatch.
    pub fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatch_at(dispatch, 0);
    }

    /// Records a dispatch, with its dynamic uniform, if it has one, moved by `offset` bytes.
    pub(crate) fn dispatch_at(&mut self, dispatch: &Dispatch, offset: u32) {
        self.dispatch_on(dispatch, offset, None);
    }

    /// The same, perhaps on another grid of workgroups than it was bound for.
    pub(super) fn dispatch_on(&mut self, dispatch: &Dispatch, offset: u32, grid: Option<[u32; 2]>) {
        for launch in &dispatch.0 {
            match (&mut self.0, launch) {
                (Destination::Device(commands), Launch::Own(launch)) => {
                    commands.launch(launch, offset, grid.unwrap_or(launch.grid))
                }
                (Destination::Pool(recording), Launch::Pooled(bound)) => recording.launch(bound, offset),
                (Destination::Team(recording), Launch::Ordered(ordered)) => {
                    recording.launch(ordered, offset, grid)
                }
                _ => unreachable!("a dispatch is recorded with the `Gpu` that has bound it"),
            }
        }
    }

    fn commands(&mut self) -> &mut Commands {
        let Destination::Device(commands) = &mut self.0 else { unreachable!("only a device has an encoder") };
        commands
    }

    /// The underlying encoder, for any other wgpu command.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.commands().encoder()
    }

    pub(crate) fn zero(&mut self, part: Binding<'_>) -> Result<()> {
        match &mut self.0 {
            _ if part.size == 0 => {}
            Destination::Device(commands) => {
                commands.encoder().clear_buffer(part.buffer, part.offset, Some(part.size))
            }
            Destination::Pool(recording) => recording.zero(part)?,
            Destination::Team(recording) => recording.zero(part)?,
        }
        Ok(())
    }

    /// Records a copy of a buffer to the start of one with another label.
    pub(crate) fn copy<T: Pod>(&mut self, source: &Buffer<T>, target: &Buffer<T>) -> Result<()> {
        match &mut self.0 {
            Destination::Device(commands) => {
                commands.encoder().copy_buffer_to_buffer(source.raw(), 0, target.raw(), 0, None)
            }
            Destination::Pool(recording) => recording.copy(source.binding(), target.binding())?,
            Destination::Team(recording) => recording.copy(source.binding(), target.binding())?,
        }
        Ok(())
    }

    /// Records a copy of a buffer, as the work recorded so far leaves it, to the host.
    pub fn read<T: Pod>(&mut self, buffer: &Buffer<T>) -> Result<Readback<T>> {
        self.read_start(buffer, buffer.len())
    }

    /// As [`Self::read`], for the first `len` elements.
    pub(crate) fn read_start<T: Pod>(&mut self, buffer: &Buffer<T>, len: usize) -> Result<Readback<T>> {
        self.read_parts(&[buffer.part(0..len)], len)
    }

    /// The same, for parts of buffers that have `len` elements together.
    pub(crate) fn read_parts<T: Pod>(&mut self, parts: &[Binding<'_>], len: usize) -> Result<Readback<T>> {
        self.read_on(0, parts, len)
    }

    /// The same, from one of the ranks that its work goes to.
    pub(crate) fn read_on<T: Pod>(
        &mut self,
        rank: usize,
        parts: &[Binding<'_>],
        len: usize,
    ) -> Result<Readback<T>> {
        let source = match &mut self.0 {
            Destination::Device(commands) => Source::Device(commands.read(parts)?),
            Destination::Pool(recording) => Source::Pool(recording.read(parts)?),
            Destination::Team(recording) => Source::Team(recording.read(rank, parts)?),
        };
        Ok(Readback { source, len, element: PhantomData })
    }

    /// The same, from each of them. It must be a recorder of this `Gpu`.
    pub(crate) fn read_each<T: Pod>(
        &mut self,
        gpu: &Gpu,
        parts: &[Binding<'_>],
        len: usize,
    ) -> Result<Vec<Readback<T>>> {
        (0..gpu.ranks()).map(|rank| self.read_on(rank, parts, len)).collect()
    }

    /// Hands the work to the GPU and returns without waiting for it. If wgpu refuses any recorded command,
    /// none of them runs.
    pub fn submit(self) -> Result<()> {
        match self.0 {
            Destination::Device(commands) => commands.submit()?,
            Destination::Pool(recording) => recording.submit(),
            Destination::Team(recording) => recording.submit(),
        }
        Ok(())
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl<T: Pod> Readback<T> {
    /// Blocks until its submission is done, except in a browser or a pool, where nothing may block.
    pub(crate) fn wait_if_possible(self) -> Result<()> {
        let may_block = cfg!(not(target_family = "wasm")) && !matches!(self.source, Source::Pool(_));
        if may_block { pollster::block_on(self.get()).map(drop) } else { Ok(()) }
    }

    /// Waits for its own submission, not for later ones, and returns the contents. On native targets the
    /// wait blocks the thread.
    pub async fn get(self) -> Result<Vec<T>> {
        self.with_bytes(bytemuck::pod_collect_to_vec).await
    }

    /// The same, without a copy of them.
    pub(crate) async fn with_bytes<R>(self, look: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let size = self.len * size_of::<T>();
        let take = |bytes: &[u8]| look(&bytes[..size]);
        match self.source {
            Source::Device(staged) => staged.bytes(take).await,
            Source::Pool(ticket) => ticket.bytes(take).await,
            Source::Team(ticket) => ticket.bytes(size, take),
        }
    }
}
