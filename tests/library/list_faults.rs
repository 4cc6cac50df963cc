//! Bad parameters, atoms and lists.

use moissan::forces::{Error, Forces, NeighborList, Result, StillingerWeber, Tally, Totals};
use moissan::gpu::Error::Argument;

use crate::oracle::SILICON;
use crate::*;

/// Three atoms in a row, of which the last is a ghost.
#[derive(Clone)]
struct Input {
    positions: Vec<[f32; 4]>,
    owned: Vec<u32>,
    extents: Vec<u32>,
    entries: Vec<u32>,
    steps: Option<(u32, u32)>,
}

fn bound(change: impl FnOnce(&mut Input)) -> Result<(Forces, Buffer<u32>)> {
    let mut input = Input {
        positions: [0.0, 2.3, 4.6].map(|x| [x, 0.0, 0.0, 0.0]).to_vec(),
        owned: vec![0, 1],
        extents: vec![0, 2, 4],
        entries: vec![1, 2, 0, 2],
        steps: None,
    };
    change(&mut input);
    let [owned, extents, entries] =
        [&input.owned, &input.extents, &input.entries].map(|words| upload(&GPU, words));
    let list = match input.steps {
        Some((row_step, entry_step)) => {
            NeighborList::padded(&owned, &extents, &entries, row_step, entry_step)
        }
        None => NeighborList::packed(&owned, &extents, &entries),
    };
    let (positions, sums) =
        (upload(&GPU, &input.positions), upload(&GPU, &vec![0; 3 * input.positions.len()]));
    let potential = SILICON.parse();
    let builder =
        potential.forces(&positions, list, &sums).energy(Tally::Total).virial(Tally::Total).lanes(1);
    Ok((block_on(builder.build(&GPU))?, entries))
}

fn outcome(change: impl FnOnce(&mut Input)) -> Result<Totals> {
    let (forces, _) = bound(change)?;
    run(&GPU, forces.dispatch());
    block_on(forces.check(&GPU))
}

#[test]
fn indices_out_of_range_are_named() {
    assert_fails!(outcome(|input| input.entries[3] = 3), Error::NeighborOutOfRange { atom: 1, index: 3, .. });
    assert_fails!(
        outcome(|input| input.entries[0] = u32::MAX),
        Error::NeighborOutOfRange { atom: 0, index: 0x3fff_ffff, .. }
    );
    assert_fails!(outcome(|input| input.owned[1] = 3), Error::OwnedOutOfRange { row: 1, index: 3, .. });
    assert_fails!(outcome(|input| input.positions.clear()), Error::OwnedOutOfRange { .. });
}

#[test]
fn rows_out_of_range_are_named() {
    for last in [1, 5, u32::MAX] {
        assert_fails!(outcome(|input| input.extents[2] = last), Error::RowOutOfRange { row: 1, .. });
    }
    assert_fails!(outcome(|input| input.entries.clear()), Error::RowOutOfRange { .. });
    let padded = |counts: [u32; 2], steps| {
        outcome(|input| (input.extents, input.steps) = (counts.to_vec(), Some(steps)))
    };
    assert_fails!(padded([3, 2], (2, 1)), Error::RowOutOfRange { row: 0, .. });
    assert_fails!(padded([2, 2], (3, 1)), Error::RowOutOfRange { row: 1, .. });
    assert_fails!(padded([1, 2], (1, 3)), Error::RowOutOfRange { row: 1, .. });
    assert_fails!(padded([1, 2], (1, u32::MAX)), Error::RowOutOfRange { row: 1, .. });
    for steps in [(0, 0), (1, 0), (2, 2), (u32::MAX, 1)] {
        assert_fails!(padded([1, 1], steps), Error::Gpu(Argument(_)));
    }
}

#[test]
fn bad_types_and_positions_are_named_on_owned_atoms_and_ghosts() {
    for bad_atom in [0, 2] {
        for kind in [1.0, -1.0, 0.5, 1e30, f32::NAN, f32::INFINITY, f32::from_bits(1)] {
            let found = outcome(|input| input.positions[bad_atom as usize][3] = kind);
            assert!(
                matches!(found, Err(Error::TypeOutOfRange { atom, .. }) if atom == bad_atom),
                "{kind}: {found:?}"
            );
        }
        for y in [f32::NAN, f32::NEG_INFINITY, 1e30] {
            let found = outcome(|input| input.positions[bad_atom as usize][1] = y);
            assert!(
                matches!(found, Err(Error::PositionOutOfRange { atom, .. }) if atom == bad_atom),
                "{y}: {found:?}"
            );
        }
    }
}

#[test]
fn atoms_too_close_are_an_error() {
    for x in [2.3, 2.3001, 2.35] {
        assert_fails!(outcome(|input| input.positions[2][0] = x), Error::TermOutOfRange { atom: 1 | 2, .. });
    }
    assert_fails!(outcome(|input| input.entries[1] = 0), Error::TermOutOfRange { atom: 0, .. });
}

#[test]
fn rows_past_the_limits_are_an_error() {
    let repeated = |entry, count| {
        outcome(|input| (input.extents, input.entries) = (vec![0, count, count], vec![entry; count as usize]))
    };
    assert_fails!(repeated(1, 201), Error::TooManyBonds { atom: 0, count: 201, .. });
    assert_fails!(repeated(2, 16_385), Error::TooManyNeighbors { atom: 0, count: 16_385, .. });
}

#[test]
fn a_fault_outlasts_good_steps_and_is_reported_once() {
    let (forces, entries) = bound(|input| input.entries[0] = 9).unwrap();
    run(&GPU, forces.dispatch());
    entries.write(&GPU, 0, &[1]).unwrap();
    run(&GPU, forces.dispatch());
    assert_fails!(block_on(forces.check(&GPU)), Error::NeighborOutOfRange { index: 9, .. });
    run(&GPU, forces.dispatch());
    assert_eq!(block_on(forces.check(&GPU)).unwrap(), outcome(|_| ()).unwrap());
}

#[test]
fn buffers_that_do_not_fit_each_other_are_refused() {
    assert_fails!(outcome(|input| input.extents.push(4)), Error::Gpu(Argument(_)));
    assert_fails!(outcome(|input| input.steps = Some((2, 1))), Error::Gpu(Argument(_)));

    let (potential, positions) = (SILICON.parse(), upload(&GPU, &[[0.0; 4]]));
    let (owned, offsets) = (upload(&GPU, &[0]), upload(&GPU, &[0, 0]));
    let list = NeighborList::packed(&owned, &offsets, &owned);
    let (three, four) = (upload(&GPU, &[0; 3]), upload(&GPU, &[0; 4]));
    let (good, alias) = (potential.forces(&positions, list, &three), front(&three, 1));
    let bad = [
        potential.forces(&positions, list, &four),
        good.energy(Tally::PerAtom(&four)),
        good.virial(Tally::PerAtom(&four)),
        good.energy(Tally::PerAtom(&alias)),
        good.lanes(0),
        good.lanes(3),
        good.lanes(64),
    ];
    for builder in bad {
        assert_fails!(block_on(builder.build(&GPU)), Error::Gpu(Argument(_)));
    }
}

#[test]
fn bad_parameters_are_explained() {
    const ENTRY: &str = "X X X 2 2 1.8 21 1.2 -0.3 7 0.6 4 0 0";
    let cases: [(&str, &[&str], &str); 6] = [
        (ENTRY, &[], "1 to 256 atom types"),
        (ENTRY, &["X"; 257], "1 to 256 atom types"),
        (ENTRY, &["Y"], "has no element Y"),
        ("", &["X"], "has no element X"),
        ("X X X 2 2 1.8", &["X"], "ends before its lambda"),
        ("X X X 2 -2 1.8 21 1.2 -0.3 7 0.6 4 0", &["X"], "sigma of entry X X X"),
    ];
    for (text, elements, expected) in cases {
        let found = StillingerWeber::parse(text, elements);
        assert!(matches!(&found, Err(Error::Parameters(message)) if message.contains(expected)), "{found:?}");
    }
    for units in ["metal", "real", "lj"] {
        let potential = StillingerWeber::parse(&format!("# UNITS: {units}\n{ENTRY}"), &["X"]).unwrap();
        assert!(potential.warnings().is_empty(), "{units} units were converted");
    }
}

#[test]
fn mirrored_entries_get_a_warning_only_if_they_differ_much() {
    let warnings = |lambda: f64| {
        let entry = |n: usize| {
            let [i, j, k] = [n / 4, n / 2 % 2, n % 2].map(|element| ["X", "Y"][element]);
            format!("{i} {j} {k} 2 2 1.8 {} 1.2 -0.3 7 0.6 4 0 0\n", if n == 1 { lambda } else { 21.0 })
        };
        StillingerWeber::parse(&(0..8).map(entry).collect::<String>(), &["X", "Y"])
            .unwrap()
            .warnings()
            .to_vec()
    };
    assert!(warnings(21.00002).is_empty());
    assert!(warnings(22.0)[0].contains("X X Y and X Y X"));
}
