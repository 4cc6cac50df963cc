//! The examples, shortened.

use crate::{Folder, assert_near, column, printed, project};

fn example(name: &str, variables: &[[&str; 2]]) -> String {
    let path = project("examples").join(name);
    let mut arguments = vec!["-in", path.to_str().unwrap()];
    arguments.extend(variables.iter().flat_map(|&[name, value]| ["-var", name, value]));
    Folder::new().moissan(&arguments).succeeded()
}

/// The expected values here are what LAMMPS prints for the same scripts.
#[test]
fn silicon() {
    assert_near(
        &column(&example("silicon.in", &[["n", "3"], ["steps", "200"]]), "Temp"),
        &[1000.0, 517.44219, 443.60621],
        0.05,
        0.0,
    );
}

#[test]
fn water() {
    assert_near(
        &column(&example("water.in", &[["n", "3"], ["steps", "50"]]), "PotEng"),
        &[-2673.5878, -2360.4719],
        0.01,
        0.0,
    );
}

/// The values known for this potential, which LAMMPS gives too.
#[test]
fn elastic_constants() {
    let out = example("elastic.in", &[]);
    assert_near(&printed(&out, "a"), &[5.431], 5e-4, 0.0);
    assert_near(&["C11", "C12", "C44"].map(|label| printed(&out, label)[0]), &[151.4, 76.4, 56.4], 0.06, 0.0);
}

#[test]
fn vacancy() {
    assert_near(&printed(&example("vacancy.in", &[["n", "3"]]), "vacancy"), &[2.69419], 2e-5, 0.0);
}

#[test]
fn tensile() {
    let out = example("tensile.in", &[["n", "2"], ["steps", "400"], ["final", "0.04"]]);
    assert_near(
        &["v_strain", "v_GPa"].map(|title| *column(&out, title).last().unwrap()),
        &[0.04, 3.578452],
        5e-3,
        0.0,
    );
}

/// The liquid is denser than the crystal at its temperature, and the glass lies well above the crystal's −4.3 eV.
#[test]
fn melt_and_quench() {
    let out = example("melt-quench.in", &[["n", "3"], ["steps", "1000"]]);
    assert_near(&printed(&out, "liquid density"), &[2.35], 0.15, 0.0);
    assert_near(&printed(&out, "glass energy"), &[-3.97], 0.08, 0.0);
}
