//! Positions as words: fractions of a period, in 32 bits along each edge.

use glam::{DVec3, I64Vec3, IVec3, UVec3};

use crate::error::{Result, ensure};
use crate::system::{AXES, Cell, Face, System};

const WORDS_PER_PERIOD: f64 = (1u64 << 32) as f64;

/// The longest period, in cutoffs. Positions are then resolved to 8e-6 of the cutoff.
const LONGEST_PERIOD: f64 = 32_768.0;

/// How far past a fixed face an atom counts as lost, in cutoffs. LAMMPS looks only when it rebuilds its
/// lists, so scripts have atoms that vibrate through a face by up to half its skin.
const LOST_BEYOND: f64 = 0.25;

/// The space that position words span.
///
/// Along a periodic axis it is the cell. Along a free one it is the atoms' extent, with room to spread up
/// to a fence, and beyond that a gap that keeps images out of range. An atom that passes the fence halts the
/// run, which goes on in a new frame. Only the state decides when, so reruns agree to the bit.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub period: Cell,
    /// The lowest and highest words allowed.
    pub fence: [UVec3; 2],
    pub cutoff: f64,
}

impl Frame {
    pub fn new(system: &System, cutoff: f64) -> Result<Self> {
        let cell = &system.cell;
        let [lowest, highest] = system.extent().unwrap_or([DVec3::ZERO, DVec3::ONE]);
        let mut frame = Self { period: cell.clone(), fence: [UVec3::ZERO, UVec3::MAX], cutoff };
        for axis in (0..3).filter(|&axis| !cell.periodic().test(axis)) {
            let reach = cutoff / cell.widths()[axis];
            let wall = |side: usize, place: f64| {
                if cell.boundary[axis][side] == Face::Fixed { place } else { place * f64::INFINITY }
            };
            let walls = [wall(0, -LOST_BEYOND * reach), wall(1, 1.0 + LOST_BEYOND * reach)];
            check_none_lost(system, axis, walls)?;

            let room = (0.25 * (highest[axis] - lowest[axis])).max(4.0 * reach);
            let fence = [(lowest[axis] - room).max(walls[0]), (highest[axis] + room).min(walls[1])];
            // No atom moves as far as the cutoff in one step, so none wraps before the halt.
            let (start, end) = (fence[0] - 1.05 * reach, fence[1] + 1.05 * reach);
            frame.period.slice(axis, start, end);
            for (word, place) in frame.fence.iter_mut().zip(fence) {
                word[axis] = ((place - start) / (end - start) * WORDS_PER_PERIOD) as u32;
            }
        }
        for (length, name) in frame.period.lengths().to_array().into_iter().zip(AXES) {
            let limit = LONGEST_PERIOD * cutoff;
            ensure!(
                length <= limit,
                "the system spans {length:.6e} along {name}, and positions keep their accuracy up to {limit:.3e}"
            );
        }
        Ok(frame)
    }

    /// Whether the frame still serves a system with the same cell, whose atoms may have been edited.
    pub fn holds(&self, system: &System, cutoff: f64) -> bool {
        let [low, high] = self.fence.map(|words| words.as_i64vec3());
        let fenced = |words: I64Vec3| ((words.cmpge(low) & words.cmple(high)) | self.period.periodic()).all();
        self.cutoff == cutoff && system.atoms.iter().all(|atom| fenced(self.unwrapped_words(atom.position)))
    }

    fn unwrapped_words(&self, point: DVec3) -> I64Vec3 {
        (self.period.fractional(point) * WORDS_PER_PERIOD).round().as_i64vec3()
    }

    /// The nearest words to a point, and the periods that it was wrapped by.
    pub fn encode(&self, point: DVec3) -> (UVec3, IVec3) {
        let words = self.unwrapped_words(point);
        (words.as_uvec3(), (words >> 32i32).as_ivec3())
    }

    /// The point that words stand for. Encoding it gives the same words.
    pub fn decode(&self, words: UVec3) -> DVec3 {
        self.period.point(words.as_dvec3() / WORDS_PER_PERIOD)
    }

    /// The diagonal and the tilts of the matrix from words to lengths, then those of its inverse.
    pub fn matrices(&self) -> [DVec3; 4] {
        let edges = self.period.edges() / WORDS_PER_PERIOD;
        let [forward, inverse] = [edges, edges.inverse()].map(|m| {
            [DVec3::new(m.x_axis.x, m.y_axis.y, m.z_axis.z), DVec3::new(m.y_axis.x, m.z_axis.x, m.z_axis.y)]
        });
        [forward[0], forward[1], inverse[0], inverse[1]]
    }

    /// Shrink-wraps a cell around atoms whose lowest and highest words are given.
    pub fn shrink_wrap(&self, cell: &mut Cell, extent: [UVec3; 2]) {
        cell.shrink_wrap(extent.map(|words| self.period.levels(words.as_dvec3() / WORDS_PER_PERIOD)));
    }
}

fn check_none_lost(system: &System, axis: usize, [low, high]: [f64; 2]) -> Result<()> {
    for atom in &system.atoms {
        let place = system.cell.fractional(atom.position)[axis];
        let (name, side) = (AXES[axis], if place < low { "lower" } else { "upper" });
        ensure!(
            (low..=high).contains(&place),
            "atom {} is lost: it has left the box through the fixed {side} {name} face, at {name} = {:.6}",
            atom.id,
            atom.position[axis]
        );
    }
    Ok(())
}
