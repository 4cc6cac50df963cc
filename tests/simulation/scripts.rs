//! Scripts as text, with files in memory.

use pollster::block_on;

use crate::{command, crystal, rows_of};

#[test]
fn a_row_has_the_usual_values_whatever_its_columns() {
    let (mut simulation, _) = crystal("thermo_style custom step lx");
    let rows = rows_of(&mut simulation);
    command(&mut simulation, "run 0");
    let row = rows.recv().unwrap();
    assert_eq!(row.columns, [("Step".into(), 0.0), ("Lx".into(), 3.0 * 5.431)]);
    assert!((row.temperature - 600.0).abs() < 1e-3 && (row.potential_energy / 216.0 + 4.3366).abs() < 1e-5);
}

#[test]
fn a_script_jumps_to_its_own_name_and_finds_files_without_their_folders() {
    let (mut simulation, files) = crystal("");
    let script = "variable i loop 2 \n shell mkdir $i \n shell cd $i \n pair_coeff * * ../far/Si.sw Si
        write_restart at.* \n shell cd .. \n next i \n jump loop.in \n clear \n read_restart 2/at.*";
    block_on(simulation.script("loop.in", script)).unwrap();
    assert!(files.list().iter().map(|(name, _)| name).eq(["1/at.0", "2/at.0", "Si.sw"]));
}

#[test]
fn full_memory_is_an_error_that_keeps_what_was_written() {
    let (mut simulation, files) = crystal("fix move all nve \n dump all all atom 1 all.dump");
    files.set_limit(1 << 20);
    let error = block_on(simulation.command("run 1000")).unwrap_err();
    assert!(error.message().contains("all.dump") && error.message().contains("limit of 1 MiB"), "{error}");
    assert!((900_000..1 << 20).contains(&files.get("all.dump").unwrap().len()));
}

#[test]
fn the_check_knows_the_variables_that_were_set() {
    let (mut simulation, _) = crystal("");
    simulation.set_variable("style", &["nev"]).unwrap();
    let problems = simulation.check("my.in", "variable style index nve \n fix 1 all ${style}");
    assert!(problems.iter().flat_map(|problem| problem.places()).eq([("my.in", 2)]));
}

#[test]
fn atoms_are_seen_as_they_come_and_go() {
    let (mut simulation, _) = crystal(
        "change_box all z delta 0 4 boundary p p f \n region sky block 0 3 0 3 6 6 \n thermo_modify lost ignore
        fix move all nve \n fix up all deposit 2 1 10 1 region sky vz 30 30",
    );
    for (steps, new) in [(5, &[217][..]), (15, &[217, 218]), (20, &[218]), (20, &[])] {
        command(&mut simulation, &format!("run {steps}"));
        assert_eq!(simulation.ids().unwrap()[216..], *new);
        let velocities = block_on(simulation.velocities()).unwrap();
        assert_eq!(velocities.len(), 216 + new.len());
        assert!(velocities[216..].iter().all(|velocity| (velocity[2] - 30.0 * 5.431).abs() < 1e-3));
    }
}
