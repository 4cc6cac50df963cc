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
fn band() {
    let path = project("examples/neb.in");
    let out = Folder::new()
        .moissan(&["-partition", "3x1", "-var", "n", "3", "-in", path.to_str().unwrap()])
        .succeeded();
    assert_near(&column(&out, "EBF").split_off(column(&out, "EBF").len() - 1), &[0.72418734], 1e-6, 0.0);
}

#[test]
fn silica() {
    let out = example("silica.in", &[["n", "2"], ["steps", "50"]]);
    assert_near(&column(&out, "Temp")[..4], &[12000.0, 6575.66, 6575.66, 5186.41], 0.3, 0.0);
    assert_eq!(printed(&out, "tetrahedra"), [79.7]);
}

#[test]
fn nickel() {
    assert_near(
        &printed(&example("nickel.in", &[["n", "2"], ["steps", "10"]]), "surface"),
        &[1598.6],
        0.06,
        0.0,
    );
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

/// A run this short has no conductivity to speak of. Fed by `stress/atom`, it has the value that LAMMPS prints.
#[test]
fn green_kubo() {
    let script = include_str!("../../examples/green-kubo.in");
    let short =
        "variable n index 2\n variable runs index 2\n variable lags index 10\n variable steps index 200\n";
    let kappa = |script: &str| printed(&Folder::new().run(&format!("{short}{script}")), "kappa");
    assert_near(&kappa(&script.replace("centroid/", "")), &[0.1868], 2e-3, 0.0);
    assert!(kappa(script)[0].abs() < 5.0);
}

/// Energy is conserved, so in a steady state the current is the baths' power.
#[test]
fn nemd() {
    let out = example("nemd.in", &[["n", "2"], ["length", "10"], ["steps", "12000"]]);
    assert!(printed(&out, "power")[0] > 0.05 && printed(&out, "kappa")[0] > 0.0);
    assert_near(&printed(&out, "current"), &printed(&out, "power"), 0.0, 0.1);
}

#[test]
fn muller_plathe() {
    let out = example("muller-plathe.in", &[["n", "2"], ["length", "10"], ["steps", "400"], ["every", "20"]]);
    assert_near(&[printed(&out, "power")[0], printed(&out, "kappa")[0]], &[2.65462, 9.272], 0.0, 1e-3);
}

/// LAMMPS's means over 16 seeds. One run strays from them by 7.5% in the diffusion, and by 1% or less in the others.
#[test]
fn liquid() {
    let out = example("liquid.in", &[["n", "3"], ["steps", "9000"]]);
    assert_near(&printed(&out, "diffusion"), &[1.0e-4], 0.0, 0.25);
    assert_near(&[printed(&out, "peak")[0], printed(&out, "neighbours")[0]], &[2.11, 5.26], 0.0, 0.05);
}

#[test]
fn copper() {
    let out = example("copper.in", &[["n", "3"], ["steps", "100"]]);
    assert_near(&["PotEng", "v_a"].map(|title| column(&out, title)[20]), &[-374.76763, 3.6235172], 0.0, 1e-5);
}

#[test]
fn carbide() {
    let out = example("carbide.in", &[]);
    assert_near(&["a", "energy"].map(|label| printed(&out, label)[0]), &[4.3211, -6.1647], 1e-4, 0.0);
}

#[test]
fn lennard_jones() {
    let out = example("lennard-jones.in", &[["n", "4"], ["steps", "100"]]);
    assert_near(&column(&out, "E_pair"), &[-6.332812, -4.3514612], 1e-3, 0.0);
}

#[test]
fn nanoindentation() {
    let load = column(&example("indent.in", &[["n", "6"], ["steps", "500"]]), "v_nN");
    assert_near(&[18, 25, 33, 50].map(|row| load[row]), &[1.9754616, 5.766354, 1.0508201, 0.0], 1e-3, 0.0);
}

#[test]
fn cascade() {
    let out = example("cascade.in", &[["n", "5"], ["energy", "200"], ["picoseconds", "0.05"]]);
    assert_near(
        &["displaced", "vacancies", "electrons"].map(|label| printed(&out, label)[0]),
        &[9.0, 5.0, 14.810637],
        1e-3,
        0.0,
    );
}

/// Half a layer sticks, about one spacing of the planes above the substrate.
#[test]
fn film() {
    let out = example("film.in", &[["n", "3"], ["layers", "0.5"], ["every", "100"]]);
    assert_eq!(printed(&out, "film"), [9.0]);
    assert_near(&printed(&out, "height"), &[1.8], 0.4, 0.0);
}
