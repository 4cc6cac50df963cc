//! The commands about the program itself: `timer`, `info` and `run_style`.

use std::time::Duration;

use web_time::Instant;

use crate::error::{Result, ensure, error};
use crate::output::Echo;
use crate::script::args::Args;
use crate::script::{Action, Session, plain, with_atoms};
use crate::text::{Output, general, number};

/// Seconds, `MM:SS` or `HH:MM:SS`.
fn duration(word: &str) -> Result<Option<Duration>> {
    if ["off", "unlimited", "-1"].contains(&word) {
        return Ok(None);
    }
    let parts = word.split(':').map(|part| number(part, "a time")).collect::<Result<Vec<_>>>()?;
    let seconds = parts.iter().fold(0.0, |sum, part| 60.0 * sum + part);
    ensure!(
        parts.len() <= 3 && (0.0..1e10).contains(&seconds),
        "a timeout is seconds, MM:SS or HH:MM:SS, up to 1e10 seconds, or off"
    );
    Ok(Some(Duration::from_secs_f64(seconds)))
}

pub(super) fn timer(args: &mut Args<'_>) -> Result<Action> {
    let mut timeout = None;
    while let Some(keyword) =
        args.keyword(&["timeout", "every", "off", "loop", "normal", "full", "sync", "nosync"])?
    {
        match keyword {
            "timeout" => timeout = Some(duration(args.word("a time, or off")?)?),
            // The time is looked at whenever steps are recorded, and `--profile` takes the place of the rest.
            "every" => drop(args.integer("the interval", 1..=i64::MAX)?),
            _ => {}
        }
    }
    plain(move |session| {
        timeout.into_iter().for_each(|timeout| {
            session.names.surroundings.deadline = timeout.map(|timeout| Instant::now() + timeout)
        });
        Ok(())
    })
}

pub(super) fn run_style(args: &mut Args<'_>) -> Result<Action> {
    args.style("run style", &[("verlet", ())])?;
    plain(|_| Ok(()))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

/// What there is to say on one topic of `info`.
fn describe(topic: &str, Session { model, names, .. }: &Session) -> Option<String> {
    let (system, driver) = (model.system().ok(), model.driver.as_ref());
    Some(match topic {
        "config" => format!("Moissan {}", env!("CARGO_PKG_VERSION")),
        "system" => system.map_or("no box".into(), |system| {
            let masses: Vec<_> = system.masses.iter().map(|&mass| general(mass, 8)).collect();
            format!(
                "units {}, {} atoms, {}, masses {}",
                system.units.name(),
                system.atoms.len(),
                super::structure::describe(&system.cell),
                masses.join(" ")
            )
        }),
        "coeffs" => names.term_names.join(" "),
        "groups" => system?
            .groups
            .all()
            .map(|(group, name)| {
                format!("{name} ({})", system.map_or(0, |system| system.members(group).count()))
            })
            .collect::<Vec<_>>()
            .join(" "),
        "fixes" => {
            let recorders = model.outputs.recorders.iter().map(|entry| (&entry.id, &entry.style));
            let fixes = driver?.fixes().iter().map(|entry| (&entry.id, &entry.style)).chain(recorders);
            fixes.map(|(id, style)| format!("{id} ({style})")).collect::<Vec<_>>().join(" ")
        }
        "computes" => sorted(names.computes.keys().map(String::as_str)),
        "regions" => sorted(names.regions.keys().map(String::as_str)),
        "dumps" => sorted(model.outputs.dumps.iter().map(|(id, _)| id.as_str())),
        "variables" => sorted(names.variables.names()),
        _ => return None,
    })
}

pub(super) fn info(args: &mut Args<'_>) -> Result<Action> {
    const TOPICS: [&str; 15] = [
        "config",
        "system",
        "coeffs",
        "groups",
        "regions",
        "fixes",
        "computes",
        "dumps",
        "variables",
        "communication",
        "memory",
        "time",
        "accelerator",
        "fft",
        "styles",
    ];
    let (mut topics, mut echo, mut file) = (Vec::new(), Echo { screen: true, log: false }, None);
    while let Some(word) = args.optional() {
        match word {
            "all" => topics.extend(TOPICS),
            "out" => match args.one_of("place for `info`", &["screen", "log", "append", "overwrite"])? {
                place @ ("screen" | "log") => echo = Echo { screen: place == "screen", log: place == "log" },
                mode => (echo.screen, file) = (false, Some((args.text("a file")?, mode == "append"))),
            },
            // The kinds of styles that may follow `styles`.
            _ if topics.last() == Some(&"styles") && !TOPICS.contains(&word) => {}
            _ => {
                let topic = TOPICS
                    .into_iter()
                    .find(|topic| word.len() >= 3 && (topic.starts_with(word) || word == "configuration"));
                topics.push(
                    topic.ok_or_else(|| error!("`{word}` is not a topic of `info`").suggest(word, TOPICS))?,
                );
            }
        }
    }
    with_atoms(move |session| {
        let lines = topics
            .into_iter()
            .filter_map(|topic| Some(format!("Info on {topic}: {}", describe(topic, session)?)));
        let text = lines.collect::<Vec<_>>().join("\n");
        if let Some((path, append)) = file {
            Output::create(&*session.files, &path, append)?.add_record(|out| writeln!(out, "{text}"))?;
        }
        session.log.write(&text, echo)
    })
}
