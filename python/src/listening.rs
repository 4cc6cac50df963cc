//! Long work on another thread, while the caller's thread passes its output to Python and looks for Ctrl-C.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use moissan::blocking::Simulation;
use moissan::{Observer, Progress, Thermo};
use pyo3::prelude::*;

use crate::raise;

/// The time between looks for a signal, and between reports of progress.
pub const TURN: Duration = Duration::from_millis(50);
/// The events that may wait for Python before the work waits too.
const BACKLOG: usize = 4096;
/// What a program's main thread has, which the limits on formulas and the drivers' compilers count on.
const STACK: usize = 8 << 20;

enum Event {
    Line(String),
    Row(Vec<(String, f64)>),
    Progress(Option<Progress>),
}

struct Relay {
    events: SyncSender<Event>,
    /// When the present run's progress was last passed on.
    reported: Option<Instant>,
}

// A send fails only once the caller has gone, and then there is nobody to tell.
impl Observer for Relay {
    fn line(&mut self, text: &str) -> std::io::Result<()> {
        let _ = self.events.send(Event::Line(text.to_owned()));
        Ok(())
    }

    fn thermo(&mut self, row: &Thermo) {
        let _ = self.events.send(Event::Row(row.columns.clone()));
    }

    fn progress(&mut self, progress: Option<Progress>) {
        if progress.is_none() || self.reported.is_none_or(|reported| reported.elapsed() > TURN) {
            self.reported = progress.map(|_| Instant::now());
            let _ = self.events.send(Event::Progress(progress));
        }
    }
}

/// Takes the relay away when the work ends, even by a panic, which tells the caller's thread that it has.
struct Relayed<'a>(&'a mut Simulation);

impl Drop for Relayed<'_> {
    fn drop(&mut self) {
        self.0.set_observer(());
    }
}

fn tell(listener: &Bound<'_, PyAny>, event: Event) -> PyResult<()> {
    match event {
        Event::Line(text) => listener.call_method1("line", (text,)),
        Event::Row(columns) => listener.call_method1("row", (columns,)),
        Event::Progress(Some(now)) => listener.call_method1("progress", (now.steps_done, now.steps)),
        Event::Progress(None) => listener.call_method0("finished"),
    }
    .map(drop)
}

/// Passes events on until the work ends. Returns the first exception, at which it has called `stop`.
fn listen(events: &Receiver<Event>, listener: &Py<PyAny>, stop: impl Fn()) -> Option<PyErr> {
    let mut exception = None;
    loop {
        let first = match events.recv_timeout(TURN) {
            Err(RecvTimeoutError::Disconnected) => return exception,
            first => first.ok(),
        };
        Python::attach(|py| {
            let waiting = first.into_iter().chain(events.try_iter().take(BACKLOG));
            let outcomes =
                [py.check_signals()].into_iter().chain(waiting.map(|event| tell(listener.bind(py), event)));
            for raised in outcomes.filter_map(Result::err) {
                if exception.is_none() {
                    stop();
                    exception = Some(raised);
                }
            }
        });
    }
}

/// Does some work on a simulation. An exception, from the listener or a signal, stops it at a whole step and is then
/// returned. The caller must not hold the GIL.
pub fn with_listener(
    simulation: &mut Simulation,
    listener: &Py<PyAny>,
    work: impl FnOnce(&mut Simulation) -> moissan::Result<()> + Send,
) -> PyResult<()> {
    let ((sender, events), remote) = (sync_channel(BACKLOG), simulation.remote());
    simulation.set_observer(Relay { events: sender, reported: None });
    let relayed = Relayed(simulation);
    let (exception, outcome) = std::thread::scope(|threads| {
        let worker = std::thread::Builder::new().stack_size(STACK).spawn_scoped(threads, move || {
            let relayed = relayed;
            work(relayed.0)
        })?;
        let exception = listen(&events, listener, || remote.stop());
        PyResult::Ok((exception, worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })?;
    let Some(exception) = exception else { return outcome.map_err(raise) };
    // The work may have ended before it saw the stop, which would then end the next call. An empty command uses it up.
    let _ = simulation.command("#");
    Err(exception)
}
