//! The minimisers.

use crate::checkpoints::POTENTIAL;
use crate::{CRYSTAL, Folder, assert_has, assert_near, column, numbers, printed};

fn rattled() -> String {
    format!(
        "{CRYSTAL}change_box all x scale $(5.4309497784/5.431) y scale $(5.4309497784/5.431) z scale $(5.4309497784/5.431) remap\ndisplace_atoms all random 0.1 0.1 0.1 1 units box\n"
    )
}

/// The perfect crystal has −2ε for each atom, to the nine digits of the paper's constants.
#[test]
fn each_style_reaches_the_crystal_in_double_precision() {
    for style in ["cg", "sd", "fire", "quickmin"] {
        let out = Folder::new().run(&format!(
            "{}min_style {style}\nminimize 0 1e-9 5000 50000\nprint \"end $(pe/atoms) $(fnorm)\"",
            rattled()
        ));
        assert_has(&out, &["Stopping criterion = force tolerance"]);
        assert_near(&printed(&out, "end"), &[-2.0 * 2.1683, 0.0], 1e-8, 0.0);
        assert_eq!(
            printed(&out, "  Evaluations on the GPU, in double precision =")[0],
            0.0,
            "64 atoms stay on the host"
        );
    }
}

#[test]
fn the_reason_for_stopping_is_the_true_one() {
    for (arguments, reason) in [
        ("0 1e-9 3 1000", "max iterations"),
        ("0 1e-9 1000 5", "max force evaluations"),
        ("1e-6 1e-9 1000 1000", "energy tolerance"),
        ("0 1e-30 10000 100000", "linesearch alpha is zero"),
    ] {
        assert_has(
            &Folder::new().run(&format!("{}minimize {arguments}", rattled())),
            &[&format!("Stopping criterion = {reason}\n")],
        );
    }
}

#[test]
fn box_relax_reaches_a_stress_that_is_not_hydrostatic() {
    let script = format!(
        "{CRYSTAL}change_box all triclinic\nfix 1 all box/relax x 20000 y 0 z -10000 xy 5000 vmax 0.01 nreset 5\n\
         minimize 0 1e-9 1000 10000\nminimize 0 1e-9 1000 10000\nprint \"stress $(pxx) $(pyy) $(pzz) $(pxy)\""
    );
    assert_near(
        &printed(&Folder::new().run(&script), "stress"),
        &[20_000.0, 0.0, -10_000.0, 5000.0],
        1.0,
        0.0,
    );
}

#[test]
fn a_load_is_balanced_by_the_atoms_that_are_held() {
    let script = format!(
        "{CRYSTAL}group held id 1:4\ngroup pulled id 61:64\nfix hold held setforce 0 0 0\nfix pull pulled addforce 0.1 0 -0.2\n\
         minimize 0 1e-9 1000 10000\nprint \"reaction $(f_hold[1]) $(f_hold[2]) $(f_hold[3])\""
    );
    assert_near(&printed(&Folder::new().run(&script), "reaction"), &[0.4, 0.0, -0.8], 1e-7, 0.0);
}

/// As in LAMMPS, a minimum gets a frame and a checkpoint whatever their intervals, and each iteration counts as a step's time.
#[test]
fn a_minimum_is_written_out() {
    let folder = Folder::new();
    let script = "fix 1 all nve\nrun 20\nthermo 1\ndump 1 all atom 1000 a.dump\nrestart 1000 saved\nminimize 0 1e-4 500 5000\nprint \"end $(step) $(time)\"";
    let out = folder.run(&format!("{}{script}", rattled()));
    let [step, time] = printed(&out, "end")[..] else { panic!() };
    assert_near(&[time], &[0.001 * step], 1e-12, 0.0);
    assert!(folder.read("a.dump").starts_with(&format!("ITEM: TIMESTEP\n{step}\n")));
    assert!(folder.path().join(format!("saved.{step}")).exists());
    assert!(column(&out, "Step").into_iter().skip(2).eq((20..=step as u32).map(f64::from)));
}

#[test]
fn a_box_that_collapses_is_an_error() {
    assert_has(
        &Folder::new()
            .refuse(&format!("{CRYSTAL}fix 1 all box/relax iso 1e9 vmax 2\nminimize 0 1e-4 50 500")),
        &["the box has no length"],
    );
}

/// The energies are from LAMMPS.
#[test]
fn the_summary_is_for_each_atom_where_thermo_output_is() {
    let out = Folder::new().run(
        "lattice fcc 0.8442 \n region cell block 0 4 0 4 0 4 \n create_box 1 cell \n create_atoms 1 box \n mass 1 1
        pair_style lj/cut 2.5 \n pair_coeff 1 1 1 1 \n set atom 1 x 0.1 \n minimize 0 1e-6 100 1000",
    );
    let energies = out.lines().skip_while(|line| !line.contains("Energy initial")).find_map(numbers).unwrap();
    assert_near(&energies[..1], &[-6.772008214], 1e-9, 0.0);
    assert_near(&energies[2..], &[-6.773368053], 1e-9, 0.0);
}

/// The atoms are the same in each, so each difference is rounding.
#[test]
fn run_0_and_both_ends_of_a_minimisation_have_one_energy() {
    for (style, coefficients) in
        [("sw", "Si.sw Si"), ("eam/alloy", "Cu.eam.alloy Cu"), ("lj/cut 6", "0.1 2.1")]
    {
        let out = Folder::new().run(&format!(
            "{}pair_style {style} \n pair_coeff * * {coefficients} \n thermo_style custom step pe \n thermo_modify format float %.17g
            run 0 \n minimize 0 0 3 100 \n group spare id 1 \n run 0 \n fix 1 all nve \n run 5 \n run 0 \n minimize 0 1e9 1 1
            print \"unmoved $(pe:%.17g)\"",
            rattled()
        ));
        let [before, first, last, after, _, _, moved, again, ..] = column(&out, "PotEng")[..] else {
            panic!("{out}")
        };
        assert!(last < first);
        let unmoved = printed(&out, "unmoved")[0];
        assert_near(&[before, after, moved, moved], &[first, last, again, unmoved], 64e-12, 0.0);
    }
}

/// The pressure is of the box as it is at the end, which is thicker than it was.
#[test]
fn box_relax_brings_a_shrink_wrapped_slab_to_its_stress() {
    let out = Folder::new().run(&format!(
        "boundary p p s\n{CRYSTAL}fix 1 all box/relax x 15000 y 15000 nreset 10 \n minimize 0 1e-8 5000 50000
        run 0 \n print \"stress $((pxx+pyy)/2)\""
    ));
    assert_near(&printed(&out, "stress"), &[15_000.0], 15.0, 0.0);
}

/// The times are from LAMMPS.
#[test]
fn iterations_count_as_time_until_the_next_run() {
    let relax = "minimize 0 0 5 1000";
    let stages = [
        ("run 10", 0.01),
        (relax, 0.015),
        (relax, 0.02),
        ("run 0", 0.01),
        (relax, 0.015),
        ("timestep 0.001 \n run 10", 0.025),
        (relax, 0.03),
        ("reset_timestep 100 \n run 10", 0.1),
        (relax, 0.105),
        (&format!("write_restart saved \n clear \n read_restart saved \n {POTENTIAL} run 1"), 0.101),
        ("reset_timestep 50 \n run 10", 0.01),
    ];
    let script: String = stages
        .iter()
        .zip(1..)
        .map(|((lines, _), at)| format!("{lines}\nprint \"time{at}: $(time)\"\n"))
        .collect();
    let out = Folder::new().run(&format!("{}{script}", rattled()));
    for ((_, time), at) in stages.iter().zip(1..) {
        assert_near(&printed(&out, &format!("time{at}:")), &[*time], 1e-12, 0.0);
    }
}

#[test]
fn a_run_0_between_the_pieces_of_a_ramp_changes_no_later_bit() {
    for fix in ["langevin 300 900 0.1 5 tally yes", "deform 1 x erate 0.5", "addforce v_push 0 0"] {
        let fixes = format!("variable push equal ramp(0,1) \n fix 1 all nve \n fix 2 all {fix} \n");
        let end = |between: &str| {
            let folder = Folder::new();
            let out = folder.run(&format!(
                "{CRYSTAL} velocity all create 500 3 \n {fixes} run 23 start 0 stop 60 \n {between}
                run 37 start 0 stop 60 \n print \"end $(pe) $(ecouple) $(lx)\"
                write_dump all custom end id x vx fx modify sort id format float %.17g"
            ));
            (printed(&out, "end"), folder.read("end"))
        };
        let resumed =
            format!("run 0 \n write_restart saved \n clear \n read_restart saved \n {POTENTIAL}{fixes}");
        let unbroken = end("");
        for between in [
            "run 0",
            "run 0 \n run 0 start 0 stop 60",
            "fix 3 all setforce 0 0 0 \n run 0 \n unfix 3",
            &resumed,
        ] {
            assert!(end(between) == unbroken, "{fix} after {between}");
        }
    }
}
