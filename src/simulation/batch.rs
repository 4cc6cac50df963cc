//! Many structures in one call, which share the GPU's dispatches as the replicas of `-partition` do.

use super::{Cell, Detail, Minimizer, Minimum, Potential, Precision, Simulation, SinglePoint, Structure};
use crate::Remote;
use crate::error::{Kind, Result, error};
use crate::gpu::{Gpu, side_by_side};
use crate::ops::prove;
use crate::potential::Recent;

/// The most structures that are on the GPU at once, for single points and for minimisations. Each place there is set up once, and
/// takes one structure after another.
const MOST_PLACES: [usize; 2] = [64, 256];
/// The most atoms of all those.
const MOST_ATOMS: usize = 2_000_000;

/// One potential for many structures, of any sizes and cells. Small ones take far less time together than one by one.
///
/// Results come in the structures' order, and are the same bits at every call with the same list. An error names its structure, counted from 0.
///
/// ```
/// use moissan::blocking::Batch;
/// use moissan::{Detail, Lattice, Potential, Precision, Structure};
///
/// let gpu = pollster::block_on(moissan::gpu::Gpu::new(&Default::default()))?;
/// let batch = Batch::new(&gpu, &Potential::stillinger_weber("examples/Si.sw", &["Si"]));
/// let crystals = [5.3, 5.431, 5.6].map(|a| Structure::crystal(Lattice::Diamond, a, [2; 3]).masses([28.0855]));
/// let points = batch.single_points(&crystals, Precision::Single, Detail::Totals)?;
/// assert!(points[0].energy > points[1].energy && points[1].energy < points[2].energy);
/// # moissan::Result::Ok(())
/// ```
pub struct Batch {
    gpu: Gpu,
    potential: Potential,
    recent: Recent,
    remote: Remote,
}

/// A structure that [`Batch::minimize`] has relaxed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relaxed {
    /// How the minimisation ended.
    pub minimum: Minimum,
    /// The box there.
    pub cell: Cell,
    /// The positions there, unwrapped.
    pub positions: Vec<[f64; 3]>,
    /// What the potential gives there, in double precision.
    pub point: SinglePoint,
}

impl Batch {
    /// The potential's files are read by the first call.
    pub fn new(gpu: &Gpu, potential: &Potential) -> Self {
        Self {
            gpu: gpu.clone(),
            potential: potential.clone(),
            recent: Recent::default(),
            remote: Remote::default(),
        }
    }

    /// Ends the present call from another thread, or else the next, with an [error that says so](crate::Error::is_stop).
    pub fn stop(&self) {
        self.remote.stop();
    }

    /// [`Simulation::single_point`] for each structure.
    pub fn single_points(
        &self,
        structures: &[Structure],
        precision: Precision,
        detail: Detail,
    ) -> Result<Vec<SinglePoint>> {
        self.each(structures, MOST_PLACES[0], true, async |simulation| {
            simulation.single_point(precision, detail).await
        })
    }

    /// [`Simulation::minimize`] for each structure.
    pub fn minimize(&self, structures: &[Structure], minimizer: &Minimizer) -> Result<Vec<Relaxed>> {
        self.each(structures, MOST_PLACES[1], false, async |simulation| {
            Ok(Relaxed {
                minimum: simulation.minimize(minimizer).await?,
                cell: simulation.cell().await?,
                positions: simulation.positions().await?,
                point: simulation.single_point(Precision::Double, Detail::Totals).await?,
            })
        })
    }

    /// `leaves_no_trace` says that the work leaves a simulation as it finds it, so that the next structure can take over its buffers.
    fn each<T: Send>(
        &self,
        structures: &[Structure],
        most_places: usize,
        leaves_no_trace: bool,
        work: impl AsyncFn(&mut Simulation) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        pollster::block_on(prove(&self.gpu))?;
        let largest = structures.iter().map(Structure::atoms).fold(1, usize::max);
        let places = structures.len().min(most_places).min((MOST_ATOMS / largest).max(1));
        let at_place = async |place: usize, gpu: Gpu| {
            let (mut simulation, mut results, mut before) = (Simulation::new(&gpu), Vec::new(), None);
            simulation.session.share(self.remote.sharing_its_signal(), self.recent.clone());
            for (number, structure) in structures.iter().enumerate().skip(place).step_by(places) {
                let outcome = match self.load(&mut simulation, structure, before).await {
                    Ok(()) => work(&mut simulation).await,
                    Err(error) => Err(error),
                };
                if results.push_mut((number, outcome)).1.is_err() {
                    self.remote.abandon();
                    break;
                }
                before = leaves_no_trace.then_some(structure);
            }
            results
        };
        let outcomes = side_by_side(&self.gpu, places, at_place);
        self.remote.forget_stop();
        let mut outcomes: Vec<_> = outcomes?.into_iter().flatten().collect();
        outcomes
            .sort_by_key(|(number, outcome)| (outcome.as_ref().is_err_and(crate::Error::is_stop), *number));
        let named = |(number, outcome): (usize, Result<T>)| {
            outcome.map_err(|error| {
                if error.is_stop() { stopped() } else { error.prefixed(&format!("in structure {number}: ")) }
            })
        };
        outcomes.into_iter().map(named).collect()
    }

    async fn load(
        &self,
        simulation: &mut Simulation,
        structure: &Structure,
        before: Option<&Structure>,
    ) -> Result<()> {
        if self.remote.wants_to_stop() {
            return Err(stopped());
        }
        if let Some(before) = before
            && simulation.exchange_structure(before, structure).await?
        {
            return Ok(());
        }
        simulation.set_structure(structure).await?;
        if self.potential.is_for_slabs() && simulation.cell().await?.periodic == [true, true, false] {
            simulation.command("change_box all boundary p p f").await?;
        }
        simulation.set_potential(&self.potential).await
    }
}

fn stopped() -> crate::Error {
    error!("stopped before all structures were done").of_kind(Kind::Stop)
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Batch").field("potential", &self.potential).finish_non_exhaustive()
    }
}
