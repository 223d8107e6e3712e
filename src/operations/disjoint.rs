//! Windows that do not overlap, on whole tensors.
