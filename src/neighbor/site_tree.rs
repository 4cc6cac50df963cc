//! The nearest of some sites to any point, however far away, through periodic images: a k-d tree.

use glam::{DVec3, IVec3};
use serde::{Deserialize, Serialize};

use crate::state::Entry;
use crate::system::Cell;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Node {
    /// From the cell's corner.
    place: DVec3,
    id: u32,
    /// The axis along which the nodes before it in its branch lie below it, and those after it above.
    axis: u32,
}

/// A branch is some consecutive nodes, and the middle one parts the rest into two more.
#[derive(Serialize, Deserialize)]
pub(crate) struct SiteTree {
    #[serde(with = "crate::system::with_dimension")]
    cell: Cell,
    nodes: Vec<Node>,
    bounds: [DVec3; 2],
}

fn bounds(nodes: &[Node]) -> [DVec3; 2] {
    nodes.iter().fold([DVec3::MAX, DVec3::MIN], |[lo, hi], node| [lo.min(node.place), hi.max(node.place)])
}

fn arrange(nodes: &mut [Node]) {
    if nodes.len() > 1 {
        let [lo, hi] = bounds(nodes);
        let axis = (hi - lo).max_position();
        let (below, middle, above) = nodes.select_nth_unstable_by(nodes.len() / 2, |one, other| {
            one.place[axis].total_cmp(&other.place[axis])
        });
        middle.axis = axis as u32;
        if below.len() > 4096 {
            rayon::join(|| arrange(below), || arrange(above))
        } else {
            (arrange(below), arrange(above))
        };
    }
}

impl SiteTree {
    /// Each site has an id.
    pub fn new(cell: &Cell, sites: impl Iterator<Item = (u32, DVec3)>) -> Self {
        let node = |(id, mut place)| {
            cell.wrap(&mut place, &mut IVec3::default());
            Node { place: place - cell.lo, id, axis: 0 }
        };
        let mut nodes: Vec<_> = sites.map(node).collect();
        arrange(&mut nodes);
        Self { cell: cell.clone(), bounds: bounds(&nodes), nodes }
    }

    /// `away` is how far the point is from the box that the branch lies in. `best` is an id, and the way to its site.
    fn search(branch: &[Node], point: DVec3, away: DVec3, best: &mut (u32, DVec3)) {
        if branch.is_empty() || away.length_squared() >= best.1.length_squared() {
            return;
        }
        let middle = branch.len() / 2;
        let (Node { place, id, axis }, mut halves) =
            (branch[middle], [&branch[..middle], &branch[middle + 1..]]);
        let (way, mut beyond) = (place - point, away);
        if way.length_squared() < best.1.length_squared() {
            *best = (id, way);
        }
        beyond[axis as usize] = way[axis as usize];
        halves.rotate_left(usize::from(way[axis as usize] <= 0.0));
        Self::search(halves[0], point, away, best);
        Self::search(halves[1], point, beyond, best);
    }

    /// The id of the nearest site, and the way to it. Without sites, the id is 0.
    pub fn nearest(&self, mut point: DVec3) -> (u32, DVec3) {
        self.cell.wrap(&mut point, &mut IVec3::default());
        let (mut best, edges) = ((0, DVec3::INFINITY), self.cell.edges());
        // The point itself comes first.
        let shifts =
            |axis| [0.0, 1.0, -1.0].into_iter().take(if self.cell.periodic().test(axis) { 3 } else { 1 });
        for shift in
            shifts(2).flat_map(|z| shifts(1).flat_map(move |y| shifts(0).map(move |x| DVec3::new(x, y, z))))
        {
            let image = point - self.cell.lo + edges * shift;
            Self::search(
                &self.nodes,
                image,
                image - image.max(self.bounds[0]).min(self.bounds[1]),
                &mut best,
            );
        }
        best
    }

    /// For `wgsl/measure/occupation.wgsl`: the number of sites and the periodic axes; the corner, the edges, their inverse and the
    /// bounds; the nodes; and in order of id, each id with its node.
    pub fn rows(&self) -> Vec<Entry> {
        let row = |vector: DVec3, last| {
            let [x, y, z] = vector.as_vec3().to_array().map(f32::to_bits);
            [x, y, z, last]
        };
        let [edges, inverse] = [self.cell.edges(), self.cell.edges().inverse()]
            .map(|matrix| [0, 1, 2].map(|axis| matrix.col(axis)));
        let mut rows = vec![[self.nodes.len() as u32, self.cell.periodic().bitmask(), 0, 0]];
        rows.extend(
            [&[self.cell.lo][..], &edges, &inverse, &self.bounds]
                .concat()
                .into_iter()
                .map(|vector| row(vector, 0)),
        );
        rows.extend(self.nodes.iter().map(|node| row(node.place, node.axis)));
        let mut by_id: Vec<_> =
            self.nodes.iter().zip(0..).map(|(node, place)| [node.id, place, 0, 0]).collect();
        by_id.sort_unstable();
        [rows, by_id].concat()
    }
}
