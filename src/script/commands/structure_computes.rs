//! The computes that look at each atom's neighbours, such as `coord/atom`, `cna/atom` and `rdf`.

use std::sync::Arc;

use super::compute::{MakeCompute, made};
use crate::error::{Result, ensure};
use crate::measure::computes::{
    Analysis, AngleDistribution, Entropy, Kinds, Ordinate, OrientationalOrder, RadialDistribution, Triple,
    Voronoi,
};
use crate::script::Session;
use crate::script::args::Args;
use crate::system::{Group, MAX_TYPES};

const ANY_TYPE: Kinds = 1..=usize::MAX;

/// The ranges of atom types that come next.
fn kinds(args: &mut Args<'_>) -> Result<Vec<Kinds>> {
    let mut ranges = Vec::new();
    while args.peek().is_some_and(|word| word != "cutoff") {
        ranges.push(args.kinds()?);
    }
    ensure!(ranges.len() <= MAX_TYPES, "a compute takes at most {MAX_TYPES} atom types, or ranges of them");
    Ok(ranges)
}

fn check_kinds(session: &Session, ranges: &[Kinds]) -> Result<()> {
    let mut ends =
        ranges.iter().flat_map(|range| [*range.start(), *range.end()]).filter(|&end| end != usize::MAX);
    ends.try_for_each(|end| session.model.kind(end).map(drop))
}

pub(super) fn coordination(args: &mut Args<'_>) -> Result<MakeCompute> {
    args.one_of("style of `coord/atom`", &["cutoff"])?;
    let cutoff = args.positive("the cutoff")?;
    let counted = if args.take("group") { args.text("a group")? } else { "all".into() };
    let kinds = Some(kinds(args)?).filter(|kinds| !kinds.is_empty()).unwrap_or(vec![ANY_TYPE]);
    made(move |session, group| {
        check_kinds(session, &kinds)?;
        Ok(Analysis::coordination(&session.names, group, cutoff, session.model.group(&counted)?, kinds))
    })
}

pub(super) fn radial_distribution(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (bins, kinds) = (args.integer("the number of bins", 1..=100_000)?, kinds(args)?);
    ensure!(kinds.len() % 2 == 0, "`rdf` takes atom types in pairs");
    let cutoff = args.keyword(&["cutoff"])?.map(|_| args.positive("the cutoff")).transpose()?;
    made(move |session, group| {
        check_kinds(session, &kinds)?;
        let pairs = if kinds.is_empty() { vec![[ANY_TYPE; 2]] } else { kinds.as_chunks().0.to_vec() };
        Ok(RadialDistribution::new(&session.names, group, bins, pairs, cutoff))
    })
}

pub(super) fn order(args: &mut Args<'_>) -> Result<MakeCompute> {
    let mut order = OrientationalOrder {
        group: Group::ALL,
        degrees: vec![4, 6, 8, 10, 12],
        nearest: Some(12),
        cutoff: None,
        third_order: [false; 2],
        components: None,
        pass: None,
    };
    let degree = |args: &mut Args<'_>| args.integer("a degree", 0..=OrientationalOrder::MAX_DEGREE);
    while let Some(keyword) =
        args.keyword(&["nnn", "degrees", "cutoff", "wl", "wl/hat", "components", "chunksize"])?
    {
        match keyword {
            "nnn" if args.take("NULL") => order.nearest = None,
            "nnn" => order.nearest = Some(args.integer("the number of neighbours", 1..=10_000)?),
            "degrees" => {
                let count = args.integer("the number of degrees", 1..=64)?;
                order.degrees = (0..count).map(|_| degree(args)).collect::<Result<_>>()?;
            }
            "cutoff" => order.cutoff = Some(args.positive("the cutoff")?),
            "wl" | "wl/hat" => order.third_order[usize::from(keyword != "wl")] = args.flag(keyword)?,
            "components" => order.components = Some(degree(args)?),
            // It only steers LAMMPS's use of memory.
            _ => drop(args.positive(keyword)?),
        }
    }
    made(move |session, group| Ok(OrientationalOrder { group, ..order }.with_pass(&session.names)))
}

pub(super) fn centrosymmetry(args: &mut Args<'_>) -> Result<MakeCompute> {
    let count = match () {
        () if args.take("fcc") => 12,
        () if args.take("bcc") => 8,
        () => args.integer("the number of neighbours (or fcc, or bcc)", 2..=Analysis::MOST_OPPOSITES)?,
    };
    ensure!(count % 2 == 0, "the number of neighbours must be even");
    let with_axes = args.keyword(&["axes"])?.map_or(Ok(false), |keyword| args.flag(keyword))?;
    made(move |session, group| Ok(Analysis::centrosymmetry(&session.names, group, count, with_axes)))
}

pub(super) fn ackland(args: &mut Args<'_>) -> Result<MakeCompute> {
    let is_legacy = args.keyword(&["legacy"])?.map_or(Ok(false), |keyword| args.flag(keyword))?;
    made(move |session, group| Ok(Analysis::ackland(&session.names, group, is_legacy)))
}

pub(super) fn structure(args: &mut Args<'_>) -> Result<MakeCompute> {
    let by_intervals = args
        .keyword(&["method"])?
        .map_or(Ok(false), |_| args.choice("method", &[("adaptive", false), ("interval", true)]))?;
    made(move |session, group| Ok(Analysis::structure(&session.names, group, by_intervals)))
}

pub(super) fn entropy(args: &mut Args<'_>) -> Result<MakeCompute> {
    let mut entropy = Entropy {
        width: args.positive("the width")?,
        cutoff: args.positive("the cutoff")?,
        average: None,
        is_local: false,
    };
    while let Some(keyword) = args.keyword(&["avg", "local"])? {
        let is_on = args.flag(keyword)?;
        match keyword {
            "avg" => {
                entropy.average = Some(args.non_negative("the cutoff of the average")?)
                    .filter(|&cutoff| is_on && cutoff > 0.0)
            }
            _ => entropy.is_local = is_on,
        }
    }
    ensure!(
        entropy.samples() <= Entropy::MOST_SAMPLES,
        "the cutoff must be under {} times the width",
        Entropy::MOST_SAMPLES
    );
    made(move |session, group| Ok(Analysis::entropy(&session.names, group, entropy)))
}

pub(super) fn voronoi(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (mut only_group, mut occupation, mut least_area) = (false, false, 0.0);
    while let Some(keyword) = args.keyword(&["only_group", "occupation", "face_threshold"])? {
        match keyword {
            "only_group" => only_group = true,
            "occupation" => occupation = true,
            _ => least_area = args.non_negative("the area")?,
        }
    }
    Ok(Box::new(move |session, group| {
        let counted = if only_group { group } else { Group::ALL };
        Ok((
            if occupation {
                Arc::new(Analysis::occupation(&session.names, group, counted))
            } else {
                Arc::new(Voronoi { group, counted, least_area })
            },
            None,
        ))
    }))
}

pub(super) fn angles(args: &mut Args<'_>) -> Result<MakeCompute> {
    let (bins, mut triples) = (args.integer("the number of bins", 1..=100_000)?, Vec::new());
    while args.peek().is_some_and(|word| word != "ordinate") {
        let (centres, kinds) = (args.kinds()?, [args.kinds()?, args.kinds()?]);
        let mut shell =
            || Result::Ok([args.non_negative("an inner radius")?, args.positive("an outer radius")?]);
        let [first, second] = [shell()?, shell()?];
        ensure!(first[0] < first[1] && second[0] < second[1], "an inner radius must be under its outer one");
        ensure!(triples.len() < MAX_TYPES, "`adf` takes at most {MAX_TYPES} triples");
        triples.push(Triple { centres, ends: [(kinds[0].clone(), first), (kinds[1].clone(), second)] });
    }
    let ordinates =
        [("degree", Ordinate::Degrees), ("radian", Ordinate::Radians), ("cosine", Ordinate::Cosine)];
    let ordinate = args
        .keyword(&["ordinate"])?
        .map_or(Ok(Ordinate::Degrees), |_| args.choice("ordinate", &ordinates))?;
    if triples.is_empty() {
        triples.push(Triple {
            centres: ANY_TYPE,
            ends: [ANY_TYPE; 2].map(|kinds| (kinds, [0.0, f64::INFINITY])),
        });
    }
    made(move |session, group| {
        for Triple { centres, ends: [(first, _), (second, _)] } in &triples {
            check_kinds(session, &[centres, first, second].map(Kinds::clone))?;
        }
        Ok(AngleDistribution::new(&session.names, group, bins, triples, ordinate))
    })
}
