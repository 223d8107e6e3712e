//! Problems and values to test on: sweeps around the vector widths, and random ones.

use crate::reference::{Bounds, Problem, Rule, Side};
use fastrand::Rng;

/// None if no window fits.
pub fn sliding(
    size: usize,
    [kernel, stride, dilation]: [usize; 3],
    padding: [usize; 2],
    ceil_mode: bool,
) -> Option<Side> {
    let room = (size + padding[0] + padding[1]).checked_sub((kernel - 1) * dilation + 1)?;
    let outputs = 1 + if ceil_mode { room.div_ceil(stride) } else { room / stride };
    Some(Side { size, outputs, kernel, stride, dilation, padding, ..unpooled(size) })
}

pub fn adaptive(size: usize, outputs: usize) -> Side {
    Side { size, outputs, kernel: 0, stride: 1, dilation: 1, padding: [0; 2], bounds: Bounds::Adaptive }
}

pub fn unpooled(size: usize) -> Side {
    adaptive(size, size)
}

/// The windows that have kernels of their own, at every width and channel count around the sizes of vectors.
pub fn sweep(rng: &mut Rng) -> Vec<Problem> {
    let shapes = [
        [1, 1],
        [1, 2],
        [1, 3],
        [2, 1],
        [2, 2],
        [2, 3],
        [3, 1],
        [3, 2],
        [3, 3],
        [4, 2],
        [4, 4],
        [5, 1],
        [5, 2],
        [7, 1],
        [7, 2],
        [7, 5],
        [13, 1],
    ];
    let widths = (1..=19).chain([31, 32, 33, 34, 35, 64, 65, 67, 129, 134]).map(|width| (width, 1));
    let channels = [2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 20, 33, 64, 67].map(|inner| (5 + 70 / inner, inner));
    let mut problems = Vec::new();
    for (width, inner) in widths.chain(channels) {
        for [kernel, stride] in shapes {
            for pad in [0, kernel / 2] {
                let side = |size, kernel: usize| sliding(size, [kernel, stride, 1], [pad.min(kernel / 2); 2], false);
                let rows = if rng.u8(..4) == 0 { rng.usize(1..=3) } else { kernel };
                if let (Some(h), Some(w)) = (side(rows + rng.usize(..6), rows), side(width, kernel)) {
                    let d = side(4, 2).filter(|_| kernel == 2 && rng.bool()).unwrap_or(unpooled(1));
                    problems.push(Problem { outer: rng.usize(1..=5), sides: [d, h, w], inner });
                }
            }
        }
    }
    problems
}

/// Problems with the long rows, many planes or many channels that some kernels wait for.
pub fn large(rng: &mut Rng) -> Vec<Problem> {
    let padded = |size, kernel, stride| sliding(size, [kernel, stride, 1], [kernel / 2; 2], false).unwrap();
    let mut problems = Vec::new();
    for _ in 0..12 {
        let (stride, side) = (rng.usize(1..=2), rng.usize(2..=9));
        let global = [adaptive(side, 1), adaptive(rng.usize(6..=9), 1)];
        problems.extend([
            // Global windows: pixels are stacked, or each lane has a stretch of the planes.
            (rng.usize(1..4), global, 64 + 16 * rng.usize(..3)),
            (rng.usize(128..140), global, 1),
            // 3×3 windows slide over long rows in legs.
            (1, [padded(rng.usize(6..20), 3, stride), padded(rng.usize(5..9), 3, stride)], rng.usize(112..130)),
            // 2×2 windows look ahead over wide pixels.
            (2, [padded(side, 2, 2), padded(rng.usize(4..12), 2, 2)], rng.usize(128..134)),
            // Planes take turns.
            (rng.usize(3..11), [padded(side + 4, 3, 2), padded(rng.usize(64..72), 3, 2)], 1),
            // Rows that start in padding follow one another without a gap.
            (2, [unpooled(side), padded(8 * rng.usize(2..5), 3, 2)], [1, 2, 4][rng.usize(..3)]),
            // Planes go into lanes in several groups.
            (rng.usize(130..200), [padded(rng.usize(20..30), 3, 1), padded(rng.usize(7..11), 3, 1)], 1),
            // Long windows over interleaved channels.
            (
                2,
                [unpooled(1), sliding(rng.usize(300..400), [rng.usize(14..90), 70, 1], [9; 2], true).unwrap()],
                1 << rng.usize(..5),
            ),
            (2, [unpooled(1), adaptive(rng.usize(300..900), rng.usize(5..30))], 1 << rng.usize(..5)),
            // Lines of narrow pixels are scanned side by side.
            (1, [padded(side + 3, 1, 1), padded(rng.usize(30..50), rng.usize(9..20), 1)], 4 * rng.usize(1..4)),
            // Rows of five taps are read one by one.
            (2, [padded(rng.usize(20..30), 5, 1), padded(rng.usize(20..30), 5, 1)], rng.usize(8..20)),
        ]);
    }
    problems.into_iter().map(|(outer, [h, w], inner)| Problem { outer, sides: [unpooled(1), h, w], inner }).collect()
}

fn random_side(rng: &mut Rng, longest: usize) -> Side {
    loop {
        let size = rng.usize(1..=longest);
        let mostly_small =
            |rng: &mut Rng, small, large| if rng.u8(..4) == 0 { rng.usize(1..=large) } else { rng.usize(1..=small) };
        let kernel = mostly_small(rng, 4, size + 3);
        let stride = if rng.u8(..3) == 0 { kernel } else { mostly_small(rng, 2, 7) };
        let dilation = mostly_small(rng, 1, 6);
        let padding =
            if rng.bool() { [0; 2] } else { [(); 2].map(|()| mostly_small(rng, kernel, kernel * dilation + 3) - 1) };
        let side = match rng.u8(..10) {
            0 => Some(adaptive(size, 1)),
            1 => Some(adaptive(size, mostly_small(rng, size, 2 * longest))),
            2 => Some(unpooled(size)),
            _ => sliding(size, [kernel, stride, dilation], padding, rng.bool()),
        };
        if let Some(side) = side {
            return side;
        }
    }
}

/// Any rank and any options, with a cost that the reference can bear.
pub fn random(rng: &mut Rng) -> Problem {
    loop {
        let rank = rng.usize(1..=3);
        let longest = [700, 48, 12][rank - 1];
        let sides = [0, 1, 2].map(|i| if i + rank >= 3 { random_side(rng, longest) } else { unpooled(1) });
        let inner = if rng.bool() { 1 } else { [2, 3, 4, 5, 8, 17, 35, 70][rng.usize(..8)] };
        let outer = if rng.u8(..4) == 0 { rng.usize(1..40) } else { rng.usize(1..4) };
        let work = sides.iter().map(|side| (side.outputs * side.kernel.max(1)).max(side.size)).product::<usize>();
        if outer * work * inner < 60_000 {
            return Problem { outer, sides, inner };
        }
    }
}

/// A random problem whose windows are bins, or lie between edges: even ones, or a few long ones among short or empty ones.
pub fn binned(rng: &mut Rng) -> Problem {
    let (mut problem, has_edges) = (random(rng), rng.bool());
    for side in problem.sides.iter_mut().filter(|side| side.size > 1 || side.outputs > 1) {
        let (size, most) = (side.size, if rng.bool() { side.size } else { side.size.min(4) });
        *side = Side { bounds: Bounds::Bins, ..adaptive(size, rng.usize(1..=most)) };
        if has_edges {
            let power = [1, 1, 6][rng.usize(..3)];
            let mut edges: Vec<_> =
                (0..=side.outputs).map(|_| (rng.f64().powi(power) * (size + 1) as f64) as u32).collect();
            edges.sort();
            side.bounds = Bounds::Edges(edges.leak());
        }
    }
    problem
}

pub fn random_or_binned(rng: &mut Rng) -> Problem {
    if rng.u8(..5) == 0 { binned(rng) } else { random(rng) }
}

/// An image of any size around some vectors, under windows of 2×2.
pub fn halving(rng: &mut Rng) -> Problem {
    let [h, w] = [9, 90].map(|longest| sliding(rng.usize(2..=longest), [2, 2, 1], [0; 2], false).unwrap());
    Problem { outer: rng.usize(1..4), sides: [unpooled(rng.usize(1..3)), h, w], inner: rng.usize(1..=8) }
}

/// A few cells under strides, dilations and paddings so great that offsets made from them overflow 32 bits.
pub fn extreme(rng: &mut Rng) -> Problem {
    let vast = |rng: &mut Rng| [i32::MAX as usize - 40, 1 << 30, (1 << 28) + 1, 1 << 26][rng.usize(..4)];
    let mut problem = random(rng);
    let side = &mut problem.sides[rng.usize(1..3)];
    let (size, kernel, far) = (side.size, rng.usize(1..=side.size.min(5)), vast(rng));
    let plain = Side { outputs: 1, kernel, ..unpooled(size) };
    *side = match rng.u8(..4) {
        0 => Side { stride: far, ..plain },
        1 => Side { outputs: 3, stride: far, padding: [far; 2], ..plain },
        2 => Side { outputs: size, kernel: 2, dilation: far, padding: [far, 0], ..plain },
        _ => Side { outputs: size, kernel: 2, dilation: far, padding: [0, far], ..plain },
    };
    problem
}

/// The sweep, the large problems, then random, extreme and binned ones.
pub fn all(rng: &mut Rng) -> Vec<Problem> {
    let mut problems = sweep(rng);
    problems.extend(large(rng));
    problems.extend((0..1200).map(|_| random(rng)));
    problems.extend((0..150).map(|_| extreme(rng)));
    problems.extend((0..300).map(|_| binned(rng)));
    problems
}

/// Values that float32 holds exactly: with many ties or few, and in a third of tensors some special ones.
pub fn values(rng: &mut Rng, len: usize, allow_special: bool) -> Vec<f64> {
    let (range, special_in) =
        ([2, 100_000][rng.usize(..2)], [usize::MAX, usize::MAX, rng.usize(2..=len.max(2))][rng.usize(..3)]);
    let value = |_| match allow_special && rng.usize(..special_in) == 0 {
        true => [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][rng.usize(..5)],
        false => f64::from(rng.i32(-range..=range) as f32 / 7.0),
    };
    (0..len).map(value).collect()
}

pub fn max_rule(rng: &mut Rng) -> Rule {
    Rule::Max { relu: rng.u8(..3) == 0 }
}

pub fn max_or_min_rule(rng: &mut Rng) -> Rule {
    if rng.u8(..3) == 0 { Rule::Min } else { max_rule(rng) }
}

pub fn average_rule(rng: &mut Rng) -> Rule {
    Rule::Average { divisor: [None, None, None, Some(1.0), Some(-2.5)][rng.usize(..5)], count_padding: rng.bool() }
}

pub fn norm_rule(rng: &mut Rng) -> Rule {
    Rule::Norm { p: [1.0, 2.0, 2.0, 3.0, 0.5, 1.5, 12.0][rng.usize(..7)] }
}
