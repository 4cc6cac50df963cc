//! Formulas where they are easy to get wrong: on the GPU, with large numbers, and at the edges of their domains.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::{Folder, assert_has, assert_near, column, numbers, printed};

const IDS: [u32; 4] = [7, 16_777_217, 16_777_218, 2_147_483_647];
const POSITIONS: [[f64; 2]; 4] = [[0.0, 0.0], [0.0, 6.0], [-6.0, 0.0], [6.0, -6.0]];

/// A formula, and its value from an atom's id, x and y.
type Case<'a> = (&'a str, &'a dyn Fn(f64, f64, f64) -> f64);

/// Gives each formula to a fix as the force on four atoms, and to a compute, at some step.
fn assert_on_gpu(step: u64, cases: &[Case<'_>]) {
    let atoms = IDS.iter().zip(POSITIONS).map(|(id, [x, y])| format!("{id} 1 {x} {y} 0\n"));
    let data = format!(
        "Four atoms\n4 atoms\n1 atom types\n-11 13 xlo xhi\n-11 13 ylo yhi\n-11 13 zlo zhi\n\nAtoms\n\n{}",
        atoms.collect::<String>()
    );
    for (formula, value) in cases {
        let folder = Folder::new();
        let out = folder.write("four", &data).run(&format!(
            "units metal \n read_data four \n mass 1 40 \n pair_style lj/cut 3 \n pair_coeff * * 0.01 2
            reset_timestep {} \n variable f atom \"{formula}\" \n fix 1 all setforce v_f 0 0
            compute sum all reduce sum v_f \n thermo_style custom step c_sum \n thermo_modify format float %.9g
            dump 1 all custom 1 f.dump fx \n dump_modify 1 delay {step} format float %.9g \n run 1",
            step - 1
        ));
        let found: Vec<_> = folder.read("f.dump").lines().skip(9).flat_map(numbers).flatten().collect();
        let right: Vec<_> = IDS.iter().zip(POSITIONS).map(|(&id, [x, y])| value(id.into(), x, y)).collect();
        println!("{formula}");
        assert_near(&found, &right, 1e-5, 1e-6);
        assert_near(&column(&out, "c_sum")[1..], &[right.iter().sum()], 4e-5, 1e-6);
    }
}

#[test]
fn ids_and_steps_keep_their_digits() {
    const STEP: f64 = 5_000_000_003.0;
    assert_on_gpu(
        STEP as u64,
        &[
            ("(id==16777217)+2*(id>2147483646)", &|id, _, _| {
                f64::from(id == 16_777_217.0) + 2.0 * f64::from(id > 2_147_483_646.0)
            }),
            ("id%2+(id+step)%10+id-10*floor(id/10)", &|id, _, _| id % 2.0 + (id + STEP) % 10.0 + id % 10.0),
            ("sin(2*PI*step/50-x)+cos(id)", &|id, x, _| (TAU * 3.0 / 50.0 - x).sin() + id.cos()),
            ("(y+step*dt)-5000000", &|_, _, y| y + 0.003),
        ],
    );
}

#[test]
fn functions_are_right_at_the_edges_of_their_domains() {
    assert_on_gpu(
        1,
        &[
            ("atan2(y,x)+atan2(vy,vx)", &|_, x, y| y.atan2(x)),
            ("asin(ternary(y>0,1,-1))+acos(ternary(x<0,-1,1))", &|_, x, y| {
                (if y > 0.0 { FRAC_PI_2 } else { -FRAC_PI_2 }) + if x < 0.0 { PI } else { 0.0 }
            }),
            ("ternary(x>1,sqrt(x-2)+ln(x),-1)", &|_, x, _| if x > 1.0 { 2.0 + x.ln() } else { -1.0 }),
            ("ternary(step>5,1/(step-1),x)", &|_, x, _| x),
            ("(x>=0)+2*(y<=0)+((3*type)^3==27)", &|_, x, y| {
                f64::from(x >= 0.0) + 2.0 * f64::from(y <= 0.0) + 1.0
            }),
        ],
    );
}

#[test]
fn a_branch_that_is_not_taken_needs_no_value_and_spaces_need_no_quotes() {
    let out = Folder::new().run(
        "variable none equal 0 \n variable sum equal 2 * (3 + v_none) ^ 2 - 1
        print \"all ${sum} $(ternary(v_none,1/v_none,4)) $(v_none&&1/v_none) $(!v_none||ln(v_none))\"",
    );
    assert_eq!(printed(&out, "all"), [17.0, 4.0, 0.0, 1.0]);
    assert_has(&Folder::new().refuse("print $(ternary(1,1/0,4))"), &["no finite value"]);
}
