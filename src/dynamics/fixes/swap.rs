//! Monte Carlo changes of atoms' types: `fix atom/swap`, and `fix sgcmc` (Sadigh et al., Phys. Rev. B 85, 184203).

use crate::dynamics::{Definition, Fix, HostEvent, Reporting, StepBuilder, Steps};
use crate::error::{Result, ensure, unsupported};
use crate::measure::FixReport;
use crate::potential::{ForceField, LocalEnergy};
use crate::script::Args;
use crate::system::{Group, MAX_TYPES, SplitMix, System};

/// Whether Metropolis's rule takes a move that multiplies a state's weight by exp(−cost).
fn accepts(cost: f64, random: &mut SplitMix) -> bool {
    random.uniform() < (-cost).exp()
}

/// One of some types other than a given one, which is among them.
fn another(kinds: &[u32], kind: u32, random: &mut SplitMix) -> u32 {
    let drawn = kinds[random.below(kinds.len() - 1)];
    if drawn == kind { kinds[kinds.len() - 1] } else { drawn }
}

#[derive(Clone)]
pub(crate) struct AtomSwap {
    group: Group,
    region: Option<String>,
    every: i64,
    trials: usize,
    seed: u32,
    temperature: f64,
    kinds: Vec<u32>,
    /// Whether an atom keeps its kinetic energy, rather than its velocity.
    keeps_energy: bool,
    /// If one atom at a time changes its type, the chemical potential of each of the system's types.
    potentials: Option<Vec<f64>>,
}

impl AtomSwap {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        const KEYWORDS: [&str; 5] = ["types", "mu", "ke", "semi-grand", "region"];
        let (every, trials) = (
            args.integer("the interval", 1..=i64::MAX)?,
            args.integer("the number of trials", 0..=i32::MAX as usize)?,
        );
        let (seed, temperature) = (args.seed()?, args.positive("the temperature")?);
        let (mut kinds, mut given, mut keeps_energy, mut is_semi_grand, mut region) =
            (Vec::new(), Vec::new(), true, false, None);
        while let Some(keyword) = args.keyword(&KEYWORDS)? {
            let has_value = |args: &Args<'_>| args.peek().is_some_and(|word| !KEYWORDS.contains(&word));
            match keyword {
                "types" => {
                    while has_value(args) {
                        kinds.push(args.kind()?);
                    }
                }
                "mu" => {
                    while has_value(args) {
                        given.push(args.number("a chemical potential")?);
                    }
                }
                "ke" => keeps_energy = args.flag(keyword)?,
                "semi-grand" => is_semi_grand = args.flag(keyword)?,
                _ => region = Some(args.text("a region")?),
            }
        }
        ensure!(
            (1..kinds.len()).all(|later| !kinds[..later].contains(&kinds[later])),
            "`types` names a type twice"
        );
        match is_semi_grand {
            true => {
                ensure!(
                    kinds.len() >= 2 && given.len() == kinds.len(),
                    "`semi-grand yes` needs two or more `types`, and a `mu` for each"
                );
            }
            false => {
                ensure!(
                    kinds.len() == 2 && given.is_empty(),
                    "without `semi-grand yes`, `atom/swap` needs two `types`, and takes no `mu`"
                );
            }
        }
        Ok(move |at: Definition<'_>| {
            let kinds = kinds.into_iter().map(|kind| at.kind(kind)).collect::<Result<Vec<_>>>()?;
            let mut potentials = vec![0.0; at.system.types()];
            kinds.iter().zip(given).for_each(|(&kind, mu)| potentials[kind as usize] = mu);
            let potentials = is_semi_grand.then_some(potentials);
            Ok(Self {
                group: at.group,
                region,
                every,
                trials,
                seed,
                temperature,
                kinds,
                keeps_energy,
                potentials,
            })
        })
    }

    /// The charge of each atom type, as far as it is swapped. As in LAMMPS, two atoms that trade types trade those too.
    fn charges(&self, field: &ForceField, system: &System) -> Result<Vec<f64>> {
        let mut charges = vec![None; system.types()];
        for atom in system.atoms.iter().filter(|atom| self.kinds.contains(&atom.kind)) {
            let charge = *charges[atom.kind as usize].get_or_insert(atom.charge);
            ensure!(
                charge == atom.charge,
                "all atoms of type {} must have one charge, unlike atom {}",
                atom.kind + 1,
                atom.id
            );
        }
        if field.solver.is_some() && charges[self.kinds[0] as usize] != charges[self.kinds[1] as usize] {
            return Err(unsupported!("swapping unlike charges is not supported with `kspace_style`")
                .help("a damped sum, such as `coul/dsf`, allows it"));
        }
        Ok(charges.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn swap(&self, event: HostEvent<'_>) -> Result<bool> {
        let (mut candidates, mut random) =
            (event.selected(self.group, self.region.as_ref())?, event.random(self.seed));
        let HostEvent { system, state, field, .. } = event;
        candidates.retain(|&index| self.kinds.contains(&system.atoms[index].kind));
        let before: Vec<_> = candidates.iter().map(|&index| system.mass(&system.atoms[index])).collect();
        let (mut of_first, mut of_second): (Vec<_>, Vec<_>) =
            candidates.iter().partition(|&&index| system.atoms[index].kind == self.kinds[0]);
        let can_try = if self.potentials.is_some() {
            !candidates.is_empty()
        } else {
            !of_first.is_empty() && !of_second.is_empty()
        };
        let (thermal, mut accepted) = (system.units.boltzmann() * self.temperature, 0.0);
        let charges =
            (can_try && self.potentials.is_none()).then(|| self.charges(field, system)).transpose()?;
        let mut energy = LocalEnergy::new(field, system)?;
        energy.charges = charges;
        for _ in (0..self.trials).take_while(|_| can_try) {
            let is_accepted = if let Some(potentials) = &self.potentials {
                let atom = candidates[random.below(candidates.len())];
                let old = energy.system().atoms[atom].kind;
                let new = another(&self.kinds, old, &mut random);
                accepts(
                    (energy.change(atom, new) + potentials[old as usize] - potentials[new as usize])
                        / thermal,
                    &mut random,
                )
            } else {
                let places = [of_first.len(), of_second.len()].map(|count| random.below(count));
                let (one, other) = (&mut of_first[places[0]], &mut of_second[places[1]]);
                let is_accepted = accepts(
                    (energy.change(*one, self.kinds[1]) + energy.change(*other, self.kinds[0])) / thermal,
                    &mut random,
                );
                if is_accepted {
                    std::mem::swap(one, other);
                }
                is_accepted
            };
            energy.settle(is_accepted);
            accepted += f64::from(is_accepted);
        }
        for (index, mass) in candidates.into_iter().zip(before).filter(|_| self.keeps_energy) {
            let factor = (mass / system.mass(&system.atoms[index])).sqrt();
            system.atoms[index].velocity *= factor;
        }
        state.notes = vec![state.note(0), state.note(1) + self.trials as f64, state.note(2) + accepted];
        Ok(accepted > 0.0)
    }
}

impl Fix for AtomSwap {
    fn counts_from_its_definition(&self) -> bool {
        true
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        self.region.iter().try_for_each(|id| step.scope.names.survey_of_region(id).map(drop))?;
        let fix = self.clone();
        step.on_host(Steps { first: step.state.note(0) as i64 + 1, every: self.every }, move |event| {
            fix.swap(event)
        });
        Ok(())
    }

    /// Its further notes are its trials, and those that it has accepted.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        FixReport { vector: vec![state.note(1), state.note(2)], ..FixReport::default() }
    }
}

/// The semi-grand canonical ensemble, perhaps with a constraint on the variance of the composition.
#[derive(Clone)]
pub(crate) struct SemiGrand {
    group: Group,
    every: i64,
    /// The trials at each of its steps, for each atom.
    share: f64,
    temperature: f64,
    seed: u32,
    /// What each type adds to the energy.
    penalties: Vec<f64>,
    /// κ, and the share that each type is held near.
    constraint: (f64, Vec<f64>),
}

fn counts(system: &System, group: Group) -> Vec<f64> {
    let mut counts = vec![0.0; system.types()];
    system.members(group).for_each(|atom| counts[atom.kind as usize] += 1.0);
    counts
}

impl SemiGrand {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (every, share) =
            (args.integer("the interval", 1..=i64::MAX)?, args.fraction("the share of atoms to try")?);
        let numbers = |args: &mut Args<'_>, what| {
            let words = args.several(what, |word| !word.starts_with(char::is_alphabetic))?;
            args.each(&words[..words.len().min(MAX_TYPES)], |word| crate::text::number(word, what))
        };
        let (temperature, penalties) = (
            args.positive("the temperature")?,
            [vec![0.0], numbers(args, "a difference of chemical potential")?].concat(),
        );
        let (mut seed, mut constraint) = (324_234, (0.0, vec![0.0; penalties.len()]));
        while let Some(keyword) = args.keyword(&["randseed", "variance", "window_moves", "window_size"])? {
            match keyword {
                "randseed" => seed = args.seed()?,
                "variance" => {
                    let (stiffness, shares) =
                        (args.non_negative("kappa")?, numbers(args, "a concentration")?);
                    constraint = (stiffness, [vec![1.0 - shares.iter().sum::<f64>()], shares].concat());
                    ensure!(
                        constraint.1.iter().all(|&share| share > -1e-12),
                        "the concentrations must be zero or more, and add up to at most 1"
                    );
                }
                // These only steer LAMMPS's parallel sampling.
                _ => drop(args.positive(keyword)?),
            }
        }
        Ok(move |Definition { group, system, .. }: Definition<'_>| {
            let types = system.types();
            ensure!(
                penalties.len() == types && constraint.1.len() == types,
                "with {types} atom types, `sgcmc` needs {} differences of chemical potential, and as many concentrations for `variance`",
                types - 1
            );
            Ok(Self { group, every, share, temperature, seed, penalties, constraint })
        })
    }

    fn sample(&self, event: HostEvent<'_>) -> Result<bool> {
        let (members, mut random, mut counts) =
            (event.system.indices(self.group), event.random(self.seed), counts(event.system, self.group));
        let (thermal, kinds): (_, Vec<_>) =
            (event.system.units.boltzmann() * self.temperature, (0..counts.len() as u32).collect());
        let (atoms, (stiffness, shares)) = (members.len() as f64, &self.constraint);
        let (trials, mut accepted) = ((self.share * atoms + random.uniform()).floor(), 0.0);
        let mut energy = LocalEnergy::new(event.field, event.system)?;
        for _ in 0..trials as usize {
            let atom = members[random.below(members.len())];
            let old = energy.system().atoms[atom].kind;
            let [old, new] = [old, another(&kinds, old, &mut random)].map(|kind| kind as usize);
            let excess = |kind: usize| counts[kind] - shares[kind] * atoms;
            let of_variance = 2.0 * stiffness * (excess(new) - excess(old) + 1.0) / atoms;
            let of_energy =
                (energy.change(atom, new as u32) + self.penalties[new] - self.penalties[old]) / thermal;
            let is_accepted = accepts(of_energy + of_variance, &mut random);
            energy.settle(is_accepted);
            if is_accepted {
                (counts[old], counts[new], accepted) = (counts[old] - 1.0, counts[new] + 1.0, accepted + 1.0);
            }
        }
        event.state.notes = vec![accepted, trials - accepted];
        Ok(accepted > 0.0)
    }
}

impl Fix for SemiGrand {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let fix = self.clone();
        step.on_host(Steps::multiples_of(self.every), move |event| fix.sample(event));
        Ok(())
    }

    /// Its notes are the trials of its latest step that it has accepted and rejected. Each type's share follows them.
    fn report(&self, Reporting { state, system, .. }: Reporting<'_>) -> FixReport {
        let counts = counts(system, self.group);
        let shares = counts.iter().map(|count| count / counts.iter().sum::<f64>().max(1.0));
        FixReport {
            vector: [state.note(0), state.note(1)].into_iter().chain(shares).collect(),
            ..FixReport::default()
        }
    }
}
