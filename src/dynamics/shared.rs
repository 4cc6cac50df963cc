//! The structs that all of the step's kernels have, and the pressure that barostats aim for.

use glam::{BVec3, DVec3, UVec2, Vec2, Vec3};

use crate::error::{Result, ensure};
use crate::gpu::{Layout, shared_constants, shared_struct};
use crate::system::{COMPONENTS, Cell, PARAMETERS, TILTS, Tensor};

shared_struct! {
    /// An upper triangular or a symmetric matrix.
    pub(crate) struct Upper {
        pub diagonal: Vec3,
        /// xy, xz, yz.
        pub shear: Vec3,
    }

    /// What barostats and formulas know of the latest forces.
    pub(super) struct Latest {
        virial: Upper,
        /// The extent of the atoms, in fractions of the period.
        lowest: Vec3,
        highest: Vec3,
        /// 0 unless a formula reads it.
        energy: f32,
    }

    pub(super) struct GpuThermometer as Thermometer {
        /// 1 for each component of velocity that counts.
        pub axes: Vec3,
        /// The degrees of freedom, besides some for each atom if it counts those at each step.
        pub freedom: f32,
        pub freedom_per_atom: f32,
        /// 1 / Σ m if the group's drift is left out, and otherwise 0.
        pub inverse_mass: f32,
        pub boltzmann: f32,
        /// Pressure to energy per volume.
        pub from_pressure: f32,
    }

    /// What a thermometer reads.
    pub(super) struct GpuHeat as Heat {
        /// Σ m v ⊗ v.
        pub kinetic: Upper,
        /// The velocity that was left out of that.
        pub drift: Vec3,
        /// Its atoms, if it counts them at each step.
        pub count: f32,
    }

    /// How a box flows: the rate of change of its edges, and the velocity of its corner.
    pub(super) struct Flow {
        pub rate: Upper,
        pub at_corner: Vec3,
    }

    /// What a change of the cell has added to its origin and to its edges.
    pub(super) struct CellChange {
        shift: Vec3,
        edges: Upper,
    }

    /// A timestep that varies, with a step and the bits of the time at it, in two words each.
    pub(super) struct Tempo {
        pub step: UVec2,
        pub time: UVec2,
        pub timestep: f32,
    }

    pub(super) struct GpuTarget as Target {
        start: Upper,
        stop: Upper,
        /// 1 for each component that is controlled.
        controlled: Upper,
        /// 1 for each axis whose pressure is averaged with the others that have it.
        coupled: Vec3,
        /// 1 if the motion counts in the pressure, and 1 if the virial does.
        terms: Vec2,
    }
}

/// The WGSL declarations of this file's structs and constants.
pub(super) fn declarations() -> Vec<String> {
    let structs = [
        Latest::declarations,
        GpuThermometer::declarations,
        GpuHeat::declarations,
        GpuTarget::declarations,
        Flow::declarations,
        CellChange::declarations,
        Tempo::declarations,
    ];
    structs.iter().flat_map(|declarations| declarations()).chain([detail::WGSL.to_owned()]).collect()
}

impl Upper {
    pub fn new(values: Tensor) -> Self {
        let [xx, yy, zz, xy, xz, yz] = values.map(|value| value as f32);
        Self { diagonal: Vec3::new(xx, yy, zz), shear: Vec3::new(xy, xz, yz) }
    }

    pub fn values_of(matrix: glam::DMat3) -> Tensor {
        std::array::from_fn(|i| matrix.col(COMPONENTS[i][1])[COMPONENTS[i][0]])
    }

    pub fn of_matrix(matrix: glam::DMat3) -> Self {
        Self::new(Self::values_of(matrix))
    }

    pub fn matrix(&self) -> glam::DMat3 {
        crate::system::upper(self.values())
    }

    pub fn values(&self) -> Tensor {
        std::array::from_fn(|i| f64::from([self.diagonal, self.shear][i / 3][i % 3]))
    }
}

shared_constants! {
    mod detail {
        TRACE = 0;
        DIAGONAL = 1;
        FULL = 2;
    }
}

/// How much of a tensor is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(crate) enum Detail {
    Trace = detail::TRACE,
    Diagonal = detail::DIAGONAL,
    Full = detail::FULL,
}

/// The pressure that a barostat or `fix box/relax` aims for, by the cell's six parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PressureTarget {
    pub controlled: [bool; 6],
    pub start: Tensor,
    pub stop: Tensor,
    pub damping: Tensor,
    /// The axes that change together.
    pub coupled: BVec3,
    /// Whether components were given one by one, so that they may differ from their mean.
    pub deviatoric: bool,
    /// `scalexy`, `scalexz` and `scaleyz`.
    pub scaled_tilts: [Option<bool>; 3],
    pub fixed_point: Option<DVec3>,
    /// Whether the pressure is taken without the motion, and without the virial.
    pub lacks: [bool; 2],
    /// The name of the group whose atoms follow the cell, if not all do.
    pub dilated: Option<String>,
}

impl PressureTarget {
    /// Refuses settings that contradict each other.
    pub fn check(&self) -> Result<()> {
        let settings =
            |axis: usize| (self.controlled[axis], self.start[axis], self.stop[axis], self.damping[axis]);
        let coupled: Vec<_> = (0..3).filter(|&axis| self.coupled.test(axis)).map(settings).collect();
        ensure!(
            coupled.iter().all(|axis| axis.0 && *axis == coupled[0]),
            "coupled axes must all be given, with the same values"
        );
        for tilt in 0..3 {
            let name = PARAMETERS[3 + tilt];
            ensure!(
                !self.controlled[3 + tilt] || self.scaled_tilts[tilt] != Some(true),
                "`scale{name} yes` contradicts a pressure for {name}"
            );
        }
        Ok(())
    }

    /// Leaves z out of what `iso`, `aniso` and `tri` have set, if the cell is flat.
    pub fn in_cell(mut self, cell: &Cell) -> Self {
        if cell.is_flat && !self.deviatoric {
            for parameter in [2, 4, 5] {
                (self.controlled[parameter], self.start[parameter], self.stop[parameter]) = (false, 0.0, 0.0);
            }
            self.coupled.z = false;
        }
        self
    }

    /// Refuses a cell that cannot follow.
    pub fn check_cell(&self, cell: &Cell) -> Result<()> {
        for parameter in (0..6).filter(|&parameter| self.controlled[parameter]) {
            let (name, axis) =
                (PARAMETERS[parameter], if parameter < 3 { parameter } else { TILTS[parameter - 3][1] });
            ensure!(
                cell.periodic().test(axis),
                "a pressure for {name} needs a periodic boundary along {}",
                PARAMETERS[axis]
            );
            ensure!(
                parameter < 3 || cell.triclinic,
                "a pressure for {name} needs a triclinic box: use `change_box all triclinic`"
            );
        }
        Ok(())
    }

    pub fn is_used(&self) -> bool {
        self.controlled.contains(&true)
    }

    /// Without a ramp, the GPU must be given the same share of it at every step: interpolation rounds.
    pub fn ramps(&self) -> bool {
        self.start != self.stop
    }

    pub fn has_shear(&self) -> bool {
        self.controlled[3..].contains(&true)
    }

    /// Which tilts scale with the length of their edge.
    pub fn scales(&self) -> [bool; 3] {
        [0, 1, 2].map(|tilt| !self.controlled[3 + tilt] && self.scaled_tilts[tilt].unwrap_or(true))
    }

    /// The mean over the controlled axes at a share of the ramp, and what is left of each component without it.
    pub fn split(&self, share: f64) -> (f64, Tensor) {
        let wanted: Tensor = std::array::from_fn(|i| self.start[i] + share * (self.stop[i] - self.start[i]));
        let axes = self.controlled[..3].iter().filter(|&&controlled| controlled).count();
        let mean = wanted[..3].iter().sum::<f64>() / axes.max(1) as f64;
        (
            mean,
            std::array::from_fn(|i| {
                if self.deviatoric { wanted[i] - if i < 3 { mean } else { 0.0 } } else { 0.0 }
            }),
        )
    }

    pub(super) fn for_gpu(&self) -> GpuTarget {
        let coupled = DVec3::from(self.coupled).as_vec3();
        GpuTarget {
            start: Upper::new(self.start),
            stop: Upper::new(self.stop),
            controlled: Upper::new(self.controlled.map(f64::from)),
            coupled,
            terms: self.lacks.map(|lacks| f32::from(!lacks)).into(),
        }
    }
}
