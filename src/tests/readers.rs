//! Data and parameter files: as people save them, and broken.

use proptest::prelude::*;

use crate::error::Result;
use crate::io::data::{self, Settings};
use crate::system::{AtomStyle, System, Units};
use crate::testing::{ALLOY, crystal, evaluate, heated, read_sw, seeded, sheared};
use crate::text::Reader;

const DATA: &str = include_str!("../../tests/data/alloy.data");

fn read_data(text: impl Into<Vec<u8>>, style: AtomStyle) -> Result<System> {
    let mut reader = Reader::new("test.data", std::io::Cursor::new(text.into()));
    data::read(&mut reader, Settings { units: Units::Metal, style, ..Settings::default() })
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
    let energy = |text: &str| evaluate(&*read_sw(text, ["X", "Y"]).unwrap().0, &clean)[0].energy;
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
        data::write(&mut text, &system, 0).unwrap();
        prop_assert_eq!(read_data(text, system.style).unwrap(), system);
    }

    #[test]
    fn a_data_file_that_is_cut_within_its_atoms_is_refused(share in 0.0..1.0f64) {
        let last_atom = DATA[..DATA.find("\n\nVelocities").unwrap()].rfind('\n').unwrap();
        let cut = &DATA[..(share * last_atom as f64) as usize];
        prop_assert!(read_data(cut, AtomStyle::Atomic).is_err());
    }
}
