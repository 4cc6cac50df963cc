//! Merging the members' queues into few dispatches, with each queue kept in its order.
//!
//! Members whose queues have the same orders are one *class*, and most are in a few, so little here is done for each member. The classes that
//! are at the same work go together, and the largest such group goes first. So members that are about to rebuild their lists wait a little
//! for company, and then catch up.

use std::collections::HashMap;

use super::orders::{Orders, Part, Work};

/// The most dispatches that a group sits out for a larger one. That is about a step, which it must then make up for by itself.
const PATIENCE: usize = 4;

/// A class's share of a dispatch.
pub(super) struct Share<'a> {
    /// One for each member.
    pub parts: &'a [Part],
    /// That of the dynamic uniform.
    pub offset: u32,
}

struct Class<'a> {
    /// Any one member's.
    orders: &'a Orders,
    members: usize,
    /// For each of its orders' parts, that of every member.
    parts: Vec<Vec<Part>>,
}

fn classes(queues: &[Orders]) -> Vec<Class<'_>> {
    let (mut classes, mut by_hash) = (Vec::<Class<'_>>::new(), HashMap::<u32, Vec<usize>>::new());
    for orders in queues {
        let alike = by_hash.entry(crc32fast::hash(orders.shape())).or_default();
        let known = alike.iter().copied().find(|&class| classes[class].orders.shape() == orders.shape());
        let class = known.unwrap_or_else(|| {
            classes.push(Class { orders, members: 0, parts: vec![Vec::new(); orders.parts.len()] });
            *alike.push_mut(classes.len() - 1)
        });
        classes[class].members += 1;
        classes[class].parts.iter_mut().zip(&orders.parts).for_each(|(of_all, &own)| of_all.push(own));
    }
    classes
}

/// The classes whose next orders are for one work.
struct Group {
    work: Work,
    classes: Vec<usize>,
    members: usize,
    /// The dispatch since which some of them have not been in the largest group.
    waiting_since: usize,
}

/// Calls `dispatch` for each dispatch in turn.
pub(super) fn merge(queues: &[Orders], mut dispatch: impl FnMut(Work, &[Share<'_>])) {
    let classes = classes(queues);
    let (mut next, mut groups) = (vec![0; classes.len()], Vec::<Group>::new());
    let (mut moved, mut waiting_since) = (Vec::from_iter(0..classes.len()), 0);
    for now in 1.. {
        for class in moved {
            let Some((work, ..)) = classes[class].orders.get(next[class]) else { continue };
            let group = match groups.iter().position(|group| group.work == work) {
                Some(known) => &mut groups[known],
                None => groups.push_mut(Group { work, classes: Vec::new(), members: 0, waiting_since }),
            };
            group.classes.push(class);
            group.members += classes[class].members;
            group.waiting_since = group.waiting_since.min(waiting_since);
        }
        let Some(largest) = (0..groups.len()).max_by_key(|&group| groups[group].members) else { break };
        groups[largest].waiting_since = now;
        let overdue = (0..groups.len())
            .filter(|&group| groups[group].waiting_since + PATIENCE < now)
            .min_by_key(|&group| groups[group].waiting_since);
        let group = groups.swap_remove(overdue.unwrap_or(largest));
        let share = |&class: &usize| {
            let (_, part, offset) = classes[class].orders.get(next[class])?;
            next[class] += 1;
            Some(Share { parts: &classes[class].parts[part], offset })
        };
        dispatch(group.work, &group.classes.iter().filter_map(share).collect::<Vec<_>>());
        (moved, waiting_since) = (group.classes, group.waiting_since);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    /// For queues of kernels' ids: each dispatch's kernel, and the queues that it serves.
    fn merged(queues: &[Vec<u32>]) -> Vec<(u32, Vec<u32>)> {
        let orders = |(queue, ids): (u32, &Vec<u32>)| {
            let mut orders = Orders::default();
            ids.iter().for_each(|&id| orders.launch(id, Part { places: [id, 0], size: queue }, 0));
            orders
        };
        let mut dispatches = Vec::new();
        merge(&(0..).zip(queues).map(orders).collect::<Vec<_>>(), |work, shares| {
            let (Work::Kernel(id), parts) = (work, shares.iter().flat_map(|share| share.parts)) else {
                unreachable!()
            };
            assert!(parts.clone().all(|part| part.places[0] == id));
            dispatches.push((id, parts.map(|part| part.size).collect()));
        });
        dispatches
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(64))]
        #[test]
        fn each_queue_keeps_its_order(kinds in vec(vec(0..4u32, 0..60), 5), choices in vec(0..5usize, 0..12)) {
            let queues: Vec<_> = choices.into_iter().map(|kind| kinds[kind].clone()).collect();
            let mut seen = vec![Vec::new(); queues.len()];
            for (id, served) in merged(&queues) {
                assert_eq!(served.iter().collect::<std::collections::HashSet<_>>().len(), served.len());
                served.into_iter().for_each(|queue| seen[queue as usize].push(id));
            }
            assert_eq!(seen, queues);
        }
    }

    #[test]
    fn rebuilds_at_different_steps_cost_few_dispatches() {
        // 64 steps of four kernels, with a rebuild of four more every 20 to 29 steps.
        let steps = |replica: u32| {
            let rebuilds = move |step: u32| (step + replica / 10).is_multiple_of(20 + replica % 10);
            (0..64).flat_map(move |step| if rebuilds(step) { 0..8 } else { 4..8 }).collect()
        };
        let dispatches = merged(&(0..200).map(steps).collect::<Vec<_>>()).len();
        // Keeping all in step would take 512.
        assert!(dispatches < 420, "{dispatches}");
    }
}
