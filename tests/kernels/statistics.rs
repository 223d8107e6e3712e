//! Several statistics of each window.
