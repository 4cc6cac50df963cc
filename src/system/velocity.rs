//! Creating velocities, and the collective motion of a set of atoms.

use glam::{DMat3, DVec3};

use super::{Atom, Group, Motion, ParkMiller, System, Thermometer, outer, symmetric};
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
        }
    }
}

/// A set of atoms taken as one body. Positions are unwrapped, and moments are about the centre of mass.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Body {
    pub mass: f64,
    pub centre: DVec3,
    pub velocity: DVec3,
    pub angular_momentum: DVec3,
    pub inertia: DMat3,
}

impl Body {
    pub fn of(system: &System, is_chosen: impl Fn(&Atom) -> bool + Sync) -> Self {
        let [mass, moments @ ..] = system.sum(&is_chosen, |atom| {
            let mass = system.mass(atom);
            let [place, velocity] = [system.unwrapped(atom), atom.velocity].map(|vector| vector * mass);
            [mass, place.x, place.y, place.z, velocity.x, velocity.y, velocity.z]
        });
        let [centre, velocity] =
            [0, 3].map(|first| DVec3::from_slice(&moments[first..]) / if mass > 0.0 { mass } else { 1.0 });
        let [x, y, z, inertia @ ..] = system.sum(&is_chosen, |atom| {
            let (mass, arm) = (system.mass(atom), system.unwrapped(atom) - centre);
            let (spin, square) = (mass * arm.cross(atom.velocity), arm.length_squared());
            let [xx, yy, zz, xy, xz, yz] = outer(arm, arm);
            let [xx, yy, zz, xy, xz, yz] =
                [square - xx, square - yy, square - zz, -xy, -xz, -yz].map(|part| part * mass);
            [spin.x, spin.y, spin.z, xx, yy, zz, xy, xz, yz]
        });
        Self { mass, centre, velocity, angular_momentum: DVec3::new(x, y, z), inertia: symmetric(inertia) }
    }

    /// `rounding` is the relative error of the moments, within which atoms count as lying on a line.
    pub fn angular_velocity(&self, rounding: f64) -> DVec3 {
        let trace = self.inertia.x_axis.x + self.inertia.y_axis.y + self.inertia.z_axis.z;
        if self.inertia.determinant() > rounding * trace.powi(3) {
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
    /// Gives a group random velocities, at which a thermometer without a local bias shows a temperature.
    pub fn create_velocities(
        &mut self,
        group: Group,
        creation: Creation,
        thermometer: &Thermometer,
    ) -> Result<()> {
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
        let roots: Vec<_> = self.masses.iter().map(|mass| mass.sqrt()).collect();
        let axes = self.cell.axes();
        let set =
            |atom: &mut Atom, deviates: DVec3| atom.velocity = axes * deviates / roots[atom.kind as usize];
        if creation.deal == Deal::Geom {
            self.change(group, |atom| set(atom, draw(&mut ParkMiller::at(creation.seed, atom.position))));
        } else {
            for atom in self.atoms.iter_mut().filter(|atom| creation.deal == Deal::All || atom.is_in(group)) {
                let deviates = draw(&mut stream);
                if atom.is_in(group) {
                    set(atom, deviates);
                }
            }
        }
        if creation.zero_momentum {
            self.zero_momentum(group);
        }
        if creation.zero_rotation {
            self.zero_rotation(group);
        }
        let now = thermometer.temperature(&Motion::of(self, thermometer.group), self);
        self.scale_velocities(group, [now, creation.temperature])
    }

    pub fn zero_momentum(&mut self, group: Group) {
        let Motion { momentum, mass, .. } = Motion::of(self, group);
        let drift = if mass > 0.0 { momentum / mass } else { DVec3::ZERO };
        self.change(group, |atom| atom.velocity -= drift);
    }

    pub fn zero_rotation(&mut self, group: Group) {
        let body = Body::of(self, |atom| atom.is_in(group));
        let (spin, cell) = (body.angular_velocity(1e-9), self.cell.clone());
        self.change(group, |atom| {
            atom.velocity -= spin.cross(cell.unwrapped(atom.position, atom.image) - body.centre)
        });
    }

    /// Scales a group's velocities by the factor that takes one temperature to another.
    pub fn scale_velocities(&mut self, group: Group, [now, target]: [f64; 2]) -> Result<()> {
        ensure!(
            now > 0.0 || target == 0.0,
            "velocities cannot be scaled to {target} from a temperature of zero"
        );
        let factor = if now > 0.0 { (target / now).sqrt() } else { 0.0 };
        self.change(group, |atom| atom.velocity *= factor);
        Ok(())
    }
}
