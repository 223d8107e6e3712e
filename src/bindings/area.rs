//! Averages by area, as JavaScript calls them.
