//! Checkpoints, and the same bits across them.

use crate::{CRYSTAL, Folder, assert_has, assert_near, printed, project};

pub const POTENTIAL: &str = "pair_style sw\npair_coeff * * Si.sw Si\n";
const END: &str = "write_dump all custom end.dump id x y z ix iy iz vx vy vz modify format float %.17g\nprint \"end $(ecouple) $(lx) $(lz) $(xy)\"\n";

/// Runs 600 steps at once, then in pieces with other neighbour settings and output, then through two kinds of
/// checkpoint. Returns the final `ecouple`, `lx`, `lz` and `xy`.
fn keeps_the_bits(start: &str, fixes: &str) -> Vec<f64> {
    let folder = Folder::new();
    let ending =
        |script: String| (printed(&folder.run(&format!("{script}{END}")), "end"), folder.read("end.dump"));
    let run = |last: u32| format!("run {last} upto start 0 stop 600\n");
    let whole = ending(format!("{start}{fixes}restart 250 periodic\n{}", run(600)));

    let watched = "neighbor 0.2 bin\nthermo 7\ndump 1 all atom 50 watch.dump\n";
    let pieces = format!(
        "{}print $(xcm(all,x)+pe)\nneighbor 2 bin\n{}write_restart saved\n{}",
        run(1),
        run(333),
        run(600)
    );
    assert!(ending(format!("{start}{fixes}{watched}{pieces}")) == whole, "the run in pieces differs");
    for file in ["saved", "periodic.*"] {
        assert!(
            ending(format!("read_restart {file}\n{POTENTIAL}{fixes}print $(pe)\n{}", run(600))) == whole,
            "the run from {file} differs"
        );
    }
    whole.0
}

fn hot() -> String {
    format!("{CRYSTAL}velocity all create 5000 1\n")
}

#[test]
fn nvt_on_a_ramp() {
    assert!(keeps_the_bits(&hot(), "fix bath all nvt temp 3000 1000 0.1\n")[0] > 1.0);
}

#[test]
fn langevin_with_a_tally_and_other_forces() {
    let fixes = "group few id 1:8\nvariable push equal ramp(0,0.1)\nfix move all nve\nfix bath all langevin 3000 1000 0.1 7 zero yes tally yes\n\
                 fix push few addforce v_push 0 0\nfix still all momentum 25 linear 1 1 1\n";
    assert!(keeps_the_bits(&hot(), fixes)[0] > 1.0);
}

#[test]
fn a_force_that_depends_on_the_temperature() {
    let fixes = "variable push equal 0.001*temp/300\nfix move all nve\nfix push all addforce v_push 0 0\n";
    assert_eq!(keeps_the_bits(&hot(), fixes)[0], 0.0);
}

#[test]
fn a_servo_on_the_centre_of_mass() {
    let fixes = "group few id 1:8\nvariable pull equal 2*(ramp(3,5)-xcm(few,x))-vcm(few,x)/50\nfix move all nve\n\
                 fix pull few addforce v_pull 0 0\n";
    assert_eq!(keeps_the_bits(&hot(), fixes)[0], 0.0);
}

/// Three columns are more than one stage can bind.
#[test]
fn tethers_under_a_barostat() {
    let fixes = "group few id 1:20\nfix a few spring/self 0.5 xy\nfix b all spring/self 0.1\nfix c few spring/self 0.2 z\n\
                 fix bath all npt temp 3000 3000 0.1 iso 0 0 1\n";
    assert!(keeps_the_bits(&hot(), fixes)[0] != 0.0);
}

#[test]
fn tethered_atoms_that_evaporate() {
    let fixes = "region top block INF INF INF INF 6.5 INF units box\nfix pump all evaporate 50 2 top 5\nfix tie all spring/self 0.1\n\
                 fix move all nve\nfix bath all langevin 3000 3000 0.1 7\n";
    assert_eq!(keeps_the_bits(&hot(), fixes)[0], 0.0);
}

#[test]
fn npt_through_a_flip() {
    let start = format!(
        "{}change_box all xy final 0 remap units box\n",
        hot().replace("block 0 2 0 2 0 2", "prism 0 2 0 2 0 2 1 0 0").replace("5000", "9000")
    );
    let start = start.replace("xy final 0", "xy delta 0.9");
    let [_, lx, _, xy] =
        keeps_the_bits(&start, "fix bath all npt temp 4000 4000 0.1 aniso 2e4 2e4 0.5 xy -8000 -8000 0.3\n")
            [..]
    else {
        panic!()
    };
    assert!(xy < 0.0 && xy > -0.6 * lx, "the tilt, which is pushed up, has not flipped: {xy} of {lx}");
}

#[test]
fn shear_through_a_flip_under_a_barostat() {
    let fixes = "fix bath all npt temp 3000 3000 0.1 x 0 0 1\nfix shear all deform 3 xy delta 9 units box\n";
    assert!(keeps_the_bits(&format!("{}change_box all triclinic\n", hot()), fixes)[3] < 0.0);
}

#[test]
fn a_slab_that_evaporates_through_a_shrink_wrapped_face() {
    let start = format!("boundary p p s\n{}", hot().replace("5000", "40000"));
    assert!(keeps_the_bits(&start, "fix bath all nvt temp 25000 25000 0.1\n")[2] > 60.0);
}

/// The file was written at step 20 by the script beside it, and LAMMPS gives these values for that script.
#[test]
fn a_stored_version_1_file_opens_whole() {
    let path = project("tests/data/version-1.restart");
    let script = format!(
        "read_restart \"{}\"\n{POTENTIAL}fix bath all npt temp 500 500 0.05 aniso 0 0 0.2\n\
         print \"kept $(step) $(dt) $(time) $(atoms) $(count(low)) $(mass(all))\"\nrun 20\nprint \"later $(temp) $(ecouple) $(lz) $(xcm(low,x))\"",
        path.display()
    );
    let out = Folder::new().run(&script);
    assert_near(&printed(&out, "kept"), &[20.0, 0.002, 0.04, 64.0, 32.0, 1797.472], 1e-9, 0.0);
    assert_near(&printed(&out, "later"), &[485.986172, -0.0776429196, 10.85498692, 30.37733394], 0.0, 1e-4);
}

/// Each file was written at step 20 by `stored.in`, and LAMMPS gives these values for that script.
#[test]
fn stored_files_bring_back_the_pair_style_the_columns_and_the_order_of_atoms() {
    let script = include_str!("../data/stored.in");
    let (_, rest) = script.split_once("write_restart stored.restart\n").unwrap();
    for (file, tether, expected) in [
        ("version-1-stored.restart", "", [0.595868086, -3.85613873, -0.0318843751, 0.044039857, 2.23823719]),
        (
            "version-2.restart",
            "fix tether all spring/self 2",
            [0.579642362, -3.87510904, -0.0319608076, 0.0428773473, 2.23620307],
        ),
    ] {
        let path = project("tests/data").join(file);
        let out = Folder::new().run(&format!(
            "read_restart \"{}\"\nfix bath all nvt temp 1 1 0.5\ncompute moved all msd\n{tether}\n{rest}",
            path.display()
        ));
        assert_near(&printed(&out, "later"), &expected, 0.0, 1e-4);
    }
}

#[test]
fn a_section_from_a_later_release_is_named() {
    let mut bytes = std::fs::read(project("tests/data/version-2.restart")).unwrap();
    bytes.extend([&[7][..], b"charges", &[0; 8]].concat());
    let (length, checksum) = (bytes.len() as u64 - 32, crc32fast::hash(&bytes[32..]));
    bytes.splice(20..32, [&length.to_le_bytes()[..], &checksum.to_le_bytes()].concat());
    assert_has(
        &Folder::new().write("new", bytes).refuse("read_restart new"),
        &["section `charges`", "newer"],
    );
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_the_reason() {
    let good = std::fs::read(project("tests/data/version-1.restart")).unwrap();
    let changed = |place: usize| [&good[..place], &[good[place] ^ 2], &good[place + 1..]].concat();
    for (bytes, reason) in [
        (good[..good.len() - 1].to_vec(), "is truncated"),
        (good[..20].to_vec(), "is truncated"),
        (Vec::new(), "is truncated"),
        (changed(1000), "is damaged"),
        ([&good[..], b"more"].concat(), "is damaged"),
        (changed(16), "format version 3, from a newer Moissan"),
        (changed(27), "is truncated"),
        (b"LammpS RestartT\0\x01\0\0\0".to_vec(), "restart file of LAMMPS"),
        (CRYSTAL.into(), "is not a Moissan checkpoint"),
    ] {
        assert_has(&Folder::new().write("bad", bytes).refuse("read_restart bad"), &["bad ", reason]);
    }
}

/// Most of this run's time goes into checkpoints, so many of the kills fall within the writing of one.
#[test]
fn a_kill_at_any_moment_leaves_whole_checkpoints_to_go_on_from() {
    use std::process::Stdio;
    use std::time::Duration;
    let start = format!("{}replicate 2 2 2\n", hot());
    let fixes = "fix move all nve\nfix bath all langevin 3000 3000 0.1 7 tally yes\n";
    let forms = [
        ("one", "one.*"),
        ("a b", "a"),
        ("a b", "b"),
        ("same same", "same"),
        ("*", "*"),
        ("at.*.end", "at.*.end"),
    ];
    let mut chance = 4711u64;
    for (names, pattern) in forms.into_iter().cycle().take(2 * forms.len()) {
        let folder = Folder::new();
        folder.write("long", format!("{start}{fixes}restart 1 {names}\nrun 1000000000"));
        let mut child = folder.command(&["-in", "long"]).stdout(Stdio::null()).spawn().unwrap();
        let (before, is_exact) = (pattern.split('*').next().unwrap(), !pattern.contains('*'));
        let is_there =
            |name: &String| if is_exact { name == pattern } else { name.starts_with(&format!("{before}1")) };
        while !folder.list().iter().any(is_there) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(1));
        }
        chance = chance * 16807 % 0x7fff_ffff;
        std::thread::sleep(Duration::from_micros(chance % 50_000));
        // Every other kill also waits for a file to be under way.
        let mut looks =
            std::iter::repeat_with(|| folder.list()).take(if chance.is_multiple_of(2) { 2000 } else { 0 });
        looks.any(|names| names[0].starts_with(".moissan-"));
        child.kill().unwrap();
        child.wait().unwrap();

        let is_checkpoint = |name: &&String| !(name.starts_with(".moissan-") || name.starts_with("lo"));
        let open_all: String = folder
            .list()
            .iter()
            .filter(is_checkpoint)
            .map(|name| format!("read_restart {name}\nclear\n"))
            .collect();
        folder.write(".moissan-999999", "Moissan restart\n");
        let out = folder.run(&format!(
            "{open_all}read_restart {pattern}\n{POTENTIAL}{fixes}run 20 start 0\nprint \"at $(step)\"\n{END}"
        ));
        let resumed = (printed(&out, "end"), folder.read("end.dump"));
        let whole = folder.run(&format!("{start}{fixes}run {}\n{END}", printed(&out, "at")[0]));
        assert!(
            resumed == (printed(&whole, "end"), folder.read("end.dump")),
            "the run from {pattern} differs"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_signal_ends_the_run_at_a_step_with_a_checkpoint() {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let (folder, fix) = (Folder::new(), "fix bath all nvt temp 900 900 0.1\n");
        folder.write(
            "long",
            format!(
                "{}{fix}thermo 100\ndump 1 all atom 10 a.dump.gz\nrun 1000000000\nprint unreached",
                hot()
            ),
        );
        let mut child =
            folder.command(&["-in", "long"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut out = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        out.find(|line| line.trim_start().starts_with("200 ")).unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert!(!out.any(|line| line.contains("unreached")));
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));

        let step = *crate::column(&folder.read("log.lammps"), "Step").last().unwrap() as u64;
        let advice = [
            &format!("`read_restart stopped.{step}.restart`"),
            "`run 1000000000 upto start 0 stop 1000000000`",
        ];
        assert_has(&String::from_utf8_lossy(&output.stderr), &advice);
        let mut dump = String::new();
        flate2::read::MultiGzDecoder::new(std::fs::File::open(folder.path().join("a.dump.gz")).unwrap())
            .read_to_string(&mut dump)
            .unwrap();
        assert_eq!(dump.lines().count() as u64, (step / 10 + 1) * (64 + 9));

        let ending = |start: String| {
            (folder.run(&format!("{start}{fix}run {} upto\n{END}", step + 30)), folder.read("end.dump")).1
        };
        assert!(ending(format!("read_restart stopped.*.restart\n{POTENTIAL}")) == ending(hot()));
    }
}
