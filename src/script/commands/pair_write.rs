//! `pair_write`: a table of the energy and the force between two atom types, in the format of `pair_style table`.

use glam::DVec3;

use crate::error::{Result, ensure, error, unsupported};
use crate::potential::{Charges, Method, check_units, lone_pair};
use crate::script::args::Args;
use crate::script::{Action, Session, awaiting};
use crate::text::{Output, Reader, general};

pub(super) fn pair_write(args: &mut Args<'_>) -> Result<Action> {
    let (kinds, rows) =
        ([args.kind()? - 1, args.kind()? - 1], args.integer("the number of rows", 2..=1_000_000usize)?);
    let (spacing, power) = args.choice("spacing", &[("r", ("R", 1.0)), ("rsq", ("RSQ", 2.0))])?;
    let [inner, outer] = [args.positive("the first distance")?, args.positive("the last distance")?];
    let (path, keyword) = (args.text("a file's name")?, args.text("the table's keyword")?);
    let product =
        if args.peek().is_some() { args.number("a charge")? * args.number("a charge")? } else { 1.0 };
    ensure!(inner < outer, "the first distance must be under the last");
    let distance = move |row: usize| {
        let [low, high] = [inner, outer].map(|r: f64| r.powf(power));
        (low + (high - low) * row as f64 / (rows - 1) as f64).powf(power.recip())
    };
    awaiting(async move |session| {
        let function = session.pair_function(kinds, product).await?;
        let mut text = session.table_heading(&path)?;
        let (style, [i, j]) =
            (session.model.pair.as_ref().map_or("none", |pair| pair.name()), kinds.map(|kind| kind + 1));
        text += &format!("# Pair potential {style} for atom types {i} {j}: i,r,energy,force\n\n{keyword}\n");
        text += &format!("N {rows} {spacing} {} {}\n\n", general(inner, 15), general(outer, 15));
        for (row, r) in (0..rows).map(distance).enumerate() {
            let [energy, force] = function(r);
            ensure!(
                energy.is_finite() && force.is_finite(),
                "the pair style has no value at a distance of {r}"
            );
            text += &format!(
                "{:8} {:<22} {:<22} {}\n",
                row + 1,
                general(r, 15),
                general(energy, 15),
                general(force, 15)
            );
        }
        Output::create(&*session.files, &path, true)?.add_record(|file| file.write_all(text.as_bytes()))
    })
}

impl Session {
    /// The energy and the force of two atoms of some types, with this product of charges, by their distance.
    async fn pair_function(
        &mut self,
        kinds: [usize; 2],
        product: f64,
    ) -> Result<impl Fn(f64) -> [f64; 2] + use<>> {
        let types = self.model.system()?.types();
        ensure!(kinds.iter().all(|&kind| kind < types), "the box has only {types} atom types");
        self.announce_solver()?;
        let charges = Charges::new(product, self.model.system()?);
        let pair =
            self.model.pair.as_ref().ok_or_else(|| error!("`pair_write` must come after `pair_style`"))?;
        let mut terms = Vec::new();
        for (mut term, name) in pair
            .force_field(types)?
            .terms
            .into_iter()
            .zip(pair.term_names())
            .filter(|(term, _)| term.acts.has(kinds))
        {
            if !term.is_pairwise {
                return Err(unsupported!(
                    "`pair_write` is not supported for `{name}`, which is no function of one distance"
                ));
            }
            let is_long = term.potential.coulomb().is_some_and(|coulomb| coulomb.method == Method::Long);
            ensure!(
                !is_long || self.names.has_solver(),
                "for `{name}`, `pair_write` must come after `kspace_style`"
            );
            if let Some(formula) = &term.formula {
                term.factor = self.scope_for(formula).await?.number(formula)?;
            }
            terms.push(term);
        }
        Ok(move |r: f64| {
            terms.iter().fold([0.0; 2], |[energy, force], term| {
                let (own, gradient) = lone_pair(&*term.potential, kinds, charges, r * DVec3::X);
                [energy + term.factor * own, force - term.factor * gradient.x]
            })
        })
    }

    /// What a new file starts with. One that is there already must be in the same units.
    fn table_heading(&self, path: &str) -> Result<String> {
        let units = self.model.system()?.units;
        if !self.files.is_file(path) {
            let days = web_time::SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() / 86_400);
            return Ok(format!("# DATE: {} UNITS: {} Created by pair_write\n", date(days), units.name()));
        }
        let mut reader = Reader::open(&*self.files, path)?;
        reader.advance().and_then(|_| check_units(&reader, units)).map(|()| String::new())
    }
}

/// The day that is so many after the first of January 1970.
fn date(mut days: u64) -> String {
    let (mut year, mut month) = (1970u64, 0);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            return format!("{year}-{:02}-{:02}", month + 1, days + 1);
        }
        (days, year, month) = (days - length, year + u64::from(month == 11), (month + 1) % 12);
    }
}

#[test]
fn dates_follow_the_calendar() {
    assert_eq!([0, 11_016, 20_088].map(date), ["1970-01-01", "2000-02-29", "2024-12-31"]);
}
