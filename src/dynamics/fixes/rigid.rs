//! `fix rigid`, `rigid/nve` and `rigid/nvt`. The equations are in `wgsl/dynamics/fixes/rigid.wgsl`.
//!
//! The host finds each body's principal axes before a run, and puts each atom's place along them into the fix's column.

use glam::{BVec3, DMat3, DQuat, DVec3, UVec2, Vec2, Vec3, Vec4};

use crate::dynamics::shared::Upper;
use crate::dynamics::{
    Argument, Definition, Fix, Handle, HostEvent, Phase, Reporting, Start, StepBuilder, call,
};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::{FixState, Wide, wide_value};
use crate::system::velocity::Body;
use crate::system::{Atom, Content, Group, System};

const MOST_BODIES: usize = 20;
const MOST_LINKS: usize = 16;
/// A moment of inertia under this share of a body's largest counts as 0.
const SLENDER: f64 = 1e-7;

pub(crate) struct Rigid {
    group: Group,
    /// Each has the atoms of the fix's group that are in another, and the axes along which it feels forces and torques.
    bodies: Vec<(Group, [BVec3; 2])>,
    thermostat: Option<Thermostat>,
}

#[derive(Clone, Copy)]
struct Thermostat {
    temperatures: [f64; 2],
    damping: f64,
    links: u32,
    loops: u32,
    /// The stages of each loop: 3 or 5.
    order: u32,
}

shared_struct! {
    /// All that moves a body. Masses are in units that make m v² an energy.
    struct Motion as RigidMotion {
        velocity: Vec3,
        /// About the centre.
        angular_momentum: Vec3,
        /// The quaternion that turns the principal axes into place.
        orientation: Vec4,
    }

    struct Memory as RigidBody {
        centre: Wide,
        motion: Motion,
        /// As it was at the end of the latest step.
        finished: Motion,
        /// The principal moments.
        inertia: Vec3,
        mass: f32,
        /// Σ f, and the rows of Σ r ⊗ f.
        force: Vec3,
        atoms: u32,
        moments: [Vec4; 3],
        /// The constraints' part of the virial, from the latest step, and from the first half of the next.
        virial: Upper,
        early_virial: Upper,
    }

    struct Link as RigidLink {
        /// Fixed-point numbers, of the chain for translation and of that for rotation.
        translation: UVec2,
        rotation: UVec2,
        velocities: Vec2,
    }

    struct Chains as RigidChains {
        links: [Link; MOST_LINKS],
        /// Twice the kinetic energies of translation and rotation, and their degrees of freedom, as the bodies add them up.
        twice_kinetic: Vec2,
        freedom: Vec2,
        /// Those degrees of freedom, and kT, at the latest step.
        latest_freedom: Vec2,
        energy: f32,
    }
}

/// The principal moments of a symmetric matrix and its right-handed axes, by Jacobi's rotations.
fn principal_axes(mut matrix: DMat3) -> (DVec3, DMat3) {
    let mut axes = DMat3::IDENTITY;
    for [i, j, k] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]].into_iter().cycle().take(30) {
        let angle = 0.5 * (2.0 * matrix.col(j)[i] / (matrix.col(i)[i] - matrix.col(j)[j])).atan();
        let turn = DMat3::from_axis_angle(DVec3::AXES[k], if angle.is_nan() { 0.0 } else { angle });
        (matrix, axes) = (turn.transpose() * matrix * turn, axes * turn);
    }
    (DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z), axes)
}

impl Memory {
    /// The spin along each principal axis.
    fn spins(&self) -> DVec3 {
        let Motion { angular_momentum, orientation, .. } = self.motion;
        let along_axes = DQuat::from_vec4(orientation.into()).inverse() * angular_momentum.as_dvec3();
        DVec3::select(self.inertia.cmpgt(Vec3::ZERO), along_axes / self.inertia.as_dvec3(), DVec3::ZERO)
    }
}

impl Rigid {
    pub fn parse(
        args: &mut Args<'_>,
        has_thermostat: bool,
    ) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let names = match args.one_of("kind of rigid bodies", &["single", "group"])? {
            "single" => vec!["all".to_owned()],
            _ => (0..args.integer("the number of groups", 1..=MOST_BODIES)?)
                .map(|_| args.text("a group"))
                .collect::<Result<_>>()?,
        };
        let (mut feels, mut ramp, mut chain) = (vec![[BVec3::TRUE; 2]; names.len()], None, [10, 1, 3]);
        while let Some(keyword) =
            args.keyword(&["force", "torque", "temp", "tparam"][..if has_thermostat { 4 } else { 2 }])?
        {
            match keyword {
                "temp" => {
                    ramp = Some((
                        [args.positive("the temperature")?, args.positive("the final temperature")?],
                        args.positive("the damping time")?,
                    ))
                }
                "tparam" => {
                    let (links, loops) = (
                        args.integer("the chain's length", 1..=MOST_LINKS as u32)?,
                        args.integer("the number of loops", 1..=100)?,
                    );
                    chain = [links, loops, args.choice("order", &[("3", 3), ("5", 5)])?];
                }
                _ => {
                    let (bodies, axes) = (args.range("the body")?, args.axes("whether a component acts")?);
                    ensure!(
                        *bodies.start() <= names.len()
                            && (*bodies.end() <= names.len() || *bodies.end() == usize::MAX),
                        "the fix has {} bodies",
                        names.len()
                    );
                    feels
                        .iter_mut()
                        .take(*bodies.end())
                        .skip(bodies.start() - 1)
                        .for_each(|feels| feels[usize::from(keyword == "torque")] = axes);
                }
            }
        }
        ensure!(ramp.is_some() == has_thermostat, "`rigid/nvt` needs the keyword `temp`");
        let [links, loops, order] = chain;
        let thermostat =
            ramp.map(|(temperatures, damping)| Thermostat { temperatures, damping, links, loops, order });
        Ok(move |Definition { group, system, .. }: Definition<'_>| {
            let possible = if system.cell.is_flat {
                [BVec3::new(true, true, false), BVec3::new(false, false, true)]
            } else {
                [BVec3::TRUE; 2]
            };
            let body = |(name, [force, torque]): (&String, [BVec3; 2])| {
                Ok((system.groups.find(name)?, [force & possible[0], torque & possible[1]]))
            };
            Ok(Self { group, bodies: names.iter().zip(feels).map(body).collect::<Result<_>>()?, thermostat })
        })
    }

    fn holds(&self, body: Group, atom: &Atom) -> bool {
        atom.is_in(self.group) && atom.is_in(body)
    }

    /// What it knows of each body, once it has been set up.
    fn memories(&self, state: &FixState) -> Vec<Memory> {
        (0..self.bodies.len()).map_while(|body| state.memory_at(body * Memory::WORDS)).collect()
    }

    /// The energy of the thermostat's chains.
    fn bath_energy(&self, state: &FixState) -> Option<f64> {
        let (Thermostat { damping, links, .. }, chains) =
            (self.thermostat?, state.memory_at(self.bodies.len() * Memory::WORDS).unwrap_or(Chains::zero()));
        let of_link = |(index, link): (usize, &Link)| {
            let weights = if index == 0 { chains.latest_freedom } else { Vec2::ONE }.as_dvec2();
            let positions = glam::DVec2::new(wide_value(link.translation), wide_value(link.rotation));
            weights.dot(positions + 0.5 * (damping * link.velocities.as_dvec2()).powf(2.0))
        };
        Some(
            f64::from(chains.energy)
                * chains.links[..links as usize].iter().enumerate().map(of_link).sum::<f64>(),
        )
    }
}

impl Fix for Rigid {
    fn column(&self) -> Option<Content> {
        Some(Content::Kept)
    }

    fn sets_up(&self, state: &FixState, start: Start) -> bool {
        !start.minimizes
            && ((start.is_new && start.takes_steps)
                || start.is_edited
                || self.memories(state).len() < self.bodies.len())
    }

    fn set_up(&self, HostEvent { system, state, column, .. }: HostEvent<'_>) -> Result<bool> {
        system.check_masses()?;
        if let Some(atom) = system
            .atoms
            .iter()
            .find(|atom| self.bodies.iter().filter(|(body, _)| self.holds(*body, atom)).count() > 1)
        {
            return Err(error!("atom {} is in two of its bodies", atom.id));
        }
        let (mut places, mut words, to_energy) =
            (vec![DVec3::ZERO; system.atoms.len()], Vec::new(), system.units.mvv_to_energy());
        for (rank, &(group, _)) in self.bodies.iter().enumerate() {
            let members: Vec<_> =
                (0..places.len()).filter(|&index| self.holds(group, &system.atoms[index])).collect();
            ensure!(members.len() >= 2, "its body {} has fewer than two atoms", rank + 1);
            let Body { mass, centre, velocity, angular_momentum, inertia } =
                Body::of(system, |atom| self.holds(group, atom));
            let (moments, axes) = principal_axes(inertia * to_energy);
            let motion = Motion {
                velocity: (velocity * system.cell.axes()).as_vec3(),
                angular_momentum: (angular_momentum
                    * to_energy
                    * if system.cell.is_flat { DVec3::Z } else { DVec3::ONE })
                .as_vec3(),
                orientation: glam::DVec4::from(DQuat::from_mat3(&axes)).as_vec4(),
            };
            let inertia = DVec3::select(
                moments.cmpgt(DVec3::splat(SLENDER * moments.max_element())),
                moments,
                DVec3::ZERO,
            )
            .as_vec3();
            let (mass, atoms) = ((mass * to_energy) as f32, members.len() as u32);
            let memory = Memory {
                centre: Wide::new(centre),
                motion,
                finished: motion,
                inertia,
                mass,
                atoms,
                ..Memory::zero()
            };
            for index in members {
                let arm = system.unwrapped(&system.atoms[index]) - centre;
                places[index] = axes.transpose() * arm;
                system.atoms[index].velocity =
                    motion.velocity.as_dvec3() + (axes * memory.spins()).cross(arm);
            }
            words.extend(memory.to_words());
        }
        // The thermostat goes on.
        words.extend(state.memory.iter().skip(words.len()));
        state.memory = words;
        column.into_iter().for_each(|column| system.columns.set(column, std::mem::take(&mut places)));
        Ok(true)
    }

    /// As in LAMMPS, a group loses a body's degrees of freedom only if it has all of that body's atoms.
    fn constraints(&self, state: &FixState, system: &System) -> Vec<(u32, u32)> {
        let of_body = |(&(body, _), memory): (&(Group, _), Memory)| {
            let groups = system
                .atoms
                .iter()
                .filter(|atom| self.holds(body, atom))
                .fold(u32::MAX, |groups, atom| groups & atom.groups);
            let left = if system.cell.is_flat {
                3
            } else {
                3 + memory.inertia.cmpgt(Vec3::ZERO).bitmask().count_ones()
            };
            (groups, (system.cell.dimension() as u32 * memory.atoms).saturating_sub(left))
        };
        self.bodies.iter().zip(self.memories(state)).map(of_body).collect()
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        use Phase::{AfterForces, FinalIntegrate, InitialIntegrate};
        let known = self.memories(step.state);
        if known.len() < self.bodies.len() {
            // The atoms are measured before any run has set the bodies up.
            return Ok(());
        }
        [wgsl!("dynamics/fixes/rigid"), wgsl!("state/column"), wgsl!("lib/double")]
            .into_iter()
            .for_each(|source| step.source(source));
        let mut bodies = Vec::new();
        for (&(group, [force, torque]), known) in self.bodies.iter().zip(known) {
            let [atoms] = step.system.sum(|atom| self.holds(group, atom), |_| [1.0]);
            ensure!(
                atoms == f64::from(known.atoms) || step.occasion.only_measures,
                "a rigid body has lost or gained atoms during a run"
            );
            let members = Handle::<bool>::new(call!(is_in_both(self.group, group)));
            bodies.push((
                step.memory(Memory::zero()),
                call!(RigidFeels(force, torque)),
                members,
                (step.sums(12), step.reports(12)),
            ));
        }
        step.declare::<Chains>();
        let mut chains = self.thermostat.map(|_| step.memory(Chains::zero()));
        let friction =
            chains.as_ref().map_or(Handle::<Vec2>::zero().code(), |chains| call!(rigid_friction(*chains)));
        let (place, counts_virial) = (step.own_column()?, step.counts_virial);
        for (body, _, members, (sums, first)) in &bodies {
            // As in LAMMPS, a run's first kick lacks the forces of the fixes that are defined later.
            step.on_atoms(Phase::PostForce, call!(rigid_weigh_first(*body, *first)))
                .when(members)
                .only_at_set_up();
            step.on_atoms(AfterForces, call!(rigid_weigh(*body, *sums))).when(members);
        }
        for (body, feels, _, (sums, first)) in &mut bodies {
            step.globally(
                AfterForces,
                call!(rigid_finish(&mut *body, *feels, *sums, *first, friction, counts_virial)),
            );
        }
        for (body, _, members, _) in &bodies {
            step.on_atoms(FinalIntegrate, call!(rigid_set_velocity(*body, place))).when(members);
        }
        if step.plan.cell_changes {
            let moved: Vec<_> = bodies.iter().map(|_| step.sums(3)).collect();
            for ((body, _, members, _), sums) in bodies.iter().zip(&moved) {
                step.on_atoms(InitialIntegrate, call!(rigid_weigh_centre(*body, *sums))).when(members);
            }
            for ((body, ..), sums) in bodies.iter_mut().zip(&moved) {
                step.globally(InitialIntegrate, call!(rigid_follow_cell(&mut *body, *sums)));
            }
        }
        // A step's start leaves `finished` alone.
        for (body, feels, ..) in &mut bodies {
            step.globally(InitialIntegrate, call!(rigid_start(&mut *body, *feels, friction))).may_run_early();
        }
        if let Some((Thermostat { temperatures: [first, last], damping, links, loops, order }, chains)) =
            self.thermostat.zip(chains.as_mut())
        {
            step.look_ahead();
            let wanted = step.temperature(&Expr::ramp(first, last))?;
            step.only_for_steps();
            let [boltzmann, damping] =
                [step.system.units.boltzmann(), damping].map(|value| step.by_type(value, &[]));
            for (body, ..) in &bodies {
                step.globally(InitialIntegrate, call!(rigid_count(&mut *chains, *body))).may_run_early();
            }
            step.globally(
                InitialIntegrate,
                call!(rigid_advance_chains(&mut *chains, wanted, boltzmann, damping, links, loops, order)),
            )
            .may_run_early();
        }
        for (body, _, members, _) in &bodies {
            step.on_atoms(InitialIntegrate, call!(rigid_place(*body, place))).when(members);
        }
        Ok(())
    }

    /// The scalar is the bodies' temperature, or with a thermostat its energy. Each body has a row: its centre, velocity, force,
    /// torque and image flags.
    fn report(&self, Reporting { state, system, cell, .. }: Reporting<'_>) -> FixReport {
        let (mut report, mut twice_kinetic, mut freedom) = (FixReport::default(), 0.0, 0.0);
        report.columns = vec![vec![0.0; self.bodies.len()]; 15];
        for (row, (&(_, feels), body)) in self.bodies.iter().zip(self.memories(state)).enumerate() {
            let (velocity, [x, y, z], [moves, turns]) =
                (body.motion.velocity.as_dvec3(), body.moments, feels.map(DVec3::from));
            let (mut centre, mut image) = (body.centre.get(), glam::IVec3::ZERO);
            cell.wrap(&mut centre, &mut image);
            let torque = Vec3::new(y.z - z.y, z.x - x.z, x.y - y.x).as_dvec3();
            let values = [centre, velocity, body.force.into(), torque, image.into()]
                .map(|vector| vector.to_array())
                .concat();
            report.columns.iter_mut().zip(values).for_each(|(column, value)| column[row] = value);
            twice_kinetic += f64::from(body.mass) * moves.dot(velocity * velocity)
                + turns.dot(body.inertia.as_dvec3() * body.spins().powf(2.0));
            freedom +=
                (moves + turns).element_sum() - f64::from(!cell.is_flat && body.inertia.min_element() == 0.0);
            report.virial = std::array::from_fn(|i| report.virial[i] + body.virial.values()[i]);
        }
        let (energy, temperature) = (
            self.bath_energy(state),
            if freedom > 0.0 { twice_kinetic / (freedom * system.units.boltzmann()) } else { 0.0 },
        );
        FixReport {
            scalar: energy.or(Some(temperature)),
            scalar_is_intensive: energy.is_none(),
            coupling: energy.unwrap_or(0.0),
            ..report
        }
    }

    fn integrates(&self) -> bool {
        true
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("a body whose atoms' image flags put them far apart")
    }
}
