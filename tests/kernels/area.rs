//! Averages by area.
