//! The fixes that control the cell: `nvt`, `npt` and `nph`, `press/berendsen`, `box/relax` and `deform`.

use glam::BVec3;

use super::fix_styles::{MakeFix, made_in};
use crate::dynamics::fixes::{BerendsenPressure, BoxRelax, Chain, Change, Deform, NoseHoover, Remap};
use crate::dynamics::{Definition, PressureTarget};
use crate::error::{Result, ensure, unsupported};
use crate::script::args::Args;
use crate::system::{Bias, Group, PARAMETERS, TILTS, Thermometer};

/// The keywords of all that have a target pressure, and those of the ones that can tilt the cell.
const ORTHOGONAL: [&str; 7] = ["iso", "aniso", "x", "y", "z", "couple", "dilate"];
const TRICLINIC: [&str; 8] = ["tri", "xy", "xz", "yz", "scalexy", "scalexz", "scaleyz", "fixedpoint"];

/// Takes one of those keywords. A `ramped` pressure has two values and a damping time.
fn pressure_keyword(
    target: &mut PressureTarget,
    keyword: &str,
    args: &mut Args<'_>,
    ramped: bool,
) -> Result<()> {
    let parameter = |name: &str| PARAMETERS.iter().position(|&known| known == name);
    let parameters = match keyword {
        "couple" => {
            let couplings = [("none", 0), ("xyz", 7), ("xy", 3), ("yz", 6), ("xz", 5)];
            let axes = args.choice("coupling", &couplings)?;
            target.coupled = BVec3::from_array([1, 2, 4].map(|bit| axes & bit != 0));
            return Ok(());
        }
        "dilate" => {
            return args.text("a group").map(|name| target.dilated = Some(name).filter(|name| name != "all"));
        }
        "fixedpoint" => return args.vector("the fixed point").map(|point| target.fixed_point = Some(point)),
        "scalexy" | "scalexz" | "scaleyz" => {
            return args
                .flag(keyword)
                .map(|scales| target.scaled_tilts[parameter(&keyword[5..]).unwrap_or(3) - 3] = Some(scales));
        }
        "iso" | "aniso" | "tri" => {
            target.coupled = BVec3::splat(keyword == "iso");
            0..if keyword == "tri" { 6 } else { 3 }
        }
        name => {
            target.deviatoric = true;
            parameter(name).map_or(0..0, |parameter| parameter..parameter + 1)
        }
    };
    let start = args.number("the pressure")?;
    let (stop, damping) = if ramped {
        (args.number("the final pressure")?, args.positive("the damping time")?)
    } else {
        (start, 1.0)
    };
    for i in parameters {
        let shear_of_tri = keyword == "tri" && i >= 3;
        (target.start[i], target.stop[i]) = if shear_of_tri { (0.0, 0.0) } else { (start, stop) };
        (target.controlled[i], target.damping[i]) = (true, damping);
    }
    Ok(())
}

pub(super) fn nose_hoover(
    args: &mut Args<'_>,
    thermostat: bool,
    barostat: bool,
    is_sllod: bool,
) -> Result<MakeFix> {
    let (mut temperature, mut piston_temperature, mut pressure) = (None, None, PressureTarget::default());
    let ([mut chain, mut piston_chain], mut drag, mut mtk, mut reset_every, mut flip) =
        ([Chain { links: if is_sllod { 1 } else { 3 }, loops: 1 }; 2], 0.0, true, 0, true);
    let own = ["temp", "tchain", "pchain", "tloop", "ploop", "drag", "mtk", "nreset", "ptemp", "flip"];
    let keywords = [&own[..], &ORTHOGONAL, &TRICLINIC].concat();
    while let Some(keyword) = args.keyword(&keywords)? {
        match keyword {
            "temp" => {
                temperature = Some([
                    args.positive("the temperature")?,
                    args.positive("the final temperature")?,
                    args.positive("the damping time")?,
                ])
            }
            "tchain" => chain.links = args.integer("the chain's length", 1..=Chain::MAX_LINKS)?,
            "pchain" => piston_chain.links = args.integer("the chain's length", 0..=Chain::MAX_LINKS)?,
            "tloop" => chain.loops = args.integer("the number of loops", 1..=200)?,
            "ploop" => piston_chain.loops = args.integer("the number of loops", 1..=200)?,
            "drag" => drag = args.non_negative("the drag")?,
            "mtk" => mtk = args.flag(keyword)?,
            "nreset" => reset_every = args.integer("the interval", 0..=i64::MAX)?,
            "ptemp" => piston_temperature = Some(args.positive("the temperature")?),
            "flip" => flip = args.flag(keyword)?,
            _ => pressure_keyword(&mut pressure, keyword, args, true)?,
        }
    }
    let takes = |used: bool| if used { "needs" } else { "does not take" };
    ensure!(temperature.is_some() == thermostat, "this style {} the keyword `temp`", takes(thermostat));
    ensure!(pressure.is_used() == barostat, "this style {} a pressure, such as `iso`", takes(barostat));
    pressure.check()?;
    made_in(move |Definition { group, system, .. }| {
        let thermometer = Thermometer {
            bias: if is_sllod { Bias::Flow } else { Bias::None },
            ..Thermometer::of(if barostat { Group::ALL } else { group })
        };
        pressure.dilated.iter().try_for_each(|name| system.groups.find(name).map(drop))?;
        let pressure = pressure.in_cell(&system.cell);
        Ok(NoseHoover {
            group,
            thermometer,
            temperature,
            piston_temperature,
            pressure,
            chain,
            piston_chain,
            drag,
            mtk,
            reset_every,
            flip,
            is_sllod,
        })
    })
}

pub(super) fn berendsen(args: &mut Args<'_>) -> Result<MakeFix> {
    let (mut pressure, mut modulus) = (PressureTarget::default(), 10.0);
    while let Some(keyword) = args.keyword(&[&ORTHOGONAL[..], &["modulus"]].concat())? {
        match keyword {
            "modulus" => modulus = args.positive("the modulus")?,
            _ => pressure_keyword(&mut pressure, keyword, args, true)?,
        }
    }
    ensure!(pressure.is_used(), "`press/berendsen` needs a pressure, such as `iso`");
    pressure.check()?;
    ensure!(
        pressure.dilated.as_ref().is_none_or(|word| word == "partial"),
        "`dilate` takes all or partial here"
    );
    made_in(move |Definition { group, system, .. }| {
        let dilated = pressure.dilated.as_ref().map(|_| system.groups.name(group).to_owned());
        Ok(BerendsenPressure {
            thermometer: Thermometer::default(),
            pressure: PressureTarget { dilated, ..pressure.in_cell(&system.cell) },
            modulus,
        })
    })
}

pub(super) fn box_relax(args: &mut Args<'_>) -> Result<MakeFix> {
    let mut relax = BoxRelax { target: PressureTarget::default(), max_strain: 1e-4, reset_every: 0 };
    while let Some(keyword) = args.keyword(&[&ORTHOGONAL[..], &TRICLINIC, &["vmax", "nreset"]].concat())? {
        match keyword {
            "vmax" => relax.max_strain = args.positive("the largest strain")?,
            "nreset" => relax.reset_every = args.integer("the interval", 0..=u64::MAX)?,
            _ => pressure_keyword(&mut relax.target, keyword, args, false)?,
        }
    }
    ensure!(relax.target.is_used(), "`box/relax` needs a pressure, such as `iso`");
    relax.target.check()?;
    if relax.target.dilated.is_some() {
        return Err(unsupported!("`box/relax` supports only `dilate all`").about("dilate"));
    }
    made_in(move |at| Ok(BoxRelax { target: relax.target.in_cell(&at.system.cell), ..relax }))
}

pub(super) fn deform(args: &mut Args<'_>) -> Result<MakeFix> {
    let every = args.integer("the interval", 1..=i64::MAX)?;
    let (mut changes, mut remap, mut flip, mut in_lattice_units) =
        ([const { None }; 6], Remap::Positions, true, true);
    while let Some(keyword) = args.keyword(&[&PARAMETERS[..], &["remap", "flip", "units"]].concat())? {
        match (keyword, PARAMETERS.iter().position(|&name| name == keyword)) {
            (_, Some(parameter)) => changes[parameter] = Some(change(args, parameter < 3)?),
            ("remap", _) => {
                remap = args.choice(
                    "way to remap",
                    &[("x", Remap::Positions), ("v", Remap::Velocities), ("none", Remap::Nothing)],
                )?
            }
            ("flip", _) => flip = args.flag(keyword)?,
            _ => in_lattice_units = args.in_lattice_units()?,
        }
    }
    let is_driven =
        |change: &Option<Change>| change.as_ref().is_some_and(|change| !matches!(change, Change::Volume));
    ensure!(changes.iter().any(is_driven), "`deform` needs a length or a tilt to change");
    ensure!(
        !changes.iter().any(|change| matches!(change, Some(Change::Volume)))
            || changes[..3].iter().any(is_driven),
        "`volume` needs another length to be changed"
    );
    made_in(move |at @ Definition { group, .. }| {
        let scale = at.scale(in_lattice_units);
        ensure!(
            !at.system.cell.is_flat || [2, 4, 5].iter().all(|&parameter| changes[parameter].is_none()),
            "in two dimensions, z, xz and yz cannot be deformed"
        );
        for (parameter, change) in changes.iter_mut().enumerate() {
            let unit = scale[if parameter < 3 { parameter } else { TILTS[parameter - 3][0] }];
            match change {
                Some(Change::Final(values) | Change::Delta(values)) => {
                    *values = values.map(|value| value * unit)
                }
                Some(Change::Velocity(length) | Change::Wiggle([length, _])) => *length *= unit,
                _ => {}
            }
        }
        Ok(Deform { group, every, changes, remap, flip })
    })
}

fn change(args: &mut Args<'_>, is_length: bool) -> Result<Change> {
    let styles = ["final", "delta", "vel", "erate", "trate", "wiggle", "variable", "scale", "volume"];
    let style = args.one_of("way to deform", &styles[..if is_length { 9 } else { 7 }])?;
    let mut bounds = || {
        Ok::<_, crate::error::Error>([
            if is_length { args.number("the lower bound")? } else { 0.0 },
            args.number("the value")?,
        ])
    };
    Ok(match style {
        "final" => Change::Final(bounds()?),
        "delta" => Change::Delta(bounds()?),
        "vel" => Change::Velocity(args.number("the velocity")?),
        "erate" => Change::EngineeringRate(args.number("the rate")?),
        "trate" => Change::TrueRate(args.number("the rate")?),
        "wiggle" => Change::Wiggle([args.number("the amplitude")?, args.positive("the period")?]),
        "variable" => Change::Variable([args.value("the change")?, args.value("its rate")?]),
        "scale" => Change::Scale(args.positive("the factor")?),
        _ => Change::Volume,
    })
}
