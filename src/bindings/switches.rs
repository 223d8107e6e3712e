//! Lets the benchmark count the runs of kernels and switch them off. These need no glue, so the package's own script
//! loads a build that has them.

use crate::SWITCHES;

// SAFETY (of each `no_mangle`): nothing else in the module has these names.
#[unsafe(no_mangle)]
extern "C" fn kernel_count() -> usize {
    SWITCHES.len()
}

#[unsafe(no_mangle)]
extern "C" fn kernel_name(kernel: usize) -> *const u8 {
    SWITCHES[kernel].name.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn kernel_name_bytes(kernel: usize) -> usize {
    SWITCHES[kernel].name.len()
}

#[unsafe(no_mangle)]
extern "C" fn kernel_runs(kernel: usize) -> u32 {
    SWITCHES[kernel].runs()
}

#[unsafe(no_mangle)]
extern "C" fn switch_kernel(kernel: usize, is_on: bool) -> bool {
    SWITCHES[kernel].set(is_on)
}
