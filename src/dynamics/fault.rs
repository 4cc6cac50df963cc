//! After a halt: mending what can be mended, and explaining what cannot.

use super::{Engine, FixEntry, Job};
use crate::error::{Error, Kind, Result, ensure, error};
use crate::neighbor::HostSearch;
use crate::potential::host::{LIKELY_CAUSES, objection, too_close};
use crate::state::reason::{
    AT_REST, CELL_RUNAWAY, FIRST_OF_FIXES, LIST_IS_FULL, LIST_IS_STALE, MESH_IS_FULL, OUT_OF_RANGE, OUTGROWN,
    PAST_ITS_SUMS, RUNAWAY, SHORT_LIST_IS_FULL, TOO_SKEWED,
};
use crate::state::{Header, flip_back};
use crate::system::Atom;

impl Engine {
    /// Makes the engine ready to record again from the halted tick, which belongs to `step`.
    pub(super) async fn recover(&mut self, job: &mut Job<'_>, header: &Header, step: i64) -> Result<()> {
        self.mend(job, header).await.map_err(|error| error.prefixed(&format!("at step {step}, ")))?;
        Ok(self.evaluator.state.control.reset(&self.evaluator.state.gpu)?)
    }

    /// Brings the encoding and the job's fixes up to where the GPU stands.
    pub(super) async fn catch_up(&mut self, job: &mut Job<'_>) -> Result<()> {
        self.evaluator.state.take_in_now(&mut self.words).await?;
        self.plan.store(&self.words, job);
        Ok(())
    }

    async fn mend(&mut self, job: &mut Job<'_>, header: &Header) -> Result<()> {
        let has = |reasons: u32| header.reasons & reasons != 0;
        if !has(!(LIST_IS_STALE | AT_REST)) {
            return Ok(());
        }
        self.catch_up(job).await?;
        // Truncated lists give nonsense, so after an overflow other complaints count for nothing.
        if has(LIST_IS_FULL | SHORT_LIST_IS_FULL) {
            let (state, lists) = (&self.evaluator.state, &self.evaluator.lists);
            let capacity = *job.tuning.capacity.insert(lists.capacity_for(state, header)?);
            match header.domain_is_full == 0
                && job.sharing(&self.offered, &state.encoding).is_met_by(state.domains())
            {
                true => self.evaluator.grow(capacity)?,
                false => self.redistribute(job).await?,
            }
            self.upload_fixes(job)?;
            return self.bind(job);
        }
        let storage = self.evaluator.state.download_now(job.system).await?;
        ensure!(
            !has(PAST_ITS_SUMS),
            "a fix's WGSL uses more sums, reports or totals than its `join` has asked for"
        );
        let of_fixes = header.reasons / FIRST_OF_FIXES;
        let culprit = storage.index_of(header.culprit, &self.evaluator.state).unwrap_or(0);
        if let Some((failure, names_atom)) = self.plan.failures.get(of_fixes.trailing_zeros() as usize) {
            job.continuation.signature = None;
            let atom = job
                .system
                .atoms
                .get(culprit)
                .filter(|_| *names_atom)
                .map(|atom| format!("atom {} ", atom.id));
            return Err(failure.clone().prefixed(&atom.unwrap_or_default()));
        }
        if has(OUT_OF_RANGE | RUNAWAY | CELL_RUNAWAY) {
            job.continuation.signature = None;
            return Err(explain(job, culprit, header.reasons));
        }
        if has(MESH_IS_FULL) {
            job.continuation.signature = None;
            return Err(error!(
                "the charges have crowded too close together for the long-range solver's mesh"
            )
            .help(likely_causes(job)));
        }
        job.system.splitting.take_if(|_| has(OUTGROWN));
        if has(TOO_SKEWED) {
            let flips = flip_back(job.system);
            job.fixes
                .iter_mut()
                .for_each(|entry| entry.fix.flipped(&mut entry.state, flips, &job.system.cell));
        }
        job.system.drop_lost();
        self.renew(job, None).await
    }
}

fn explain(job: &Job<'_>, culprit: usize, reasons: u32) -> Error {
    let cutoff = job.field.longest().cutoff;
    if job.system.atoms.is_empty() {
        error!("a barostat cannot act on a box without atoms")
    } else if reasons & CELL_RUNAWAY != 0 {
        // A barostat is often the first to feel that atoms have blown up.
        let fastest = job.system.atoms.iter().max_by(|a, b| travel(job, a).total_cmp(&travel(job, b)));
        match fastest.filter(|atom| travel(job, atom) > 0.1 * cutoff) {
            Some(atom) => runaway(job, atom),
            None => error!("a barostat would change the box by over a tenth at once").help(format!(
                "check its target pressure, and lengthen its damping time or raise its `modulus`;\nor {LIKELY_CAUSES}"
            )),
        }
    } else if let Some(objection) =
        (reasons & OUT_OF_RANGE != 0).then(|| objection(job.field, job.system)).flatten()
    {
        objection
    } else if reasons & OUT_OF_RANGE != 0 {
        HostSearch::new(job.system, cutoff).map_or_else(
            |error| error,
            |search| {
                too_close(job.system, &search, culprit, cutoff, &likely_causes(job)).of_kind(Kind::OutOfRange)
            },
        )
    } else {
        runaway(job, &job.system.atoms[culprit])
    }
}

fn travel(job: &Job<'_>, atom: &Atom) -> f64 {
    atom.velocity.length() * job.clock.timestep
}

fn runaway(job: &Job<'_>, atom: &Atom) -> Error {
    let what = match travel(job, atom) {
        travel if travel.is_finite() => format!("would move {travel:.4e} in one step"),
        _ => "has no finite velocity".to_owned(),
    };
    error!("the simulation has blown up: atom {} {what}", atom.id).help(likely_causes(job))
}

/// The usual causes, and those that this run's fixes add.
fn likely_causes(job: &Job<'_>) -> String {
    let suspect = |FixEntry { id, style, fix, .. }: &FixEntry| {
        let flaw = fix.usual_mistake()?;
        Some(format!(";\nin fix {id} ({style}), for {flaw}"))
    };
    LIKELY_CAUSES.to_owned() + &job.fixes.iter().filter_map(suspect).collect::<String>()
}
