//! Between the bytes of sRGB and amounts of light.

/// The light of white. Each of the darkest bytes then adds 4, and a sum weighted by alpha is still exact in float64.
const WHITE: usize = 13_178;

pub static LIGHT: [u16; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = (decode(byte as f64 / 255.0) * WHITE as f64 + 0.5) as u16;
        byte += 1;
    }
    table
};

const fn decode(level: f64) -> f64 {
    if level <= 0.04045 {
        return level / 12.92;
    }
    // The power 2.4 is a square times its fifth root, which Newton's method finds: `powf` is not `const`.
    let base = (level + 0.055) / 1.055;
    let (square, mut root, mut round) = (base * base, 1.0, 0);
    while round < 20 {
        root = (4.0 * root + square / (root * root * root * root)) / 5.0;
        round += 1;
    }
    square * root
}

/// The nearest byte for each amount of light.
pub type Encoder = [u8; WHITE + 1];

/// Filling the table takes microseconds, and less of the download than the table would.
pub fn fill_encoder(encoder: &mut Encoder) {
    let mut start = 0;
    for (byte, pair) in LIGHT.windows(2).enumerate() {
        let end = usize::from(pair[0] + pair[1]) / 2 + 1;
        encoder[start..end].fill(byte as u8);
        start = end;
    }
    encoder[start..].fill(u8::MAX);
}
