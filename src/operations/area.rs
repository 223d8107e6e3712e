//! Averages by area, on whole tensors.
