//! Building and editing structures.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, printed};

#[test]
fn regions_groups_and_edits_match_lammps() {
    let out = Folder::new().run(include_str!("../data/structure.in"));
    for label in ["counts", "body"] {
        assert_near(
            &printed(&out, label),
            &printed(include_str!("../data/structure.log"), label),
            1e-9,
            1e-9,
        );
    }
}

/// A uniform ball has a radius of gyration of √(3/5) of its own.
#[test]
fn random_atoms_fill_their_region_and_keep_apart() {
    let script = "region cell block -10 10 -10 10 -10 10\ncreate_box 2 cell\nmass * 1\nregion ball sphere 0 0 0 9\n\
        create_atoms 1 random 2000 5 ball overlap 0.5 maxtry 100\ndelete_atoms overlap 0.499 all all\nset group all type/fraction 2 0.25 9\n\
        group second type 2\nprint \"made $(atoms) $(count(all,ball)) $(gyration(all)/9) $(count(second)/atoms)\"";
    assert_near(
        &printed(&Folder::new().run(script), "made"),
        &[2000.0, 2000.0, 0.6f64.sqrt(), 0.25],
        0.03,
        0.0,
    );
}

/// An atom of the perfect crystal has -2ε, and the four around a vacancy have lost half a bond each.
#[test]
fn edits_can_go_by_energies_that_have_yet_to_be_measured() {
    for (edit, count) in [
        ("group loose variable loose", "count(loose)"),
        ("velocity all set v_loose 0 0 units box", "vcm(all,x)*63"),
        ("set group all vx v_loose", "vcm(all,x)*63"),
        (
            "variable before equal $(xcm(all,x)) \n displace_atoms all move v_loose 0 0 units box",
            "(xcm(all,x)-v_before)*63",
        ),
        ("variable bonds equal pe/-2.1683 \n set atom 2 vx v_bonds", "128-vcm(all,x)*63"),
    ] {
        let out = Folder::new().run(&format!(
            "{CRYSTAL} group gone id 1 \n delete_atoms group gone \n compute e all pe/atom
            variable loose atom c_e>-4 \n {edit} \n print 'loose $({count})'"
        ));
        assert_near(&printed(&out, "loose"), &[4.0], 1e-3, 0.0);
    }
}

#[test]
fn ids_draws_labels_and_a_general_cell_match_lammps() {
    let folder = Folder::new();
    folder.write("labelled.data", include_str!("../data/labelled.data"));
    let (out, expected) = (folder.run(include_str!("../data/ids.in")), include_str!("../data/ids.log"));
    for title in expected.lines().next().unwrap().split_whitespace() {
        assert_near(&column(&out, title), &column(expected, title), 1e-9, 2e-6);
    }
}

#[test]
fn a_checkpoint_keeps_the_order_that_decides_ids_after_a_deletion() {
    let (folder, delete) = (Folder::new(), |ids| format!("group gone id {ids}\ndelete_atoms group gone"));
    let end = format!("{}\nwrite_dump all custom end.dump id x y z", delete("20 21"));
    folder.run(&format!("{CRYSTAL}{} compress no\nwrite_restart saved\n{end}", delete("3 9")));
    let unbroken = folder.read("end.dump");
    folder.run(&format!("read_restart saved\n{end}"));
    assert_eq!(folder.read("end.dump"), unbroken);
    // The last two atoms have filled the first gaps.
    assert_has(&unbroken, &["\n3 9.50425 9.50425 6.78875\n"]);
}

/// Once atoms have moved, a seed gives new draws, so shakes add up as a random walk and doping goes on.
#[test]
fn a_seed_that_is_used_again_does_not_repeat_its_draws() {
    let out = Folder::new().run(&format!(
        "{} replicate 2 2 2 \n compute walk all msd \n variable round loop 9 \n label again
        displace_atoms all random 0.03 0.03 0.03 3 units box \n set type 1 type/fraction 2 0.1 3 \n next round \n jump SELF again
        group doped type 2 \n print \"after $(c_walk[4]/(9*0.03^2)) $(count(doped)/atoms/(1-0.9^9))\"",
        CRYSTAL.replace("box 1", "box 2").replace("mass 1", "mass *").replace("sw Si", "sw Si Si")
    ));
    assert_near(&printed(&out, "after"), &[1.0, 1.0], 0.12, 0.0);
}

#[test]
fn bad_labels_and_cells_in_a_data_file_are_named() {
    let good = include_str!("../data/labelled.data");
    for (old, new, cause) in [
        ("5 Ar 1.1", "5 Xe 1.1", "has the label `Xe`"),
        ("1 Ar\n", "1 Kr\n", "two atom types have the label `Kr`"),
        ("1 Ar\n", "1 4r\n", "cannot start as a number"),
        ("6.0 cvec", "-6.0 cvec", "right-handed"),
        ("6 atoms", "6 atoms\n0 1 xlo xhi", "both by its bounds and by avec"),
    ] {
        let folder = Folder::new();
        let error = folder.write("bad", good.replace(old, new)).refuse("pair_style lj/cut 4\nread_data bad");
        assert_has(&error, &[cause, "bad:"]);
    }
}

/// A run counts on the GPU, in dumps and in sums, and `write_dump` after it on the host. The cutoffs reach past the
/// potential's, past half of the cell, and across the gap that the GPU has between free faces.
#[test]
fn coordination_is_the_same_on_the_gpu_and_on_the_host() {
    for (boundary, cell) in [("p p p", "prism 0 3 0 1 0 2 0.4 0 0"), ("s p f", "block -0.1 2.1 0 2 -0.4 1.9")]
    {
        let (folder, columns) = (Folder::new(), "id c_near c_far[1] c_far[2]");
        let out = folder.run(&format!(
            "units metal \n boundary {boundary} \n lattice diamond 5.431 \n region cell {cell} \n create_box 2 cell
            region core block INF INF INF INF 0 1.7 \n create_atoms 1 region core basis 3 2 \n mass * 28
            pair_style sw \n pair_coeff * * Si.sw Si Si \n velocity all create 2000 3 \n fix 1 all nve \n group some id 5:40
            compute near some coord/atom cutoff 2.4 \n compute far all coord/atom cutoff 9 group some 1 1*2
            compute sum all reduce sum c_far[2] \n thermo_style custom step c_sum \n thermo 10
            dump 1 all custom 30 gpu.*.dump {columns} \n run 30 \n undump 1 \n run 0 \n write_dump all custom host.dump {columns}"
        ));
        let host = folder.read("host.dump");
        assert_eq!(folder.read("gpu.30.dump"), host);
        let sum: f64 = host.lines().skip(9).map(|line| crate::numbers(line).unwrap()[3]).sum();
        assert!(sum > 500.0 && crate::column(&out, "c_sum")[3] == sum);
    }
}

/// A run counts pairs on the GPU, and `run 0` on the host. A pair on the edge of a bin may fall on either side.
#[test]
fn the_radial_distribution_is_the_same_on_the_gpu_and_on_the_host() {
    for (boundary, cutoff) in [("p p p", ""), ("p p p", "cutoff 8"), ("p s p", "cutoff 6")] {
        let folder = Folder::new();
        folder.run(&format!(
            "units metal \n boundary {boundary} \n lattice diamond 5.431 \n region cell block 0 3 0 2 0 1 \n create_box 3 cell
            create_atoms 1 box basis 3 2 basis 4 3 \n mass * 28 \n pair_style sw \n pair_coeff * * Si.sw Si Si Si
            velocity all create 4000 3 \n fix 1 all npt temp 4000 4000 0.1 x 0 0 0.2 \n group some id 5:40
            compute shells some rdf 25 * * 1 2*3 3 1 {cutoff}
            fix out all ave/time 30 1 30 c_shells[*] mode vector file gpu.rdf start 30 \n run 30 \n unfix out
            fix out all ave/time 30 1 30 c_shells[*] mode vector file host.rdf \n run 0"
        ));
        let [gpu, host] = ["gpu.rdf", "host.rdf"].map(|file| {
            let rows: Vec<_> = folder.read(file).lines().filter_map(crate::numbers).collect();
            rows[rows.len() - 25..].concat()
        });
        assert!(host[host.len() - 5] > 1.0, "there are no pairs: {host:?}");
        assert_near(&gpu, &host, 0.0, 1e-5);
    }
}
