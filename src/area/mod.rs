//! Averages by area, on one tile.
