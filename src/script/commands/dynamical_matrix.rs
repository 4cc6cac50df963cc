//! `dynamical_matrix`: force constants over the roots of the masses, by central differences in `f64`.

use crate::error::{Result, ensure};
use crate::measure::Scope;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting};
use crate::system::Units;
use crate::text::Output;

/// Its file would otherwise pass 3 GB.
const MOST_ATOMS: usize = 5_000;

pub(super) fn dynamical_matrix(args: &mut Args<'_>) -> Result<Action> {
    let (group, is_eskm) = (
        args.text("a group")?,
        args.choice("style of `dynamical_matrix`", &[("regular", false), ("eskm", true)])?,
    );
    let (distance, mut path, mut is_binary) = (args.positive("the displacement")?, None, false);
    while let Some(keyword) = args.keyword(&["file", "binary"])? {
        match keyword {
            "file" => path = Some(args.text("a file")?),
            _ => is_binary = args.flag(keyword)?,
        }
    }
    awaiting(async move |session| {
        session.sync().await?;
        let Session { model, names, files, log, remote, .. } = &mut *session;
        let atoms = model.system()?.indices(model.group(&group)?);
        ensure!(
            atoms.len() <= MOST_ATOMS,
            "a dynamical matrix has at most {MOST_ATOMS} atoms, not {}",
            atoms.len()
        );
        let Some(path) = path else {
            return log.warn("`dynamical_matrix` has no `file`, so it writes nothing");
        };
        let (driver, scope) = (model.driver.as_mut().ok_or_else(no_box)?, Scope::new(names, &**files));
        // Its energies are in units of 10 J/mol.
        let unit = match driver.system().units {
            Units::Metal if is_eskm => 9648.5,
            Units::Real if is_eskm => 418.4,
            _ => 1.0,
        };
        let mut file = Output::create(scope.files, &path, false)?;
        for (&moved, axis) in atoms.iter().flat_map(|atom| (0..3).map(move |axis| (atom, axis))) {
            if remote.wants_to_stop() {
                return Err(session
                    .stop("during this dynamical matrix, whose file is incomplete", String::new())
                    .await);
            }
            let [ahead, behind] = [1.0, -1.0].map(|sign| {
                driver.forces_if_moved(moved, sign * distance * glam::DVec3::AXES[axis], &atoms, scope)
            });
            let (ahead, behind, system) = (ahead?, behind?, driver.system());
            let mass = |atom: usize| system.mass(&system.atoms[atom]);
            let mut rows = atoms.iter().zip(behind.into_iter().zip(ahead)).map(|(&atom, (behind, ahead))| {
                (behind - ahead) * unit / (2.0 * distance * (mass(moved) * mass(atom)).sqrt())
            });
            file.add_record(|out| {
                rows.try_for_each(|row| match is_binary {
                    true => out.write_all(row.to_array().map(f64::to_le_bytes).as_flattened()),
                    false => writeln!(out, "{:.8} {:.8} {:.8}", row.x, row.y, row.z),
                })
            })?;
        }
        file.flush()
    })
}
