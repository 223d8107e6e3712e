//! Medians, quantiles and modes, as JavaScript calls them.
