// Copies the geometry, the fixes' structs and their sums into a sample's slot.

const GROUP_SIZE = 256u;

override GEOMETRY_WORDS: u32;
override FIX_WORD: u32;
override FIX_WORDS: u32;
override TALLY_WORDS: u32;

var<storage, read> globals: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn snapshot(invocation: Invocation) {
    let structs_end = GEOMETRY_WORDS + FIX_WORDS;
    for (var index = invocation.local; index < structs_end + TALLY_WORDS; index += GROUP_SIZE) {
        var word: u32;
        if index < GEOMETRY_WORDS {
            word = globals[index];
        } else if index < structs_end {
            word = globals[FIX_WORD + index - GEOMETRY_WORDS];
        } else {
            word = atomicLoad(&status.words[index - structs_end]);
        }
        atomicStore(&status.words[tick.slot + index], word);
    }
}
