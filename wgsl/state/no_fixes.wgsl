// Stands in for the fixes' part of the system, in kernels that have nothing to do with them.

struct Fixes {
    unused: vec4<u32>,
}
