// What a kernel of the general path is to work out, and the tensors that virials are.

const OFF = 0u;
const TOTAL = 1u;
const PER_ATOM = 2u;
// For each atom, Σ (r − c) ⊗ f over its terms, where c is the mean place of a term's energy.
const CENTROID = 3u;

override FORCES = true;
override ENERGY = OFF;
override VIRIAL = OFF;

struct Tensor {
    diagonal: vec3<f32>,
    // xy, xz, yz.
    shear: vec3<f32>,
    // yx, zx, zy, which only CENTROID wants.
    lower: vec3<f32>,
}

struct TensorSum {
    diagonal: Sum,
    shear: Sum,
    lower: Sum,
}

fn outer(a: vec3<f32>, b: vec3<f32>) -> Tensor {
    return Tensor(a * b, a.xxy * b.yzz, a.yzz * b.xxy);
}

// a + factor × b.
fn tensor_mix(a: Tensor, factor: f32, b: Tensor) -> Tensor {
    return Tensor(a.diagonal + factor * b.diagonal, a.shear + factor * b.shear, a.lower + factor * b.lower);
}

fn tensor_add(sum: TensorSum, term: Tensor) -> TensorSum {
    var lower = sum.lower;
    if VIRIAL == CENTROID {
        lower = sum_add(lower, vec4(term.lower, 0.0));
    }
    return TensorSum(sum_add(sum.diagonal, vec4(term.diagonal, 0.0)), sum_add(sum.shear, vec4(term.shear, 0.0)), lower);
}

fn tensor_value(sum: TensorSum) -> Tensor {
    return Tensor(sum_value(sum.diagonal).xyz, sum_value(sum.shear).xyz, sum_value(sum.lower).xyz);
}
