//! Recording work into one submission, and reading results back while the GPU goes on.

use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use futures_channel::oneshot;

use super::buffer::require_usage;
use super::timing::Stopwatch;
use super::{Buffer, Dispatch, Error, Gpu, Result};

/// Set once a recorder is submitted. A browser gives no index.
type Submission = Arc<OnceLock<Option<wgpu::SubmissionIndex>>>;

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
    submission: Submission,
}

/// A buffer's contents at one point of a submission, on their way to the host. See [`Recorder`] for an
/// example.
#[derive(Debug)]
pub struct Readback<T> {
    device: wgpu::Device,
    staging: wgpu::Buffer,
    len: usize,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
    submission: Submission,
    element: PhantomData<T>,
}

impl Gpu {
    /// Starts recording a submission.
    pub fn recorder(&self) -> Recorder {
        Recorder {
            gpu: self.clone(),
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
        self.pass = None;
        &mut self.encoder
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
            size: size.max(wgpu::MAP_ALIGNMENT),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        let device = self.gpu.device().clone();
        let staging = self.gpu.guarded(|| device.create_buffer(&descriptor))?;
        let (sender, mapped) = oneshot::channel();
        let encoder = self.encoder();
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            // Nobody listens if the read-back was dropped.
            let _ = sender.send(result);
        });
        Ok(Readback {
            device,
            staging,
            len,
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
        let Self { gpu, pass, encoder, submission, .. } = self;
        let commands = gpu.guarded(|| {
            drop(pass);
            encoder.finish()
        })?;
        let index = gpu.guarded(|| gpu.queue().submit([commands]))?;
        if index.is_none() && cfg!(not(target_family = "wasm")) {
            return Err(Error::Device("the device was lost before a submission".into()));
        }
        submission.get_or_init(|| index);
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
        let Some(index) = self.submission.get() else {
            return Err(Error::Argument(
                "a read-back was awaited, but its recorder was not submitted".into(),
            ));
        };
        // A browser refuses to wait, and maps the buffer of its own accord.
        if cfg!(not(target_family = "wasm")) {
            let wait = wgpu::PollType::Wait { submission_index: index.clone(), timeout: None };
            // wgpu panics if the device is lost during the wait, and has no call that would say so instead.
            let waited = std::panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait)));
            waited.map_err(|_| failed("the device was lost"))?.map_err(failed)?;
        }
        (&mut self.mapped).await.map_err(failed)?.map_err(failed)?;
        self.contents()
    }

    /// The contents, if they have arrived.
    pub(super) fn try_get(&mut self) -> Option<Vec<T>> {
        self.mapped.try_recv().ok()??.ok()?;
        self.contents().ok()
    }

    fn contents(&self) -> Result<Vec<T>> {
        let bytes = self.staging.get_mapped_range(..).map_err(failed)?;
        Ok(bytemuck::pod_collect_to_vec(&bytes[..self.len * size_of::<T>()]))
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("reading back: {error}"))
}
