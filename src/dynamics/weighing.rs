//! Thermometers in the step: the hooks that sum the atoms' motion, and the bias that a thermostat leaves alone.

use glam::{BVec3, DVec3, UVec3, Vec3, Vec4};

use super::handle::{Argument, Code, Handle, Memory, Sums, call, member};
use super::hook::{Hook, Phase};
use super::shared::{Detail, GpuThermometer, Upper};
use super::step_builder::StepBuilder;
use crate::error::{Result, ensure};
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::system::{AXES, Bias, Group, Thermometer};

/// The most bins of a profile that a thermostat can leave alone.
const MOST_BINS: usize = 100;

shared_struct! {
    struct Profile {
        /// The part of Σ m v ⊗ v that is in the bins' motion.
        kinetic: Upper,
        /// The velocity of each bin.
        means: [Vec4; MOST_BINS],
    }
}

struct Binned {
    memory: Memory<Profile>,
    sums: Sums,
    bin: Code,
    components: BVec3,
}

/// A thermometer in a fix's parameters, with room for its sums.
pub(super) struct Weighing {
    thermometer: Handle<GpuThermometer>,
    sums: Sums,
    detail: u32,
    bias: Bias,
    counts: bool,
    /// Whether it sees the atom, and the atom's bias as far as that needs no sums.
    pub sees: Handle<bool>,
    flow: Handle<Vec3>,
    binned: Option<Binned>,
}

impl Weighing {
    /// Adds the hooks that sum the atoms' motion. `adjust` is given each.
    pub fn gather(
        &mut self,
        step: &mut StepBuilder<'_, '_>,
        phase: Phase,
        adjust: impl Fn(&mut Hook) -> &mut Hook,
    ) {
        let Self { thermometer, sums, detail, bias, counts, sees, flow, binned } = self;
        let weigh = call!(weigh_motion(*thermometer, *sums, *detail, *bias == Bias::Drift, *counts, *flow));
        adjust(step.on_atoms(phase, weigh).when(sees));
        if let Some(Binned { memory, sums, bin, components }) = binned {
            adjust(step.on_atoms(phase, call!(weigh_profile(*sums, *bin, *components))).when(sees));
            adjust(step.globally(phase, call!(read_profile(&mut *memory, *sums))));
        }
    }

    /// Whether the bias is known only from the sums.
    pub fn bias_needs_sums(&self) -> bool {
        matches!(self.bias, Bias::Drift | Bias::Profile { .. })
    }

    /// The part of the atom's velocity that is not heat, given the drift of the latest `Heat`.
    pub fn bias(&self, drift: &Handle<Vec3>) -> Handle<Vec3> {
        match (&self.bias, &self.binned) {
            (_, Some(Binned { memory, bin, .. })) => {
                memory.member(&format!(".means[{}].xyz", bin.text), |_| Vec3::ZERO)
            }
            (Bias::Drift, _) => drift.clone(),
            (Bias::Region(_), _) => Handle::new(call!(unless_seen(self.sees))),
            _ => self.flow.clone(),
        }
    }
}

/// A global hook that follows [`Weighing::gather`] is given the `Heat` that the thermometer reads.
impl Argument for Weighing {
    fn code(&self) -> Code {
        let of_profile =
            self.binned.as_ref().map_or_else(Handle::zero, |Binned { memory, .. }| member!(memory.kinetic));
        call!(read_heat(self.thermometer, self.sums, self.detail, self.counts, of_profile))
    }
}

/// A group's atoms, and their mass in units that make m v² an energy.
pub(super) struct Census {
    pub count: f64,
    pub mass: f64,
}

impl StepBuilder<'_, '_> {
    /// That of a dynamic group is out of date, and differs between a run and its pieces.
    pub(super) fn census(&self, group: Group) -> Census {
        let [count, mass] = self.system.sum(|atom| atom.is_in(group), |atom| [1.0, self.system.mass(atom)]);
        Census { count, mass: mass * self.system.units.mvv_to_energy() }
    }

    pub(super) fn is_dynamic(&self, group: Group) -> bool {
        self.system.dynamic_groups & group.0 != 0
    }

    /// A thermometer, for a fix's parameters.
    pub(super) fn thermometer(&mut self, thermometer: &Thermometer) -> GpuThermometer {
        self.source(wgsl!("dynamics/thermometer"));
        let ([mut freedom_per_atom, mut freedom], mut inverse_mass) =
            (thermometer.freedom_line(self.system), 0.0);
        if !thermometer.counts_at_each_step(self.system) {
            let Census { count, mass } = self.census(thermometer.group);
            (freedom_per_atom, freedom) = (0.0, thermometer.freedom(count, self.system));
            inverse_mass = if thermometer.bias == Bias::Drift && mass > 0.0 { mass.recip() } else { 0.0 };
        }
        GpuThermometer {
            axes: DVec3::from(thermometer.axes).as_vec3(),
            freedom: freedom as f32,
            freedom_per_atom: freedom_per_atom as f32,
            inverse_mass: inverse_mass as f32,
            boltzmann: self.system.units.boltzmann() as f32,
            from_pressure: self.system.units.to_pressure().recip() as f32,
        }
    }

    /// Room for the sums of a thermometer, given that on the host and in the fix's parameters. It may add to the fix's memory.
    pub(super) fn weighing(
        &mut self,
        of: &Thermometer,
        thermometer: Handle<GpuThermometer>,
        detail: Detail,
    ) -> Result<Weighing> {
        let (mut flow, mut binned, mut region) = (Handle::zero(), None, None);
        match &of.bias {
            Bias::None | Bias::Drift => {}
            Bias::Region(id) => region = Some(id),
            Bias::Flow => flow = Handle::new(call!(flow_at_atom())),
            Bias::Ramp(ramp) => {
                let mut components = [Handle::zero(), Handle::zero(), Handle::zero()];
                components[ramp.component] = self.per_atom(&ramp.formula())?;
                flow = components.into();
            }
            &Bias::Profile { components, bins } => binned = Some(self.binned(components, bins)?),
        }
        Ok(Weighing {
            thermometer,
            sums: self.sums(11),
            detail: detail as u32,
            bias: of.bias.clone(),
            counts: of.counts_at_each_step(self.system),
            sees: self.selected(of.group, region)?,
            flow,
            binned,
        })
    }

    fn binned(&mut self, components: BVec3, bins: UVec3) -> Result<Binned> {
        let count = bins.as_dvec3().element_product() as usize;
        ensure!(
            count <= MOST_BINS,
            "its temperature has {count} bins, and a thermostat takes at most {MOST_BINS}"
        );
        for axis in (0..3).filter(|&axis| bins[axis] > 1) {
            let follows = self.system.cell.boundary[axis].iter().any(|face| face.follows_atoms());
            ensure!(!follows, "the bins of its temperature need a boundary of p or f along {}", AXES[axis]);
        }
        let bin = call!(bin_in_profile(call!(vec3(bins.x, bins.y, bins.z))));
        Ok(Binned { memory: self.memory(Profile::zero()), sums: self.sums(4 * count), bin, components })
    }
}
