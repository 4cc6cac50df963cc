//! Creating velocities, and the collective motion of a set of atoms.

use glam::{DMat3, DVec3};

use super::{Atom, Group, Motion, ParkMiller, System, Thermometer};
use crate::error::{Result, ensure};

/// How random numbers are dealt to atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Deal {
    /// One stream, three draws for each id in turn, whether or not its atom is in the group.
    All,
    /// One stream, for the group's atoms only.
    Local,
    /// A stream for each atom, seeded by its position.
    Geom,
}

/// The settings of `velocity create`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Creation {
    pub temperature: f64,
    pub seed: u32,
    pub gaussian: bool,
    pub deal: Deal,
    pub zero_momentum: bool,
    pub zero_rotation: bool,
    /// What is to show the temperature, if not the group's own.
    pub thermometer: Option<Thermometer>,
}

impl Creation {
    pub fn new(temperature: f64, seed: u32) -> Self {
        Self {
            temperature,
            seed,
            gaussian: false,
            deal: Deal::All,
            zero_momentum: true,
            zero_rotation: false,
            thermometer: None,
        }
    }
}

/// A set of atoms taken as one body. Positions are unwrapped, and moments are about the centre of mass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    pub mass: f64,
    pub centre: DVec3,
    pub velocity: DVec3,
    pub angular_momentum: DVec3,
    pub inertia: DMat3,
}

impl Body {
    pub fn of<'a>(system: &System, atoms: impl Iterator<Item = &'a Atom> + Clone) -> Self {
        let mass: f64 = atoms.clone().map(|atom| system.mass(atom)).sum();
        let mean = |value: &dyn Fn(&Atom) -> DVec3| {
            atoms.clone().map(|atom| value(atom) * system.mass(atom)).sum::<DVec3>()
                / if mass > 0.0 { mass } else { 1.0 }
        };
        let (centre, velocity) = (mean(&|atom| system.unwrapped(atom)), mean(&|atom| atom.velocity));
        let mut body = Self { mass, centre, velocity, angular_momentum: DVec3::ZERO, inertia: DMat3::ZERO };
        for atom in atoms {
            let (mass, arm) = (system.mass(atom), system.unwrapped(atom) - centre);
            body.angular_momentum += mass * arm.cross(atom.velocity);
            body.inertia += (DMat3::IDENTITY * arm.length_squared()
                - DMat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z))
                * mass;
        }
        body
    }

    pub fn angular_velocity(&self) -> DVec3 {
        let trace = self.inertia.x_axis.x + self.inertia.y_axis.y + self.inertia.z_axis.z;
        if self.inertia.determinant() > 1e-9 * trace.powi(3) {
            self.inertia.inverse() * self.angular_momentum
        } else if trace > 0.0 {
            // Atoms on a line have two equal moments of inertia, and no angular momentum along the line.
            self.angular_momentum / (0.5 * trace)
        } else {
            DVec3::ZERO
        }
    }
}

impl System {
    pub fn create_velocities(&mut self, group: Group, creation: Creation) -> Result<()> {
        self.check_masses()?;
        let consecutive = self.largest_id() as usize == self.atoms.len();
        ensure!(
            consecutive || creation.deal != Deal::All,
            "`loop all`, the default, needs atom ids without gaps: use `loop geom`"
        );
        let draw = |random: &mut ParkMiller| match creation.gaussian {
            true => DVec3::new(random.gaussian(), random.gaussian(), random.gaussian()),
            false => random.centred_cube(),
        };
        let mut stream = ParkMiller::new(creation.seed);
        if creation.deal == Deal::Local {
            // As on LAMMPS's first process, which warms its generator up.
            for _ in 0..100 {
                stream.uniform();
            }
        }
        for atom in &mut self.atoms {
            let deviates = match creation.deal {
                Deal::Local | Deal::Geom if !atom.is_in(group) => continue,
                Deal::All | Deal::Local => draw(&mut stream),
                Deal::Geom => draw(&mut ParkMiller::at(creation.seed, atom.position)),
            };
            if atom.is_in(group) {
                atom.velocity = deviates / self.masses[atom.kind as usize].sqrt();
            }
        }
        if creation.zero_momentum {
            self.zero_momentum(group);
        }
        if creation.zero_rotation {
            self.zero_rotation(group);
        }
        self.scale_velocities(
            group,
            creation.temperature,
            creation.thermometer.unwrap_or(Thermometer::of(group)),
        )
    }

    pub fn zero_momentum(&mut self, group: Group) {
        let drift = Body::of(self, self.members(group)).velocity;
        self.members_mut(group).for_each(|atom| atom.velocity -= drift);
    }

    pub fn zero_rotation(&mut self, group: Group) {
        let body = Body::of(self, self.members(group));
        let (spin, cell) = (body.angular_velocity(), self.cell.clone());
        for atom in self.members_mut(group) {
            atom.velocity -= spin.cross(cell.unwrapped(atom.position, atom.image) - body.centre);
        }
    }

    /// Scales a group's velocities by the factor that would take a thermometer to a temperature.
    pub fn scale_velocities(&mut self, group: Group, target: f64, thermometer: Thermometer) -> Result<()> {
        self.check_masses()?;
        let now = thermometer.temperature(&Motion::of(self, thermometer.group), self.units);
        ensure!(
            now > 0.0 || target == 0.0,
            "velocities cannot be scaled to {target} from a temperature of zero"
        );
        let factor = if now > 0.0 { (target / now).sqrt() } else { 0.0 };
        self.members_mut(group).for_each(|atom| atom.velocity *= factor);
        Ok(())
    }
}
