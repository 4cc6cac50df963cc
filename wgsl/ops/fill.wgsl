// Sets every element of a rectangle in a pitched buffer to one value. `interior` writes the aligned chunks of
// 16 bytes that lie wholly in a row, and `edges` the words that are left at the ends of the rows.

override ELEMENT_BYTES: u32;

// All lengths are in bytes.
struct Rect {
    offset: u32,
    step: u32,
    width: u32,
    rows: u32,
    // The threads' slots in a row start at a multiple of this many chunks, a power of two.
    alignment: u32,
    slots_per_row: u32,
    // The repeated value, starting from each byte of an element.
    patterns: array<vec4<u32>, 32>,
}

var<uniform> rect: Rect;
// Two views of one buffer. Each entry point binds one.
var<storage, read_write> chunks: array<vec4<u32>>;
var<storage, read_write> words: array<u32>;

// The 16 bytes that belong at this distance from a row's start.
fn pattern_at(distance: u32) -> vec4<u32> {
    return rect.patterns[distance % ELEMENT_BYTES];
}

// For a positive number.
fn divide_up(number: u32, divisor: u32) -> u32 {
    return (number - 1u) / divisor + 1u;
}

fn first_whole_chunk(start: u32) -> u32 {
    return start / 16u + u32(start % 16u != 0u);
}

@compute @workgroup_size(GROUP_SIZE)
fn interior(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) {
        let slot = item_index(invocation, turn);
        let row = slot / rect.slots_per_row;
        let start = rect.offset + row * rect.step;
        let chunk = ((start / 16u) & ~(rect.alignment - 1u)) + (slot - row * rect.slots_per_row);
        if row < rect.rows && chunk >= first_whole_chunk(start) && chunk < (start + rect.width) / 16u {
            chunks[chunk] = pattern_at(16u * chunk - start);
        }
    }
}

// Writes the bytes of every row that has some in this word.
fn merge_word(word: u32) {
    var value = words[word];
    for (var byte = 0u; byte < 4u; byte++) {
        let place = 4u * word + byte;
        let row = (place - rect.offset) / rect.step;
        let distance = (place - rect.offset) - row * rect.step;
        if place >= rect.offset && row < rect.rows && distance < rect.width {
            let shift = 8u * byte;
            value = (value & ~(0xffu << shift)) | ((pattern_at(distance).x & 0xffu) << shift);
        }
    }
    words[word] = value;
}

fn fill_words(start: u32, first: u32, end: u32) {
    for (var word = first; word < end; word++) {
        if 4u * word >= start && word < (start + rect.width) / 4u {
            words[word] = pattern_at(4u * word - start).x;
        } else {
            merge_word(word);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn edges(invocation: Invocation) {
    let row = thread_index(invocation, GROUP_SIZE);
    if row >= rect.rows {
        return;
    }
    let start = rect.offset + row * rect.step;
    // A word that several rows share is left to the first of them, so that no two threads write one word.
    var first = start / 4u;
    if row > 0u {
        first = max(first, divide_up(start - rect.step + rect.width, 4u));
    }
    let end = divide_up(start + rect.width, 4u);
    let head_end = min(4u * first_whole_chunk(start), end);
    fill_words(start, first, head_end);
    fill_words(start, max(head_end, 4u * ((start + rect.width) / 16u)), end);
}
