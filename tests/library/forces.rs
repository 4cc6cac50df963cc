//! Stillinger-Weber on a caller's list.

use moissan::forces::{NeighborList, Tally, Totals};
use moissan::ops::from_fixed;
use proptest::prelude::*;

use crate::oracle::{Model, SILICON, point};
use crate::*;

const ALLOY: Model = Model { elements: &[2, 0, 1, 0], ..SILICON };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Want {
    Off,
    Total,
    PerAtom,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Packed,
    Rows,
    Interleaved,
}

#[derive(Clone, Copy, Debug)]
struct Setup {
    model: Model,
    energy: Want,
    virial: Want,
    lanes: u32,
    layout: Layout,
}

const PLAIN: Setup =
    Setup { model: SILICON, energy: Want::Total, virial: Want::Total, lanes: 1, layout: Layout::Packed };
const PER_ATOM: Setup = Setup { energy: Want::PerAtom, virial: Want::PerAtom, ..PLAIN };

struct Atoms {
    positions: Vec<[f32; 4]>,
    owned: Vec<u32>,
    rows: Vec<Vec<u32>>,
}

impl Atoms {
    /// A shaken cubic grid with random types. About a third are ghosts, and the owned are in no order.
    fn cluster(count: usize, spacing: f32, types: usize, seed: u64) -> Self {
        let side = (count as f32).cbrt().ceil() as usize;
        let position = |i: usize| {
            let place = [i % side, i / side % side, i / side / side];
            let [x, y, z] =
                [0, 1, 2].map(|axis| spacing * (place[axis] as f32 + 0.12 * uniform(seed, 3 * i + axis)));
            [x, y, z, (noise(!seed, i) % types as u64) as f32]
        };
        let mut owned: Vec<_> =
            (0..count as u32).filter(|&i| !noise(seed ^ 1, i as usize).is_multiple_of(3)).collect();
        owned.sort_by_key(|&i| noise(seed ^ 2, i as usize));
        Self { positions: (0..count).map(position).collect(), owned, rows: Vec::new() }.listed(4.8, seed)
    }

    /// With rows in no order, and with noise in the top two bits of their entries.
    fn listed(mut self, reach: f64, seed: u64) -> Self {
        let at = |atom: u32| point(self.positions[atom as usize]);
        let row = |&i: &u32| {
            let near = (0..self.positions.len() as u32).filter(|&j| j != i && at(i).distance(at(j)) < reach);
            let mut row: Vec<_> = near.map(|j| j | (noise(seed, (i + j) as usize) as u32) << 30).collect();
            row.sort_by_key(|&entry| noise(seed, entry as usize));
            row
        };
        self.rows = self.owned.iter().map(row).collect();
        self
    }
}

/// Ten planes (force, energy and virial) and the totals, after `repeats` evaluations.
fn evaluate(gpu: &Gpu, setup: Setup, atoms: &Atoms, repeats: usize) -> (Vec<i64>, Totals) {
    let Atoms { positions, owned, rows } = atoms;
    let room = rows.iter().map(Vec::len).max().unwrap_or(0);
    let steps = match setup.layout {
        Layout::Packed => None,
        Layout::Rows => Some((room + 1, 1)),
        Layout::Interleaved => Some((1, rows.len() + 3)),
    };
    let mut extents: Vec<_> = rows.iter().map(|row| row.len() as u32).collect();
    let mut entries = rows.concat();
    if let Some((row_step, entry_step)) = steps {
        entries = vec![u32::MAX; (room + 1) * (rows.len() + 3)];
        for (i, row) in rows.iter().enumerate() {
            row.iter().enumerate().for_each(|(k, &entry)| entries[i * row_step + k * entry_step] = entry);
        }
    } else {
        extents.insert(0, 0);
        (1..extents.len()).for_each(|i| extents[i] += extents[i - 1]);
    }
    let [owned, extents, entries] = [owned, &extents, &entries].map(|words| upload(gpu, words));
    let list = steps.map_or(NeighborList::packed(&owned, &extents, &entries), |(row_step, entry_step)| {
        NeighborList::padded(&owned, &extents, &entries, row_step as u32, entry_step as u32)
    });

    let guarded = [3, 1, 6].map(|planes| upload(gpu, &vec![0i64; planes * positions.len() + 1]));
    let [sums, energies, virials] = guarded.each_ref().map(|whole| front(whole, whole.len() - 1));
    let tally = |want, buffer| [Tally::Off, Tally::Total, Tally::PerAtom(buffer)][want as usize];
    let (potential, positions) = (setup.model.parse(), upload(gpu, positions));
    let builder = potential.forces(&positions, list, &sums).lanes(setup.lanes);
    let builder = builder.energy(tally(setup.energy, &energies)).virial(tally(setup.virial, &virials));
    let forces = block_on(builder.build(gpu)).unwrap();
    run(gpu, &std::iter::repeat_n(forces.dispatch().clone(), repeats).collect());
    let totals = block_on(forces.check(gpu)).unwrap();
    let planes = guarded.iter().flat_map(|whole| {
        let mut numbers = download(gpu, whole);
        assert_eq!(numbers.pop(), Some(0), "the guard");
        numbers
    });
    (planes.collect(), totals)
}

fn check(gpu: &Gpu, setup: Setup, atoms: &Atoms) {
    let expected = setup.model.shares(&atoms.positions, &atoms.owned);
    let (planes, totals) = evaluate(gpu, setup, atoms, 1);
    let count = expected.len();
    for plane in 0..10 {
        let (want, total) = match plane {
            0..3 => (Want::PerAtom, None),
            3 => (setup.energy, totals.energy),
            _ => (setup.virial, totals.virial.map(|virial| virial[plane - 4])),
        };
        // In eV and Å: 1e-5 of the largest value, or of 1.
        let tolerance = 1e-5 * expected.iter().map(|share| share[plane].abs()).fold(1.0, f64::max);
        for (atom, share) in expected.iter().enumerate() {
            let found = from_fixed(planes[plane * count + atom]);
            let good =
                if want == Want::PerAtom { (found - share[plane]).abs() < tolerance } else { found == 0.0 };
            assert!(good, "plane {plane} of atom {atom} is {found}, not {}: {setup:?}", share[plane]);
        }
        assert_eq!(total.is_some(), want == Want::Total);
        let sum: f64 = expected.iter().map(|share| share[plane]).sum();
        let good = total.is_none_or(|total| (total - sum).abs() <= tolerance * (count as f64).sqrt());
        assert!(good, "total {plane} is {total:?}, not {sum}: {setup:?}");
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn matches_the_formula(count in 1usize..260, spacing in 2.3f32..3.2, layout in 0usize..3, seed: u64) {
        let layout = [Layout::Packed, Layout::Rows, Layout::Interleaved][layout];
        check(&GPU, Setup { layout, ..PLAIN }, &Atoms::cluster(count, spacing, 1, seed));
        check(&GPU, Setup { layout, model: ALLOY, lanes: 4, ..PER_ATOM }, &Atoms::cluster(count, spacing, 4, seed));
    }
}

#[test]
fn energy_and_virial_are_chosen_independently() {
    let atoms = Atoms::cluster(70, 2.5, 1, 1);
    for energy in [Want::Off, Want::Total, Want::PerAtom] {
        for virial in [Want::Off, Want::Total, Want::PerAtom] {
            check(&GPU, Setup { energy, virial, ..PLAIN }, &atoms);
        }
    }
}

#[test]
fn other_exponents_and_a_shortened_cutoff() {
    let one = Model { elements: &[1, 1], p: 4.7, q: 0.6, tol: 0.5 };
    check(&GPU, Setup { model: one, ..PLAIN }, &Atoms::cluster(90, 2.4, 2, 2));
    let several = Model { p: 5.0, q: 1.0, tol: 0.001, ..ALLOY };
    check(&GPU, Setup { model: several, ..PLAIN }, &Atoms::cluster(90, 2.4, 4, 3));
}

#[test]
fn any_number_of_lanes_with_or_without_subgroups() {
    let with_features = block_on(Gpu::new(&Default::default())).unwrap();
    let atoms = Atoms::cluster(75, 2.4, 4, 4);
    for lanes in [2, 4, 8, 16, 32] {
        for gpu in [&*GPU, &with_features] {
            check(gpu, Setup { model: ALLOY, lanes, ..PLAIN }, &atoms);
        }
    }
}

#[test]
fn the_bits_do_not_depend_on_the_lists_order_or_skin() {
    let setup = Setup { model: ALLOY, lanes: 4, ..PER_ATOM };
    let atoms = Atoms::cluster(150, 2.5, 4, 5);
    let first = evaluate(&GPU, setup, &atoms, 1);
    assert!(first == evaluate(&GPU, setup, &atoms.listed(7.0, 6), 1));
}

#[test]
fn buffers_are_added_to_and_totals_are_replaced() {
    let atoms = Atoms::cluster(40, 2.5, 1, 7);
    let (once, totals) = evaluate(&GPU, PLAIN, &atoms, 1);
    assert_eq!(evaluate(&GPU, PLAIN, &atoms, 3), (once.iter().map(|number| 3 * number).collect(), totals));
}

#[test]
fn no_atoms_give_nothing() {
    check(&GPU, PLAIN, &Atoms { positions: Vec::new(), owned: Vec::new(), rows: Vec::new() });
}

#[test]
fn the_most_bonds_and_the_longest_row() {
    // A shell, whose atoms are all ghosts, round one owned atom.
    let shell = (0..16_384).map(|i| {
        let direction = glam::Vec3::from_array([0, 1, 2].map(|axis| uniform(8, 3 * i + axis))).normalize();
        (direction * if i % 81 == 0 && i < 81 * 200 { 3.1 } else { 9.0 }).extend(0.0).to_array()
    });
    let positions = [[0.0; 4]].into_iter().chain(shell).collect();
    let atoms = Atoms { positions, owned: vec![0], rows: vec![(1..=16_384).collect()] };
    check(&GPU, PER_ATOM, &atoms);
    check(&GPU, PLAIN, &atoms);
}

#[test]
fn past_65535_workgroups() {
    // With 32 lanes a workgroup has four atoms. They are in pairs, and only some pairs are listed.
    const COUNT: usize = 4 * 65_536 + 6;
    let listed = |atom: usize| (atom / 2).is_multiple_of(997) || atom >= COUNT - 2;
    let atoms = Atoms {
        positions: (0..COUNT).map(|i| [2.5 * (i % 2) as f32, 8.0 * (i / 2) as f32, 0.0, 0.0]).collect(),
        owned: (0..COUNT as u32).collect(),
        rows: (0..COUNT).map(|i| if listed(i) { vec![i as u32 ^ 1] } else { Vec::new() }).collect(),
    };
    let pair = SILICON.shares(&atoms.positions[..2], &[0, 1]);
    let (planes, totals) = evaluate(&GPU, Setup { lanes: 32, virial: Want::Off, ..PLAIN }, &atoms, 1);
    for (atom, &force) in planes[..COUNT].iter().enumerate() {
        let expected = if listed(atom) { pair[atom % 2][0] } else { 0.0 };
        assert!((from_fixed(force) - expected).abs() < 1e-5, "atom {atom}");
    }
    let each = totals.energy.unwrap() / (0..COUNT).filter(|&atom| listed(atom)).count() as f64;
    assert!((each - pair[0][3]).abs() < 1e-5, "{each}");
}
