//! Making, reading and writing the box and its atoms.

use glam::{DVec3, IVec3};

use crate::error::{Result, ensure, error};
use crate::io::data::{self, Coefficients, Settings};
use crate::output::with_step;
use crate::script::args::Args;
use crate::script::{Action, Session, plain, with_atoms};
use crate::system::{AXES, Cell, Lattice, LatticeStyle, MAX_TYPES, Shape, System};
use crate::text::{Output, Reader, general};

pub(super) fn three(vector: DVec3) -> String {
    vector.to_array().map(|value| general(value, 8)).join(" ")
}

fn describe(cell: &Cell) -> String {
    let span = format!("box = ({}) to ({})", three(cell.lo), three(cell.hi));
    if cell.triclinic {
        format!("triclinic {span} with tilt ({})", three(cell.tilt))
    } else {
        format!("orthogonal {span}")
    }
}

pub(super) fn lattice(args: &mut Args<'_>) -> Result<Action> {
    use LatticeStyle::{Bcc, Custom, Diamond, Fcc, Hcp, Sc};
    let styles = [
        ("none", LatticeStyle::None),
        ("sc", Sc),
        ("bcc", Bcc),
        ("fcc", Fcc),
        ("hcp", Hcp),
        ("diamond", Diamond),
        ("custom", Custom),
    ];
    let style = args.choice("lattice style", &styles)?;
    let size = args.positive("the lattice constant")?;
    let (mut lattice, mut spacing) = (Lattice::new(style), None);
    let keywords = ["origin", "orient", "spacing", "a1", "a2", "a3", "basis"];
    let fraction = |args: &mut Args<'_>, what: &str| {
        let vector = args.vector(what)?;
        ensure!(
            vector.min_element() >= 0.0 && vector.max_element() < 1.0,
            "{what} must be at least 0 and under 1"
        );
        Ok(vector)
    };
    while let Some(keyword) = args.keyword(&keywords[..if style == Custom { 7 } else { 3 }])? {
        match keyword {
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
                let mut index = || args.integer("a lattice direction", -10_000..=10_000);
                lattice.orient[axis] = IVec3::new(index()?, index()?, index()?).as_dvec3();
            }
            edge => *lattice.edges.col_mut(usize::from(edge.as_bytes()[1] - b'1')) = args.vector(edge)?,
        }
    }
    ensure!(style != Custom || !lattice.basis.is_empty(), "a custom lattice needs at least one `basis` atom");
    plain(move |session| {
        session.model.lattice = lattice.scaled(session.model.settings.units, size, spacing)?;
        session.log.line(&format!("Lattice spacing in x,y,z = {}", three(session.model.lattice.spacing())))
    })
}

pub(super) fn create_box(args: &mut Args<'_>) -> Result<Action> {
    let (types, id) = (args.integer("the number of atom types", 1..=MAX_TYPES)?, args.text("a region")?);
    plain(move |session| {
        session.model.check_no_box()?;
        let (region, Settings { units, style, boundary, .. }) =
            (session.region(&id)?, session.model.settings);
        ensure!(!region.outside, "a box cannot be made from a region with `side out`");
        let ([lo, hi], tilt) = match &region.shape {
            Shape::Prism(prism) => ([prism.lo, prism.hi], Some(prism.tilt)),
            _ => (region.bounds(), None),
        };
        let cell = Cell::new(lo, hi, tilt, boundary)?;
        session.log.line(&format!("Created {}", describe(&Cell { lo, hi, ..cell.clone() })))?;
        session.start(System::new(units, style, cell, types)?);
        Ok(())
    })
}

pub(super) fn read_data(args: &mut Args<'_>) -> Result<Action> {
    const SKIP: &str = "`read_data FILE nocoeff` passes over the file's coefficients";
    let (path, mut extra_types, mut with_coefficients) = (args.text("a file")?, 0, true);
    while let Some(keyword) = args.keyword(&["nocoeff", "extra/atom/types"])? {
        with_coefficients &= keyword != "nocoeff";
        if keyword != "nocoeff" {
            extra_types = args.integer("the number of extra types", 0..=MAX_TYPES)?;
        }
    }
    plain(move |session| {
        session.model.check_no_box()?;
        session.log.line("Reading data file ...")?;
        let (system, coefficients) = data::read(
            &mut Reader::open(&*session.files, &path)?,
            Settings { extra_types, ..session.model.settings },
        )?;
        session.start(system);
        for Coefficients { words, place, style } in coefficients.into_iter().filter(|_| with_coefficients) {
            let ours = session.model.pair.as_ref().map_or(style.as_str(), |pair| pair.name());
            if !style.starts_with(ours) && !style.is_empty() {
                return Err(error!("these coefficients are for the pair style {style}, not for {ours}")
                    .at(place)
                    .help(SKIP));
            }
            session.add_coefficients(&words).map_err(|error| error.at(place).help(SKIP))?;
        }
        session.renew_potential()?;
        report_size(session)
    })
}

pub(super) fn report_size(session: &mut Session) -> Result<()> {
    let system = session.model.system()?;
    session.log.line(&format!("  {}\n  {} atoms", describe(&system.cell), system.atoms.len()))
}

pub(super) fn write_data(args: &mut Args<'_>) -> Result<Action> {
    let path = args.text("a file")?;
    let (mut with_coefficients, mut for_pairs) = (true, false);
    while let Some(keyword) = args.keyword(&["pair", "nocoeff", "nofix", "nolabelmap", "noinit"])? {
        with_coefficients &= keyword != "nocoeff";
        if keyword == "pair" {
            for_pairs = args.choice("value of `pair`", &[("ii", false), ("ij", true)])?;
        }
    }
    with_atoms(move |session| {
        let types = session.model.system()?.types();
        let pair = session.model.pair.as_ref().filter(|_| with_coefficients);
        let pair = pair.and_then(|pair| pair.section(types, for_pairs));
        let driver = session.model.driver()?;
        let mut system = std::borrow::Cow::Borrowed(driver.system());
        if system.cell.follows_atoms() {
            system.to_mut().settle();
        }
        Output::replace(&*session.files, &with_step(&path, driver.step()), |out| {
            data::write(out, &system, driver.step(), pair.as_ref())
        })
    })
}

pub(super) fn replicate(args: &mut Args<'_>) -> Result<Action> {
    let mut count = || args.integer("the number of copies", 1..=i32::MAX);
    let copies = IVec3::new(count()?, count()?, count()?);
    while args.keyword(&["bbox"])?.is_some() {}
    with_atoms(move |session| {
        let system = session.model.edit()?;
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
