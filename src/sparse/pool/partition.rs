//! Cuts a result into bands that have about equally many items, however far apart their entries lie.
//!
//! A *line* is one place on the first pooled axis, in one plane, and lines are numbered through all planes. Entries are
//! in the order of their lines, so whole lines of the result get their items from one range of entries.

use super::band::Band;
use crate::Error;
use crate::runtime::memory::with_room;
use crate::sparse::csr::Csr;
use crate::sparse::windows::{AxisMap, EXACT_BELOW, Mapping};
use std::ops::Range;

/// So many items or results cannot be allocated. Finding that out early keeps the refusal quick.
const TOO_MANY: u64 = 1 << 30;

/// The lines that a line leads to.
#[inline(never)]
fn lines_from(map: &AxisMap, line: u64) -> Range<u64> {
    let (size, lines) = (map.src_size as u64, map.dst_size as u64);
    let (plane, bounds) = (line / size * lines, map.bounds((line % size) as usize));
    plane + bounds.start as u64..plane + bounds.end as u64
}

/// Bands of about `items_each`, in order. Lines that no entry leads to may be in none. `inverse` undoes `mapping`.
#[inline(never)]
pub fn into_bands(src: &Csr, mapping: &Mapping, inverse: &Mapping, items_each: usize) -> Result<Vec<Band>, Error> {
    let axes = mapping.axes();
    let pooled = axes.iter().position(|map| !map.is_identity).unwrap_or(axes.len() - 1);
    let (map, inverse) = (&axes[pooled], &inverse.axes()[pooled]);
    let (src_line, dst_line) = (map.src_pitch as u64, map.dst_pitch as u64);
    let all_lines = axes[0].dst_size as u64 * axes[0].dst_pitch as u64 / dst_line;
    let fan_in_line: u64 = axes[pooled + 1..].iter().map(|map| map.fan as u64).product();

    let lines_each = items_each as u64 / fan_in_line;
    let entries_each = (lines_each / map.fan as u64) as usize;
    // Where one entry alone has more than `items_each`, its destinations are divided among several bands.
    let most_lines = if entries_each == 0 { lines_each.max(1) * map.step as u64 } else { u64::MAX };
    let most_lines = most_lines.min(EXACT_BELOW / dst_line);

    let line_of = |entry: usize| src.position(entry) / src_line;
    // `next` is the first entry that may lead past the `done` lines of the result.
    let (mut bands, mut results, mut next, mut done) = (Vec::new(), 0, 0, 0);
    while next < src.entries() && done < all_lines {
        let line = line_of(next);
        let reached = lines_from(map, line);
        let start = reached.start.max(done);
        if start >= reached.end {
            next = src.seek((line + 1) * src_line);
            continue;
        }
        let last = (next + entries_each).min(src.entries() - 1);
        // With fewer lines than a step, a band would read entries whose dilated destinations all miss it.
        let lines = (lines_from(map, line_of(last)).end - start).max(map.step as u64).min(most_lines);
        done = all_lines.min(start + lines);
        // Routing is quicker inside one plane, so a band ends with its first plane unless that would leave it tiny.
        let plane = line / map.src_size as u64;
        if line_of(next + (last - next) / 16) / map.src_size as u64 == plane && last - next >= 256 {
            done = done.min((plane + 1) * map.dst_size as u64);
        }

        let cells = start * dst_line..done * dst_line;
        let entries = next..src.seek(lines_from(inverse, done - 1).end * src_line);
        let fan = fan_in_line * map.fan_within(&(start..done)) as u64;
        let band = Band { entries, cells, fan: fan as usize };
        results += band.cell_count().min(band.most_items());
        if fan.max(results) >= TOO_MANY {
            return Err(Error::OutOfMemory);
        }
        // `push` would trap where this returns an error.
        if bands.len() == bands.capacity() {
            let mut more = with_room(2 * bands.len() as u64 + 64)?;
            more.append(&mut bands);
            bands = more;
        }
        if !band.entries.is_empty() {
            bands.push(band);
        }
        next = src.seek(lines_from(inverse, done).start * src_line);
    }
    Ok(bands)
}
