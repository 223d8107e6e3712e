//! One kernel a file, named for the case that it serves. plan/select.rs chooses among them.

pub mod any_taps;
pub mod broadcast;
pub mod contiguous;
pub mod contiguous4;
pub mod contiguous_long;
pub mod copy;
pub mod every_nth;
pub mod fixed_taps;
pub mod global_nhwc;
pub mod integer_halve;
pub mod integer_rows;
pub mod max_grad_3x3;
pub mod max_grad_disjoint;
pub mod small_planes;
pub mod stride2;
pub mod uneven;
pub mod upsample2;
pub mod van_herk;
pub mod window3x3;
