//! Data files, parameter files and checkpoints: as people save them, and broken.

use proptest::prelude::*;

use crate::error::Result;
use crate::io::checkpoint::Checkpoint;
use crate::io::data::{self, Settings};
use crate::state::Encoding;
use crate::system::{AtomStyle, System, Units};
use crate::testing::{
    ALLOY, crystal, data_files, evaluate, every_style, heated, layered, potential_of, read_sw, seeded,
    sheared,
};
use crate::text::Reader;

const DATA: &str = include_str!("../../tests/data/alloy.data");

fn read_data(text: impl Into<Vec<u8>>, style: AtomStyle) -> Result<System> {
    let mut reader = Reader::new("test.data", std::io::Cursor::new(text.into()));
    data::read(&mut reader, Settings { units: Units::Metal, style, ..Settings::default() }, &mut []).map(
        |(mut system, _)| {
            system.settle();
            system
        },
    )
}

fn as_people_save_it(text: &str) -> [String; 5] {
    [
        text.replace('\n', "\r\n"),
        text.replace(' ', "\t "),
        text.replace('\n', "  # a note\n\n"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
    ]
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let clean = read_data(DATA, AtomStyle::Atomic).unwrap();
    for text in as_people_save_it(DATA) {
        assert_eq!(read_data(text, AtomStyle::Atomic).unwrap(), clean);
    }
    let energy = |text: &str| evaluate(&read_sw(text, ["X", "Y"]).unwrap().0, &clean)[0].energy;
    for text in as_people_save_it(ALLOY).into_iter().chain([ALLOY.replace(" -0.", "\n -0.")]) {
        assert_eq!(energy(&text), energy(ALLOY));
    }
}

#[test]
fn a_broken_data_file_is_refused_with_its_line() {
    for (old, new, expected) in [
        ("32 atoms", "33 atoms", "ends after 32 of its 33 lines"),
        ("32 atoms", "31 atoms", "past the number of entries"),
        ("32 atoms", "1000000000000 atoms", "the number of atoms must be from 0 to"),
        ("32 atoms", "32 atoms\n4 bonds", "bonded systems are not supported"),
        ("2 atom types", "1 atom types", "past the number of entries"),
        ("2 72.63", "2 72,63", "expected a number for the mass, not `72,63`"),
        ("2 72.63", "1 72.63", "1 is given twice in Masses"),
        ("# atomic", "# full", "put `atom_style full` before"),
        ("Velocities", "Velocity", "not a supported section"),
        ("0 11 xlo", "11 0 xlo", "no length along x"),
    ] {
        assert!(DATA.contains(old), "{old}");
        let message = read_data(DATA.replacen(old, new, 1), AtomStyle::Atomic).unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains("test.data:"), "{message}");
    }
}

#[test]
fn a_broken_parameter_file_is_refused_with_its_line_and_entry() {
    for (old, new, expected) in [
        ("2.18 ", "two ", ["sigma of entry Y Y Y", "test.sw:4"]),
        ("31.0", "-31.0", ["lambda of entry Y Y Y", "test.sw:4"]),
        ("4.0 0.0 0.003", "4.0", ["q of entry Y Y Y", "test.sw:5"]),
        ("0.003", "0.003 1 2", ["more than 11 numbers", "test.sw:4"]),
        ("X Y X", "X X Y", ["X X Y is given twice, first on line 7", "test.sw:8"]),
        ("UNITS: metal", "UNITS: si", ["cannot be converted", "test.sw:1"]),
    ] {
        let message = read_sw(&ALLOY.replacen(old, new, 1), ["X", "Y"]).map(drop).unwrap_err().to_string();
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

/// The outcome of the commands for a pair style, with a change to the first file that they name, or to one that follows the style.
fn with_changed_file(style: &str, change: impl Fn(&str) -> String) -> Result<f64> {
    let (style, file) = style.split_once(' ').map_or((style, None), |(style, file)| (style, Some(file)));
    let (files, (_, commands)) =
        (data_files(), every_style().into_iter().find(|(name, _)| *name == style).unwrap());
    let name = file.or_else(|| commands.split_whitespace().find(|word| files.get(word).is_some())).unwrap();
    files.insert(name, change(&String::from_utf8(files.get(name).unwrap()).unwrap()));
    Ok(evaluate(&potential_of(commands, &files)?, &layered(read_data(DATA, AtomStyle::Atomic)?))[0].energy)
}

#[test]
fn untidy_tables_read_like_clean_ones() {
    for (style, comments) in [
        ("eam", 1),
        ("eam/fs", 3),
        ("tersoff", 1),
        ("adp", 3),
        ("eam/he", 3),
        ("table", 0),
        ("vashishta", 0),
        ("edip", 0),
        ("meam", 0),
        ("meam alloy.meam", 0),
        ("meam/spline", 1),
        ("rebo", 0),
        ("nep", 0),
        ("snap", 0),
        ("snap random.snapparam", 0),
        ("ilp/graphene/hbn", 0),
    ] {
        let clean = with_changed_file(style, str::to_owned).unwrap();
        for variant in 0..5 {
            // A table's first lines are comments by their place, so blank ones among them would count.
            let untidy = |text: &str| {
                let heading = text
                    .split_inclusive('\n')
                    .take(if variant == 2 { comments } else { 0 })
                    .collect::<String>();
                format!("{heading}{}", as_people_save_it(&text[heading.len()..])[variant])
            };
            assert_eq!(with_changed_file(style, untidy).unwrap(), clean, "{style}");
        }
    }
}

/// The file has three tables of 45 numbers.
#[test]
fn only_a_function_of_the_distance_may_diverge_and_only_at_zero() {
    let with_value = |place: usize, value: &'static str| {
        with_changed_file("eam", move |text| {
            let (heading, tables) = text.split_at(text.match_indices('\n').nth(2).unwrap().0);
            let mut words: Vec<_> = tables.split_whitespace().collect();
            words[place] = value;
            format!("{heading}\n{}", words.join("\n"))
        })
    };
    let clean = with_changed_file("eam", str::to_owned).unwrap();
    for value in ["inf", "NaN", "-1e35"] {
        assert!([45, 90].iter().all(|&place| with_value(place, value).unwrap() == clean));
        for (place, entry) in [(0, "value 1 of F(rho)"), (46, "value 2 of Z(r)")] {
            assert!(with_value(place, value).unwrap_err().to_string().contains(entry));
        }
    }
}

#[test]
fn a_broken_table_is_refused_with_its_line_and_entry() {
    for (style, old, new, expected) in [
        ("eam", "45 0.40 45", "45 0.40 4", ["Nr must be from 5", "X.eam:3"]),
        ("eam", "45 0.40 45", "45 -0.4 45", ["drho must be positive", "X.eam:3"]),
        ("eam", "45 0.40 45", "45 0.40 50", ["ends before value 41 of the 50 of rho(r)", "X.eam:30"]),
        ("eam/alloy", "e-01 ", "x ", ["for value 1 of F(rho) of Y", "alloy.eam.alloy:7"]),
        ("eam/alloy", "3 Y Z X", "3 Y Z", ["the names of 3 elements", "alloy.eam.alloy:4"]),
        ("eam/alloy", "3 Y Z X", "3 Y Z W", ["has no element X", "alloy.eam.alloy"]),
        ("eam/fs", "40 0.4 45", "40 0.4 999999", ["the limit is 4000000", "alloy.eam.fs:5"]),
        ("eam/fs", "15 40 5.4", "15", ["the mass of Z", "alloy.eam.fs:42"]),
        ("tersoff", "X X X 1", "X X X 2", ["m of entry X X X is 2, but must be 1 or 3", "alloy.tersoff:3"]),
        ("tersoff", "2.7 0.3", "0.2 0.3", ["entry X X X has a D that is larger", "alloy.tersoff:3"]),
        ("tersoff", "Y Y X", "Y Y W", ["no entry for Y Y X", "alloy.tersoff"]),
        ("tersoff/zbl", " 14 14 1.5 9\n", "\n", ["Z_i of entry X X X", "alloy.tersoff.zbl:4"]),
        ("tersoff/mod", " 1e6 ", " 0 ", ["entry X X X has a c3 of 0", "alloy.tersoff.mod:3"]),
        ("eam/he", " 4.4 2\n", " 4.4\n", ["the cutoff and rhomax", "alloy.eam.he:5"]),
        ("adp", "UNITS: metal", "UNITS: real", ["is not converted", "alloy.adp:1"]),
        ("table", "N 8 R", "N 9 R", ["in table EVEN, expected row 9 of 9", "alloy.table:16"]),
        ("table", "N 8 R", "N 8 Q", ["expected N, R, RSQ or FPRIME", "alloy.table:5"]),
        (
            "table",
            "\n3 1.5 ",
            "\n3 0.5 ",
            ["in table UNEVEN, the distances must be positive, and rise", "alloy.table:33"],
        ),
        ("table", "SQUARE", "SQUARED", ["has no table SQUARE", "UNEVEN"]),
        ("vashishta", "20 7 ", "-20 7 ", ["H of entry X X X", "alloy.vashishta:3"]),
        ("edip", "3.2 2.3", "2.2 2.3", ["entry X X X has a cutoffC", "X.edip:3"]),
        ("meam", "'dia' 4", "'dia' 6", ["z of X is 6, but must be 4", "library.meam:3"]),
        ("meam", "'dia'", "'zig'", ["`zig` is not supported", "library.meam:3"]),
        ("meam", "1.3 3", "1.3 2", ["ibar of Y is 2", "library.meam:8"]),
        ("meam", "1.3 3", "1.3", ["ends before ibar of Y", "library.meam:8"]),
        ("meam alloy.meam", "Ec(1,2)", "Ec(1,3)", ["must be from 1 to 2, not 3", "alloy.meam:6"]),
        ("meam alloy.meam", "delr", "theta(1,1)", ["`theta`", "alloy.meam:4"]),
        ("meam alloy.meam", "delr", "delrr", ["did you mean `delr`", "alloy.meam:4"]),
        ("meam alloy.meam", "= 1.2", "= 2.9", ["Cmin of X X Y is above its Cmax", "alloy.meam"]),
        (
            "meam/spline",
            "\n2.8 ",
            "\n2.9 ",
            ["the knots of phi of X and X must rise in even steps", "alloy.meam.spline:8"],
        ),
        ("airebo", "# AIREBO ", "# AIREBO-M ", ["is not for `airebo`", "CH.airebo:2"]),
        ("airebo", "\n900\n", "\nx\n", ["a number for A_CC", "CH.airebo:23"]),
        ("rebo", "\n3.1\n", "\n2\n", ["rcmax is under", "CH.rebo:8"]),
        ("kolmogorov/crespi/z", " 10 1\n", " 10 1 2\n", ["entry X X has more than 9 numbers", "alloy.KC:3"]),
        ("nep", "nep5_zbl", "nep4_dipole", ["`nep4_dipole` is no potential", "random.nep:1"]),
        ("nep", "ANN 4 0", "ANN 4 3", ["one hidden layer", "random.nep:7"]),
        ("nep", "ANN 4 0", "ANN 5 0", ["ends after 240 of the 278 numbers", "random.nep:247"]),
        ("nep", "ANN 4 0", "ANN 3 0", ["more than the 202 numbers", "random.nep:210"]),
        ("nep", "n_max 1", "n_max 99", ["n_max must be from 0 to 19", "random.nep:4"]),
        ("nep", "2 2 1 1", "2 2 1 1 1", ["an l above l_max", "random.nep:6"]),
        ("nep", "Si C", "Si Ge", ["has no element C", "random.nep"]),
        ("pace", "SBessel", "ACE.jl.base", ["`ACE.jl.base` is not supported", "random.yace:12"]),
        ("pace", "distance", "zbl", ["`inner_cutoff_type: zbl`", "random.yace:9"]),
        (
            "pace",
            "ls: [1, 1], ms_combs: [0, 0, 1,",
            "ls: [1, 1], ms_combs: [0, 0, 2,",
            ["larger than its l", "random.yace:20"],
        ),
        ("pace", "mus: [0], ", "", ["`mus` is missing", "random.yace:15"]),
        ("pace", "[-2.9, -2.7]", "[-2.9, -2.7", ["is not YAML", "random.yace:"]),
        ("snap", "2 45", "2 44", ["twojmax 3 and quadraticflag 1 need 45", "random.snapcoeff:3"]),
        (
            "snap random.snapparam",
            "bnormflag",
            "chemflag",
            ["`chemflag 1` is not supported", "random.snapparam:6"],
        ),
        ("ilp/graphene/hbn", "Y X", "Y Z", ["no entry for Y X", "alloy.ILP"]),
    ] {
        let message = with_changed_file(style, |text| text.replacen(old, new, 1)).unwrap_err().to_string();
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
    for (style, file) in
        [("eam/alloy", "alloy.eam.fs"), ("eam/fs", "alloy.eam.alloy"), ("eam/alloy", "X.eam")]
    {
        let commands = format!("pair_style {style} \n pair_coeff * * {file} X Y");
        let message = potential_of(&commands, &data_files()).map(drop).unwrap_err().to_string();
        assert!(message.contains("is the file for"), "{message}");
    }
}

#[test]
fn mirrored_entries_get_a_warning_only_if_they_differ_much() {
    let warnings = |lambda| read_sw(&ALLOY.replacen("23.0", lambda, 1), ["X", "Y"]).unwrap().1;
    assert!(warnings("23.00002").is_empty());
    assert!(warnings("24.0")[0].contains("X X Y and X Y X"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_written_data_file_reads_back_exactly(seed in 1..1_000_000u32, tilt in prop::array::uniform3(-2.0..2.0f64), style in 0..4usize) {
        let mut system = heated(sheared(crystal([1, 2, 1], Default::default(), 0.4, seed), tilt.into()), 300.0);
        system.style = AtomStyle::NAMES[style].1;
        system.atoms[3].image.y = -7;
        system.atoms[4].charge = if system.style.has_charge() { -0.8 } else { 0.0 };
        system.atoms[5].molecule = if system.style.has_molecule() { 12 } else { 0 };
        let mut text = Vec::new();
        data::write(&mut text, &system, 0, None, data::Labelling::Listed).unwrap();
        prop_assert_eq!(read_data(text, system.style).unwrap(), system);
    }

    #[test]
    fn a_data_file_that_is_cut_within_its_atoms_is_refused(share in 0.0..1.0f64) {
        let last_atom = DATA[..DATA.find("\n\nVelocities").unwrap()].rfind('\n').unwrap();
        let cut = &DATA[..(share * last_atom as f64) as usize];
        prop_assert!(read_data(cut, AtomStyle::Atomic).is_err());
    }
}

/// Such files have the right checksum, and would make the engine's arithmetic overflow.
#[test]
fn a_checkpoint_that_no_run_could_have_made_is_refused() {
    let good = Checkpoint::decode(&include_bytes!("../../tests/data/version-1.restart")[..]).unwrap();
    let changes: [fn(&mut Encoding); 6] = [
        |frame| frame.period.hi.y = 1e14,
        |frame| frame.period.tilt.x = f64::NAN,
        |frame| frame.fence.reverse(),
        |frame| frame.span.reverse(),
        |frame| frame.images.z = i32::MAX,
        |frame| frame.matrices[2].x = f32::INFINITY,
    ];
    let mut checkpoints = vec![good; changes.len() + 3];
    for (change, checkpoint) in changes.iter().zip(&mut checkpoints[3..]) {
        change(checkpoint.continuation.encoding.as_mut().unwrap());
    }
    checkpoints[0].system.cell.original[1].z = -1e121;
    (checkpoints[1].system.cell.lo.y, checkpoints[1].system.cell.hi.y) = (0.0, 1e-320);
    checkpoints[2].system.masses[0] = f64::NAN;
    for checkpoint in checkpoints {
        let error = Checkpoint::decode(&checkpoint.encode().unwrap()[..]).unwrap_err();
        assert_eq!(error.message(), "is damaged: its contents are not a simulation");
    }
}
