//! `change_box`.

use glam::{DVec3, IVec3};

use super::setup::faces;
use super::structure::report_size;
use crate::error::{Result, ensure, error};
use crate::script::args::Args;
use crate::script::{Action, with_atoms};
use crate::system::{Boundary, Cell, Group, PARAMETERS, System, TILTS};

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// An axis's bounds, or what is added to them.
    Bounds {
        axis: usize,
        values: [f64; 2],
        adds: bool,
    },
    Scale(usize, f64),
    Volume(usize),
    Tilt {
        tilt: usize,
        value: f64,
        adds: bool,
    },
    Boundary(Boundary),
    Triclinic(bool),
    /// Takes the box as it is for the next remap's start.
    Set,
    Remap,
}

pub(super) fn change_box(args: &mut Args<'_>) -> Result<Action> {
    let (group, mut changes, mut in_lattice_units) = (args.text("a group")?, Vec::new(), true);
    let keywords = [&PARAMETERS[..], &["boundary", "ortho", "triclinic", "set", "remap", "units"]].concat();
    while let Some(keyword) = args.keyword(&keywords)? {
        changes.push(match (keyword, PARAMETERS.iter().position(|&name| name == keyword)) {
            (_, Some(axis @ 0..3)) => {
                match args.one_of("way to change a length", &["final", "delta", "scale", "volume"])? {
                    "scale" => Change::Scale(axis, args.positive("the factor")?),
                    "volume" => Change::Volume(axis),
                    style => Change::Bounds {
                        axis,
                        values: [args.number("the lower bound")?, args.number("the upper bound")?],
                        adds: style == "delta",
                    },
                }
            }
            (_, Some(parameter)) => {
                let adds = args.one_of("way to change a tilt", &["final", "delta"])? == "delta";
                Change::Tilt { tilt: parameter - 3, value: args.number("the tilt")?, adds }
            }
            ("boundary", _) => Change::Boundary(faces(args)?),
            ("ortho" | "triclinic", _) => Change::Triclinic(keyword == "triclinic"),
            ("set", _) => Change::Set,
            ("remap", _) => Change::Remap,
            _ => {
                in_lattice_units = args.in_lattice_units()?;
                continue;
            }
        });
    }
    ensure!(!changes.is_empty(), "`change_box` needs something to change");
    with_atoms(move |session| {
        let (group, scale) = (session.model.group(&group)?, session.model.scale(in_lattice_units));
        apply(session.model.edit()?, group, &changes, scale)?;
        report_size(session)
    })
}

fn apply(system: &mut System, group: Group, changes: &[Change], scale: DVec3) -> Result<()> {
    let (mut saved, mut volume) = (system.cell.clone(), None);
    for (place, &change) in changes.iter().enumerate() {
        let (before, cell) = (system.cell.clone(), &mut system.cell);
        if matches!(change, Change::Bounds { .. } | Change::Scale(..)) {
            volume = Some(cell.volume());
        }
        match change {
            Change::Bounds { axis, values: [lo, hi], adds } => {
                let [from_lo, from_hi] = if adds { [cell.lo[axis], cell.hi[axis]] } else { [0.0; 2] };
                (cell.lo[axis], cell.hi[axis]) = (from_lo + lo * scale[axis], from_hi + hi * scale[axis]);
            }
            Change::Scale(axis, factor) => cell.resize(axis, cell.lengths()[axis] * factor),
            Change::Volume(axis) => {
                let volume = volume.ok_or_else(|| {
                    error!("`volume` must follow a change of another length").about("volume")
                })?;
                // Of two in a row, the first does both shares, and leaves the second nothing to do.
                let partner = if let Some(&Change::Volume(other)) = changes.get(place + 1) {
                    vec![other]
                } else {
                    vec![]
                };
                cell.keep_volume(volume, &[vec![axis], partner].concat());
            }
            Change::Tilt { tilt, value, adds } => {
                ensure!(cell.triclinic, "the box has no tilts: put `triclinic` first");
                cell.tilt[tilt] = value * scale[TILTS[tilt][0]] + if adds { cell.tilt[tilt] } else { 0.0 };
            }
            Change::Boundary(boundary) => {
                *cell = Cell { boundary, original: [cell.lo, cell.hi], ..cell.clone() }
            }
            Change::Triclinic(triclinic) => {
                ensure!(triclinic || cell.tilt == DVec3::ZERO, "a box with tilts cannot be made orthogonal");
                cell.triclinic = triclinic;
            }
            Change::Set => {}
            Change::Remap => system.remap(group, &saved),
        }
        system.cell.check().inspect_err(|_| system.cell = before)?;
        if matches!(change, Change::Set | Change::Remap) {
            saved = system.cell.clone();
        }
    }
    // A length that was given is the new least length of an `m` boundary.
    for axis in changes.iter().filter_map(|change| {
        if let Change::Bounds { axis, .. } | Change::Scale(axis, _) = change { Some(*axis) } else { None }
    }) {
        (system.cell.original[0][axis], system.cell.original[1][axis]) =
            (system.cell.lo[axis], system.cell.hi[axis]);
    }
    let periodic = system.cell.periodic();
    system.atoms.iter_mut().for_each(|atom| atom.image = IVec3::select(periodic, atom.image, IVec3::ZERO));
    system.settle();
    Ok(())
}
