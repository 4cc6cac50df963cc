//! Static energies past the limit of double precision.

use crate::dynamics::Receiver;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::measure::{Names, Needs, Sample, Scope};
use crate::minimize::{Goal, Settings};
use crate::system::System;
use crate::testing::{crystal, nve, silicon};
use crate::text::MemoryFiles;

const GOAL: Goal = Goal { energy_tolerance: 0.0, force_tolerance: 1e-6, iterations: 1000, evaluations: 9999 };

#[derive(Default)]
struct Rows {
    energies: Vec<f64>,
    notices: Vec<String>,
}

impl Receiver for Rows {
    fn needs(&mut self, _: i64, _: &System) -> Result<Needs> {
        Ok(Needs::TOTALS)
    }

    fn receive(&mut self, sample: &Sample, _: &System) -> Result<()> {
        self.energies.push(sample.totals.energy);
        Ok(())
    }

    fn notice(&mut self, text: &str) -> Result<()> {
        self.notices.push(text.to_owned());
        Ok(())
    }
}

#[test]
fn past_the_limit_both_are_single_and_that_is_said_once() {
    let (gpu, names, files) = (Gpu::for_tests(), Names::default(), MemoryFiles::default());
    let [double, single] = [216, 215].map(|limit| {
        let mut driver = nve(crystal([3; 3], Default::default(), 0.1, 1), silicon());
        driver.set_most_atoms_in_double(limit);
        let (mut rows, scope) = (Rows::default(), Scope::new(&names, &files));
        pollster::block_on(async {
            driver.run(&gpu, scope, driver.clock_for(0, [0; 2]), &mut rows).await?;
            driver
                .minimize(&gpu, scope, driver.clock_for(1000, [0; 2]), Settings::default(), GOAL, &mut rows)
                .await?;
            let step = driver.step();
            driver.run(&gpu, scope, driver.clock_for(step, [step; 2]), &mut rows).await
        })
        .unwrap();
        let [before, first, .., last, after] = rows.energies[..] else { panic!() };
        assert!((before - first).abs().max((last - after).abs()) < 216e-9, "{:?}", rows.energies);
        (before, rows.notices)
    });
    assert!(double.1.is_empty() && single.0 != double.0 && (single.0 / double.0 - 1.0).abs() < 1e-6);
    assert!(matches!(&single.1[..], [notice] if notice.contains("more than 215 atoms")), "{:?}", single.1);
}
