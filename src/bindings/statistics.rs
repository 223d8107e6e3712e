//! Several statistics of each window, as JavaScript calls them.
