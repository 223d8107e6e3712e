//! Windows that do not overlap.
