//! Every variant of the force kernels against the `f64` potential.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use proptest::prelude::*;

use crate::driver::Driver;
use crate::evaluator::Tuning;
use crate::gpu::Gpu;
use crate::measure::Sample;
use crate::ops::Lanes;
use crate::potential::terms::Share;
use crate::potential::{Potential, STYLES};
use crate::system::{Face, System};
use crate::testing::evaluate;
use crate::testing::{
    EVERYTHING, FACTORED, SILICON, alloy, crystal, data_files, every_potential, factored, heated, layered,
    nve, potential_of, prefers_z, read_sw, run, seeded, sheared, silicon, watch,
};

/// The promised error of forces in eV/Å, as the root mean square over components.
const FORCE_ERROR: f64 = 1e-5;

fn sample(gpu: &Gpu, driver: &mut Driver) -> Sample {
    watch(gpu, driver, 0, 1, EVERYTHING).unwrap().1.remove(0)
}

/// Returns the error of the atoms' forces.
fn check_forces(system: &System, shares: &[Share]) -> f64 {
    let squares: f64 =
        system.atoms.iter().zip(shares).map(|(atom, share)| atom.force.distance_squared(share.force)).sum();
    let error = (squares / (3 * shares.len()) as f64).sqrt();
    assert!(error < FORCE_ERROR, "the forces are off by {error:e}");
    error
}

/// Checks all that the GPU gives, and returns the error of the forces.
fn check(gpu: &Gpu, driver: &mut Driver, potential: &Arc<dyn Potential>) -> f64 {
    let sample = sample(gpu, driver);
    let system = sample.system.as_ref().unwrap();
    let (shares, count) = (evaluate(potential, system), system.atoms.len() as f64);
    let error = check_forces(system, &shares);

    let near = |what: &str, ours: f64, exact: f64, tolerance: f64| {
        assert!((ours - exact).abs() < tolerance, "{what}: {ours} for {exact}")
    };
    near(
        "energy",
        sample.totals.energy / count,
        shares.iter().map(|share| share.energy).sum::<f64>() / count,
        3e-6,
    );
    for (index, share) in shares.iter().enumerate() {
        near("an atom's energy", sample.energies[index], share.energy, 1e-5);
    }
    for component in 0..6 {
        let total: f64 = shares.iter().map(|share| share.virial[component]).sum();
        near("virial", sample.totals.virial[component] / count, total / count, 2e-5);
        for (index, share) in shares.iter().enumerate() {
            near("an atom's virial", sample.virials[index][component], share.virial[component], 1e-4);
        }
    }
    for (ours, share) in sample.centroids.iter().zip(&shares) {
        ours.iter()
            .zip(share.centroid)
            .for_each(|(&ours, exact)| near("a virial about centroids", ours, exact, 1e-4));
    }
    error
}

fn bulk() -> System {
    layered(crystal([3, 3, 2], Default::default(), 0.2, 7))
}

fn thin_and_tilted() -> System {
    layered(sheared(crystal([1, 3, 1], Default::default(), 0.15, 8), DVec3::new(0.9, -0.5, 0.7)))
}

fn fractional_exponents() -> Arc<dyn Potential> {
    read_sw(&SILICON.replace("4  0  0", "4.5  0.25  0"), ["Si", "Si"]).unwrap().0
}

fn check_variants(gpu: &Gpu, potential: &Arc<dyn Potential>, fast_path: bool, lanes: &[u32]) {
    for system in [bulk(), thin_and_tilted()] {
        for &lanes in lanes {
            let mut driver = nve(system.clone(), potential.clone());
            driver.set_tuning(Tuning { lanes: Some(Lanes(lanes)), ..Tuning::default() });
            if !fast_path {
                driver.forgo_fast_path();
            }
            check(gpu, &mut driver, potential);
        }
    }
}

#[test]
fn one_type_by_moments() {
    check_variants(&Gpu::for_tests(), &silicon(), true, &[1, 2, 32]);
}

#[test]
fn two_elements_by_moments() {
    check_variants(&Gpu::for_tests(), &factored(), true, &[1, 4]);
}

#[test]
fn moments_serve_only_parameters_that_factorise() {
    let is_fast = |text: &str, names| read_sw(text, names).unwrap().0.walks()[0].fast_path.is_some();
    assert!(is_fast(FACTORED, ["X", "Y"]) && is_fast(include_str!("../../examples/GaN.sw"), ["Ga", "N"]));
    for (old, new) in [
        ("0    20 0 ", "0    20.0001 0 "),
        ("30 0    -0.20", "30 0    -0.21"),
        ("25 1.10 -0.20", "25 1.15 -0.20"),
        ("25 1.10 -0.20", "26 1.10 -0.20"),
    ] {
        assert!(!is_fast(&FACTORED.replace(old, new), ["X", "Y"]), "{new}");
    }
}

#[test]
fn triplets_stand_in_where_the_moments_fit_no_binding() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 460_000, ..Default::default() };
    let mut driver = nve(crystal([11; 3], Default::default(), 0.1, 3), silicon());
    run(&Gpu::for_tests_with(wgpu::Features::empty(), limits), &mut driver, 0);
    check_forces(driver.system(), &evaluate(&silicon(), driver.system()));
}

#[test]
fn one_type_by_triplets() {
    check_variants(&Gpu::for_tests(), &silicon(), false, &[1]);
}

#[test]
fn one_type_with_fractional_exponents() {
    check_variants(&Gpu::for_tests(), &fractional_exponents(), true, &[1]);
    check_variants(&Gpu::for_tests(), &fractional_exponents(), false, &[1]);
}

/// Kernels take long to compile on a CPU, so the styles whose kernels another has share out its cases.
#[test]
fn every_potential_with_two_elements() {
    for (name, potential) in every_potential() {
        println!("{name}");
        let cases = [(bulk(), 1), (thin_and_tilted(), 8), (bulk(), 8), (thin_and_tilted(), 1)];
        let wanted = match name {
            "airebo" | "born" | "snap" | "lj/expand" | "soft" | "tersoff/mod" | "zbl" => 0..1,
            "airebo/morse" | "buck" | "lj/smooth/linear" | "tersoff/mod/c" | "zero" | "pace" => 1..2,
            "rebo" | "nep" => 2..3,
            "adp" | "eam/he" | "edip" | "kolmogorov/crespi/z" | "meam/spline" | "table" | "vashishta" => 0..2,
            _ => 0..4,
        };
        for (system, lanes) in &cases[wanted] {
            let mut driver = nve(system.clone(), potential.clone());
            driver.set_tuning(Tuning { lanes: Some(Lanes(*lanes)), ..Tuning::default() });
            check(&Gpu::for_tests(), &mut driver, &potential);
        }
    }
}

/// A table that the GPU thins beyond a kink at 1.5 Å.
fn fine_table() -> String {
    let fading = |r: f64| (4.4 - r).max(0.0).powi(5) / 40.0;
    let functions: [&dyn Fn(f64) -> f64; 3] =
        [&|x| x * (0.3 * x - 2.0), &|r| 0.2 * fading(r), &|r| 0.4 * fading(r) + (1.5 - r).max(0.0)];
    let values = functions
        .iter()
        .flat_map(|function| (0..9001).map(move |point| format!("{}\n", function(f64::from(point) * 5e-4))));
    "\n\n\n1 X\n9001 5e-4 9001 5e-4 4.4\n14 28\n".to_owned() + &values.collect::<String>()
}

#[test]
fn every_family_with_one_element() {
    for commands in [
        "pair_style eam/alloy \n pair_coeff * * alloy.eam.alloy Z Z",
        "pair_style eam/alloy \n pair_coeff * * fine.eam.alloy X X",
        "pair_style sw/mod \n pair_coeff * * Si.sw Si Si",
        "pair_style tersoff \n pair_coeff * * Si.tersoff Si Si",
        "pair_style tersoff \n pair_coeff * * SiC.tersoff Si Si",
    ] {
        println!("{commands}");
        check_variants(
            &Gpu::for_tests(),
            &potential_of(commands, &data_files().with("fine.eam.alloy", fine_table())).unwrap(),
            true,
            &[1],
        );
    }
}

/// The order of a bond whose only neighbour is about to leave the shell has an infinite slope, and that of one with a much
/// shorter neighbour has an x past any fixed-point range.
#[test]
fn tersoff_at_the_extremes_of_its_bond_order() {
    for (file, [first, second]) in
        [("SiC", [2.3, 2.9999]), ("SiC", [2.3, 2.99]), ("Si", [3.1, 1.0]), ("Si", [2.3, 3.1999])]
    {
        let commands = format!("pair_style tersoff \n pair_coeff * * {file}.tersoff Si Si");
        let potential = potential_of(&commands, &data_files()).unwrap();
        let mut system = crystal([1; 3], [[Face::Shrink; 2]; 3], 0.0, 1);
        system.atoms.truncate(3);
        let places = [DVec3::ZERO, first * DVec3::X, second * DVec3::new(-0.8, 0.6, 0.0)];
        system.atoms.iter_mut().zip(places).for_each(|(atom, place)| atom.position = place);
        let ours = sample(&Gpu::for_tests(), &mut nve(system.clone(), potential.clone())).system.unwrap();
        for (atom, share) in ours.atoms.iter().zip(evaluate(&potential, &system)) {
            assert!(
                atom.force.distance(share.force) < 2e-5 * share.force.length().max(1.0),
                "{} for {}",
                atom.force,
                share.force
            );
        }
    }
}

/// Each has some 400 weak bonds, to its own images and to those of the others, whose roundings do not cancel.
#[test]
fn a_few_atoms_with_a_long_cutoff() {
    let potential = potential_of("pair_style lj/cut 12.5 \n pair_coeff * * 0.01 2.2", &data_files()).unwrap();
    for atoms in [1, 2, 8] {
        let mut system = crystal([1; 3], Default::default(), 0.1, 5);
        system.atoms.truncate(atoms);
        let scale = (atoms as f64 / 8.0).cbrt();
        system.cell.hi *= scale;
        system.atoms.iter_mut().for_each(|atom| atom.position *= scale);
        check(&Gpu::for_tests(), &mut nve(system, potential.clone()), &potential);
    }
}

/// A neighbour's word has no room for so many elements, nor have registers for their sums.
#[test]
fn a_nep_model_of_89_elements() {
    let names = include_str!("../io/atomic_weights.txt").lines().filter(|line| !line.starts_with('#'));
    let names: Vec<_> =
        names.flat_map(str::split_whitespace).filter_map(|entry| entry.split('=').next()).take(89).collect();
    let (count, mut random) = (names.len(), crate::system::ParkMiller::new(5));
    // Two neurons and four descriptors, from two functions of each kind and two basis functions.
    let numbers = (0..count * 2 * 6 + 1 + 8 * count * count + 4)
        .map(|_| format!("{}\n", 0.6 * random.centred_cube().x));
    let header = format!(
        "nep4_zbl {count} {}\nzbl 0.5 1\ncutoff 4.5 4 9 9\nn_max 1 1\nbasis_size 1 1\nl_max 1 0 0\nANN 2 0\n",
        names.join(" ")
    );
    let files = data_files().with("many.nep", header + &numbers.collect::<String>());
    let potential =
        crate::testing::potential_for_types("pair_style nep many.nep \n pair_coeff * *", &files, count)
            .unwrap();
    let mut system = bulk();
    system.masses = vec![28.0; count];
    system.atoms.iter_mut().for_each(|atom| atom.kind = atom.id * 7 % 89);
    check(&Gpu::for_tests(), &mut nve(system, potential.clone()), &potential);
}

#[test]
fn two_types_with_whole_exponents() {
    let potential = read_sw(&crate::testing::ALLOY.replace("4.6 0.4", "4 0"), ["X", "Y"]).unwrap().0;
    check_variants(&Gpu::for_tests(), &potential, false, &[1]);
}

#[test]
fn lanes_combined_by_subgroups() {
    let gpu = Gpu::for_tests_with(wgpu::Features::SUBGROUP, wgpu::Limits::default());
    check_variants(&gpu, &silicon(), true, &[8]);
    check_variants(&gpu, &alloy(), false, &[4]);
}

#[test]
fn hot_crystal_and_liquid() {
    let gpu = Gpu::for_tests();
    for (name, temperature, steps) in [("hot crystal", 3000.0, 200), ("liquid", 9000.0, 1500)] {
        let mut driver = nve(heated(crystal([5; 3], Default::default(), 0.0, 1), temperature), silicon());
        run(&gpu, &mut driver, steps);
        println!("{name}: force error {:.2e} eV/Å rms", check(&gpu, &mut driver, &silicon()));
    }
}

/// Whichever step the lists were built on, and however the atoms have been sorted, no pair is missing.
#[test]
fn lists_stay_complete_in_an_evaporating_slab() {
    let gpu = Gpu::for_tests();
    let boundary = [[Face::Periodic; 2], [Face::Periodic; 2], [Face::Shrink; 2]];
    let mut driver = nve(heated(crystal([3, 3, 1], boundary, 0.0, 1), 30_000.0), silicon());
    for steps in [1, 7, 30, 111, 250, 400] {
        run(&gpu, &mut driver, steps);
        check(&gpu, &mut driver, &silicon());
    }
    assert!(driver.system().cell.lengths().z > 60.0, "the slab has not outgrown its first frame");
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn any_cell_and_boundary(seed in 1..1_000_000u32, cells in [2..5i32, 2..4, 2..4], free in any::<[bool; 3]>(), shear in prop::array::uniform3(-0.1..0.1f64), skin in 0.1..1.2f64) {
        let boundary = free.map(|free| [if free { Face::Shrink } else { Face::Periodic }; 2]);
        let system = sheared(crystal(cells, boundary, 0.15, seed), DVec3::from(shear) * 10.0);
        let mut driver = nve(system, silicon());
        driver.set_tuning(Tuning { skin: Some(skin), ..Tuning::default() });
        check(&Gpu::for_tests(), &mut driver, &silicon());
    }

    #[test]
    fn moving_turning_and_renumbering(seed in 1..1_000_000u32, turn in prop::array::uniform3(-3.0..3.0f64), shift in prop::array::uniform3(-5e3..5e3f64), style in 0..=STYLES.len()) {
        let (gpu, potential) = (Gpu::for_tests(), every_potential().get(style).filter(|(name, _)| !prefers_z(name)).map_or(silicon(), |(_, potential)| potential.clone()));
        let forces = |system: System| -> Vec<DVec3> {
            sample(&gpu, &mut nve(system, potential.clone())).system.unwrap().atoms.iter().map(|atom| atom.force).collect()
        };
        let mut system = crystal([2; 3], [[Face::Shrink; 2]; 3], 0.2, seed);
        let before = forces(system.clone());

        system.atoms.reverse();
        system.atoms.iter_mut().zip(1..).for_each(|(atom, id)| atom.id = id);
        prop_assert!(forces(system.clone()).iter().rev().eq(&before), "the order of atoms changed some bits");

        let rotation = DQuat::from_scaled_axis(turn.into());
        system.atoms.iter_mut().for_each(|atom| atom.position = rotation * atom.position + DVec3::from(shift));
        for (after, &before) in forces(system).iter().rev().zip(&before) {
            prop_assert!(after.abs_diff_eq(rotation * before, 5e-5), "{after} from {before}");
        }
    }
}
