// What `npm run bench` makes of a report: its verdicts, and the figures in the docs. The report is made up.
import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { writeDocs } from '../../scripts/bench/docs.mjs';
import { joinRuns } from '../../scripts/bench/saved.mjs';
import { judge } from '../../scripts/bench/targets.mjs';
import { root } from '../../scripts/toolchain/shell.mjs';
import { SETS } from '../../www/bench/sets.mjs';

const PAGES = ['README.md', join('docs', 'benchmarks.md')];
const BLOCK = /<!-- figures: (\S+) -->([\s\S]*?)<!-- end -->/g;

const timing = (library, threads, ms, density) => ({
  library,
  threads,
  threadsUsed: threads,
  ms,
  problem: { density },
});

/** Ours takes 2 ms on one thread and 1 ms on two, and a peer 200 ms. */
const rowOf = (set, density, name = `A case of ${set}`) => ({
  set,
  name,
  about: 'its input',
  ours: { ...timing('ours', 1, 2, density), memoryGrowth: 2 ** 20 },
  ...(SETS[set].costs
    ? { peers: [], baseline: timing('ours', 1, 2) }
    : { peers: [timing(set === 'jobs' ? 'loop' : 'tfjs', 1, 200)], threaded: timing('ours', 2, 1) }),
});

/** The rows that targets and the README pick by name. */
const NAMES = {
  jobs: ['Half a frame'],
  shrink: ['Thumbnail', 'Slight shrink'],
  statistics: [
    ...['3, RGBA', '5, RGBA', '7, grey', '15, grey', '5, float32'].map((kind) => `Median ${kind}`),
    'Labels, mode 2',
    'Waveform with rms',
  ],
  loops: ['a quick call', 'a slow call'],
};

function rowsOf(set) {
  if (set === 'sparse') return [0.001, 0.01, 0.1].map((density) => rowOf(set, density));
  return NAMES[set]?.map((name) => rowOf(set, undefined, name)) ?? [rowOf(set)];
}

const wholeRun = () => ({
  date: '2030-01-02T03:04:05Z',
  browser: 'Chrome/1',
  machine: 'a machine',
  cores: 2,
  pace: 'full',
  method: { batches: 15, batchMs: 10 },
  contenders: [{ library: 'tfjs', version: '9.9', threads: 1 }],
  partialSets: [],
  downloads: [
    { name: 'wasm-pooling', bytes: 77_000 },
    { name: 'wasm-pooling/shrink', bytes: 7000 },
    { name: 'TensorFlow.js', bytes: 250_000 },
  ],
  rows: Object.keys(SETS)
    .filter((set) => set !== 'sweep')
    .flatMap(rowsOf),
});

function changed(change) {
  const report = wholeRun();
  change(report, (name) => report.rows.find(({ set }) => set === name));
  return report;
}

function copyOfDocs(t) {
  const folder = mkdtempSync(join(tmpdir(), 'wasm-pooling-docs-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const page of PAGES) cpSync(join(root, page), join(folder, page));
  return { folder, text: () => PAGES.map((page) => readFileSync(join(folder, page), 'utf8')).join('\n') };
}

const blocksOf = (text) => Object.fromEntries([...text.matchAll(BLOCK)].map(([, name, body]) => [name, body]));

test('a target is met only by whole sets, against every peer', () => {
  const unmet = (change) =>
    judge(changed(change)).flatMap(({ number, verdict }) => (verdict === 'met' ? [] : `${number} ${verdict}`));
  assert.deepEqual(
    unmet(() => {}),
    [],
  );
  assert.deepEqual(
    unmet((_, row) => row('cnn').peers.push({ library: 'onnx', error: 'no file' })),
    ['6 partial', '9 partial'],
  );
  assert.deepEqual(
    unmet((report) => report.partialSets.push('area')),
    ['12 partial'],
  );
  assert.deepEqual(
    unmet((_, row) => Object.assign(row('jobs').threaded, { ms: 150 })),
    ['2 missed', '9 missed'],
  );
  assert.deepEqual(
    unmet((_, row) => delete row('memory').ours.ms),
    ['14 missed'],
  );
  assert.deepEqual(
    unmet((report) => Object.assign(report.downloads[0], { bytes: 190_001 })),
    ['15 missed'],
  );
});

test('a whole run, a sweep and a run in Firefox rewrite every figure, and no prose', (t) => {
  const { folder, text } = copyOfDocs(t);
  const before = text();
  const sweep = ['NCHW', 'NHWC'].map((layout) => ({ ...rowOf('sweep'), layout }));
  writeDocs(
    changed((report, row) => {
      row('images').peers[0].ms = 1;
      report.rows.find(({ name }) => name === 'a slow call').ours.ms = 100;
    }),
    folder,
  );
  writeDocs({ ...wholeRun(), pace: 'sweep', rows: sweep }, folder);
  writeDocs({ ...wholeRun(), browser: 'firefox/2', rows: [rowOf('cnn')], partialSets: ['jobs'] }, folder);

  const [old, blocks] = [blocksOf(before), blocksOf(text())];
  assert.equal(text().replace(BLOCK, ''), before.replace(BLOCK, ''));
  for (const name of Object.keys(old)) assert.notEqual(blocks[name], old[name], name);
  assert.doesNotMatch(Object.values(blocks).join(), /NaN|undefined|Infinity/);
  assert.match(blocks.headline, /^\| Half a frame \| a plain loop \| 2 \| 1\.0 ms \| 200× \|$/m);
  assert.match(blocks.headline, /^\| Their gradients \| TensorFlow\.js \| 100× \| 200× \|$/m);
  assert.match(blocks.headline, /^\| Its worst: a slow call \| a first loop \| 1 \| 100 ms \| 2\.0× \|$/m);
  assert.match(blocks.headline, /`wasm-pooling` 77\.0 KB, `wasm-pooling\/shrink` 7\.00 KB/);
  assert.match(blocks.images, /\| 2\.0 \| 1\.0 \| 1\.0 \| \*\*0\.50×\*\* \|/);
  assert.match(readFileSync(join(folder, 'docs', 'benchmarks.svg'), 'utf8'), /Half a frame/);
});

test('the docs take no figures from a run that is rough or incomplete', (t) => {
  const { folder, text } = copyOfDocs(t);
  const before = text();
  for (const [change, reason] of [
    [(report) => Object.assign(report, { pace: 'quick' }), /too rough/],
    [(report) => report.partialSets.push('cnn'), /a part of a set/],
    [(report) => Object.assign(report, { downloads: [] }), /a whole run/],
    [(_, row) => row('cnn').peers.push({ library: 'onnx', error: 'no file' }), /ONNX Runtime did not run/],
  ])
    assert.throws(() => writeDocs(changed(change), folder), reason);
  assert.equal(text(), before);
});

test('a set that was run again replaces its rows in a saved run, and only at the same pace', () => {
  const again = { ...wholeRun(), rows: [rowOf('cnn', undefined, 'again')], partialSets: ['jobs'], downloads: [] };
  const { rows, partialSets, downloads } = joinRuns(wholeRun(), again);
  assert.deepEqual(rows, [...wholeRun().rows.filter(({ set }) => set !== 'cnn'), ...again.rows]);
  assert.deepEqual([partialSets, downloads], [[], wholeRun().downloads]);
  assert.throws(() => joinRuns(wholeRun(), { ...again, pace: 'quick' }), /pace of one is full/);
});
