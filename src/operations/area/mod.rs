//! `shrink`, and averages whose colours are weighted by alpha.

mod by_alpha;
mod colours;
mod shrink;

pub(super) use by_alpha::describe as describe_average;
