//! A [`Recorder`](super::Recorder)'s work as wgpu's commands, and its read-backs as mapped buffers.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_channel::oneshot;

use super::buffer::require_usage;
use super::dispatch::OwnLaunch;
use super::roll_call::RollCall;
use super::timing::Stopwatch;
use super::{Binding, Error, Gpu, Result};

/// What is known of a recorder once it has been submitted.
#[derive(Debug)]
struct Submission {
    /// A browser gives none.
    index: Option<wgpu::SubmissionIndex>,
    /// What the [`RollCall`]'s count is to be as it starts.
    count_before: u32,
}

pub(super) struct Commands {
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

/// Some bytes on their way to the host.
#[derive(Debug)]
pub(super) struct Staged {
    device: wgpu::Device,
    /// The contents, and in its last word the [`RollCall`]'s count.
    staging: wgpu::Buffer,
    alert_for: Duration,
    /// Those of its own submission that come before it.
    passes: u32,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
    submission: Arc<OnceLock<Submission>>,
}

impl Commands {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            roll_call: RollCall::of(gpu),
            passes: 0,
            pass: None,
            encoder: gpu.device().create_command_encoder(&Default::default()),
            stopwatch: gpu.profile().is_some().then(Stopwatch::default),
            submission: Arc::default(),
        }
    }

    pub fn launch(&mut self, launch: &OwnLaunch, offset: u32, grid: [u32; 2]) {
        if let Some(error) = launch.failure() {
            self.roll_call = Err(error.clone());
        }
        if let Some(stopwatch) = &mut self.stopwatch {
            let timestamp_writes = Some(stopwatch.lap(&self.gpu, launch.name()));
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            launch.record(&mut self.encoder.begin_compute_pass(&descriptor), offset, grid);
        } else {
            let begin = || self.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
            launch.record(self.pass.get_or_insert_with(begin), offset, grid);
        }
    }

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

    /// Records a copy of some bindings, one after the other, to the host.
    pub fn read(&mut self, parts: &[Binding<'_>]) -> Result<Staged> {
        for part in parts {
            require_usage(part.buffer, wgpu::BufferUsages::COPY_SRC, "a buffer that is read back")?;
        }
        let size: u64 = parts.iter().map(Binding::size).sum();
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
        let mut end = 0;
        for part in parts.iter().filter(|part| part.size > 0) {
            encoder.copy_buffer_to_buffer(part.buffer, part.offset, &staging, end, part.size);
            end += part.size;
        }
        encoder.copy_buffer_to_buffer(count.raw(), 0, &staging, staging.size() - 4, 4);
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            // Nobody listens if the read-back was dropped.
            let _ = sender.send(result);
        });
        Ok(Staged {
            device,
            staging,
            alert_for: self.gpu.alert_for(),
            passes: self.passes,
            mapped,
            submission: self.submission.clone(),
        })
    }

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

impl Staged {
    /// Waits for its own submission, not for later ones.
    pub async fn bytes<T>(mut self, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Some(Submission { index, .. }) = self.submission.get() else {
            return Err(Error::Argument(
                "a read-back was awaited, but its recorder was not submitted".into(),
            ));
        };
        let charge = crate::profile::waiting(self.staging.size());
        // A browser refuses to wait, and maps the buffer of its own accord.
        if cfg!(not(target_family = "wasm")) {
            let wait =
                |timeout| self.device.poll(wgpu::PollType::Wait { submission_index: index.clone(), timeout });
            let wait = || {
                let started = web_time::Instant::now();
                while started.elapsed() < self.alert_for && wait(Some(Duration::ZERO)).is_err() {
                    std::thread::yield_now();
                }
                wait(None)
            };
            // wgpu panics if the device is lost during the wait, and has no call that would say so instead.
            let waited = std::panic::catch_unwind(AssertUnwindSafe(wait));
            waited.map_err(|_| failed("the device was lost"))?.map_err(failed)?;
        }
        (&mut self.mapped).await.map_err(failed)?.map_err(failed)?;
        drop(charge);
        self.contents(take)
    }

    /// The contents, and some padding, if they have arrived.
    pub fn try_get<T: bytemuck::Pod>(&mut self) -> Option<Vec<T>> {
        self.mapped.try_recv().ok()??.ok()?;
        self.contents(bytemuck::pod_collect_to_vec).ok()
    }

    fn contents<T>(&self, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let bytes = self.staging.get_mapped_range(..).map_err(failed)?;
        let due = self.submission.get().map(|submission| submission.count_before.wrapping_add(self.passes));
        // A fuzzer's device runs nothing.
        if bytes.last_chunk().map(|count| u32::from_le_bytes(*count)) != due && !cfg!(fuzzing) {
            return Err(Error::Device(
                "it has dropped work that it was given, without reporting an error".into(),
            ));
        }
        Ok(take(&bytes))
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("reading back: {error}"))
}

#[cfg(test)]
#[test]
fn a_pass_that_never_ran_fails_every_later_read_back() {
    let gpu = Gpu::for_tests_with(wgpu::Features::empty(), wgpu::Limits::default());
    let numbers = super::Buffer::from_slice(&gpu, "numbers", &[7u32]).unwrap();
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
