//! Counts a kernel's runs, and switches it off. Only tests and the build that measures kernels have this.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

pub struct Switch {
    pub name: &'static str,
    is_general: bool,
    is_on: AtomicBool,
    runs: AtomicU32,
}

impl Switch {
    pub(super) const fn new(name: &'static str, is_general: bool) -> Self {
        Self { name, is_general, is_on: AtomicBool::new(true), runs: AtomicU32::new(0) }
    }

    /// To be called between operations. Returns false for the general kernel, which stays on.
    pub fn set(&self, is_on: bool) -> bool {
        self.is_on.store(is_on || self.is_general, Relaxed);
        !self.is_general
    }

    pub fn runs(&self) -> u32 {
        self.runs.load(Relaxed)
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub(super) fn count(&self) {
        self.runs.fetch_add(1, Relaxed);
    }
}
