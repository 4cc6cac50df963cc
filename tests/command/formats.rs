//! Output in formats that are not plain text.

use std::io::Read;

use crate::{CRYSTAL, Folder, assert_has, project};

/// As a reader that stops after one gzip member sees it, which must leave nothing unread.
fn first_member(folder: &Folder, name: &str) -> String {
    let (file, mut text) = (folder.read_bytes(name), String::new());
    let mut decoder = flate2::bufread::GzDecoder::new(&file[..]);
    decoder.read_to_string(&mut text).unwrap();
    assert!(decoder.into_inner().is_empty());
    text
}

#[test]
fn a_compressed_file_is_one_member_across_runs_and_appending_jobs() {
    let folder = Folder::new();
    for append in ["no", "yes"] {
        let files = |ending: &str| {
            format!(
                "dump a{0} all atom 2 dump{ending} \n dump_modify a{0} append {append}
                fix a{0} all print 1 $(step) append steps{ending} title Steps screen no \n",
                ending.len()
            )
        };
        folder.run(&format!("{CRYSTAL}{}{}run 4 \n run 6", files(""), files(".gz")));
        for name in ["dump", "steps"] {
            assert_eq!(first_member(&folder, &format!("{name}.gz")), folder.read(name));
        }
    }
    assert_eq!(folder.read("dump").matches("TIMESTEP").count(), 12);
}

#[test]
fn binary_dumps_have_the_bytes_of_lammps() {
    let folder = Folder::new();
    folder.run(include_str!("../data/binary.in"));
    for name in ["atom.bin", "custom.bin"] {
        assert_eq!(
            folder.read_bytes(name),
            std::fs::read(project("tests/data").join(name)).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn a_plot_has_the_format_that_its_name_says() {
    let folder = Folder::new();
    folder.run(&format!("{CRYSTAL}velocity all create 900 1 \n fix 1 all nve \n thermo 1 \n run 9"));
    let plot = |name| folder.moissan(&["plot", "log.lammps", "temp", "-o", name]);
    plot("heat.PNG").succeeded();
    let mut picture =
        png::Decoder::new(std::io::Cursor::new(folder.read_bytes("heat.PNG"))).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut pixels).unwrap();
    let count = |is_wanted: fn(&[u8]) -> bool| pixels.chunks(3).filter(|pixel| is_wanted(pixel)).count();
    let (white, coloured) =
        (count(|pixel| pixel == [255; 3]), count(|pixel| pixel[0].abs_diff(pixel[2]) > 50));
    assert!(white > pixels.len() / 6 && coloured > 500, "{white} {coloured}");
    assert_has(&plot("heat.pdf").failed(), &["not written as .pdf"]);
    assert!(!folder.path().join("heat.pdf").exists());
}
