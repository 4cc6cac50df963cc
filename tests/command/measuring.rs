//! Computes, averages and dumps.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, numbers, printed, project};

fn rows(text: &str) -> Vec<Vec<f64>> {
    text.lines().filter_map(numbers).filter(|row| !row.is_empty()).collect()
}

#[test]
fn computes_and_averages_agree_with_lammps() {
    assert_agrees(include_str!("../data/measure.in"), include_str!("../data/measure.log"), 8);
}

#[test]
fn recorders_sample_in_the_order_of_definition_and_follow_their_computes() {
    assert_agrees(include_str!("../data/order.in"), include_str!("../data/order.log"), 6);
}

#[test]
fn biased_stresses_and_chunks_that_are_set_once_agree_with_lammps() {
    assert_agrees(include_str!("../data/biases.in"), include_str!("../data/biases.log"), 3);
}

/// Holds a script's thermo tables, and so many files, against LAMMPS's.
fn assert_agrees(script: &str, from_lammps: &str, files: usize) {
    let folder = Folder::new();
    let ours = folder.run(script);
    let mut expected = from_lammps.split("==> ");
    let thermo = expected.next().unwrap();
    for title in thermo.lines().next().unwrap().split_whitespace() {
        let theirs = column(thermo, title);
        let size = theirs.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        assert_near(&column(&ours, title), &theirs, 2e-4 * size, 0.0);
    }
    assert_eq!(expected.clone().count(), files);
    for (name, theirs) in expected.map(|file| file.split_once(" <==").unwrap()) {
        assert_near(&rows(&folder.read(name)).concat(), &rows(theirs).concat(), 2e-5, 1e-4);
    }
}

const SAMPLING: &str = "compute ke all ke/atom
compute pe all pe/atom
compute stress all centroid/stress/atom NULL virial
compute flux all heat/flux ke pe stress
compute msd all msd
compute layers all chunk/atom bin/1d z lower 0.002 units reduced
compute most all reduce max c_stress[7]
";

/// During a run the GPU takes the sums, and after it the host does, from the same atoms.
#[test]
fn the_gpu_sums_as_the_host_does_far_from_the_origin_in_a_changing_cell() {
    let values = ["c_flux[1]", "c_flux[5]", "c_msd[1]", "c_msd[4]", "c_most"];
    let out = Folder::new().run(&format!(
        "{CRYSTAL} change_box all triclinic x delta 5000 5000 remap units box
        group gone id 3:40:5 \n delete_atoms group gone compress no
        velocity all create 900 1 loop geom \n velocity all set 200 -100 0 sum yes units box \n {SAMPLING}
        fix move all nve \n fix pull all deform 7 x erate 0.2 xy erate 3
        fix profile all ave/chunk 200 1 200 layers c_ke norm none
        thermo_style custom step {} \n thermo_modify format float %.12g \n run 200
        print 'host {}' \n print 'binned $(sum(f_profile[3])) $(ke)'",
        values.join(" "),
        values.map(|value| format!("$({value})")).join(" ")
    ));
    assert_near(&values.map(|title| column(&out, title)[1]), &printed(&out, "host"), 0.0, 2e-5);
    assert_near(&printed(&out, "binned")[..1], &printed(&out, "binned")[1..], 0.0, 1e-6);
}

/// Whole lattice units are the usual bounds, and each cubic cell of diamond has four planes of two atoms.
#[test]
fn a_run_keeps_the_atoms_on_a_regions_surface() {
    for (constant, low, tilt) in [(5.431, 0, 0), (5.5, -7, 0), (5.3907, 211, 1)] {
        let (mut script, mut expected) = (String::new(), Vec::new());
        for first in low..low + 5 {
            let ends = format!("{first} {}", first + 1);
            let shapes = [
                (format!("block INF INF INF INF {ends}"), 40.0),
                (format!("block INF INF INF INF {ends} side out"), 152.0),
                (format!("cylinder z 0 0 99 {ends}"), 40.0),
                (format!("prism -9 9 -9 9 {ends} 1 2 3"), 40.0),
                (format!("sphere 1.25 1.25 {} {}", f64::from(first) + 0.25, 3f64.sqrt() / 4.0), 5.0),
            ];
            for (shape, atoms) in shapes {
                expected.push(atoms);
                script += &format!(
                    "region r{0} {shape} \n compute n{0} all reduce/region r{0} sum v_one \n",
                    expected.len()
                );
            }
        }
        let titles: Vec<_> = (1..=expected.len()).map(|number| format!("c_n{number}")).collect();
        let out = Folder::new().run(&format!(
            "units metal \n lattice diamond {constant} \n region cell prism -0.1 1.9 -0.1 1.9 {} {} {tilt} 0 0
            create_box 1 cell \n create_atoms 1 box \n mass 1 28 \n pair_style sw \n pair_coeff * * Si.sw Si
            variable one atom 1 \n {script} thermo_style custom step {} \n run 0",
            f64::from(low) - 0.1,
            f64::from(low) + 5.9,
            titles.join(" ")
        ));
        assert_eq!(titles.iter().map(|title| column(&out, title)[0]).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn sampling_changes_no_bit_and_neither_does_other_output_change_an_average() {
    let run = |output: &str| {
        let folder = Folder::new();
        folder.run(&format!(
            "{CRYSTAL} velocity all create 2000 1 \n {SAMPLING} fix bath all npt temp 900 900 0.1 iso 0 0 1
            fix swap all thermal/conductivity 7 z 4 \n {output} \n run 60 \n write_data end.data"
        ));
        (folder.read("end.data"), std::fs::read_to_string(folder.path().join("mean")).ok())
    };
    let average = "fix mean all ave/time 3 10 30 c_flux[*] c_msd[4] format ' %.17g' file mean";
    let (alone, among_others) =
        (run(average), run(&format!("{average} \n thermo 2 \n dump 1 all custom 5 d c_pe")));
    assert!(alone == among_others && alone.0 == run("").0);
    let ahead = format!("unfix swap \n {average} \n fix swap all thermal/conductivity 7 z 4");
    assert!(alone.0 == run(&ahead).0);
}

#[test]
fn starting_places_follow_edits_and_checkpoints() {
    let setting =
        "compute msd all msd \n compute moved all displace/atom \n compute most all reduce max c_moved[4]\n";
    let out = Folder::new().run(&format!(
        "{CRYSTAL} {setting} group one id 9 \n displace_atoms one move 0.3 0 0.4 units box
        group gone id 1:4 \n delete_atoms group gone \n create_atoms 1 single 0.5 0.5 0.5
        print 'edited $(c_msd[4]) $(c_most)' \n write_restart saved \n clear \n read_restart saved
        {setting} print 'restored $(c_msd[4]) $(c_most)'"
    ));
    for label in ["edited", "restored"] {
        assert_near(&printed(&out, label), &[0.25 / 61.0, 0.5], 1e-12, 0.0);
    }
}

#[test]
fn mistakes_are_named() {
    for (commands, expected) in [
        ("fix 1 all ave/time 3 2 10 c_thermo_temp", &["multiple of"][..]),
        ("fix 1 all ave/time 5 3 10 c_thermo_temp", &["3 samples 5 steps apart"]),
        ("compute k all ke/atom \n fix 1 all ave/time 1 1 1 c_k", &["`c_k` has a value for each atom"]),
        ("compute r all reduce sum c_thermo_temp", &["no value for each atom"]),
        ("fix 1 all ave/chunk 1 1 1 thermo_temp temp", &["not a `chunk/atom`"]),
        ("compute c all chunk/atom bin/1d z lower 1e-9", &["chunks, and the limit"]),
        ("fix 1 all ave/correlate 1 999999999 999999999 c_thermo_temp", &["more than 1e8 numbers"]),
        ("variable v atom c_r \n compute r all reduce sum v_v \n print $(c_r)", &["in terms of itself"]),
        (
            "variable v atom 1/(id-3) \n compute r all reduce sum v_v \n thermo_style custom c_r \n run 1",
            &["compute r", "no finite value"],
        ),
        (
            "compute t all temp \n compute p all pressure t \n uncompute t \n print $(c_p)",
            &["compute p: there is no compute `t`"],
        ),
        (
            "compute t all temp \n compute s all stress/atom t \n uncompute t \n compute t all temp/com
            dump 1 all custom 1 d c_s[1] \n run 0",
            &["compute s: its temperature now has another bias"],
        ),
        (
            "compute e all pe/atom \n compute s all stress/atom NULL virial \n compute j all heat/flux e e s
            uncompute s \n compute s all centroid/stress/atom NULL virial \n print $(c_j[1])",
            &["compute j: compute s is now another kind"],
        ),
        (
            "compute c all chunk/atom bin/1d z lower 1 \n fix 1 all ave/chunk 1 1 1 c temp ave running \n run 1
            uncompute c \n compute c all chunk/atom bin/1d z lower 0.5 \n run 1",
            &["fix 1: compute c now has chunks of another number"],
        ),
        ("variable n equal temp \n thermo v_n \n run 1", &["next step", "not on the atoms"]),
        ("variable n equal 5 \n thermo v_n \n run 9", &["at step 5, a variable gives 5"]),
        ("fix 1 all nve \n fix 1 all print 1 x", &["has the style nve"]),
        ("velocity all create 9 1 \n fix 1 all heat 1 -1e4 \n run 3", &["`fix heat` cannot scale"]),
        ("dump 1 all xyz 1 a.xyz \n dump_modify 1 element Si C", &["each of the 1 atom types"]),
        ("dump 1 all dcd 1 a.*.dcd \n run 0", &["one new, uncompressed file"]),
        ("dump 1 all atom 1 /dev/full \n run 5", &["cannot write /dev/full"]),
    ] {
        assert_has(&Folder::new().refuse(&format!("{CRYSTAL}{commands}")), expected);
    }
}

#[test]
fn only_the_inexact_heat_flux_gets_a_warning() {
    let warns =
        |commands: &str| Folder::new().run(&format!("{CRYSTAL}{commands}")).contains("WARNING: heat/flux");
    assert!(!warns(SAMPLING) && warns(&SAMPLING.replace("centroid/", "").replace("[7]", "[6]")));
}

#[test]
fn dumps_choose_atoms_and_name_them() {
    let folder = Folder::new();
    folder.run(&format!(
        "{CRYSTAL} region low block INF INF INF INF INF 0.1 \n dump 1 all custom 2 a.*.dump element id x
        dump_modify 1 element Si region low thresh x > 8 thresh id < 20 pad 3 delay 1 format line '%-3s|%d|%.2f' \n run 3"
    ));
    assert!(folder.read("a.002.dump").ends_with("ATOMS element id x\nSi |12|8.15\n"));
    assert!(!folder.path().join("a.000.dump").exists());
    folder.run(&format!("{CRYSTAL} write_dump all custom bare id modify thresh id < 3 header no pbc yes"));
    assert_eq!(folder.read("bare"), "1\n2\n");
}

/// The points of each line in an SVG.
fn lines(svg: &str) -> Vec<Vec<Vec<f64>>> {
    let drawn = svg.lines().filter(|line| line.starts_with("<polyline") && line.contains("#1F6FC4"));
    let points = drawn.map(|line| line.split("points=\"").nth(1).unwrap().split('"').next().unwrap());
    points
        .map(|points| {
            points.split_whitespace().map(|point| numbers(&point.replace(',', " ")).unwrap()).collect()
        })
        .collect()
}

#[test]
fn plots_have_the_columns_of_logs_and_of_averages() {
    let folder = Folder::new();
    folder.run(&format!(
        "{CRYSTAL} variable square equal step^2 \n compute rdf all rdf 7
        fix 1 all ave/time 1 1 1 v_square file time.txt title2 '# Step <a&b>'
        fix 2 all ave/time 1 1 1 c_rdf[*] mode vector file rdf.txt
        fix 3 all print 1 '1 2' \n thermo_style custom step pe v_square \n thermo 1 \n run 4 \n run 2"
    ));
    let plot = |arguments: &[&str]| folder.moissan(&[&["plot", "-o", "-"], arguments].concat()).succeeded();
    let lengths = |svg: &str| lines(svg).iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(lengths(&plot(&["log.lammps"])), [5, 3, 5, 3]);
    assert_has(&plot(&["log.lammps", "pe"]), &["PotEng", "Step"]);
    assert_eq!(lengths(&plot(&["rdf.txt"])), [7, 7]);

    let svg = plot(&["time.txt"]);
    assert!(svg.contains("&lt;a&amp;b&gt;") && !svg.contains("<a&b>"));
    let heights: Vec<_> = lines(&svg)[0].iter().map(|point| point[1]).collect();
    let shares: Vec<_> =
        heights.iter().map(|height| 36.0 * (height - heights[0]) / (heights[6] - heights[0])).collect();
    assert_near(&shares, &[0.0, 1.0, 4.0, 9.0, 16.0, 25.0, 36.0], 0.5, 0.0);

    folder.write("windows.log", format!("\u{feff}{}", folder.read("log.lammps").replace('\n', "\r\n\r\n")));
    folder.moissan(&["plot", "windows.log"]).succeeded();
    assert_eq!(folder.read("windows.log.svg"), plot(&["log.lammps"]));
    assert_has(&folder.moissan(&["plot", "log.lammps", "PotEnd"]).failed(), &["did you mean `PotEng`"]);
    assert_has(
        &folder.moissan(&["plot", project("LICENSE-MIT").to_str().unwrap()]).failed(),
        &["no thermo output"],
    );
}
