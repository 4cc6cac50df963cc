//! Positions as words: fractions of a period, in 32 bits along each edge.

use glam::{DVec3, I64Vec3, IVec3, UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, error};
use crate::system::{ATOMS_A_THREAD, AXES, Atom, Cell, Face, Leaving, System, TILTS};

pub(crate) const WORDS_PER_PERIOD: f64 = (1u64 << 32) as f64;

/// The longest period, in cutoffs. Positions are then resolved to 8e-6 of the cutoff.
const LONGEST_PERIOD: f64 = 32_768.0;

/// How far past a fixed face an atom counts as lost, in cutoffs. LAMMPS looks only when it rebuilds its
/// lists, so scripts have atoms that vibrate through a face by up to half its skin.
const LOST_BEYOND: f64 = 0.25;

/// The periods, beyond the images that are searched, that the cutoff may reach: in a new encoding, before the GPU
/// asks for another, and at all.
const IMAGE_ROOM: [f64; 3] = [0.48, 0.49, 0.499];

/// The space that position words span.
///
/// Along a periodic axis it is the cell. Along a free one it is the atoms' extent, with room to spread up
/// to a fence, and beyond that a gap that keeps images out of range. When an atom passes the fence, or the
/// cell gets too thin or too skewed, the run halts and goes on in a new encoding. Only the state decides when,
/// so reruns agree to the bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub period: Cell,
    /// Where the period starts and ends, as fractions of the cell that it was made for.
    pub span: [DVec3; 2],
    /// The lowest and highest words allowed.
    pub fence: [UVec3; 2],
    pub cutoff: f64,
    /// How many periods beyond the nearest image are searched. It depends on the cutoff, not on the skin.
    pub images: IVec3,
    /// The widths under which the encoding no longer serves.
    pub thinnest: DVec3,
    /// The diagonal and the tilts of the matrix from words to lengths, then those of its inverse. They are
    /// kept because the GPU, which updates them in a changing cell, rounds in its own way.
    pub matrices: [Vec3; 4],
    /// Whether the GPU has changed the period.
    pub deformed: bool,
}

impl Encoding {
    /// Whether more than the nearest image of an atom can be in range.
    pub fn is_thin(&self) -> bool {
        self.images != IVec3::ZERO
    }

    pub fn new(system: &System, cutoff: f64) -> Result<Self> {
        let cell = &system.cell;
        let extent = (!cell.periodic().all()).then(|| system.extent()).flatten();
        let [lowest, highest] = extent.unwrap_or([DVec3::ZERO, DVec3::ONE]);
        check_none_lost(system, cutoff)?;
        let (mut span, mut fence) = ([DVec3::ZERO, DVec3::ONE], [UVec3::ZERO, UVec3::MAX]);
        for axis in (0..3).filter(|&axis| !cell.periodic().test(axis)) {
            let reach = cutoff / cell.widths()[axis];
            let [low, high] = walls(system, axis, cutoff, 1.0);
            // Atoms that are yet to be dropped can still be measured.
            let walls = [low.min(lowest[axis]), high.max(highest[axis])];

            let room = (0.25 * (highest[axis] - lowest[axis])).max(4.0 * reach);
            let places = [(lowest[axis] - room).max(walls[0]), (highest[axis] + room).min(walls[1])];
            // No atom moves as far as the cutoff in one step, so none wraps before the halt.
            let (start, end) = (places[0] - 1.25 * reach, places[1] + 1.25 * reach);
            (span[0][axis], span[1][axis]) = (start, end);
            for (word, place) in fence.iter_mut().zip(places) {
                word[axis] = ((place - start) / (end - start) * WORDS_PER_PERIOD) as u32;
            }
        }
        let period = cell.sliced(span);
        for (length, name) in period.lengths().to_array().into_iter().zip(AXES) {
            let limit = LONGEST_PERIOD * cutoff;
            ensure!(
                length <= limit,
                "the system spans {length:.6e} along {name}, and positions keep their accuracy up to {limit:.3e}"
            );
        }
        let (periodic, widths) = (period.periodic(), period.widths());
        let images =
            DVec3::select(periodic, (cutoff / widths - IMAGE_ROOM[0]).ceil().max(DVec3::ZERO), DVec3::ZERO);
        let thinnest = DVec3::select(periodic, cutoff / (images + IMAGE_ROOM[1]), 0.85 * widths);
        let edges = period.edges() / WORDS_PER_PERIOD;
        let [[edge, tilt], [inverse_edge, inverse_tilt]] = [edges, edges.inverse()].map(|m| {
            [DVec3::new(m.x_axis.x, m.y_axis.y, m.z_axis.z), DVec3::new(m.y_axis.x, m.z_axis.x, m.z_axis.y)]
                .map(|row| row.as_vec3())
        });
        let matrices = [edge, tilt, inverse_edge, inverse_tilt];
        Ok(Self {
            period,
            span,
            fence,
            cutoff,
            images: images.as_ivec3(),
            thinnest,
            matrices,
            deformed: false,
        })
    }

    /// Whether the period is still thick enough. The GPU checks this only as it starts a step.
    pub fn is_thick_enough(&self) -> bool {
        (self.period.widths() * (IMAGE_ROOM[2] / IMAGE_ROOM[1])).cmpge(self.thinnest).all()
    }

    /// Whether an atom that is to be dropped is sure to have passed the fence.
    pub fn notices_leaving(&self, system: &System) -> bool {
        let [start, end] = self.span;
        let [low, high] = self.fence.map(|words| start + (end - start) * words.as_dvec3() / WORDS_PER_PERIOD);
        let is_tight = |axis: usize| {
            let [lowest, highest] = walls(system, axis, self.cutoff, 4.0);
            let word = (end - start)[axis] / WORDS_PER_PERIOD;
            low[axis] + word >= lowest && high[axis] <= highest
        };
        system.leaving != Leaving::IsDropped || (0..3).all(is_tight)
    }

    /// Whether the encoding still serves a system with the same cell, whose atoms may have been edited.
    pub fn holds(&self, system: &System, cutoff: f64) -> bool {
        let [low, high] = self.fence.map(|words| words.as_i64vec3());
        let fenced = |words: I64Vec3| ((words.cmpge(low) & words.cmple(high)) | self.period.periodic()).all();
        self.cutoff == cutoff
            && self.is_thick_enough()
            && self.notices_leaving(system)
            && system
                .atoms
                .par_iter()
                .with_min_len(ATOMS_A_THREAD)
                .all(|atom| fenced(self.unwrapped_words(atom.position)))
    }

    /// The most that a change of one in each of a position's words moves it along each axis.
    pub fn word_lengths(&self) -> DVec3 {
        self.period.edges().abs() * DVec3::ONE / WORDS_PER_PERIOD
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

    /// Where the cell that the encoding was made for starts and ends, as fractions of the period.
    pub fn inner_span(&self) -> [DVec3; 2] {
        let [start, end] = self.span;
        [DVec3::ZERO, DVec3::ONE].map(|place| (place - start) / (end - start))
    }

    /// Brings a cell up to date with the period, and with atoms whose lowest and highest words are given.
    pub fn update(&self, cell: &mut Cell, extent: [UVec3; 2]) {
        if self.deformed {
            let inner = self.period.sliced(self.inner_span());
            (cell.lo, cell.hi, cell.tilt) = (inner.lo, inner.hi, inner.tilt);
        }
        // Without atoms, the lowest word is above the highest.
        if extent[0].cmple(extent[1]).all() {
            cell.shrink_wrap(extent.map(|words| self.period.levels(words.as_dvec3() / WORDS_PER_PERIOD)));
        }
    }
}

/// Takes each tilt that is past half its axis back by whole periods, and returns them as [`Cell::flip`] takes them.
/// The atoms stay where they are, so their new words are an exact shear of the old.
pub(crate) fn flip_back(system: &mut System) -> [f64; 3] {
    let (old, mut flips) = (system.cell.clone(), [0.0; 3]);
    // Flipping yz changes xz, so it comes first.
    for tilt in
        [2, 1, 0].into_iter().filter(|&tilt| TILTS[tilt].iter().all(|&axis| old.periodic().test(axis)))
    {
        let mut trial = old.clone();
        trial.flip(flips);
        flips[tilt] = -(trial.tilt[tilt] / old.lengths()[TILTS[tilt][0]]).round_ties_even();
    }
    system.cell.flip(flips);
    let [xy, xz, yz] = flips.map(|flip| flip as i32);
    for image in system.atoms.iter_mut().map(|atom| &mut atom.image) {
        image.y -= yz * image.z;
        image.x -= xy * image.y + xz * image.z;
    }
    flips
}

/// The places along an axis, as fractions of the cell, past which an atom has left. Their margins are multiplied by `slack`.
fn walls(system: &System, axis: usize, cutoff: f64, slack: f64) -> [f64; 2] {
    let margin = match system.leaving {
        Leaving::Fails => LOST_BEYOND * (cutoff / system.cell.widths()[axis]),
        Leaving::IsDropped => system.drop_margin()[axis],
        Leaving::Stays => f64::INFINITY,
    };
    let [below, above] = system.cell.boundary[axis]
        .map(|face| if face == Face::Fixed { slack * margin } else { f64::INFINITY });
    [-below, 1.0 + above]
}

/// Refuses an atom that has left through a fixed face, unless such are to be dropped.
pub(crate) fn check_none_lost(system: &System, cutoff: f64) -> Result<()> {
    for axis in (0..3)
        .filter(|&axis| system.leaving == Leaving::Fails && system.cell.boundary[axis].contains(&Face::Fixed))
    {
        let [low, high] = walls(system, axis, cutoff, 1.0);
        let place = |atom: &Atom| system.cell.fractional(atom.position)[axis];
        if let Some(atom) = system.atoms.iter().find(|atom| !(low..=high).contains(&place(atom))) {
            let (name, side) = (AXES[axis], if place(atom) < low { "lower" } else { "upper" });
            let cause = error!(
                "atom {} is lost: it has left the box through the fixed {side} {name} face, at {name} = {:.6}",
                atom.id, atom.position[axis]
            );
            return Err(cause
                .help("a wall or a boundary of s keeps atoms, and `thermo_modify lost ignore` drops them"));
        }
    }
    Ok(())
}
