//! Shrinks an image of bytes that lies elsewhere, a few rows at a time. This is all of `wasm-pooling/shrink`.

use super::byte_rows::{self, Pixels};
use super::columns::SLACK;
use super::covers::{Cover, Covers, Units};
use super::means;
use super::srgb::{self, Encoder};
use super::sums::{MOST_ROWS, Rows, Summer};

/// Short rows are read and written about this many cells at a time.
const BATCH: usize = 4096;

pub struct Stream {
    /// Height, then width.
    pub size: [usize; 2],
    pub output_size: [usize; 2],
    pub pixels: Pixels,
}

/// Where the rows come from and go to. Rows are adjacent in `bytes`.
pub trait Images {
    fn read(&mut self, first_row: usize, bytes: &mut [u8]);
    fn write(&mut self, first_row: usize, bytes: &[u8]);
}

impl Stream {
    /// How many rows are read at most, and written, at a time.
    fn batches(&self) -> [usize; 2] {
        let rows = |width: usize| (BATCH / (width * self.pixels.channels)).max(1);
        let under_output = (self.size[0] / self.output_size[0] + 2).min(MOST_ROWS as usize);
        [rows(self.size[1]).max(under_output).min(self.size[0]), rows(self.output_size[1])]
    }

    /// The bytes of each buffer, in the order in which `run` takes them.
    fn buffers(&self) -> [u64; 6] {
        let ([read, written], channels) = (self.batches(), self.pixels.channels as u64);
        let (width, outputs, written) = (self.size[1] as u64, self.output_size[1] as u64, written as u64);
        [
            (outputs + written + 1) * size_of::<Cover>() as u64,
            Summer::buffer_len(width, outputs, channels) * 8,
            (written * outputs * channels + SLACK as u64) * 8,
            read as u64 * width * channels,
            written * outputs * channels,
            size_of::<Encoder>() as u64,
        ]
    }

    /// The length of the memory that `run` needs.
    pub fn words(&self) -> u64 {
        self.buffers().iter().map(|bytes| bytes.div_ceil(8)).sum()
    }

    pub fn run(&self, mut memory: &mut [u64], images: &mut impl Images) {
        let (&Self { size: [height, width], output_size: [out_height, out_width], pixels }, bytes) =
            (self, self.buffers());
        // SAFETY: each of these types is made of numbers of at most 8 bytes.
        let (covers, buffer, sums, cells, results, encoder) = unsafe {
            (
                take::<Cover>(&mut memory, bytes[0]),
                take::<f64>(&mut memory, bytes[1]),
                take::<f64>(&mut memory, bytes[2]),
                take::<u8>(&mut memory, bytes[3]),
                take::<u8>(&mut memory, bytes[4]),
                &mut take::<Encoder>(&mut memory, bytes[5])[0],
            )
        };
        if pixels.is_linear {
            srgb::fill_encoder(encoder);
        }
        let (down, across) = (Units::new(height, out_height), Units::new(width, out_width));
        let (plane, covers) = covers.split_at_mut(1);
        let (columns, rows) = covers.split_at_mut(out_width);
        Units::new(1, 1).list(0, 0, plane);
        across.list(0, 0, columns);
        let depth = Covers { list: plane, cells: 1, whole: 1.0 };
        let columns = Covers { list: columns, cells: width, whole: across.per_cell.into() };
        let weight = f64::from(down.per_output) * f64::from(across.per_output);

        let (len, mut held) = (width * pixels.channels, 0..0);
        for first in (0..out_height).step_by(rows.len()) {
            let count = rows.len().min(out_height - first);
            down.list(first, 0, rows);
            let rows = Covers { list: rows, cells: height, whole: down.per_cell.into() };
            let mut summer = Summer::new([depth, rows, columns], pixels.channels, buffer);
            let mut sum_rows = |rows: &Rows, line: &mut [f64]| {
                let (top, count) = (rows.cover.first as usize, rows.cover.count as usize);
                if top + count > held.end {
                    held = top..height.min(top + count.max(BATCH / len));
                    images.read(top, &mut cells[..held.len() * len]);
                }
                byte_rows::sum(&cells[(top - held.start) * len..][..count * len], rows, pixels, line)
            };
            let factor = summer.sum(&mut sum_rows, 0, count, sums);
            let results = &mut results[..count * summer.row_len()];
            means::to_bytes(&mut sums[..results.len()], factor, weight, pixels, encoder, results);
            images.write(first, results);
        }
    }
}

/// # Safety
/// Any bits make a `T`, and it is aligned to at most 8 bytes.
unsafe fn take<'a, T>(memory: &mut &'a mut [u64], bytes: u64) -> &'a mut [T] {
    let (taken, rest) = core::mem::take(memory).split_at_mut(bytes.div_ceil(8) as usize);
    *memory = rest;
    // SAFETY: the caller's promise, and these words have the bytes.
    unsafe { core::slice::from_raw_parts_mut(taken.as_mut_ptr().cast(), bytes as usize / size_of::<T>()) }
}
