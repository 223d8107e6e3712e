//! Several statistics of each window, on whole tensors.
