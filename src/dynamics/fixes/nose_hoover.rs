//! `fix nvt`, `npt`, `nph` and `nvt/sllod`. The equations are in `wgsl/dynamics/fixes/nose_hoover.wgsl`.

use glam::{DVec3, UVec2, Vec2, Vec3};

use crate::dynamics::hook::Hook;
use crate::dynamics::shared::{Detail, GpuHeat, GpuTarget, GpuThermometer, Upper};
use crate::dynamics::{Argument, Fix, Handle, Phase, PressureTarget, Reporting, StepBuilder, call, member};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::state::wide_value;
use crate::system::{Cell, Group, System, Thermometer, Units, contract, symmetric, upper};

/// A barostat flips the cell this far past half a period, so that a tilt that hovers there is left alone.
const FLIP_LIMIT: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chain {
    pub links: u32,
    /// The pieces that half a step is cut into.
    pub loops: u32,
}

impl Chain {
    pub const MAX_LINKS: u32 = 8;
}

#[derive(Clone, Debug)]
pub(crate) struct NoseHoover {
    pub group: Group,
    pub thermometer: Thermometer,
    /// The ends of the temperature's ramp, and its damping time.
    pub temperature: Option<[f64; 3]>,
    /// Without a thermostat, the temperature that sets the piston's mass. By default it is the atoms' own.
    pub piston_temperature: Option<f64>,
    pub pressure: PressureTarget,
    pub chain: Chain,
    pub piston_chain: Chain,
    pub drag: f64,
    pub mtk: bool,
    /// The steps after which the cell becomes the reference again, or 0 for never.
    pub reset_every: i64,
    pub flip: bool,
    /// Whether thermal velocities are sheared by the flow of the box, as the SLLOD equations have it.
    pub is_sllod: bool,
}

shared_struct! {
    struct Bath {
        /// 1 / the damping time.
        frequency: f32,
        /// The share of a velocity that is lost at each kick, over the timestep.
        drag: f32,
    }

    struct Parameters as NoseHoover {
        thermometer: GpuThermometer,
        thermostat: Bath,
        piston_bath: Bath,
        aim: GpuTarget,
        /// 1 / the damping time, for each component.
        frequency: Upper,
        /// 1 for each tilt that scales with the length of its edge.
        scaled_tilts: Vec3,
        group: u32,
        fixed_point: Vec3,
        /// 1 with the terms of Martyna, Tobias and Klein, and 0 without.
        mtk: f32,
        /// kT at the ramp's ends. Both are 0 if it is to be what the atoms have at first.
        energies: Vec2,
        /// The degrees of freedom that the piston's bath sees.
        piston_freedom: f32,
        /// The kT that is taken if it is to be the atoms' own, but they are at rest.
        cold_energy: f32,
        /// See [`piston_atoms`].
        piston_atoms: f32,
    }

    struct Link {
        /// A fixed-point number.
        position: UVec2,
        velocity: f32,
    }

    struct Memory as NoseHooverMemory {
        /// The thermostat's, and the piston's.
        chains: [[Link; Chain::MAX_LINKS as usize]; 2],
        /// The cell's rate of strain.
        rate: Upper,
        heat: GpuHeat,
        /// The inverse of the reference cell.
        reference: Upper,
        /// What the atoms do in the next stages: v += (this matrix) v, before the first kick and after the second.
        first_change: Upper,
        second_change: Upper,
        /// The strain in the step's second half, which a drift at its middle undergoes.
        half_strain: Upper,
        /// The thermostat's change of velocities at the step's end.
        last_growth: f32,
        reference_volume: f32,
        /// kT now, and that which the piston's masses were set by.
        energy: f32,
        piston_energy: f32,
        ramp: f32,
    }
}

/// What the piston's mass is proportional to. As in LAMMPS, atoms that leave in a run count until the next.
fn piston_atoms(system: &System) -> f64 {
    system.atoms.len() as f64 + system.departed_from(Group::ALL) + 1.0
}

impl NoseHoover {
    fn links(&self) -> [u32; 2] {
        [
            if self.temperature.is_some() { self.chain.links } else { 0 },
            if self.pressure.is_used() { self.piston_chain.links } else { 0 },
        ]
    }

    fn frequencies(&self) -> [f64; 6] {
        std::array::from_fn(
            |i| if self.pressure.controlled[i] { self.pressure.damping[i].recip() } else { 0.0 },
        )
    }

    /// Those of the thermostat's chain and of the piston's.
    fn chain_frequencies(&self) -> [f64; 2] {
        [
            self.temperature.map_or(0.0, |[.., damping]| damping.recip()),
            self.frequencies().into_iter().fold(0.0, f64::max),
        ]
    }

    fn components(&self) -> f64 {
        self.pressure.controlled.map(f64::from).iter().sum()
    }

    fn is_isotropic(&self, cell: &Cell) -> bool {
        (0..cell.dimension()).all(|axis| self.pressure.coupled.test(axis)) && !self.pressure.has_shear()
    }

    /// Its notes are the fixed point, and the thermometer's degrees of freedom besides and for each atom that it counts.
    fn parameters(&self, step: &mut StepBuilder<'_, '_>) -> Parameters {
        let (cell, thermometer) = (&step.system.cell, step.thermometer(&self.thermometer));
        let remembered = step.state.notes.get(..3).map(DVec3::from_slice);
        let fixed_point = self.pressure.fixed_point.or(remembered).unwrap_or(0.5 * (cell.lo + cell.hi));
        step.state.notes =
            [&fixed_point.to_array()[..], &[thermometer.freedom.into(), thermometer.freedom_per_atom.into()]]
                .concat();

        let bath = |Chain { loops, .. }, frequency: f64| Bath {
            frequency: frequency as f32,
            drag: (frequency * self.drag / f64::from(loops)) as f32,
        };
        let ([frequency, piston_frequency], units) = (self.chain_frequencies(), step.system.units);
        let temperatures = self
            .temperature
            .map_or([self.piston_temperature.unwrap_or(0.0); 2], |[start, stop, _]| [start, stop]);
        Parameters {
            thermometer,
            thermostat: bath(self.chain, frequency),
            piston_bath: bath(self.piston_chain, piston_frequency),
            aim: self.pressure.for_gpu(),
            frequency: Upper::new(self.frequencies()),
            scaled_tilts: self.pressure.scales().map(f32::from).into(),
            group: self.group.0,
            fixed_point: fixed_point.as_vec3(),
            mtk: self.mtk.into(),
            energies: temperatures.map(|temperature| (temperature * units.boltzmann()) as f32).into(),
            piston_atoms: piston_atoms(step.system) as f32,
            piston_freedom: if self.is_isotropic(cell) { 1.0 } else { self.components() as f32 },
            cold_energy: (units.boltzmann() * if units == Units::Lj { 1.0 } else { 300.0 }) as f32,
        }
    }

    /// The extended system's variables, and then the energies that they hold, each in LAMMPS's order.
    fn variables(&self, memory: &Memory, freedom: f64, system: &System, cell: &Cell) -> [Vec<f64>; 2] {
        let (energy, piston_energy) = (f64::from(memory.energy), f64::from(memory.piston_energy));
        let ([links, piston_links], [frequency, piston_frequency]) = (self.links(), self.chain_frequencies());
        // The first link stands for `weights` times as many degrees of freedom, and as much mass, as the others.
        let chain = |links: &[Link], weights: [f64; 2], mass: f64| {
            let weight = |index: usize, which: usize| if index == 0 { weights[which] } else { 1.0 };
            let positions = links.iter().map(|link| wide_value(link.position));
            let velocities = links.iter().map(|link| f64::from(link.velocity));
            let potential =
                positions.clone().enumerate().map(|(index, position)| weight(index, 0) * energy * position);
            let kinetic = velocities
                .clone()
                .enumerate()
                .map(|(index, speed)| 0.5 * weight(index, 1) * mass * speed * speed);
            [positions.chain(velocities).collect::<Vec<_>>(), potential.chain(kinetic).collect()]
        };
        let thermostat = chain(&memory.chains[0][..links as usize], [freedom; 2], energy / frequency.powi(2));
        if !self.pressure.is_used() {
            return thermostat;
        }
        let bath = chain(
            &memory.chains[1][..piston_links as usize],
            [self.components(), 1.0],
            piston_energy / piston_frequency.powi(2),
        );
        let ((mean, deviator), volume) =
            (self.pressure.split(memory.ramp.into()), f64::from(memory.reference_volume));
        let (edges, reference, rates) =
            (cell.edges(), upper(memory.reference.values()), memory.rate.values());
        let stretch = Upper::values_of(edges * reference);
        let strain = |i: usize| {
            if volume == 0.0 || !self.pressure.controlled[i] {
                0.0
            } else if i < 3 {
                stretch[i].ln()
            } else {
                stretch[i]
            }
        };
        // One value stands for all coupled axes, or there is one for each of xx, yy, zz, and perhaps yz, xz, xy.
        let shown = match (self.is_isotropic(cell), self.pressure.has_shear()) {
            (true, _) => 1,
            (_, false) => 3,
            _ => 6,
        };
        let (parameters, each) =
            (&[0, 1, 2, 5, 4, 3][..shown], if shown == 1 { self.components() } else { 1.0 });
        let axes =
            self.pressure.controlled[..3].iter().filter(|&&controlled| controlled).count().max(1) as f64;
        let work = mean * (cell.volume() - volume) / system.units.to_pressure();
        let potential = parameters
            .iter()
            .map(|&i| if i < 3 && self.pressure.controlled[i] { each * work / axes } else { 0.0 });
        let kinetic = parameters.iter().map(|&i| {
            0.5 * each * piston_atoms(system) * piston_energy * (rates[i] * self.pressure.damping[i]).powi(2)
        });
        // LAMMPS's form. The forces derive from edgesᵀ edges, which differs in the second order of the tilts.
        let strain_energy = 0.5
            * volume
            * contract(reference * symmetric(deviator) * reference.transpose(), edges * edges.transpose());
        let of_strain = deviator
            .iter()
            .any(|part| part.abs() > 1e-6)
            .then_some(strain_energy / system.units.to_pressure());
        let piston = [
            parameters
                .iter()
                .map(|&i| strain(i))
                .chain(parameters.iter().map(|&i| rates[i]))
                .collect::<Vec<_>>(),
            potential.chain(kinetic).collect(),
        ];
        [
            [&thermostat[0][..], &piston[0], &bath[0]].concat(),
            [&thermostat[1][..], &piston[1], &bath[1], of_strain.as_slice()].concat(),
        ]
    }
}

impl Fix for NoseHoover {
    fn has_target_temperature(&self) -> bool {
        self.temperature.is_some()
    }

    fn set_target_temperature(&mut self, temperature: f64) {
        self.temperature = self.temperature.map(|[.., damping]| [temperature, temperature, damping]);
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        use Phase::{FinalIntegrate, InitialIntegrate};
        let has_piston = self.pressure.is_used();
        self.pressure.check_cell(&step.system.cell)?;
        step.source(wgsl!("dynamics/fixes/nose_hoover"));
        let parameters = self.parameters(step);
        let has_freedom =
            parameters.thermometer.freedom > 0.0 || parameters.thermometer.freedom_per_atom > 0.0;
        let (fix, mut memory) = (step.parameters(parameters), step.memory(Memory::zero()));
        // A ramp that starts again needs a new set-up, like a change of forces.
        let ramps = self.pressure.ramps() || self.temperature.is_some_and(|[start, stop, _]| start != stop);
        let ramp =
            step.value(move |tick| Ok(if ramps { tick.clock.ramp_share(tick.next_step) } else { 0.0 }));
        let mut imposed = Handle::zero();
        if self.temperature.is_some() {
            imposed = step.temperature(&Expr::Number(0.0))?;
            step.only_for_steps();
        }
        let every = self.reset_every;
        let renew =
            step.flag(move |tick| (tick.next_step - tick.clock.ramp[0]).checked_rem(every) == Some(0));
        step.only_for_steps();
        let mut detail = Detail::Trace;
        if has_piston {
            detail = if self.pressure.has_shear() {
                Detail::Full
            } else if self.pressure.coupled.all() {
                Detail::Trace
            } else {
                Detail::Diagonal
            };
            step.need_virial(detail);
            if self.flip {
                step.flip_beyond(FLIP_LIMIT);
            }
        }
        let [links, piston_links] = self.links();
        let links = [if has_freedom { links } else { 0 }, piston_links];
        let (loops, has) =
            ([self.chain.loops, self.piston_chain.loops], [has_piston, self.pressure.deviatoric]);
        let mut heat = step.weighing(&self.thermometer, member!(fix.thermometer), detail)?;
        let (drift, members) = (heat.bias(&member!(memory.heat.drift)), step.selected(self.group, None)?);
        let shear = |step: &mut StepBuilder<'_, '_>, phase| {
            if self.is_sllod {
                step.on_atoms(phase, call!(sllod_shear(fix, drift))).when(&members);
            }
        };
        let advance = call!(nose_hoover(
            fix,
            &mut memory,
            step.action(),
            links,
            loops,
            has,
            heat,
            ramp,
            imposed,
            renew
        ));

        step.on_atoms(FinalIntegrate, call!(nose_hoover_final(fix, member!(memory.second_change), drift)));
        heat.gather(step, FinalIntegrate, Hook::also_at_set_up);
        step.globally(FinalIntegrate, advance.clone()).also_at_set_up();
        shear(step, FinalIntegrate);
        step.on_atoms(FinalIntegrate, call!(nose_hoover_scale(fix, member!(memory.last_growth), drift)));

        if has_piston {
            heat.gather(step, InitialIntegrate, Hook::only_after_rescaling);
            step.globally(InitialIntegrate, call!(nose_hoover_keep_heat(&mut memory, heat)))
                .only_after_rescaling();
        }
        // A step's start leaves `last_growth` and the drift alone.
        step.globally(InitialIntegrate, advance).may_run_early();
        if has_piston {
            step.globally(InitialIntegrate, call!(nose_hoover_drift_cell(fix, &mut memory))).may_run_early();
        }
        let mut half_strain = member!(memory.half_strain).code();
        if let Some(name) = self.pressure.dilated.as_ref().filter(|_| has_piston) {
            let dilated = step.system.groups.find(name)?;
            step.keep_in_place(InitialIntegrate, Some(dilated), |hook| hook);
            half_strain = call!(strain_if_in(dilated, half_strain));
        }
        shear(step, InitialIntegrate);
        step.on_atoms(
            InitialIntegrate,
            call!(nose_hoover_initial(fix, member!(memory.first_change), drift, half_strain)),
        );
        Ok(())
    }

    fn report(&self, Reporting { state, system, cell, .. }: Reporting<'_>) -> FixReport {
        let memory = state.memory().unwrap_or(Memory::zero());
        let freedom = (state.note(3) + state.note(4) * f64::from(memory.heat.count)).max(0.0);
        let [variables, mut energies] = self.variables(&memory, freedom, system, cell);
        if state.memory.is_empty() {
            energies.fill(0.0);
        }
        let energy = energies.iter().sum();
        FixReport {
            scalar: Some(energy),
            coupling: energy,
            vector: [variables, energies].concat(),
            ..FixReport::default()
        }
    }

    fn integrates(&self) -> bool {
        true
    }

    fn changes_cell(&self) -> [bool; 6] {
        self.pressure.controlled
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }

    fn pressure(&mut self) -> Option<&mut PressureTarget> {
        self.pressure.is_used().then_some(&mut self.pressure)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::SHORT_DAMPING)
    }
}
