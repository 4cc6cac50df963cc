//! `pair_coeff * * COEFFICIENTS PARAMETERS ELEMENTS`, and SNAP's two files.

use std::sync::Arc;

use super::bispectrum::{Bispectrum, triples};
use super::{Element, Settings, Snap};
use crate::error::{Result, bail, ensure, error, unsupported};
use crate::potential::file::open_in_our_units;
use crate::potential::words::{Words, modest_number};
use crate::potential::{Context, Mapping, Potential, ordered_pairs};
use crate::text::{integer, unknown};

/// The largest `twojmax`.
const MAX_LEVEL: usize = 12;

const KEYWORDS: [&str; 15] = [
    "rcutfac",
    "twojmax",
    "rfac0",
    "rmin0",
    "switchflag",
    "bzeroflag",
    "quadraticflag",
    "bnormflag",
    "chemflag",
    "wselfallflag",
    "switchinnerflag",
    "sinner",
    "dinner",
    "chunksize",
    "parallelthresh",
];

pub(in crate::potential) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
    let ["*", "*", coefficients, parameters, of_types @ ..] = words else {
        bail!("`snap` needs `pair_coeff * * COEFFICIENTS PARAMETERS ELEMENTS`")
    };
    let (file, mapping) = Mapping::parse(&[&["*", "*", coefficients], of_types].concat(), context)?;
    let settings = Settings::read(parameters, context)?;
    let elements = elements(file, &mapping, &settings, context)?;
    let shortest = elements
        .iter()
        .map(|element| 2.0 * settings.cutoff_factor * element.radius)
        .fold(f64::INFINITY, f64::min);
    ensure!(
        settings.start < shortest,
        "rmin0 of {parameters} must be under the shortest cutoff, which is {shortest}"
    );
    Ok(Arc::new(Snap { mapping, bispectrum: Bispectrum::new(settings.highest), settings, elements }))
}

impl Settings {
    fn read(file: &str, context: &Context<'_>) -> Result<Self> {
        let mut words = Words::new(open_in_our_units(file, context)?, "").including_current_line();
        let mut settings = Self {
            cutoff_factor: 0.0,
            angle_factor: 0.99363,
            start: 0.0,
            highest: usize::MAX,
            switches: true,
            subtracts_lone_atom: true,
            normalises: false,
            is_quadratic: false,
        };
        while let [keyword, values @ ..] = &words.line()?[..] {
            settings.set(keyword, values).map_err(|error| words.blame(error))?;
        }
        ensure!(
            settings.cutoff_factor > 0.0 && settings.highest != usize::MAX,
            "{file} needs both `rcutfac` and `twojmax`"
        );
        Ok(settings)
    }

    fn set(&mut self, keyword: &str, values: &[String]) -> Result<()> {
        if !KEYWORDS.contains(&keyword) {
            return Err(unknown(keyword, "keyword of SNAP", KEYWORDS));
        }
        let word = match values {
            [word] => word,
            _ if keyword.ends_with("inner") => return Ok(()),
            _ => bail!("`{keyword}` needs one value"),
        };
        let flag = || integer(word, keyword, 0..=1).map(|flag| flag == 1);
        let within = |low: f64, high: f64| {
            let value = modest_number(word, keyword)?;
            (low..=high)
                .contains(&value)
                .then_some(value)
                .ok_or_else(|| error!("{keyword} must be from {low} to {high}, not {word}").about(word))
        };
        match keyword {
            "rcutfac" => self.cutoff_factor = within(1e-3, 1e3)?,
            "twojmax" => self.highest = integer(word, keyword, 0..=MAX_LEVEL)?,
            "rfac0" => self.angle_factor = within(0.0, 1.0)?,
            "rmin0" => self.start = within(0.0, 1e3)?,
            "switchflag" => self.switches = flag()?,
            "bzeroflag" => self.subtracts_lone_atom = flag()?,
            "quadraticflag" => self.is_quadratic = flag()?,
            "bnormflag" => self.normalises = flag()?,
            "chemflag" | "switchinnerflag" if flag()? => {
                return Err(unsupported!("`{keyword} 1` is not supported").about(keyword));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Those in use, from a file of coefficients.
fn elements(
    file: &str,
    mapping: &Mapping,
    settings: &Settings,
    context: &Context<'_>,
) -> Result<Vec<Element>> {
    let (mut words, descriptors) = (
        Words::new(open_in_our_units(file, context)?, "").including_current_line(),
        triples(settings.highest).count(),
    );
    let wanted =
        1 + descriptors + if settings.is_quadratic { descriptors * (descriptors + 1) / 2 } else { 0 };
    let count =
        words.parse("the number of elements", |word| integer(word, "the number of elements", 1..=200))?;
    words.parse("the number of coefficients", |word| {
        let (given, highest) =
            (integer(word, "the number of coefficients", 1..=usize::MAX)?, settings.highest);
        ensure!(
            given == wanted,
            "each element has {given} coefficients, but twojmax {highest} and quadraticflag {} need {wanted}",
            u8::from(settings.is_quadratic)
        );
        Ok(())
    })?;
    let (mut names, mut all) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let name = words.word("an element's name")?;
        let (radius, weight) = (
            words.number(&format!("the radius of {name}"))?,
            words.number(&format!("the weight of {name}"))?,
        );
        if radius <= 0.0 {
            return Err(words.blame(error!("the radius of {name} must be positive")));
        }
        let numbers = (0..wanted)
            .map(|index| words.number(&format!("coefficient {} of {name}", index + 1)))
            .collect::<Result<Vec<_>>>()?;
        let (linear, triangle) = numbers[1..].split_at(descriptors);
        let entry = |[i, j]: [usize; 2]| {
            triangle.get(i.min(j) * descriptors - i.min(j) * (i.min(j) + 1) / 2 + i.max(j)).copied()
        };
        all.push(Some(Element {
            radius,
            weight,
            offset: numbers[0],
            linear: linear.into(),
            quadratic: ordered_pairs(descriptors).filter_map(entry).collect(),
        }));
        names.push(name);
    }
    if words.peek()?.is_some() {
        return Err(words.blame(error!("{file} goes on after its last coefficient")));
    }
    mapping.check(file, &names)?;
    Ok(mapping
        .names
        .iter()
        .filter_map(|name| all[names.iter().position(|known| known == name)?].take())
        .collect())
}
