// Adds consecutive arrays of four-vectors to the first, and with `reduce_forces` fixed-point forces too.

struct Copies {
    // The length of each array.
    len: u32,
    // The arrays that this dispatch adds.
    first: u32,
    end: u32,
}

var<uniform> copies: Copies;
var<storage, read_write> vectors: array<vec4<f32>>;
// Planes of x, y and z.
var<storage, read> forces: array<vec2<u32>>;

fn sum_of_copies(i: u32) -> vec4<f32> {
    let len = copies.len;
    var sum = vectors[i];
    var copy = copies.first;
    // Four loads are in flight before any is needed.
    for (; copy + 4u <= copies.end; copy += 4u) {
        let place = copy * len + i;
        let loaded = array(vectors[place], vectors[place + len], vectors[place + 2u * len], vectors[place + 3u * len]);
        sum = sum + loaded[0] + loaded[1] + loaded[2] + loaded[3];
    }
    for (; copy < copies.end; copy++) {
        sum += vectors[copy * len + i];
    }
    return sum;
}

@compute @workgroup_size(GROUP_SIZE)
fn reduce(invocation: Invocation) {
    let i = thread_index(invocation, GROUP_SIZE);
    if i < copies.len {
        vectors[i] = sum_of_copies(i);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn reduce_forces(invocation: Invocation) {
    let i = thread_index(invocation, GROUP_SIZE);
    if i < copies.len {
        let x = forces[i];
        let y = forces[copies.len + i];
        let z = forces[2u * copies.len + i];
        let sum = sum_of_copies(i);
        vectors[i] = vec4(sum.xyz + vec3(fixed_to_float(x), fixed_to_float(y), fixed_to_float(z)), sum.w);
    }
}
