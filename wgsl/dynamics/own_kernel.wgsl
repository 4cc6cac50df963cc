// What a fix's own kernels have besides its file.

const GROUP_SIZE = 64u;

var<storage, read_write> system: System;
