//! Medians, quantiles and modes, on whole tensors.
