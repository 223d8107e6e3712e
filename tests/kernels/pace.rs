//! The choice between sharing a job and working alone, on a simulated clock.

use crate::harness::property;
use std::cell::Cell;
use wasm_pooling::runtime::staging::Pace;

/// The mean time of a tile over many jobs, where it takes 1 alone.
fn time_each(pace: &mut Pace, tiles: usize, when_shared: f64) -> f64 {
    const JOBS: usize = 400;
    let clock = Cell::new(0.0);
    for _ in 0..JOBS {
        let mut done = 0;
        let result = pace.run(tiles, &|| clock.get(), &mut |range, is_shared| {
            assert!(range.start == done && !range.is_empty());
            done = range.end;
            clock.set(clock.get() + range.len() as f64 * if is_shared { when_shared } else { 1.0 });
            Ok(())
        });
        assert_eq!((result, done), (Ok(()), tiles));
    }
    clock.get() / (JOBS * tiles) as f64
}

#[property]
fn follows_the_faster_way_as_that_changes() {
    for tiles in [8, 13, 62, 97, 1000] {
        let pace = &mut Pace::default();
        for _ in 0..2 {
            assert!(time_each(pace, tiles, 0.5) < 0.62, "{tiles} tiles are not shared");
            assert!(time_each(pace, tiles, 2.4) < 1.1, "{tiles} tiles are still shared");
        }
    }
}

#[property]
fn a_few_tiles_stay_with_the_caller() {
    (1..6).for_each(|tiles| assert_eq!(time_each(&mut Pace::default(), tiles, 0.5), 1.0));
}
