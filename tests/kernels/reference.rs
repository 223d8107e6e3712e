//! Pooling by the plainest loops, in float64. It shares no code with the crate.

/// Where the windows of an axis without a kernel lie.
#[derive(Clone, Copy, Debug)]
pub enum Bounds {
    Adaptive,
    Bins,
    Edges(&'static [u32]),
}

/// One axis: with a `kernel` of 0, `bounds` places the windows.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub size: usize,
    pub outputs: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: [usize; 2],
    pub bounds: Bounds,
}

impl Side {
    /// The positions of a window's taps, padding included, but not what overhangs the padding.
    fn taps(&self, output: usize) -> Vec<i64> {
        if self.kernel == 0 {
            let (start, end) = (output * self.size, (output + 1) * self.size);
            let (start, end) = match self.bounds {
                Bounds::Adaptive => (start / self.outputs, end.div_ceil(self.outputs)),
                Bounds::Bins => (start / self.outputs, end / self.outputs),
                Bounds::Edges(edges) => (edges[output] as usize, edges[output + 1] as usize),
            };
            return (start as i64..end as i64).collect();
        }
        (0..self.kernel)
            .map(|tap| output as i64 * self.stride as i64 + tap as i64 * self.dilation as i64 - self.padding[0] as i64)
            .filter(|&position| position < self.size as i64 + self.padding[1] as i64)
            .collect()
    }
}

/// A tensor of `[outer, sides.., inner]` and its windows.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub outer: usize,
    pub sides: [Side; 3],
    pub inner: usize,
}

pub struct Window {
    pub cells: Vec<usize>,
    pub padded_taps: usize,
}

impl Problem {
    pub fn positions(&self) -> usize {
        self.sides.iter().map(|side| side.size).product()
    }

    pub fn cells(&self) -> usize {
        self.outer * self.positions() * self.inner
    }

    pub fn index_of(&self, cell: usize) -> f64 {
        (cell / self.inner % self.positions()) as f64
    }

    /// The window of each output, in order.
    pub fn windows(&self) -> Vec<Window> {
        let mut windows: Vec<_> = (0..self.outer).map(|plane| Window { cells: vec![plane], padded_taps: 1 }).collect();
        let channels = Side {
            size: self.inner,
            outputs: self.inner,
            kernel: 1,
            stride: 1,
            dilation: 1,
            padding: [0; 2],
            bounds: Bounds::Bins,
        };
        for side in self.sides.iter().chain([&channels]) {
            let all_taps: Vec<_> = (0..side.outputs).map(|output| side.taps(output)).collect();
            let extend = |window: &Window, taps: &Vec<i64>| {
                let inside = || taps.iter().filter(|&&tap| (0..side.size as i64).contains(&tap));
                let cells =
                    window.cells.iter().flat_map(|cell| inside().map(move |&tap| cell * side.size + tap as usize));
                Window { cells: cells.collect(), padded_taps: window.padded_taps * taps.len() }
            };
            windows = windows.iter().flat_map(|window| all_taps.iter().map(|taps| extend(window, taps))).collect();
        }
        windows
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Max { relu: bool },
    Min,
    Average { divisor: Option<f64>, count_padding: bool },
    Norm { p: f64 },
}

/// A value, and the magnitude that its rounding errors are measured against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expected {
    pub value: f64,
    pub magnitude: f64,
}

pub fn exactly(value: f64) -> Expected {
    Expected { value, magnitude: 0.0 }
}

pub fn winner(window: &Window, x: &[f64], relu: bool) -> Option<usize> {
    let first_nan = window.cells.iter().find(|&&cell| x[cell].is_nan());
    let greatest = window.cells.iter().map(|&cell| x[cell]).fold(f64::NEG_INFINITY, f64::max);
    let first_greatest = window.cells.iter().find(|&&cell| x[cell] == greatest && !(relu && greatest <= 0.0));
    first_nan.or(first_greatest).copied()
}

pub fn least(window: &Window, x: &[f64]) -> Option<usize> {
    let first_nan = window.cells.iter().find(|&&cell| x[cell].is_nan());
    let least = window.cells.iter().map(|&cell| x[cell]).fold(f64::INFINITY, f64::min);
    first_nan.or(window.cells.iter().find(|&&cell| x[cell] == least)).copied()
}

pub fn divisor_of(window: &Window, divisor: Option<f64>, count_padding: bool) -> f64 {
    divisor.unwrap_or((if count_padding { window.padded_taps } else { window.cells.len() }).max(1) as f64)
}

fn norm(window: &Window, x: &[f64], p: f64) -> f64 {
    window.cells.iter().map(|&cell| x[cell].abs().powf(p)).sum::<f64>().powf(1.0 / p)
}

pub fn forward(windows: &[Window], rule: Rule, x: &[f64]) -> Vec<Expected> {
    let pool = |window: &Window| match rule {
        Rule::Max { relu } => {
            exactly(winner(window, x, relu).map_or(if relu { 0.0 } else { f64::NEG_INFINITY }, |cell| x[cell]))
        }
        Rule::Min => exactly(least(window, x).map_or(f64::INFINITY, |cell| x[cell])),
        Rule::Average { divisor, count_padding } => {
            let shares = || window.cells.iter().map(|&cell| x[cell] / divisor_of(window, divisor, count_padding));
            Expected { value: shares().sum(), magnitude: shares().map(f64::abs).sum() }
        }
        Rule::Norm { p } => Expected { value: norm(window, x, p), magnitude: norm(window, x, p) },
    };
    windows.iter().map(pool).collect()
}

pub fn backward(windows: &[Window], rule: Rule, x: &[f64], dy: &[f64]) -> Vec<Expected> {
    let mut dx = vec![Expected::default(); x.len()];
    let mut add = |cell: usize, share: f64| {
        dx[cell].value += share;
        dx[cell].magnitude += share.abs();
    };
    for (window, &gradient) in windows.iter().zip(dy) {
        match rule {
            Rule::Max { relu } => winner(window, x, relu).into_iter().for_each(|cell| add(cell, gradient)),
            Rule::Min => least(window, x).into_iter().for_each(|cell| add(cell, gradient)),
            Rule::Average { divisor, count_padding } => {
                window.cells.iter().for_each(|&cell| add(cell, gradient / divisor_of(window, divisor, count_padding)));
            }
            Rule::Norm { p } => {
                let norm = norm(window, x, p);
                for &cell in window.cells.iter().filter(|&&cell| x[cell] != 0.0) {
                    add(cell, gradient * x[cell].signum() * (x[cell].abs() / norm).powf(p - 1.0));
                }
            }
        }
    }
    dx
}

/// `[batch, rows, columns, inner]` as `[batch, columns, rows, inner]`.
pub fn swap_axes([batch, rows, columns, inner]: [usize; 4], x: &[f64]) -> Vec<Expected> {
    let mut y = Vec::new();
    for item in 0..batch {
        for column in 0..columns {
            for row in 0..rows {
                y.extend(x[((item * rows + row) * columns + column) * inner..][..inner].iter().copied().map(exactly));
            }
        }
    }
    y
}
