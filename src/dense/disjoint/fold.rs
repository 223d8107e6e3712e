//! The loops that are compiled for a reducer.

use super::lanes::Lanes;
use super::merge::Merge;
use super::reducer::{MOST_PLANES, Reducer};
use super::source::{MASK, NAN, NONE, VALUE};
use super::work::Work;
use super::{runs, steps};

type Loop = unsafe fn(&Work);

/// A reducer as a value, so that the code that plans with it is compiled once.
pub struct Fold {
    pub(super) cell_bytes: usize,
    pub(super) planes: &'static [Merge],
    pub(super) most_steps: usize,
    pub(super) is_seeded: bool,
    /// For each kind of `Gaps`.
    pub(super) runs: [Loop; 4],
    pub(super) steps: Option<[Loop; 4]>,
}

impl Fold {
    pub const fn of<R: Reducer>() -> Self {
        macro_rules! for_each_kind {
            ($module:ident) => {
                [
                    $module::run::<R, NONE>,
                    $module::run::<R, VALUE>,
                    if R::Cell::IS_FLOAT { $module::run::<R, NAN> } else { $module::run::<R, VALUE> },
                    $module::run::<R, MASK>,
                ]
            };
        }
        assert!(R::PLANES.len() <= MOST_PLANES && !(R::HAS_STEPS && R::IS_SEEDED));
        Self {
            cell_bytes: R::Cell::BYTES,
            planes: R::PLANES,
            most_steps: R::MOST_STEPS,
            is_seeded: R::IS_SEEDED,
            runs: for_each_kind!(runs),
            steps: if R::HAS_STEPS { Some(for_each_kind!(steps)) } else { None },
        }
    }
}
