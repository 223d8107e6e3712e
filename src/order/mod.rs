//! Medians, quantiles and modes, on one tile.
