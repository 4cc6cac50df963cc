//! Recording work into one submission, and reading results back while the GPU goes on.

use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use futures_channel::oneshot;

use super::buffer::require_usage;
use super::roll_call::RollCall;
use super::timing::Stopwatch;
use super::{Buffer, Dispatch, Error, Gpu, Result};

/// What is known of a recorder once it has been submitted.
#[derive(Debug)]
struct Submission {
    /// A browser gives none.
    index: Option<wgpu::SubmissionIndex>,
    /// What the [`RollCall`]'s count is to be as it starts.
    count_before: u32,
}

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
pub struct Recorder {
    gpu: Gpu,
    /// Consecutive dispatches share a pass. Declared first, so that it ends before its encoder is dropped.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    stopwatch: Option<Stopwatch>,
    /// An error waits for the first call that can return it.
    roll_call: Result<RollCall>,
    /// The passes that have answered it.
    passes: u32,
    submission: Arc<OnceLock<Submission>>,
}

/// A buffer's contents at one point of a submission, on their way to the host. See [`Recorder`] for an
/// example.
#[derive(Debug)]
pub struct Readback<T> {
    device: wgpu::Device,
    /// The contents, and in its last word the [`RollCall`]'s count.
    staging: wgpu::Buffer,
    len: usize,
    /// Those of its own submission that come before it.
    passes: u32,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
    submission: Arc<OnceLock<Submission>>,
    element: PhantomData<T>,
}

impl Gpu {
    /// Starts recording a submission.
    pub fn recorder(&self) -> Recorder {
        Recorder {
            gpu: self.clone(),
            roll_call: RollCall::of(self),
            passes: 0,
            pass: None,
            encoder: self.device().create_command_encoder(&Default::default()),
            stopwatch: self.profile().is_some().then(Stopwatch::default),
            submission: Arc::default(),
        }
    }
}

impl Recorder {
    /// Records a dispatch.
    pub fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatch_at(dispatch, 0);
    }

    /// Records a dispatch, with its dynamic uniform, if it has one, moved by `offset` bytes.
    pub(crate) fn dispatch_at(&mut self, dispatch: &Dispatch, offset: u32) {
        for launch in &dispatch.0 {
            if let Some(error) = launch.failure() {
                self.roll_call = Err(error.clone());
            }
            if let Some(stopwatch) = &mut self.stopwatch {
                let timestamp_writes = Some(stopwatch.lap(&self.gpu, launch.name()));
                let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                launch.record(&mut self.encoder.begin_compute_pass(&descriptor), offset);
            } else {
                let begin = || self.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
                launch.record(self.pass.get_or_insert_with(begin), offset);
            }
        }
    }

    /// The underlying encoder, for any other wgpu command.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.answer_roll_call();
        self.pass = None;
        &mut self.encoder
    }

    /// Records the last dispatch of the open pass, if there is one.
    fn answer_roll_call(&mut self) {
        if let (Some(pass), Ok(roll_call)) = (&mut self.pass, &self.roll_call) {
            roll_call.answer.record(pass);
            self.passes += 1;
        }
    }

    /// Records a copy of a buffer, as the work recorded so far leaves it, to the host.
    pub fn read<T: Pod>(&mut self, buffer: &Buffer<T>) -> Result<Readback<T>> {
        self.read_start(buffer.raw(), buffer.len())
    }

    /// As [`Self::read`], for the first `len` elements.
    pub(crate) fn read_start<T: Pod>(&mut self, buffer: &wgpu::Buffer, len: usize) -> Result<Readback<T>> {
        require_usage(buffer, wgpu::BufferUsages::COPY_SRC, "a buffer that is read back")?;
        let size = ((len * size_of::<T>()) as u64).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let descriptor = wgpu::BufferDescriptor {
            label: Some("read-back"),
            size: (size + 4).next_multiple_of(wgpu::MAP_ALIGNMENT),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        let device = self.gpu.device().clone();
        let staging = self.gpu.guarded(|| device.create_buffer(&descriptor))?;
        let (sender, mapped) = oneshot::channel();
        let count = self.roll_call.as_ref().map_err(Clone::clone)?.count.clone();
        let encoder = self.encoder();
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
        encoder.copy_buffer_to_buffer(count.raw(), 0, &staging, staging.size() - 4, 4);
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            // Nobody listens if the read-back was dropped.
            let _ = sender.send(result);
        });
        Ok(Readback {
            device,
            staging,
            len,
            passes: self.passes,
            mapped,
            submission: self.submission.clone(),
            element: PhantomData,
        })
    }

    /// Hands the work to the GPU and returns without waiting for it. If wgpu refuses any recorded command,
    /// none of them runs.
    pub fn submit(mut self) -> Result<()> {
        if let Some(stopwatch) = self.stopwatch.take() {
            stopwatch.stop(&self.gpu.clone(), &mut self)?;
        }
        self.answer_roll_call();
        let Self { gpu, pass, encoder, submission, roll_call, passes, .. } = self;
        let commands = gpu.guarded(|| {
            drop(pass);
            encoder.finish()
        })?;
        // The lock keeps the count in the order of the queue, whichever threads submit.
        let (roll_call, mut locked) = (roll_call?, gpu.roll_call());
        let due = &mut locked.get_or_insert(roll_call).due;
        let index = gpu.guarded(|| gpu.queue().submit([commands]))?;
        if index.is_none() && cfg!(not(target_family = "wasm")) {
            return Err(Error::Device("the device was lost before a submission".into()));
        }
        let count_before = std::mem::replace(due, due.wrapping_add(passes));
        submission.get_or_init(|| Submission { index, count_before });
        Ok(())
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Recorder").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}

impl<T: Pod> Readback<T> {
    /// Waits for its own submission, not for later ones, and returns the contents. On native targets the
    /// wait blocks the thread.
    pub async fn get(mut self) -> Result<Vec<T>> {
        let Some(Submission { index, .. }) = self.submission.get() else {
            return Err(Error::Argument(
                "a read-back was awaited, but its recorder was not submitted".into(),
            ));
        };
        let charge = crate::profile::waiting(self.staging.size());
        // A browser refuses to wait, and maps the buffer of its own accord.
        if cfg!(not(target_family = "wasm")) {
            let wait = wgpu::PollType::Wait { submission_index: index.clone(), timeout: None };
            // wgpu panics if the device is lost during the wait, and has no call that would say so instead.
            let waited = std::panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait)));
            waited.map_err(|_| failed("the device was lost"))?.map_err(failed)?;
        }
        (&mut self.mapped).await.map_err(failed)?.map_err(failed)?;
        drop(charge);
        self.contents()
    }

    /// The contents, if they have arrived.
    pub(super) fn try_get(&mut self) -> Option<Vec<T>> {
        self.mapped.try_recv().ok()??.ok()?;
        self.contents().ok()
    }

    fn contents(&self) -> Result<Vec<T>> {
        let bytes = self.staging.get_mapped_range(..).map_err(failed)?;
        let due = self.submission.get().map(|submission| submission.count_before.wrapping_add(self.passes));
        // A fuzzer's device runs nothing.
        if bytes.last_chunk().map(|count| u32::from_le_bytes(*count)) != due && !cfg!(fuzzing) {
            return Err(Error::Device(
                "it has dropped work that it was given, without reporting an error".into(),
            ));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes[..self.len * size_of::<T>()]))
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("reading back: {error}"))
}

#[cfg(test)]
#[test]
fn a_pass_that_never_ran_fails_every_later_read_back() {
    let gpu = Gpu::for_tests_with(wgpu::Features::empty(), wgpu::Limits::default());
    let numbers = Buffer::from_slice(&gpu, "numbers", &[7u32]).unwrap();
    assert_eq!(pollster::block_on(numbers.read(&gpu)).unwrap(), [7]);

    let mut recorder = gpu.recorder();
    recorder.dispatch(&crate::ops::clear(&gpu, &[numbers.binding()]).unwrap());
    // The commands so far go the way of those that a driver drops.
    drop(std::mem::replace(recorder.encoder(), gpu.device().create_command_encoder(&Default::default())));
    recorder.submit().unwrap();
    for _ in 0..2 {
        let error = pollster::block_on(numbers.read(&gpu)).unwrap_err();
        assert!(error.to_string().contains("dropped work"), "{error}");
    }
}
