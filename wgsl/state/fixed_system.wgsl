// The system, for kernels that only read it.

var<uniform> system: System;
