// The demo's waveform.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { chooseFile, dropFile, encodeImage, pixelsOf } from '../support/demo-images.mjs';
import { demoOpener, isShown, NARROW, textOf, untilText } from '../support/demo-page.mjs';

/** A 16-bit WAV file of interleaved samples. */
function wav(samples, channels = 1, rate = 48_000) {
  const format = Buffer.from(Uint16Array.of(1, channels, rate, 0, 0, 0, 2 * channels, 16).buffer);
  format.writeUInt32LE(2 * channels * rate, 8);
  const chunk = (name, ...parts) => {
    const body = Buffer.concat(parts);
    return Buffer.concat([Buffer.from(name), Buffer.from(Uint32Array.of(body.length).buffer), body]);
  };
  return chunk('RIFF', Buffer.from('WAVE'), chunk('fmt ', format), chunk('data', Buffer.from(samples.buffer)));
}

/** Where the waveform has ink at a height, both as fractions to one decimal. */
async function inkAt(page, heights) {
  const { width, height, data } = await pixelsOf(page, '#waveform');
  return heights.map((y) => {
    const inked = [...Array(width).keys()].filter((x) => data[4 * (Math.floor(y * height) * width + x) + 3]);
    return [...new Set(inked.map((x) => Number((x / width).toFixed(1))))];
  });
}

for (const browser of ['chromium', 'firefox'])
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
        '1 s · 48,000 samples at 48 kHz in each of 2 channels · peak 0.5',
      );
      assert.deepEqual(await inkAt(page, [0.05, 0.35, 0.65, 0.83, 0.95]), [[0.2], [], [], [0.7], []]);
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
