// What a page downloads.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

const read = (name) => readFileSync(new URL(`../../dist/${name}`, import.meta.url));

const CEILINGS = [
  [190_000, 'index.js', 'single.wasm'],
  [190_000, 'index.js', 'worker.js', 'threads.wasm'],
  // AsyncPooling loads the library in its worker, and only its own small script on the page.
  [190_000, 'async-worker.js', 'worker.js', 'threads.wasm'],
  [4000, 'async.js'],
];

for (const [ceiling, ...files] of CEILINGS)
  test(`${files.join(', ')}: at most ${ceiling / 1000} KB gzipped`, (t) => {
    const bytes = files.reduce((sum, name) => sum + gzipSync(read(name), { level: 9 }).length, 0);
    t.diagnostic(`${bytes} bytes`);
    assert.ok(bytes <= ceiling, `they are ${bytes} bytes`);
  });
