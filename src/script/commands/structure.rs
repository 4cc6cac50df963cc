//! Making, repeating and writing the box and its atoms.

use glam::{DMat3, DVec3, IVec3};

use super::read_data::ROOM_FOR_BONDS;
use crate::error::{Result, ensure, error};
use crate::io::data::{self, Labelling, Settings};
use crate::output::with_step;
use crate::script::args::Args;
use crate::script::{Action, Session, awaiting, plain, with_atoms};
use crate::system::{AXES, Cell, Lattice, LatticeStyle, MAX_TYPES, Shape, System, upright_turn};
use crate::text::{Output, general};

pub(super) fn three(vector: DVec3) -> String {
    vector.to_array().map(|value| general(value, 8)).join(" ")
}

pub(super) fn describe(cell: &Cell) -> String {
    let span = format!("box = ({}) to ({})", three(cell.lo), three(cell.hi));
    if cell.triclinic {
        format!("triclinic {span} with tilt ({})", three(cell.tilt))
    } else {
        format!("orthogonal {span}")
    }
}

pub(super) fn lattice(args: &mut Args<'_>) -> Result<Action> {
    use LatticeStyle::{Bcc, CentredSquare, Custom, Diamond, Fcc, Hcp, Hexagonal, Sc, Square};
    let styles = [
        ("none", LatticeStyle::None),
        ("sc", Sc),
        ("bcc", Bcc),
        ("fcc", Fcc),
        ("hcp", Hcp),
        ("diamond", Diamond),
        ("custom", Custom),
        ("sq", Square),
        ("sq2", CentredSquare),
        ("hex", Hexagonal),
    ];
    let style = args.choice("lattice style", &styles)?;
    let size = args.positive("the lattice constant")?;
    let (mut lattice, mut spacing) = (Lattice::new(style), None);
    let keywords = ["origin", "orient", "spacing", "a1", "a2", "a3", "basis", "triclinic/general"];
    let fraction = |args: &mut Args<'_>, what: &str| {
        let vector = args.vector(what)?;
        ensure!(
            vector.min_element() >= 0.0 && vector.max_element() < 1.0,
            "{what} must be at least 0 and under 1"
        );
        Ok(vector)
    };
    while let Some(keyword) = args.keyword(&keywords[..if style == Custom { 8 } else { 3 }])? {
        match keyword {
            "triclinic/general" => lattice.general = Some(DMat3::IDENTITY),
            "origin" => lattice.origin = fraction(args, "a coordinate of the origin")?,
            "basis" => lattice.basis.push(fraction(args, "a coordinate of a basis atom")?),
            "spacing" => {
                spacing = Some(DVec3::new(
                    args.positive(keyword)?,
                    args.positive(keyword)?,
                    args.positive(keyword)?,
                ))
            }
            "orient" => {
                let axis = args.choice("axis", &[("x", 0), ("y", 1), ("z", 2)])?;
                let mut index = || args.integer("a lattice direction", -i32::MAX..=i32::MAX);
                lattice.orient[axis] = IVec3::new(index()?, index()?, index()?).as_dvec3();
            }
            edge => *lattice.edges.col_mut(usize::from(edge.as_bytes()[1] - b'1')) = args.vector(edge)?,
        }
    }
    ensure!(style != Custom || !lattice.basis.is_empty(), "a custom lattice needs at least one `basis` atom");
    if let Some(turn) = &mut lattice.general {
        ensure!(
            lattice.edges.determinant() > 0.0,
            "with `triclinic/general`, a1, a2 and a3 must be right-handed"
        );
        ensure!(lattice.orient == DVec3::AXES, "a lattice with `triclinic/general` takes no `orient`");
        *turn = upright_turn(lattice.edges);
        lattice.edges = *turn * lattice.edges;
    }
    plain(move |session| {
        let dimension = session.names.surroundings.dimension;
        let is_flat = matches!(style, Square | CentredSquare | Hexagonal);
        ensure!(
            matches!(style, Custom | LatticeStyle::None) || is_flat == (dimension == 2),
            "this lattice is not for {dimension} dimensions"
        );
        let lies_flat = lattice
            .basis
            .iter()
            .chain([
                &lattice.origin,
                &lattice.orient[0],
                &lattice.orient[1],
                &lattice.edges.x_axis,
                &lattice.edges.y_axis,
            ])
            .all(|vector| vector.z == 0.0);
        ensure!(dimension == 3 || lies_flat, "in two dimensions, a lattice must lie in the plane z = 0");
        if lattice.orient.iter().any(|direction| direction.length_squared() > f64::from(i32::MAX)) {
            session.log.warn(
                "the squares of these `orient` indices overflow LAMMPS's integers, so it would build a stretched lattice, \
                 unlike this one: divide them by a common factor for a script that agrees in both",
            )?;
        }
        session.model.lattice = lattice.scaled(session.model.settings.units, dimension, size, spacing)?;
        session.names.surroundings.lattice_spacing = session.model.lattice.spacing();
        session.log.line(&format!("Lattice spacing in x,y,z = {}", three(session.model.lattice.spacing())))
    })
}

pub(super) fn create_box(args: &mut Args<'_>) -> Result<Action> {
    let (types, id) =
        (args.integer("the number of atom types", 1..=MAX_TYPES)?, args.text("a region, or NULL")?);
    let mut cells = [DVec3::ZERO; 2];
    for axis in (0..3).filter(|_| id == "NULL") {
        (cells[0][axis], cells[1][axis]) =
            (args.number("the first unit cell")?, args.number("the last unit cell")?);
    }
    while let Some(keyword) = args.keyword(
        &[&ROOM_FOR_BONDS[4..], &["bond/types", "angle/types", "dihedral/types", "improper/types"]].concat(),
    )? {
        args.integer(keyword, 0..=i32::MAX)?;
    }
    awaiting(async move |session| {
        session.model.check_no_box()?;
        let Settings { units, style, boundary, is_flat, .. } = session.model.settings;
        let cell = if id == "NULL" {
            let span = session.model.lattice.span_box(cells);
            let (corner, edges) = span
                .ok_or_else(|| error!("a box without a region needs a lattice with `triclinic/general`"))?;
            Cell::of_edges(corner, edges, boundary.unwrap_or_default())?
        } else {
            let region = session.region(&id).await?;
            ensure!(!region.outside, "a box cannot be made from a region with `side out`");
            let ([lo, hi], tilt) = match region.shape {
                Shape::Prism { lo, hi, tilt } => ([lo, hi].map(DVec3::from), Some(tilt.into())),
                _ => (region.bounds(), None),
            };
            Cell::new(lo, hi, tilt, boundary.unwrap_or_default())?
        };
        let (cell, [lo, hi]) = (cell.clone().flattened_if(is_flat)?, cell.original);
        session.log.line(&format!("Created {}", describe(&Cell { lo, hi, ..cell.clone() })))?;
        session.start(System::new(units, style, cell, types)?);
        super::properties::define_early_ones(session)?;
        Ok(())
    })
}

pub(super) fn report_size(session: &mut Session) -> Result<()> {
    let system = session.model.system()?;
    session.log.line(&format!("  {}\n  {} atoms", describe(&system.cell), system.atoms.len()))
}

pub(super) fn write_data(args: &mut Args<'_>) -> Result<Action> {
    let path = args.text("a file")?;
    let (mut with_coefficients, mut with_fixes, mut for_pairs) = (true, true, false);
    let mut labelling = Labelling::Listed;
    while let Some(keyword) = args.keyword(&["pair", "types", "nocoeff", "nofix", "nolabelmap", "noinit"])? {
        with_coefficients &= keyword != "nocoeff";
        with_fixes &= keyword != "nofix";
        if keyword == "pair" {
            for_pairs = args.choice("value of `pair`", &[("ii", false), ("ij", true)])?;
        } else if keyword == "types" {
            labelling = args
                .choice("value of `types`", &[("numeric", labelling), ("labels", Labelling::Throughout)])?;
        } else if keyword == "nolabelmap" {
            labelling = Labelling::None;
        }
    }
    with_atoms(move |session| {
        let types = session.model.system()?.types();
        let pair = session.model.pair.as_ref().filter(|_| with_coefficients);
        let pair = pair.and_then(|pair| pair.section(types, for_pairs));
        let sections = if with_fixes { super::properties::sections(session)? } else { Vec::new() };
        let driver = session.model.driver()?;
        let mut system = std::borrow::Cow::Borrowed(driver.system());
        if system.cell.follows_atoms() {
            system.to_mut().settle();
        }
        Output::replace(&*session.files, &with_step(&path, driver.step()), |out| {
            data::write(out, &system, driver.step(), pair.as_ref(), labelling)?;
            sections.iter().try_for_each(|section| section.write(out, &system))
        })
    })
}

pub(super) fn replicate(args: &mut Args<'_>) -> Result<Action> {
    let mut count = || args.integer("the number of copies", 1..=i32::MAX);
    let copies = IVec3::new(count()?, count()?, count()?);
    while args.keyword(&["bbox"])?.is_some() {}
    with_atoms(move |session| {
        let system = session.model.edit()?;
        ensure!(
            copies.z == 1 || !system.cell.is_flat,
            "in two dimensions there can be only one copy along z"
        );
        if let Some(axis) = (0..3).find(|&axis| copies[axis] > 1 && !system.cell.periodic().test(axis)) {
            session.log.warn(&format!("replicating along {}, which is not periodic", AXES[axis]))?;
        }
        system.replicate(copies)?;
        session.log.line(&format!(
            "Replication is creating a {}x{}x{} larger system ...",
            copies.x, copies.y, copies.z
        ))?;
        report_size(session)
    })
}
