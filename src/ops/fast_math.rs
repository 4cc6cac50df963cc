//! Tests of the shared arithmetic under fast-math. Metal's compiler is clang with fast-math on, so naga's Metal for the
//! device's proof is built here with `clang -O2 -ffast-math`, run on the CPU, and judged as a device is.

use std::process::Command;

use naga::back::msl;
use naga::back::pipeline_constants::process_overrides;

use super::proof::{Answer, SOURCES, first_fault, trials};
use crate::gpu::{INVOCATION_WGSL, Shader};

fn metal(source: String) -> String {
    let (module, info) = Shader::new("proof", source).with(INVOCATION_WGSL).reflect().unwrap();
    let entry = Some((naga::ShaderStage::Compute, "prove"));
    let (module, info) = process_overrides(&module, &info, entry, &Default::default()).unwrap();
    let options = msl::Options { lang_version: (2, 0), ..Default::default() };
    msl::write_string(&module, &info, &options, &Default::default()).unwrap().0
}

/// Clang's vectors have Metal's operators and swizzles, but its constructors and casts need functions.
fn as_cpp(metal: &str) -> String {
    let functions = &metal[..metal.find("struct proveInput").or(metal.find("kernel void")).unwrap()];
    let mut text: String = functions
        .lines()
        .filter(|line| !line.starts_with("#include"))
        .flat_map(|line| [line, "\n"])
        .collect();
    for vector in
        ["float", "int", "uint"].iter().flat_map(|of| (2..=4).map(move |size| format!("metal::{of}{size}")))
    {
        text = text.replace(&format!("{vector}("), &format!("make<{vector}>("));
    }
    text.replace("static_cast<", "convert<")
}

/// The first fault in the answers of a source that has the kernel `prove`.
fn fault_under_fast_math(source: String) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("proof.h"), as_cpp(&metal(source))).unwrap();
    std::fs::write(path("trials"), bytemuck::cast_slice(&trials())).unwrap();
    let mut clang = Command::new(std::env::var_os("CLANG").unwrap_or("clang".into()));
    clang.args(["-O2", "-ffast-math", "-std=c++17", "-w", "tests/data/metal.cpp", "-lm", "-I"]);
    let built =
        clang.arg(folder.path()).arg("-o").arg(path("proof")).output().expect("this test needs clang");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let run =
        Command::new(path("proof")).stdin(std::fs::File::open(path("trials")).unwrap()).output().unwrap();
    let answers: Vec<Answer> = bytemuck::pod_collect_to_vec(&run.stdout);
    assert_eq!(answers.len(), trials().len());
    first_fault(&answers)
}

#[test]
fn the_shared_arithmetic_survives() {
    assert_eq!(fault_under_fast_math(SOURCES.concat()), None);
}

/// These are right as they are written, so they show that the compiler does regroup, and that the proof sees it.
#[test]
fn arithmetic_that_relies_on_the_order_of_floats_does_not() {
    let shifted =
        SOURCES.concat().replace("vec4<f32>(to_three))", "(3.0 - ((term + 0x1.8p23f) - 0x1.8p23f)))");
    assert!(fault_under_fast_math(shifted).unwrap().starts_with("a term of"));
    let unguarded = SOURCES.concat().replace(
        "as_stored(select(fma(chance, last_bit, change), vec3(0.0), change == vec3(0.0)), zero)",
        "(chance * last_bit + change)",
    );
    assert!(fault_under_fast_math(unguarded).unwrap().starts_with("a small change of velocity"));
}
