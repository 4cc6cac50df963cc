//! What thermostats and barostats share: thermometers on the GPU, and pressure targets.

use bytemuck::{Pod, Zeroable};
use glam::{BVec3, DVec3};

use super::joining::{Hook, Joining, Phase};
use crate::error::{Result, ensure};
use crate::gpu::wgsl;
use crate::system::{Cell, PARAMETERS, TILTS, Tensor, Thermometer};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Upper {
    pub diagonal: [f32; 4],
    pub shear: [f32; 4],
}

impl Upper {
    pub fn new(values: Tensor) -> Self {
        let [xx, yy, zz, xy, xz, yz] = values.map(|value| value as f32);
        Self { diagonal: [xx, yy, zz, 0.0], shear: [xy, xz, yz, 0.0] }
    }

    pub fn values(&self) -> Tensor {
        std::array::from_fn(|i| f64::from([self.diagonal, self.shear][i / 3][i % 3]))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct GpuThermometer {
    axes: [f32; 3],
    group: u32,
    pub freedom: f32,
    inverse_mass: f32,
    boltzmann: f32,
    from_pressure: f32,
}

/// How much of a tensor is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Trace,
    Diagonal,
    Full,
}

impl Joining<'_, '_> {
    /// The atoms in a group, and their mass in units that make m v² an energy.
    pub(super) fn census(&self, group: crate::system::Group) -> (f64, f64) {
        let (count, mass) = self
            .system
            .members(group)
            .fold((0.0, 0.0), |(count, mass), atom| (count + 1.0, mass + self.system.mass(atom)));
        (count, mass * self.system.units.mvv_to_energy())
    }

    pub(super) fn thermometer(&mut self, thermometer: Thermometer) -> GpuThermometer {
        self.sources(["", wgsl!("dynamics/thermometer_atoms"), wgsl!("dynamics/thermometer_global")]);
        let (count, mass) = self.census(thermometer.group);
        GpuThermometer {
            axes: DVec3::from(thermometer.axes).as_vec3().into(),
            group: thermometer.group.0,
            freedom: thermometer.freedom(count) as f32,
            inverse_mass: if thermometer.without_drift && mass > 0.0 { mass.recip() as f32 } else { 0.0 },
            boltzmann: self.system.units.boltzmann() as f32,
            from_pressure: self.system.units.to_pressure().recip() as f32,
        }
    }

    /// Adds a hook that sums the motion for the thermometer of a fix's parameters, when `due`. Returns the
    /// `Heat` for the next global hook to read, and the hook.
    pub(super) fn weigh(
        &mut self,
        phase: Phase,
        (fix, thermometer): (&str, Thermometer),
        detail: Detail,
        due: &str,
    ) -> (String, &mut Hook) {
        let arguments = format!("{fix}.thermometer, {}, {}u", self.sums(9), detail as u32);
        let hook = self.on_atoms(
            phase,
            format!("if {due} {{ weigh_motion({arguments}, {}); }}", thermometer.without_drift),
        );
        (format!("read_heat({arguments})"), hook.with_sums())
    }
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
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct GpuTarget {
    start: Upper,
    stop: Upper,
    controlled: Upper,
    coupled: [f32; 4],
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
        let coupled = DVec3::from(self.coupled).as_vec3().extend(0.0).into();
        GpuTarget {
            start: Upper::new(self.start),
            stop: Upper::new(self.stop),
            controlled: Upper::new(self.controlled.map(f64::from)),
            coupled,
        }
    }
}

/// The structs of the step's kernels, with some fixes' own.
#[cfg(test)]
pub(super) fn structs_with(source: &'static str) -> crate::gpu::Shader {
    let shader =
        crate::gpu::Shader::new("structs", wgsl!("dynamics/common")).with(wgsl!("dynamics/pressure"));
    shader.with("override TRICLINIC = false;").with(source)
}

#[cfg(test)]
#[test]
fn structs_match_the_shaders() {
    use crate::gpu::assert_layout;
    let shader = structs_with("");
    assert_layout!(shader, "Upper", Upper { diagonal, shear });
    assert_layout!(
        shader,
        "Thermometer",
        GpuThermometer { axes, group, freedom, inverse_mass, boltzmann, from_pressure }
    );
    assert_layout!(shader, "Target", GpuTarget { start, stop, controlled, coupled });
}
