//! Thermostats, barostats and the other fixes.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, printed};

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn combined_fixes_follow_lammps() {
    let out = Folder::new().run(include_str!("../data/fixes.in"));
    let expected = include_str!("../data/fixes.log");
    for (titles, tolerance) in [
        ("Step", 0.0),
        ("Temp c_across", 0.05),
        ("PotEng Econserve", 1e-3),
        ("Press Pxy", 10.0),
        ("Lx Lz Xy", 5e-5),
    ] {
        for title in titles.split(' ') {
            assert_near(&column(&out, title), &column(expected, title), tolerance, 0.0);
        }
    }
}

/// In a hard quench a link moves far in one step, and with many loops it barely moves. The values are LAMMPS's.
#[test]
fn chains_follow_lammps_in_large_steps_and_in_small() {
    for (fix, temperature, heat) in [
        ("nvt temp 10 10 0.1", 16.568099, 24.11242),
        ("npt temp 1000 1000 0.1 aniso 0 0 1 tloop 200 ploop 200 drag 0.2", 663.21382, 4.8170147),
    ] {
        let out = Folder::new().run(&format!(
            "{CRYSTAL}velocity all create 3000 1\nfix 1 all {fix}\nthermo_style custom step temp ecouple\nrun 200"
        ));
        assert_near(&column(&out, "Temp")[1..], &[temperature], 0.0, 5e-5);
        assert_near(&column(&out, "Ecouple")[1..], &[heat], 1e-3, 0.0);
    }
}

/// The variance of the temperature is 2T² over the degrees of freedom, and `econserve` accounts for the heat.
#[test]
fn stochastic_thermostats_are_canonical_and_keep_count() {
    for bath in ["langevin 900 900 0.02 7 zero yes tally yes", "temp/csvr 900 900 0.01 7"] {
        let script = format!(
            "{CRYSTAL}velocity all create 1800 1\nfix 1 all nve\nfix 2 all {bath}\nrun 500\n\
             thermo_style custom step temp econserve ecouple\nthermo 10\nrun 8000\nprint \"drift $(vcm(all,x))\""
        );
        let out = Folder::new().run(&script);
        let out = &out[out.rfind("Per MPI").unwrap()..];
        let temperatures = column(out, "Temp");
        let squares: Vec<_> = temperatures
            .iter()
            .map(|temperature| (temperature / 900.0 - 1.0).powi(2) * 189.0 / 2.0)
            .collect();
        assert_near(&[mean(&temperatures)], &[900.0], 25.0, 0.0);
        assert_near(&[mean(&squares)], &[1.0], 0.25, 0.0);
        let spread = |title| {
            column(out, title).iter().map(|value| (value - column(out, title)[0]).abs()).fold(0.0, f64::max)
        };
        assert!(
            spread("Econserve") < 0.1 && spread("Ecouple") > 1.0,
            "{bath}: {} {}",
            spread("Econserve"),
            spread("Ecouple")
        );
        assert_near(&printed(out, "drift"), &[0.0], 1e-3, 0.0);
    }
}

/// In a gas with no forces, Berendsen's thermostat takes the temperature to zero as exp(−t/τ). Each step here
/// changes velocities by 1e-8, a sixth of their last bit at most.
#[test]
fn scalings_too_small_for_single_precision_add_up() {
    let script = "units metal\nlattice sc 50\nregion cell block 0 8 0 8 0 8\ncreate_box 1 cell\ncreate_atoms 1 box\nmass 1 28\n\
        pair_style sw\npair_coeff * * Si.sw Si\nvelocity all create 300 1\nfix 1 all nve\nfix 2 all temp/berendsen 0 0 50000\n\
        run 0\nvariable first equal $(temp)\nrun 2000\nprint \"cooled $(1-temp/v_first)\"";
    assert_near(&printed(&Folder::new().run(script), "cooled"), &[2.0 / 50_000.0], 0.0, 0.05);
}

/// A cell that is sheared through several flips, or squeezed until it is thin, has the energy that the same
/// atoms have with lists built from nothing.
#[test]
fn lists_stay_right_in_a_cell_that_changes_far() {
    for change in [
        "xy delta 20 xz delta -17 yz delta 13",
        "x scale 0.6 y scale 2.2",
        "z scale 0.8 remap none",
        "xy delta 30 flip no",
    ] {
        let script = format!(
            "{CRYSTAL}change_box all triclinic\nvelocity all create 3000 1\nfix 1 all nve\nfix 2 all temp/berendsen 3000 3000 0.01\n\
             fix 3 all deform 1 {change} units box\nrun 500\nunfix 3\nrun 0\nprint \"first $(pe) $(pxy/1e5) $(xy)\"\nwrite_data end.data\n\
             clear\nunits metal\nread_data end.data\npair_style sw\npair_coeff * * Si.sw Si\nprint \"second $(pe) $(pxy/1e5) $(xy)\""
        );
        let out = Folder::new().run(&script);
        assert_near(&printed(&out, "first"), &printed(&out, "second"), 1e-3, 0.0);
        if change.starts_with("xy delta 20") {
            assert_near(&printed(&out, "first")[2..], &[20.0 - 2.0 * 10.862], 1e-6, 0.0);
        }
    }
}

/// Atoms that are not integrated follow an affine shear exactly, through every flip.
#[test]
fn a_flip_keeps_unwrapped_positions() {
    let script = format!(
        "{CRYSTAL}change_box all triclinic\ndisplace_atoms all move 0 30 -20 units box\nprint \"before $(xcm(all,x)) $(xcm(all,y)) $(xcm(all,z))\"\n\
         fix 1 all deform 1 xy delta 21.724 yz delta -10.862 units box\nrun 400\nprint \"after $(xcm(all,x)) $(xcm(all,y)) $(xcm(all,z))\""
    );
    let out = Folder::new().run(&script);
    let [x, y, z] = printed(&out, "before")[..] else { panic!() };
    assert_near(&printed(&out, "after"), &[x + 2.0 * y, y - z, z], 1e-5, 0.0);
}

#[test]
fn formulas_give_the_same_on_the_gpu_and_the_host() {
    let script = format!(
        "{CRYSTAL}region ball sphere 1 1 1 0.77\nregion tube cylinder y 0.9 1.1 0.6 0.1 1.4 side out\nregion wedge prism 0.1 1.1 0.1 1.9 0.1 1.9 0.3 0.1 0.2\n\
         region both intersect 2 ball tube\nregion any union 2 both wedge\ngroup odd id 1:64:2\ndisplace_atoms all move 0.01 3.02 0.03\n\
         variable a atom sin(x)*cos(3*y)+sqrt(z)^3-(-2)^type+id%7+exp(-x)*ln(1+y)+atan2(x,z)\n\
         variable b atom rmask(any)+2*gmask(odd)+4*grmask(odd,ball)+ternary(x>5&&!(y<=4),round(z),mass)+yu\n\
         variable c equal swiggle(1,2,0.01)+step\nfix 1 all setforce v_a v_b v_c\nrun 3\n\
         write_dump all custom f.dump fx fy fz v_a v_b v_c modify format float %.9g"
    );
    let folder = Folder::new();
    folder.run(&script);
    let rows: Vec<_> =
        folder.read("f.dump").lines().skip(9).map(|line| crate::numbers(line).unwrap()).collect();
    assert_eq!(rows.len(), 64);
    rows.iter().for_each(|row| assert_near(&row[..3], &row[3..], 2e-4, 2e-5));
}

#[test]
fn fixes_that_cannot_work_say_why() {
    for (lines, cause) in [
        ("fix 1 all nvt temp 300 300 0.1 iso 0 0 1", "does not take a pressure"),
        ("fix 1 all npt temp 300 300 0.1 x 0 0 1 y 1 1 1 couple xy", "coupled axes"),
        ("fix 1 all nph iso 0 0 1 dilate part", "no group `part`"),
        ("fix 1 all nph tri 0 0 1\nrun 1", "needs a triclinic box"),
        (
            "fix 1 all nph iso 0 0 1\nfix 2 all deform 1 x erate 1\nrun 1",
            "fixes 1 and 2 both change the box's x",
        ),
        ("fix 1 all deform 1 x erate -100\nrun 20", "by the run's end, the box has no length along x"),
        ("fix 1 all temp/rescale 1 300 300 0 1\nrun 5", "velocities that are all zero"),
        ("fix 1 all press/berendsen iso 1e5 1e5 0.01\nrun 5", "raise its `modulus`"),
        (
            "variable T equal 10-step\nfix 1 all langevin v_T 0 1 1\nrun 20",
            "at step 11, a thermostat's temperature is negative",
        ),
        ("variable r atom random(0,1,1)\nfix 1 all addforce v_r 0 0\nrun 1", "depends on chance"),
        ("variable r atom 1/(x-x)\nfix 1 all addforce v_r 0 0\nrun 1", "out of range"),
    ] {
        assert_has(&Folder::new().refuse(&format!("{CRYSTAL}{lines}")), &[cause]);
    }
}

#[test]
fn the_skin_follows_the_timestep_and_changes_no_bit() {
    let run = |runs: &str| {
        let folder = Folder::new();
        let start =
            "replicate 5 5 6 \n velocity all create 900 1 \n fix move all npt temp 900 900 0.1 iso 0 0 1";
        let out =
            folder.run(&format!("{CRYSTAL} {start} \n run 2 \n timestep 0.004 \n {runs} \n write_data end"));
        let skins = out.lines().filter_map(|line| line.strip_prefix("  with a skin of ")?.split(',').next());
        (skins.map(|skin| skin.parse().unwrap()).collect::<Vec<f64>>(), folder.read("end"))
    };
    let ((skins, whole), (_, afresh)) = (run("run 10"), run("run 5 \n group spare id 1 \n run 5"));
    assert!(skins[1] > 1.25 * skins[0] && whole == afresh, "{skins:?}");
}

/// A position word is 2.3e-6 Å along this box, and the slowest grip moves 1/400 of one in a step.
#[test]
fn a_slow_grip_in_a_long_box_moves_at_its_speed() {
    for speed in [3e-3, -4e-4, 6e-6] {
        let out = Folder::new().run(&format!(
            "{CRYSTAL}change_box all x final 0 10000 units box \n fix 1 all nve \n fix 2 all setforce 0 0 0
            velocity all set {speed} 0 0 units box \n run 1 \n variable from equal $(xcm(all,x)) \n run 2000
            print \"speed $((xcm(all,x)-v_from)/2)\""
        ));
        assert_near(&printed(&out, "speed"), &[speed], 1e-7, 1e-6);
    }
}

/// Without noise, what the bath takes in a run is what the atoms lose in it.
#[test]
fn the_langevin_tally_starts_with_each_run_unless_that_goes_on_from_an_earlier_start() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}velocity all create 900 1 \n fix 1 all nve \n fix bath all langevin 0 0 0.5 7 tally yes
        thermo_style custom step etotal f_bath \n run 100 \n run 100 \n run 100 start 100 stop 300
        minimize 0 0 1 10"
    ));
    let energies = column(&out, "TotEng");
    let lost = [(0, 0), (0, 1), (2, 2), (2, 3), (2, 4), (2, 5), (6, 6), (7, 7)]
        .map(|(from, to)| energies[from] - energies[to]);
    assert!(lost[1] > 1.0);
    assert_near(&column(&out, "f_bath"), &lost, 0.02, 0.0);
}

#[test]
fn a_barostat_needs_atoms() {
    let empty = CRYSTAL.replace("create_atoms 1 box", "");
    let error = Folder::new().refuse(&format!("{empty}fix 1 all npt temp 300 300 0.1 iso 0 0 1 \n run 2"));
    assert_has(&error, &["a box without atoms"]);
}

#[test]
fn a_box_may_be_empty_for_a_run() {
    for (boundary, fix) in
        [("p p p", "nvt temp 300 300 0.1"), ("p p s", "nve"), ("f m p", "langevin 9 9 1 1")]
    {
        let folder = Folder::new();
        let out = folder.run(&format!(
            "boundary {boundary}\n{}fix 1 all {fix} \n dump 1 all atom 5 a.dump \n thermo_style custom step atoms pe ke press
            run 5 \n minimize 0 1e-3 5 5 \n unfix 1 \n undump 1 \n create_atoms 1 single 1 1 1 \n run 2",
            CRYSTAL.replace("create_atoms 1 box", "")
        ));
        assert_eq!(column(&out, "Step")[..2], [0.0, 5.0]);
        assert_eq!(column(&out, "Atoms").last(), Some(&1.0));
        assert!(
            ["PotEng", "KinEng", "Press"]
                .iter()
                .flat_map(|title| column(&out, title))
                .all(|value| value == 0.0)
        );
        assert_has(&folder.read("a.dump"), &["5\nITEM: NUMBER OF ATOMS\n0\n"]);
    }
}
