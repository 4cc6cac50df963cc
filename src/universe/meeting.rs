//! Meetings, at which every replica gives a value and gets those of all.

use std::any::Any;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::Replica;
use crate::error::{Kind, Result, error};

/// What a replica has brought, and the command that it has come from.
type Offer = (&'static str, Box<dyn Any + Send>);

pub(super) struct Meeting {
    offers: Vec<Option<Offer>>,
    present: usize,
    /// How many meetings are over, and what the latest has gathered.
    pub held: u64,
    gathered: Result<Arc<dyn Any + Send + Sync>>,
}

impl Meeting {
    pub fn new(replicas: usize) -> Self {
        Self {
            offers: (0..replicas).map(|_| None).collect(),
            present: 0,
            held: 0,
            gathered: Ok(Arc::new(())),
        }
    }

    pub fn is_waiting(&self, replica: usize) -> bool {
        self.offers[replica].is_some()
    }

    /// For the last to come.
    fn close<T: Send + Sync + 'static>(&mut self, command: &str, own: usize) {
        let offers: Vec<_> = self.offers.iter_mut().filter_map(Option::take).collect();
        let value = |(replica, (theirs, offer)): (usize, Offer)| {
            let offer = offer.downcast::<T>().ok().filter(|_| theirs == command);
            let fault =
                || error!("replica {own} is in `{command}`, and replica {replica} in another `{theirs}`");
            offer.map(|offer| *offer).ok_or_else(fault)
        };
        let values = offers.into_iter().enumerate().map(value).collect::<Result<Vec<T>>>();
        (self.present, self.held, self.gathered) =
            (0, self.held + 1, values.map(|values| Arc::new(values) as _));
    }
}

impl Replica {
    /// Waits until all replicas have come from the same command, and returns what each has brought.
    pub async fn meet<T: Send + Sync + 'static>(
        &self,
        command: &'static str,
        offer: T,
    ) -> Result<Arc<Vec<T>>> {
        let (earlier, is_last) = {
            let meeting = &mut self.universe.state().meeting;
            let earlier = meeting.held;
            meeting.offers[self.number] = Some((command, Box::new(offer)));
            meeting.present += 1;
            if meeting.present == self.count() {
                meeting.close::<T>(command, self.number);
            }
            (earlier, meeting.held > earlier)
        };
        let outcome = poll_fn(|context| {
            if is_last {
                context.waker().wake_by_ref();
            }
            let state = self.universe.state();
            match state.first_to_end {
                _ if state.meeting.held > earlier => Poll::Ready(state.meeting.gathered.clone()),
                // It may have ended since all are to stop, which the caller then tells of.
                Some(other) => {
                    Poll::Ready(Err(error!("`{command}` needs every replica, but replica {other} has ended")
                        .of_kind(if self.remote().wants_to_stop() { Kind::Stop } else { Kind::Other })))
                }
                None => Poll::Pending,
            }
        });
        outcome.await?.downcast().map_err(|_| error!("the replicas are in different commands"))
    }

    /// The same, for settings that all must agree on. `what` names them.
    pub async fn agree<T: PartialEq + Send + Sync + 'static>(
        &self,
        command: &'static str,
        what: &str,
        own: T,
    ) -> Result<()> {
        let all = self.meet(command, own).await?;
        match all.iter().position(|settings| *settings != all[0]) {
            Some(other) => Err(error!(
                "`{command}` needs the same {what} in every replica, but replicas 0 and {other} differ"
            )),
            None => Ok(()),
        }
    }
}
