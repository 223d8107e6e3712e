// The demo's waveform.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { chooseFile, dropFile, encodeImage, pixelsOf, primaryAt } from '../support/demo-images.mjs';
import { demoOpener, isShown, NARROW, textOf, untilText } from '../support/demo-page.mjs';
import { BROWSERS } from '../support/pages.mjs';

/** A 16-bit WAV file of interleaved samples. */
function wav(samples, channels = 1, rate = 48_000, ...notes) {
  const format = Buffer.from(Uint16Array.of(1, channels, 0, 0, 0, 0, 2 * channels, 16).buffer);
  format.writeUInt32LE(rate, 4);
  format.writeUInt32LE(2 * channels * rate, 8);
  const chunk = (name, ...parts) => {
    const body = Buffer.concat(parts);
    return Buffer.concat([Buffer.from(name), Buffer.from(Uint32Array.of(body.length).buffer), body]);
  };
  return chunk(
    'RIFF',
    Buffer.from('WAVE'),
    ...notes.map((note) => chunk('JUNK', Buffer.from(note))),
    chunk('fmt ', format),
    chunk('data', Buffer.from(samples.buffer)),
  );
}

/** Where the waveform has ink at a height, both as fractions to one decimal. */
async function inkAt(page, heights) {
  const { width, height, data } = await pixelsOf(page, '#waveform');
  return heights.map((y) => {
    const inked = [...Array(width).keys()].filter((x) => data[4 * (Math.floor(y * height) * width + x) + 3]);
    return [...new Set(inked.map((x) => Number((x / width).toFixed(1))))];
  });
}

for (const browser of BROWSERS)
  describe(browser, () => {
    const open = demoOpener(browser);

    test('one sample in a second shows, in its channel, at its place and on its side', async (t) => {
      const page = await open(t);
      const samples = new Int16Array(2 * 48_000);
      samples[2 * 9600] = 16384;
      samples[2 * 33_600 + 1] = -8192;
      const name = '<b>clicks</b>.wav';
      await dropFile(page, name, wav(samples, 2), 'h1');
      assert.equal(await textOf(page, '#sound-name'), name);
      assert.equal(
        await textOf(page, '#sound-size'),
        '1 s · 48,000 samples in each of 2 channels at 48 kHz · peak 0.5',
      );
      assert.deepEqual(await inkAt(page, [0.05, 0.35, 0.65, 0.83, 0.95]), [[0.2], [], [], [0.7], []]);
    });

    test('a WAV keeps its own rate, and so its samples and its peak', async (t) => {
      const page = await open(t);
      const square = Int16Array.from({ length: 4410 }, (_, at) => (at % 100 < 50 ? 32113 : -32113));
      for (const [file, size] of [
        [wav(square, 1, 44_100), '0.1 s · 4,410 samples at 44.1 kHz · peak 0.98'],
        [wav(square, 1, 8000, 'a chunk before the format.'), '0.551 s · 4,410 samples at 8 kHz · peak 0.98'],
        [wav(Int16Array.of(16384), 1, 96_000), '0.0000104 s · 1 sample at 96 kHz · peak 0.5'],
      ]) {
        await dropFile(page, 'tone.wav', file);
        assert.deepEqual([await textOf(page, '#sound-size'), await textOf(page, '#sound-file-error')], [size, '']);
      }
    });
  });

describe('sources', () => {
  const open = demoOpener();

  test('the sample has a column for each pixel at any width, and comes back after a chosen file', async (t) => {
    const page = await open(t);
    await page.setViewport(NARROW);
    await untilText(page, '#sound-columns', await page.$eval('#waveform', ({ clientWidth }) => String(clientWidth)));
    await chooseFile(t, page, 'short.wav', wav(new Int16Array(20)), 'sound');
    assert.match(await textOf(page, '#sound-size'), /20 samples at 48 kHz · silent$/);
    assert.equal(await textOf(page, '#sound-columns'), '20');
    await page.focus('#use-sample-sound');
    await page.keyboard.press('Enter');
    await untilText(page, '#sound-name', 'A sample, made by this page.');
  });

  test('another format says that it was resampled', async (t) => {
    const page = await open(t);
    const silentFrame = Buffer.concat([Buffer.from('fffb90c0', 'hex'), Buffer.alloc(413)]);
    await dropFile(page, 'quiet.mp3', Buffer.concat(Array(20).fill(silentFrame)));
    assert.match(await textOf(page, '#sound-size'), /samples, resampled to 48 kHz · silent$/);
  });

  test('the rms is a band within the extremes', async (t) => {
    const page = await open(t);
    // One sample in four is at full height, so the rms is half of that.
    const pulses = Int16Array.from({ length: 96_000 }, (_, at) => [16384, 0, 0, 0, -16384, 0, 0, 0][at % 8]);
    await dropFile(page, 'pulses.wav', wav(pulses));
    const waveform = await pixelsOf(page, '#waveform');
    const colours = [0.1, 0.25, 0.3, 0.7, 0.75, 0.9].map((y) => primaryAt(waveform, 0.5, y));
    assert.deepEqual(colours, ['blue', 'blue', 'red', 'red', 'blue', 'blue']);
  });

  test('a refused file gets its cause and a remedy, and a picture goes to its own part', async (t) => {
    const page = await open(t);
    const unknownEncoding = wav(new Int16Array(100));
    unknownEncoding.writeUInt16LE(0x1234, 20);
    for (const [name, content, message] of [
      ['odd.wav', unknownEncoding, /lacks its kind of WAV encoding, or it is empty or damaged\. Export/],
      ['tune.mid', Buffer.from('MThd'.padEnd(64, '\0')), /holds notes and no sound\. Export/],
      ['notes.mp3', Buffer.from('%PDF-1.7'.padEnd(64)), /its format is PDF\. Use/],
    ]) {
      await dropFile(page, name, content, '#waveform');
      assert.match(await textOf(page, '#sound-file-error'), new RegExp(`^“${name}” .*${message.source}`));
      assert.match(await textOf(page, '#sound-size'), /288,000 samples/);
    }
    await dropFile(page, 'cover.png', await encodeImage(page, 'image/png', 8, 8, []), '#waveform');
    assert.equal(await textOf(page, '#input-size'), '8 × 8');
    assert.equal(await isShown(page, '#sound-file-error'), false);
  });

  test('a recording that is too long is refused before it is decoded', async (t) => {
    const page = await open(t);
    await chooseFile(t, page, 'talk.wav', wav(new Int16Array(31 * 60 * 3000), 1, 3000), 'sound');
    assert.match(await textOf(page, '#sound-file-error'), /lasts 31 minutes, and this page takes 30\. Use a shorter/);
  });
});
