//! Structure analysis, and the fixes and dumps that keep or choose values for each atom.

use crate::everyday::{follows_lammps, with_slab};
use crate::{Folder, assert_has, assert_near, column, numbers, printed, project};

const SHAKEN: &str = "variable shake index 0.3 \n include shaken.in \n";

/// The rows of atoms in each of a dump's frames.
fn frames(dump: &str) -> Vec<Vec<Vec<f64>>> {
    let rows = |frame: &str| frame.lines().skip(1).map_while(numbers).collect();
    dump.split("ITEM: ATOMS").skip(1).map(rows).collect()
}

#[test]
fn kinds_chunks_and_memories() {
    follows_lammps("analysis");
}

/// The frames have grain boundaries, faults, surfaces and a melt. Their last two columns are from OVITO 3.18: its adaptive and its
/// interval common-neighbour analysis, and for the atoms that those leave out, its test for diamond.
#[test]
fn warm_crystals_get_the_structures_that_ovito_gives() {
    for element in ["cu", "fe", "si"] {
        let (folder, frame) = (
            Folder::new(),
            std::fs::read_to_string(project(&format!("tests/data/warm-{element}.dump"))).unwrap(),
        );
        let out = folder.write("warm.dump", &frame).run(
            "boundary p p f \n region cell block 0 1 0 1 0 1 \n create_box 1 cell \n mass 1 1 \n pair_style lj/cut 5
            pair_coeff * * 0.001 2 \n read_dump warm.dump 0 x y z add keep
            compute a all structure/atom \n compute i all structure/atom method interval
            thermo_style custom step c_i[*] \n dump 1 all custom 1 out.dump id c_a c_i \n run 1",
        );
        let expected = &frames(&frame)[0];
        assert_eq!(
            frames(&folder.read("out.dump"))[1],
            expected.iter().map(|row| vec![row[0], row[5], row[6]]).collect::<Vec<_>>()
        );
        for kind in 1..=7 {
            let count = expected.iter().filter(|row| row[6] == f64::from(kind % 7)).count();
            assert_eq!(column(&out, &format!("c_i[{kind}]"))[1], count as f64);
        }
    }
}

#[test]
fn the_centre_of_an_icosahedron_is_found() {
    let corners: String = (0..12)
        .map(|corner| {
            let mut place = [0.0, [1.0, -1.0][corner % 2], [1.618, -1.618][corner / 2 % 2]];
            place.rotate_left(corner / 4);
            format!("create_atoms 1 single {} {} {}\n", place[0], place[1], place[2])
        })
        .collect();
    let out = Folder::new().run(&format!(
        "region cell block -5 5 -5 5 -5 5 \n create_box 1 cell \n mass 1 1 \n pair_style lj/cut 3 \n pair_coeff * * 1 1
        create_atoms 1 single 0 0 0 \n {corners} compute s all structure/atom \n compute c all cna/atom 2.4 \n compute a all ackland/atom legacy yes
        thermo_style custom step c_s[4] c_s[7] \n run 1 \n print \"kinds $(C_s[1]) $(C_c[1]) $(C_a[1])\""
    ));
    assert_eq!([column(&out, "c_s[4]"), column(&out, "c_s[7]")], [[1.0; 2], [12.0; 2]]);
    assert_eq!(printed(&out, "kinds"), [4.0; 3]);
}

/// A run's values come from the GPU, and those of `write_dump` after an edit from the host.
#[test]
fn the_gpu_agrees_with_the_host() {
    for cell in [
        "",
        "change_box all triclinic \n change_box all boundary p p p xy final 3 yz final 2 remap units box",
    ] {
        let (folder, values) = (with_slab(), "id c_a[1] c_b c_c c_d c_e c_f c_g[*] c_h");
        folder.run(&format!(
            "{SHAKEN}{cell} \n compute a all centro/atom fcc axes yes \n compute b all cna/atom 3.1 \n compute c all ackland/atom
            compute d top ackland/atom legacy yes \n compute e all cluster/atom 2.25 \n compute f top entropy/atom 0.25 4 avg yes 3
            compute g all voronoi/atom occupation \n compute h top structure/atom
            dump 1 all custom 30 gpu.dump {values} \n run 0 \n velocity top set 40 10 0 units box \n run 30
            displace_atoms all move 0 0 0 \n write_dump all custom host.dump {values}"
        ));
        let [gpu, host] = ["gpu.dump", "host.dump"].map(|name| frames(&folder.read(name)).pop().unwrap());
        assert!(gpu.iter().any(|row| row[7] == 0.0) && gpu.iter().any(|row| row[8] == 2.0));
        assert_near(&gpu.concat(), &host.concat(), 1e-3, 0.0);
    }
}

#[test]
fn a_threshold_picks_the_rows_of_a_whole_dump() {
    let folder = with_slab();
    folder.run(&format!(
        "{SHAKEN} compute s all structure/atom \n compute pe all pe/atom
        dump 1 all custom 5 all.dump id x vz c_s c_pe \n dump 2 all custom 5 some.dump id x vz c_s c_pe
        dump_modify 2 thresh c_s != 1 thresh vz > 0 \n run 10"
    ));
    let (mut all, some) = (frames(&folder.read("all.dump")), frames(&folder.read("some.dump")));
    all.iter_mut().for_each(|rows| rows.retain(|row| row[3] != 1.0 && row[2] > 0.0));
    assert!(some.len() == 3 && some[2].len() > 10);
    assert_near(&some.concat().concat(), &all.concat().concat(), 1e-5, 0.0);
}

#[test]
fn a_count_of_structures_can_end_a_run() {
    let out = with_slab().run("variable shake index 0 \n include shaken.in \n velocity all scale 9000 \n compute s all structure/atom
        variable fcc equal c_s[1] \n fix end all halt 5 v_fcc < 100 error continue \n thermo_style custom step c_s[1] \n thermo 5 \n run 500");
    let counts = column(&out, "c_s[1]");
    assert_eq!(counts[0], 144.0);
    assert_eq!(counts.iter().position(|&count| count < 100.0), Some(counts.len() - 1));
}

/// `xcm` is not known ahead, so the host takes the second average.
#[test]
fn the_host_averages_what_the_gpu_cannot() {
    let out = with_slab().run(&format!(
        "{SHAKEN} variable same atom vx+0*xcm(all,x) \n fix a all ave/atom 2 3 10 vx \n run 10 \n print \"gpu $(F_a[7])\"
        {SHAKEN} fix a all ave/atom 2 3 10 v_same \n run 10 \n print \"host $(F_a[7])\""
    ));
    assert!(printed(&out, "gpu")[0] != 0.0);
    assert_near(&printed(&out, "host"), &printed(&out, "gpu"), 1e-5, 0.0);
}

#[test]
fn values_of_each_atom_come_back_from_a_checkpoint() {
    let fixes =
        "fix p all property/atom i_grain d_weight \n fix s all store/state 0 x \n fix t all store/state 4 vy";
    let print = "$(F_s[7]) $(F_t[7]) $(i_grain[190]) $(d_weight[7])";
    let out = with_slab().run(&format!(
        "{SHAKEN}{fixes} \n set group top i_grain 5 \n set atom 7 d_weight 0.25 \n run 6 \n print \"before {print}\"
        write_restart a.restart \n clear \n read_restart a.restart \n {fixes} \n print \"after {print}\""
    ));
    assert_eq!(printed(&out, "before")[2..], [5.0, 0.25]);
    assert_eq!(printed(&out, "after"), printed(&out, "before"));
}

#[test]
fn properties_go_through_a_data_file() {
    let (folder, fix) = (with_slab(), "fix p all property/atom i_grain d_weight");
    let out = folder.run(&format!(
        "{SHAKEN}{fix} \n set group top i_grain -5 \n set atom 7 d_weight 0.1 i_grain 16777217 \n write_data a.data
        clear \n units metal \n {fix} \n read_data a.data fix p NULL p \n print \"read $(i_grain[190]) $(i_grain[7]) $(d_weight[7])\""
    ));
    assert_eq!(printed(&out, "read"), [-5.0, 16777217.0, 0.1]);
    assert_has(&out, &["i_grain has values over 2^24"]);
    assert_has(&folder.refuse("read_data a.data"), &["`fix p NULL p`"]);
    assert_has(
        &folder.refuse("fix p all property/atom i_grain \n read_data a.data fix p NULL p"),
        &["a line of p has an id, then i_grain", "a.data:"],
    );
}

#[test]
fn shares_of_negative_weights_add_up_to_one() {
    let out = with_slab().run(&format!(
        "{SHAKEN} compute pe all pe/atom \n fix h all ave/histo/weight 1 1 1 0 15 2 z c_pe mode vector \n run 1 \n print \"sum $(f_h[1][3]+f_h[2][3])\""
    ));
    assert_near(&printed(&out, "sum"), &[1.0], 1e-12, 0.0);
}

#[test]
fn a_displacement_of_chunks_says_that_it_starts_afresh() {
    let computes = "compute k all chunk/atom type \n compute m all msd/chunk k";
    let out = with_slab().run(&format!("{SHAKEN}{computes} \n run 1 \n write_restart a.restart \n clear \n read_restart a.restart \n {computes}"));
    assert_eq!(out.matches("compute m starts afresh").count(), 1);
}

#[test]
fn a_mistake_is_refused_at_its_line() {
    for (commands, expected) in [
        ("compute 1 all centro/atom 7", "even"),
        ("compute 1 all cna/atom -1", "the cutoff"),
        ("compute 1 all structure/atom method magic", "`magic`"),
        ("compute 1 all entropy/atom 1e-6 5", "under 1000 times the width"),
        ("compute 1 all adf 10 1 1 3 0 3 0 3", "type"),
        ("compute 1 all com/chunk thermo_pe", "is not a `chunk/atom`"),
        ("compute 1 all reduce sum x replace 1 2", "`replace` needs `min` or `max`"),
        ("compute 1 all group/group top", "sums over pairs"),
        ("fix 1 all ave/histo 1 1 1 2 1 5 x mode vector", "bound"),
        ("fix 1 all property/atom d_a d_a", "there is a property `d_a` already"),
        ("fix 1 all property/atom i_a \n set atom 1 i_a 1.5", "whole numbers"),
        ("set atom 1 d_none 1", "d_none"),
    ] {
        assert_has(&with_slab().refuse(&format!("{SHAKEN}{commands}")), &[expected, "in.lmp:"]);
    }
}
