//! The kernel of sparse pooling: sends a band's entries to their destinations, sorts them, and merges those that meet.

use super::Csr;
use super::result::Results;
use super::routes::{AT_EDGE, Routes};
use super::sort::{key, number, sort_below};
use crate::Error;
use crate::careful::{CompensatedSum, Scaled};
use crate::dense::parts::elementwise::map;
use crate::geometry::{Direction, Divisor, Plan};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float};
use std::ops::Range;

pub struct Spread<'a> {
    pub src: Csr<'a>,
    pub routes: Routes<'a>,
    reduction: Reduction,
    /// For max, it counts the cells of a window.
    divisor: Divisor<'a>,
    /// That of a window away from the edges.
    full_divisor: f64,
}

impl<'a> Spread<'a> {
    pub fn new(src: Csr<'a>, plan: &'a Plan, direction: Direction, reduction: Reduction) -> Result<Self, Error> {
        let divisor = reduction.divisor(plan);
        let full_divisor = if divisor.is_fixed() { divisor.factor } else { plan.product(|axis| axis.windows.kernel) };
        let routes = Routes::new(plan, direction, src.indices.len(), !divisor.is_fixed())?;
        Ok(Self { src, routes, reduction, divisor, full_divisor })
    }

    /// The most items that this many entries send.
    pub fn most_items(&self, entries: usize) -> u64 {
        entries as u64 * self.routes.fan.len() as u64
    }

    /// The scratch space that `run` takes for this many entries.
    pub fn scratch_bytes(&self, entries: usize) -> u64 {
        3 * Scratch::room_for(8 * self.most_items(entries))
    }

    /// Writes the results that `entries` give in `columns`, and returns how many there are.
    ///
    /// # Safety
    /// `to` has room for one more result than the fewer of the items and the columns.
    #[inline(never)]
    pub unsafe fn run(
        &self,
        entries: Range<usize>,
        columns: Range<usize>,
        mut to: Results,
        mut scratch: Scratch,
    ) -> usize {
        let most = self.most_items(entries.len()) as usize;
        let (items, spare, alone) = (scratch.take(most), scratch.take(most), scratch.take(entries.len()));
        let sent = self.routes.send(&self.src.indices[entries.clone()], columns.clone(), items, spare);
        let sorted = sort_below(&mut items[..sent], spare, columns.len());
        self.results_alone(&self.src.values[entries.clone()], alone);

        let (start, Range { start: mut next, end }) = (to, sorted.as_ptr_range());
        // SAFETY: `next` stays among the sorted items, and each column gets one result.
        unsafe {
            while next != end {
                // Most items are alone in a full window, and this loop of their own keeps all it needs in registers.
                while next.add(1) != end
                    && key(*next) != key(*next.add(1))
                    && let Some(result) = alone.get(number(*next))
                {
                    to.push(columns.start as u32 + key(*next), result.to_bits());
                    next = next.add(1);
                }
                let rest = &sorted[next.offset_from_unsigned(sorted.as_ptr())..];
                let group = &rest[..rest.iter().position(|&item| key(item) != key(rest[0])).unwrap_or(rest.len())];
                let column = columns.start as u32 + key(group[0]);
                to.push(column, self.src.stored(self.merge(entries.start, column, group)));
                next = next.add(group.len());
            }
        }
        to.since(start)
    }

    /// What each value gives alone in a full window, as `Csr::stored` has it. For every reduction that is
    /// `max(value & mask, floor) / divisor`.
    fn results_alone(&self, values: &[f64], results: &mut [f64]) {
        let (mask, floor, divisor) = match self.reduction {
            Reduction::Max { relu } => (!0, if relu || self.full_divisor > 1.0 { 0.0 } else { f64::NEG_INFINITY }, 1.0),
            Reduction::Average { .. } => (!0, f64::NEG_INFINITY, self.full_divisor),
            Reduction::Min => unreachable!("the minimum is expanded"),
            Reduction::Norm { .. } => (!0 >> 1, 0.0, 1.0),
        };
        let (mask, floor, divisor) = (f64::from_bits(mask).splat(), floor.splat(), divisor.splat());
        map(values, results, |values| {
            self.src.stored_pair(f64::div(<f64 as Element>::max(simd::and(values, mask), floor), divisor))
        });
    }

    /// The divisor of the window between an entry and its destination.
    fn divisor(&self, column: u32, entry: usize, is_edge: bool) -> f64 {
        if !is_edge {
            return self.full_divisor;
        }
        let output = if self.routes.direction == Direction::Forward { column } else { self.src.indices[entry] };
        let (mut rest, mut divisor) = (output as usize / self.routes.plan.inner, self.divisor.factor);
        for (i, axis) in self.routes.plan.axes.iter().enumerate().rev() {
            (divisor, rest) = (divisor * self.divisor.weight(i, rest % axis.out_size), rest / axis.out_size);
        }
        divisor
    }

    /// The result at a column, from the items that it was sent by the entries from `first` on.
    #[inline(never)]
    fn merge(&self, first: usize, column: u32, group: &[u64]) -> f64 {
        let entry = |item: u64| first + (number(item) & !AT_EDGE as usize);
        let value = |item: u64| self.src.values[entry(item)];
        let divisor = |item: u64| self.divisor(column, entry(item), item as u32 & AT_EDGE != 0);
        match self.reduction {
            Reduction::Max { relu } => {
                // Cells without an entry are 0.
                let floor = if relu || (group.len() as f64) < divisor(group[0]) { 0.0 } else { f64::NEG_INFINITY };
                let mut greatest = floor.splat();
                for &item in group {
                    let value = value(item).splat();
                    greatest = simd::or(<f64 as Element>::max(greatest, value), <f64 as Float>::is_nan(value));
                }
                simd::first_f64(greatest)
            }
            Reduction::Average { .. } => {
                let mut sum = CompensatedSum::default();
                group.iter().for_each(|&item| sum.add(value(item)));
                // One division is the more exact. Dividing first cannot overflow needlessly, and keeps an infinity.
                if self.routes.direction == Direction::Forward && sum.total.is_finite() {
                    return sum.total / divisor(group[0]);
                }
                group.iter().map(|&item| value(item) / divisor(item)).sum()
            }
            Reduction::Min => unreachable!("the minimum is expanded"),
            Reduction::Norm { p } => Scaled::new(p, &|visit| group.iter().for_each(|&item| visit(value(item)))).norm(),
        }
    }
}
