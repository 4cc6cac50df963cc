//! How the ranks of a team reach each other.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use web_time::Instant;

use crate::gpu::locked;

/// Messages in one channel from one rank to another arrive in order.
#[derive(Clone, Copy)]
pub(crate) enum Channel {
    /// From the leader to a server, and back.
    Orders,
    Replies,
    /// Between servers.
    Peers,
    Signals,
}

/// One rank's end of the connections with all ranks, itself included.
pub(crate) trait Link: Send + Sync {
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// It does not wait.
    fn send(&self, to: usize, channel: Channel, message: Vec<u8>);

    fn try_receive(&self, from: usize, channel: Channel) -> Option<Vec<u8>>;

    /// The ranks that have this one's card in processes of their own, with this one, in order.
    fn mates(&self) -> &[usize] {
        &[]
    }

    /// Whether a message in a channel, or in any, is still to go. A long one may move only while this is being asked.
    fn is_sending(&self, _channel: Option<Channel>) -> bool {
        false
    }
}

/// Asks until there is an answer: without a pause for a while, and then with naps that add little to the wait so far. MPI's own waits would
/// take a core from the script, or from a software device.
pub(crate) fn wait_for<T>(link: &dyn Link, alert_for: Duration, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        match started.elapsed() {
            waited if waited < alert_for || link.is_sending(None) => std::thread::yield_now(),
            waited => {
                std::thread::sleep((waited / 256).clamp(Duration::from_micros(10), Duration::from_millis(2)))
            }
        }
    }
}

/// The messages from one rank to one, by channel.
type Mailbox = [Mutex<VecDeque<Vec<u8>>>; 4];

/// The link of a rank that is a thread.
pub(crate) struct Threads {
    rank: usize,
    size: usize,
    /// For each receiver, each sender's.
    mailboxes: Arc<[Mailbox]>,
}

impl Threads {
    /// Each rank's.
    pub fn links(size: usize) -> Vec<Self> {
        let mailboxes: Arc<[Mailbox]> = (0..size * size).map(|_| Mailbox::default()).collect();
        (0..size).map(|rank| Self { rank, size, mailboxes: mailboxes.clone() }).collect()
    }
}

impl Link for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn send(&self, to: usize, channel: Channel, message: Vec<u8>) {
        locked(&self.mailboxes[to * self.size + self.rank][channel as usize]).push_back(message);
    }

    fn try_receive(&self, from: usize, channel: Channel) -> Option<Vec<u8>> {
        locked(&self.mailboxes[self.rank * self.size + from][channel as usize]).pop_front()
    }
}
