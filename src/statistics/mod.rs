//! Several statistics of each window, on one tile.
