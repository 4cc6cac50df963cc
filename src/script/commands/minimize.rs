//! `minimize`, `min_style` and `min_modify`.

use crate::error::Result;
use crate::measure::Scope;
use crate::minimize::{Goal, Norm, Settings, Stop, Style};
use crate::output::Reporter;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, plain};

pub(super) fn min_style(args: &mut Args<'_>) -> Result<Action> {
    let style = args.style(
        "minimiser",
        &[
            ("cg", Style::ConjugateGradient),
            ("sd", Style::SteepestDescent),
            ("fire", Style::Fire),
            ("quickmin", Style::Quickmin),
        ],
    )?;
    plain(move |session| {
        session.model.minimizer = Settings { style, ..Settings::default() };
        Ok(())
    })
}

type Change = Box<dyn FnOnce(&mut Settings)>;

fn setting<T: 'static>(value: T, field: fn(&mut Settings) -> &mut T) -> Change {
    Box::new(move |settings| *field(settings) = value)
}

pub(super) fn min_modify(args: &mut Args<'_>) -> Result<Action> {
    const KEYWORDS: [&str; 14] = [
        "dmax",
        "norm",
        "line",
        "integrator",
        "tmax",
        "tmin",
        "delaystep",
        "dtgrow",
        "dtshrink",
        "alpha0",
        "alphashrink",
        "vdfmax",
        "halfstepback",
        "initialdelay",
    ];
    let mut changes = Vec::new();
    while let Some(keyword) = args.keyword(&KEYWORDS)? {
        changes.push(match keyword {
            "dmax" => setting(args.positive(keyword)?, |s| &mut s.max_move),
            "norm" => setting(
                args.choice("norm", &[("two", Norm::Two), ("max", Norm::Max), ("inf", Norm::Infinity)])?,
                |s| &mut s.norm,
            ),
            "tmax" => setting(args.positive(keyword)?, |s| &mut s.fire.tmax),
            "tmin" => setting(args.positive(keyword)?, |s| &mut s.fire.tmin),
            "delaystep" => setting(args.integer(keyword, 0..=u64::MAX)?, |s| &mut s.fire.delaystep),
            "dtgrow" => setting(args.positive(keyword)?, |s| &mut s.fire.dtgrow),
            "dtshrink" => setting(args.fraction(keyword)?, |s| &mut s.fire.dtshrink),
            "alpha0" => setting(args.fraction(keyword)?, |s| &mut s.fire.alpha0),
            "alphashrink" => setting(args.fraction(keyword)?, |s| &mut s.fire.alphashrink),
            "vdfmax" => setting(args.integer(keyword, 0..=u64::MAX)?, |s| &mut s.fire.vdfmax),
            "halfstepback" => setting(args.flag(keyword)?, |s| &mut s.fire.halfstepback),
            "initialdelay" => setting(args.flag(keyword)?, |s| &mut s.fire.initialdelay),
            // There is one line search, which is as exact as the best of these, and one integrator.
            _ => {
                args.setting(
                    &format!("value of `{keyword}`"),
                    if keyword == "line" {
                        &["backtrack", "quadratic", "forcezero"]
                    } else {
                        &["eulerimplicit"]
                    },
                    None,
                )?;
                continue;
            }
        });
    }
    plain(|session| {
        changes.into_iter().for_each(|change| change(&mut session.model.minimizer));
        Ok(())
    })
}

pub(super) fn minimize(args: &mut Args<'_>) -> Result<Action> {
    let goal = Goal {
        energy_tolerance: args.non_negative("the energy tolerance")?,
        force_tolerance: args.non_negative("the force tolerance")?,
        iterations: args.integer("the most iterations", 0..=i64::MAX as u64)?,
        evaluations: args.integer("the most evaluations", 0..=u64::MAX)?,
    };
    awaiting(async move |session| {
        if session.names.surroundings.is_out_of_time() {
            return Ok(());
        }
        super::run::prepare(session, true).await?;
        let Session { model, log, names, files, gpu, .. } = &mut *session;
        let driver = model.driver.as_mut().ok_or_else(no_box)?;
        let span = [driver.step(), driver.step().saturating_add(goal.iterations as i64)];
        let (scope, clock) = (Scope::new(names, &**files), driver.clock_for(span[1], span));
        let volume_changes = driver.fixes().iter().any(|entry| entry.fix.relaxes_cell().is_some());
        let mut reporter =
            Reporter::new(&mut model.outputs, log, scope, driver.system(), clock, volume_changes)?;
        reporter.start_recorders(driver.system(), volume_changes, true)?;
        let outcome = driver.minimize(gpu, scope, clock, model.minimizer, goal, &mut reporter).await?;
        let ending = reporter.ending();
        reporter.census = driver.census().await?;
        reporter.finish_minimization(&outcome)?;
        if model.minimum.insert(outcome).reason == Stop::Interrupted && session.remote.wants_to_stop() {
            return Err(session.stop("during this minimisation", String::new()).await);
        }
        super::run::conclude(session, ending)
    })
}
