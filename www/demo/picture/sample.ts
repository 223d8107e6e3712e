// In the worker: draws the sample picture: a city at dusk, whose small lights show how the operations differ.

const [WIDTH, HEIGHT] = [1200, 800];
const SHORE = 620;

const newPen = (height: number) =>
  new OffscreenCanvas(WIDTH, height).getContext('2d', {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;

export function drawSample() {
  const pen = newPen(HEIGHT);
  let seed = 7;
  const random = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return Math.floor((seed / 2147483647) * below);
  };
  const box = (fill: string | CanvasGradient, x: number, y: number, width: number, height: number) => {
    pen.fillStyle = fill;
    pen.fillRect(x, y, width, height);
  };

  const sky = pen.createLinearGradient(0, 0, 0, SHORE);
  for (const [at, colour] of ['#0a1230', '#1a2a66', '#4a4a94', '#c9728a', '#ffb866'].entries())
    sky.addColorStop(at / 4, colour);
  box(sky, 0, 0, WIDTH, SHORE);
  for (let star = 0; star < 2400; star++) {
    const size = random(8) ? 1 : 2;
    box(`rgb(255 255 255 / ${50 + random(50)}%)`, random(WIDTH), random(380), size, size);
  }
  pen.fillStyle = '#fff1cf';
  pen.arc(910, 190, 62, 0, 2 * Math.PI);
  pen.fill();

  for (const [wall, tallest] of Object.entries({ '#3a3670': 300, '#1f2350': 220, '#0d1230': 130 }))
    for (let left = -10, width = 0; left < WIDTH; left += width + random(14)) {
      width = 40 + 9 * random(6);
      const top = SHORE - 40 - random(tallest);
      box(wall, left, top, width, SHORE - top);
      if (!random(3)) box(wall, left + 18, top - 30, 2, 30);
      for (let y = top + 9; y < SHORE - 8; y += 11)
        for (let x = left + 5; x < left + width - 6; x += 9)
          if (!random(3)) box(random(5) ? '#ffcf70' : '#9fe0ff', x, y, 3, 4);
    }

  // The water mirrors the city, with each row shifted a little.
  box('#0a1230', 0, SHORE, WIDTH, HEIGHT - SHORE);
  pen.globalAlpha = 0.55;
  const city = newPen(SHORE);
  city.drawImage(pen.canvas, 0, 0);
  for (let depth = 2; depth < HEIGHT - SHORE; depth += 2)
    pen.drawImage(city.canvas, 0, SHORE - 2 * depth, WIDTH, 2, random(13) - 12, SHORE + depth, WIDTH + 12, 2);

  // Grain, as a photo has. In perfectly flat colour every window is a tie, and the gradient map shows bands.
  const { data } = pen.getImageData(0, 0, WIDTH, HEIGHT);
  const grain = Int8Array.from({ length: 50_021 }, () => random(7) - 3);
  for (let at = 0; at < data.length; at++) if (at % 4 < 3) data[at] += grain[at % grain.length];
  return { data, width: WIDTH, height: HEIGHT };
}
