//! Medians, quantiles and modes.
