//! `fix deposit`, which adds an atom now and then.

use glam::{DVec3, IVec3};

use crate::dynamics::{Definition, Fix, HostEvent, Reporting, StepBuilder, Steps};
use crate::error::{Result, ensure, error};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{Atom, Group, MAX_ATOMS, Region, SplitMix, System};

/// The draws after which a region counts as having no room in its bounds.
const PATIENCE: usize = 1_000_000;

#[derive(Clone)]
pub(crate) struct Deposit {
    group: Group,
    count: usize,
    kind: u32,
    every: i64,
    seed: u32,
    region: String,
    /// Whether the ids of atoms that have been lost are left unused.
    keeps_counting: bool,
    /// The least and the most height above the highest atom within some distance to the side.
    above: Option<([f64; 2], f64)>,
    /// The least distance to any atom.
    near: f64,
    /// The middle and the width of a normal distribution of places.
    gaussian: Option<(DVec3, f64)>,
    attempts: usize,
    /// The speed at which the places rise.
    rate: f64,
    velocities: [DVec3; 2],
    target: Option<DVec3>,
}

impl Deposit {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        const KEYWORDS: [&str; 13] = [
            "vx", "vy", "vz", "region", "id", "global", "local", "near", "gaussian", "attempt", "rate",
            "target", "units",
        ];
        let (count, kind) = (args.integer("the number of atoms", 1..=MAX_ATOMS)?, args.kind()?);
        let (every, seed, mut region, mut in_lattice_units) =
            (args.integer("the interval", 1..=i64::MAX)?, args.seed()?, None, true);
        let mut fix = Self {
            group: Group::ALL,
            count,
            kind: 0,
            every,
            seed,
            region: String::new(),
            keeps_counting: false,
            above: None,
            near: 0.0,
            gaussian: None,
            attempts: 10,
            rate: 0.0,
            velocities: [DVec3::ZERO; 2],
            target: None,
        };
        while let Some(keyword) = args.keyword(&KEYWORDS)? {
            match keyword {
                "region" => region = Some(args.text("a region")?),
                "id" => {
                    fix.keeps_counting =
                        args.choice("way to number atoms", &[("max", false), ("next", true)])?
                }
                "global" | "local" => {
                    let heights = [args.number("the least height")?, args.number("the most height")?];
                    fix.above = Some((
                        heights,
                        if keyword == "local" { args.non_negative("the distance")? } else { f64::INFINITY },
                    ));
                }
                "near" => fix.near = args.non_negative("the least distance")?,
                "gaussian" => fix.gaussian = Some((args.vector("the middle")?, args.positive("the width")?)),
                "attempt" => fix.attempts = args.integer("the number of attempts", 1..=PATIENCE)?,
                "rate" => fix.rate = args.number("the rate")?,
                "target" => fix.target = Some(args.vector("the target")?),
                "units" => in_lattice_units = args.in_lattice_units()?,
                _ => {
                    let axis = KEYWORDS.iter().position(|&known| known == keyword).unwrap_or_default();
                    (fix.velocities[0][axis], fix.velocities[1][axis]) =
                        (args.number("a velocity")?, args.number("a velocity")?);
                }
            }
        }
        fix.region = region.ok_or_else(|| error!("`deposit` needs the keyword `region`"))?;
        Ok(move |at: Definition<'_>| {
            let scale = at.scale(in_lattice_units);
            let upward = scale[at.system.cell.dimension() - 1];
            Ok(Self {
                group: at.group,
                kind: at.kind(kind)?,
                above: fix
                    .above
                    .map(|(heights, distance)| (heights.map(|height| height * upward), distance * scale.x)),
                near: fix.near * scale.x,
                gaussian: fix.gaussian.map(|(middle, width)| (middle * scale, width * scale.x)),
                rate: fix.rate * upward,
                velocities: fix.velocities.map(|velocity| velocity * scale),
                target: fix.target.map(|target| target * scale),
                ..fix
            })
        })
    }

    /// A place for an atom, unless it is too near another. `rise` is how far the places have risen.
    fn attempt(
        &self,
        system: &System,
        region: &Region,
        rise: f64,
        random: &mut SplitMix,
    ) -> Result<Option<DVec3>> {
        let (cell, up, [lo, hi]) = (&system.cell, system.cell.dimension() - 1, region.bounds());
        let draw = || {
            cell.axes()
                * match self.gaussian {
                    Some((middle, width)) => {
                        middle + width * DVec3::new(random.gaussian(), random.gaussian(), random.gaussian())
                    }
                    None => lo + random.cube() * (hi - lo),
                }
        };
        let point = std::iter::repeat_with(draw).take(PATIENCE).find(|&point| region.contains(point));
        let mut point = point.ok_or_else(|| {
            error!("next to none of the places that it draws are in region {}", self.region)
        })?;
        point[up] += rise;
        if let Some(([least, most], reach)) = self.above {
            let is_below = |atom: &&Atom| {
                reach.is_infinite()
                    || cell.separation(point, atom.position).reject_from_normalized(DVec3::AXES[up]).length()
                        <= reach
            };
            let highest = system
                .atoms
                .iter()
                .filter(is_below)
                .map(|atom| atom.position[up])
                .fold(cell.lo[up], f64::max);
            point[up] = highest + least + random.uniform() * (most - least);
        }
        let is_near = |atom: &Atom| {
            self.near > 0.0 && cell.separation(point, atom.position).length_squared() < self.near * self.near
        };
        Ok((self.near == 0.0 || system.sum(is_near, |_| [1.0]) == [0.0]).then_some(point))
    }

    fn insert(&self, event: HostEvent<'_>) -> Result<bool> {
        let (region, mut random, count) =
            (event.region(&self.region)?, event.random(self.seed), event.state.note(1));
        let HostEvent { system, state, step, clock, receiver, .. } = event;
        let rise = self.rate * (step as f64 - (state.note(0) + 1.0 - self.every as f64)) * clock.timestep;
        let mut attempts =
            (0..self.attempts).map(|_| self.attempt(system, &region, rise, &mut random).transpose());
        let Some(mut position) = attempts.find_map(|found| found).transpose()? else {
            receiver.notice(&format!(
                "at step {step}, `fix deposit` has found no place for an atom in {} attempts",
                self.attempts
            ))?;
            return Ok(false);
        };
        let [slowest, fastest] = self.velocities;
        let mut velocity = slowest + random.cube() * (fastest - slowest);
        if let Some(direction) = self.target.and_then(|target| (target - position).try_normalize()) {
            velocity = velocity.length() * direction;
        }
        system
            .cell
            .check_reach(0, position)
            .map_err(|_| error!("the new atom would lie a million boxes away"))?;
        let mut image = IVec3::ZERO;
        system.cell.wrap(&mut position, &mut image);
        let id = 1 + system.largest_id().max(if self.keeps_counting { state.note(2) as u32 } else { 0 });
        let (groups, velocity) = (Group::ALL.0 | self.group.0, velocity * system.cell.axes());
        system.add_in_run(Atom { groups, velocity, image, ..Atom::new(id, self.kind, position) })?;
        state.notes = vec![state.note(0), count + 1.0, id.into()];
        Ok(true)
    }
}

impl Fix for Deposit {
    fn counts_from_its_definition(&self) -> bool {
        true
    }

    /// Its further notes are the atoms that it has added, and the largest id that it has known.
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let (state, cell) = (&mut *step.state, &step.system.cell);
        if state.notes.len() < 3 {
            state.notes = vec![state.note(0), 0.0, step.system.largest_id().into()];
            let [lo, hi] = step.scope.region(&self.region)?.bounds().map(|corner| corner * cell.axes());
            let ([box_lo, box_hi], slack) = (cell.bounds(), 1e-9 * cell.lengths());
            let follows =
                |side: usize| glam::BVec3::from(cell.boundary.map(|faces| faces[side].follows_atoms()));
            let is_inside = (lo.cmpge(box_lo - slack) | follows(0)) & (hi.cmple(box_hi + slack) | follows(1));
            ensure!(
                is_inside.all() && (hi - lo).max_element() < Region::FAR,
                "region {} reaches outside the box",
                self.region
            );
        }
        ensure!(
            self.rate == 0.0 || !step.scope.names.surroundings.timestep_varies,
            "its `rate` needs a timestep that does not change"
        );
        if state.note(1) < self.count as f64 {
            let (fix, first) = (self.clone(), state.note(0) as i64 + 1);
            step.on_host(Steps { first, every: self.every }, move |event| fix.insert(event)).only_appends =
                true;
        }
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        FixReport { scalar: Some(state.note(1)), scalar_is_intensive: true, ..FixReport::default() }
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("atoms that are put too near others: give it `near`")
    }
}
