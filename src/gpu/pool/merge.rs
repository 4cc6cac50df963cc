//! Merging the members' queues into few dispatches, with each queue kept in its order.
//!
//! The members that are at the same work go together, and the largest such group goes first. So those that are about to rebuild
//! their lists wait a few steps for company, and then catch up.

use std::ops::Range;

use super::pages::PageId;

/// The most dispatches that a group sits out for a larger one.
const PATIENCE: usize = 24;

/// The words that one workgroup of `wgsl/gpu/transfer.wgsl` moves.
const TRANSFER_WORDS: u32 = 1024;

/// What the orders of one dispatch have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    /// A kernel on its pages, by their id.
    Kernel(u32),
    /// From one page to another.
    Copy(PageId, PageId),
    Zero(PageId),
}

/// One member's part of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Order {
    pub work: Work,
    /// In words. For a kernel, its record and the offset of its dynamic uniform; otherwise the source and the target.
    pub places: [u32; 2],
    /// A kernel's workgroups, and otherwise words.
    pub size: u32,
}

impl Order {
    pub fn zeroing(page: PageId, words: Range<u32>) -> Self {
        Self { work: Work::Zero(page), places: [0, words.start], size: words.len() as u32 }
    }

    pub fn workgroups(&self) -> u32 {
        if matches!(self.work, Work::Kernel(_)) { self.size } else { self.size.div_ceil(TRANSFER_WORDS) }
    }
}

/// The queues whose next orders are for one work.
struct Group {
    work: Work,
    queues: Vec<usize>,
    /// The dispatch since which some of them have not been in the largest group.
    waiting_since: usize,
}

/// Calls `dispatch` with the orders of each dispatch in turn.
pub(super) fn merge(queues: &[Vec<Order>], mut dispatch: impl FnMut(&[Order])) {
    let (mut next, mut groups, mut orders) = (vec![0; queues.len()], Vec::<Group>::new(), Vec::new());
    let (mut moved, mut waiting_since) = (Vec::from_iter(0..queues.len()), 0);
    for now in 1.. {
        let mut latest = 0;
        for queue in moved {
            let Some(&Order { work, .. }) = queues[queue].get(next[queue]) else { continue };
            if groups.get(latest).is_none_or(|group| group.work != work) {
                latest = groups.iter().position(|group| group.work == work).unwrap_or_else(|| {
                    groups.push(Group { work, queues: Vec::new(), waiting_since });
                    groups.len() - 1
                });
            }
            groups[latest].queues.push(queue);
            groups[latest].waiting_since = groups[latest].waiting_since.min(waiting_since);
        }
        let Some(largest) = (0..groups.len()).max_by_key(|&group| groups[group].queues.len()) else { break };
        groups[largest].waiting_since = now;
        let overdue = (0..groups.len())
            .filter(|&group| groups[group].waiting_since + PATIENCE < now)
            .min_by_key(|&group| groups[group].waiting_since);
        Group { queues: moved, waiting_since, .. } = groups.swap_remove(overdue.unwrap_or(largest));
        orders.clear();
        for &queue in &moved {
            orders.push(queues[queue][next[queue]]);
            next[queue] += 1;
        }
        dispatch(&orders);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The dispatches for queues of kernels' ids. An order's places are its queue and its rank in that.
    fn merged(queues: &[Vec<u32>]) -> Vec<Vec<Order>> {
        let orders = |(queue, ids): (u32, &Vec<u32>)| {
            (0..)
                .zip(ids)
                .map(|(rank, &id)| Order { work: Work::Kernel(id), places: [queue, rank], size: 1 })
                .collect()
        };
        let mut dispatches = Vec::new();
        merge(&(0..).zip(queues).map(orders).collect::<Vec<_>>(), |orders| dispatches.push(orders.to_vec()));
        dispatches
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(64))]
        #[test]
        fn each_queue_keeps_its_order(queues in proptest::collection::vec(proptest::collection::vec(0..4u32, 0..60), 0..12)) {
            let mut seen = vec![Vec::new(); queues.len()];
            for orders in merged(&queues) {
                let members: std::collections::HashSet<_> = orders.iter().map(|order| order.places[0]).collect();
                assert_eq!(members.len(), orders.len());
                for Order { work, places: [queue, rank], .. } in orders.iter().copied() {
                    assert_eq!((work, rank as usize), (orders[0].work, seen[queue as usize].len()));
                    let Work::Kernel(id) = work else { unreachable!() };
                    seen[queue as usize].push(id);
                }
            }
            assert_eq!(seen, queues);
        }
    }

    #[test]
    fn rebuilds_at_different_steps_cost_few_dispatches() {
        // 64 steps of four kernels, with a rebuild of four more every 20 to 29 steps.
        let steps = |replica: u32| {
            let rebuilds = move |step| (step + replica / 10).is_multiple_of(20 + replica % 10);
            (0..64).flat_map(move |step| if rebuilds(step) { 0..8 } else { 4..8 }).collect()
        };
        let dispatches = merged(&(0..200).map(steps).collect::<Vec<_>>()).len();
        // Keeping all in step would take 512.
        assert!(dispatches < 400, "{dispatches}");
    }
}
