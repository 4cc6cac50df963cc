// Some stages of a fast Fourier transform along one axis of a mesh, in place. A workgroup loads a few lines, takes them through the
// stages, and stores them. Going forward, a stage splits each block of a line into 2 to 5 shorter ones (Gentleman and Sande). Going
// backward, it joins them (Cooley and Tukey). Sizes come at run time, so that one pipeline serves every mesh.

const GROUP_SIZE = 256u;

override IS_FORWARD: bool;

var<storage, read> sweep: Sweep;
var<storage, read> roots: array<vec2<f32>>;
var<storage, read_write> points: array<Point>;

// The lines are interleaved.
var<workgroup> tile: array<Point, 1024>;

// By a right angle, in the transform's own sense.
fn quarter_turned(value: Point) -> Point {
    return select(1.0, -1.0, IS_FORWARD) * times_i(value);
}

// The points of the tile that one thread combines, and the power of the axis's root of unity that each is turned by more than the last.
struct Butterfly {
    first: u32,
    step: u32,
    power: u32,
}

fn twiddled(value: Point, at: Butterfly, leg: u32) -> Point {
    let root = roots[sweep.first_root + at.power * leg];
    return root.x * value + root.y * quarter_turned(value);
}

fn take(at: Butterfly, leg: u32) -> Point {
    let value = tile[at.first + leg * at.step];
    if IS_FORWARD || leg == 0u {
        return value;
    }
    return twiddled(value, at, leg);
}

fn put(at: Butterfly, leg: u32, value: Point) {
    var result = value;
    if IS_FORWARD && leg > 0u {
        result = twiddled(value, at, leg);
    }
    tile[at.first + leg * at.step] = result;
}

// The legs whose roots are each other's conjugates.
fn put_pair(at: Butterfly, legs: vec2<u32>, even: Point, odd: Point) {
    put(at, legs.x, even + quarter_turned(odd));
    put(at, legs.y, even - quarter_turned(odd));
}

fn combine(at: Butterfly, radix: u32) {
    let a = take(at, 0u);
    let b = take(at, 1u);
    if radix == 2u {
        put(at, 0u, a + b);
        put(at, 1u, a - b);
        return;
    }
    let c = take(at, 2u);
    if radix == 3u {
        put(at, 0u, a + b + c);
        put_pair(at, vec2(1u, 2u), a - 0.5 * (b + c), 0.8660254037844386 * (b - c));
        return;
    }
    let d = take(at, 3u);
    if radix == 4u {
        put(at, 0u, (a + c) + (b + d));
        put(at, 2u, (a + c) - (b + d));
        put_pair(at, vec2(1u, 3u), a - c, b - d);
        return;
    }
    // Of a fifth of a turn, and of two.
    const COSINE = vec2(0.30901699437494745, -0.8090169943749475);
    const SINE = vec2(0.9510565162951535, 0.5877852522924731);
    let e = take(at, 4u);
    put(at, 0u, a + (b + e) + (c + d));
    put_pair(at, vec2(1u, 4u), a + COSINE.x * (b + e) + COSINE.y * (c + d), SINE.x * (b - e) + SINE.y * (c - d));
    put_pair(at, vec2(2u, 3u), a + COSINE.y * (b + e) + COSINE.x * (c + d), SINE.y * (b - e) - SINE.x * (c - d));
}

// Copies between the mesh and the tile, in the mesh's order.
fn copy(first_line: u32, local: u32, count: u32, loads: bool) {
    for (var index = local; index < count; index += GROUP_SIZE) {
        let is_along = sweep.stride == 1u;
        let fast = select(sweep.lines, sweep.length, is_along);
        let parts = vec2(index % fast, index / fast);
        let line = select(parts.x, parts.y, is_along);
        let place = select(parts.y, parts.x, is_along);
        let across = (first_line + line) % sweep.stride;
        let in_mesh = (first_line + line - across) * sweep.length + across + place * sweep.stride;
        if first_line + line >= sweep.all_lines {
            continue;
        }
        if loads {
            tile[place * sweep.lines + line] = points[in_mesh];
        } else {
            points[in_mesh] = tile[place * sweep.lines + line];
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn transform(invocation: Invocation) {
    let local = invocation.local;
    let first_line = group_index(invocation) * sweep.lines;
    let count = select(0u, sweep.lines * sweep.length, is_running());
    copy(first_line, local, count, true);
    workgroupBarrier();
    // On an axis that takes several sweeps, a line may have only every so many of its points.
    let spacing = sweep.stride / sweep.axis_stride;
    var block = select(1u, sweep.length, IS_FORWARD);
    for (var radices = sweep.radices; radices != 0u; radices >>= 3u) {
        let radix = radices & 7u;
        let span = select(block, block / radix, IS_FORWARD);
        let blocks = sweep.axis_length / (span * radix * spacing);
        for (var index = local; index < count / radix; index += GROUP_SIZE) {
            let line = index % sweep.lines;
            let place = index / sweep.lines % span;
            var along_axis = place;
            if spacing > 1u {
                along_axis = place * spacing + (first_line + line) % sweep.stride / sweep.axis_stride;
            }
            let first = (index / sweep.lines - place) * radix + place;
            combine(Butterfly(first * sweep.lines + line, span * sweep.lines, along_axis * blocks), radix);
        }
        block = select(block * radix, span, IS_FORWARD);
        workgroupBarrier();
    }
    copy(first_line, local, count, false);
}
