// A scale from navy through orange to cream. Lightness rises all the way, so it reads without colour vision.

const STOPS = [
  [11, 16, 32],
  [38, 72, 160],
  [150, 125, 160],
  [255, 182, 72],
  [255, 248, 226],
];

export const CSS_GRADIENT = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;

const SHADES = Array.from({ length: 256 }, (_, shade) => {
  const position = (shade / 256) * (STOPS.length - 1);
  const [from, to] = STOPS.slice(Math.floor(position));
  return Uint8ClampedArray.of(...from.map((level, channel) => level + (to[channel] - level) * (position % 1)), 255);
});

/** The RGBA bytes for a level from 0 to 1. */
export const colourOf = (level: number) => SHADES[Math.round(level * 255)] ?? SHADES[0];
