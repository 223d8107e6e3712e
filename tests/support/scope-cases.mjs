// The package in a browser's other scopes: the tests that every browser gets.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertPooled, INSTALLED } from './installed.mjs';
import { ENTRY } from './pages.mjs';

const IMPORTS = `import { Pooling } from '${ENTRY}'; import { makeInput, probe } from '/probe.js';`;

const WORKLET = `${IMPORTS}
  import { AsyncPooling } from '${ENTRY.replace('index.js', 'async.js')}';
  registerProcessor('peaks', class extends AudioWorkletProcessor {
    constructor({ processorOptions: { singleWasm } }) {
      super();
      this.start(singleWasm).catch((error) => this.port.postMessage({ reports: [{ error: String(error) }] }));
    }
    async start(singleWasm) {
      this.pool = await Pooling.create({ singleWasm, maxMemoryBytes: 8 << 20 });
      const reports = [await probe({ create: () => this.pool }), await probe(Pooling, { singleWasm, threads: 2 })];
      const x = this.pool.tensor(Float32Array.of(7));
      const [cells, bytes] = [x.data, this.pool.memoryBytes];
      this.pool.tensor({ shape: [bytes], dtype: 'uint8' });
      const refusal = await AsyncPooling.create().catch(String);
      this.port.postMessage({ reports, held: cells[0], refusal, unprovided: await probe(Pooling, {}) });
    }
    process([[input]], [[output]]) {
      if (input) output.fill(this.pool.globalMaxPool({ data: input, shape: [1, 1, input.length] }).data[0]);
      return true;
    }
  });`;

const NO_THREADS_HERE = /^Threads cannot be started here.*on the page, or in a dedicated worker/;

export function testScopes(name, { openBare }, project) {
  test(`${name}: an AudioWorklet, given the single build, finds the peaks of a sound`, async (t) => {
    project.write('worklet.js', WORKLET);
    const page = await openBare(t, project);
    const { reports, held, refusal, unprovided, peaks } = await page.evaluate(async (wasmUrl) => {
      const context = new OfflineAudioContext(1, 384, 48_000);
      await context.audioWorklet.addModule('worklet.js');
      const singleWasm = await (await fetch(wasmUrl)).arrayBuffer();
      const node = new AudioWorkletNode(context, 'peaks', { processorOptions: { singleWasm } });
      const { data } = await new Promise((resolve) => {
        node.port.onmessage = resolve;
      });
      const buffer = context.createBuffer(1, 384, 48_000);
      buffer.copyToChannel(
        Float32Array.from({ length: 384 }, (_, i) => i / 512),
        0,
      );
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(node).connect(context.destination);
      source.start();
      const sound = (await context.startRendering()).getChannelData(0);
      return { ...data, peaks: [sound[0], sound[128], sound[256]] };
    }, `/${INSTALLED}/dist/single.wasm`);
    assertPooled(reports[0], 1);
    assertPooled(reports[1], 1, NO_THREADS_HERE);
    assert.equal(held, 7, 'a view outlasts the growth of memory');
    assert.match(refusal, /needs a worker, and none can start here/);
    assert.match(unprovided.error, /pass the bytes as singleWasm/);
    assert.deepEqual(peaks, [127 / 512, 255 / 512, 383 / 512]);
  });

  test(`${name}: a shared worker and a service worker of an isolated page get one thread, and the true reason`, async (t) => {
    const answer = '({ ports: [port] }) => probe(Pooling).then((report) => port.postMessage(report))';
    project.write('shared.js', `${IMPORTS} onconnect = ${answer};`);
    project.write('service.js', `${IMPORTS} onmessage = (event) => event.waitUntil((${answer})(event));`);
    const page = await openBare(t, project);
    const { isIsolated, reports } = await page.evaluate(async () => {
      const reportOn = (port) =>
        new Promise((resolve) => {
          port.onmessage = ({ data }) => resolve(data);
        });
      const fromShared = await reportOn(new SharedWorker('shared.js', { type: 'module' }).port);
      const registration = await navigator.serviceWorker.register('service.js', { type: 'module' });
      const { port1, port2 } = new MessageChannel();
      (await navigator.serviceWorker.ready).active.postMessage('', [port2]);
      const reports = [fromShared, await reportOn(port1)];
      await registration.unregister();
      return { isIsolated: crossOriginIsolated, reports };
    });
    assert.ok(isIsolated);
    for (const report of reports) assertPooled(report, 1, NO_THREADS_HERE);
  });
}
