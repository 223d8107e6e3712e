//! One loop a file, named for the case that it serves.

pub mod contiguous;
pub mod global_nhwc;
pub mod max_grad_disjoint;
pub mod stride1_row;
pub mod stride2;
pub mod van_herk;
pub mod window3x3;
