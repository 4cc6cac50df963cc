//! The examples, shortened.

use crate::{Folder, assert_near, column, project};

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
