//! The one table of kernels. Each section is offered a different piece of work, and the first kernel in it that was
//! compiled for the reducer (its `new`) and that `fits` does that work. docs/architecture.md says which kernel suits what.

use super::table::kernel_table;

kernel_table! {
    // The family in dense/disjoint/ comes before all that go forward, and has three short cuts of its own.
    choices: [
        disjoint,
        disjoint_steps,
        disjoint_compare,
        disjoint_pixels,
    ]
    // A tile of the gradient of max pooling. If none fits, winners are found as for indices.
    max_gradient: [
        max_grad_disjoint,
        max_grad_3x3,
    ]
    // A whole call that averages bytes or 16-bit cells. If none fits, its tiles become floats first.
    integer_average: [
        integer_halve,
        integer_rows,
    ]
    // A whole tile. If none fits, passes.rs goes through its axes: all at once, or one by one.
    tile: [
        copy,
        global_nhwc,
        small_planes,
    ]
    // One axis of a tile. If none fits, the pass is cut into blocks.
    axis: [
        uneven,
        van_herk,
    ]
    // A block: loops over windows that all have one shape.
    block: [
        // Its spans fill vectors.
        fixed_taps,
        window3x3,
        // They do not.
        stride2,
        upsample2,
        contiguous4,
        every_nth,
        broadcast,
        contiguous,
        contiguous_long,
    ]
    general: any_taps
}
