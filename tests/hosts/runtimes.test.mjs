// The installed package in Deno, Bun and other versions of Node. Each process must end by itself, with a pool that is still referenced.
import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import binaryen from 'binaryen';
import { hostTool, nodeProgram } from '../../scripts/toolchain/host-tools.mjs';
import { assertPooled, assertPooledAsync, INSTALLED, installProject, temporaryFolder } from '../support/installed.mjs';
import { onCdn } from '../support/unbundled-cases.mjs';

const project = installProject();
const env = { ...process.env, DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', DENO_DIR: temporaryFolder() };

/** Runs a script of the project with the options as its argument, and gives what it reports. */
function runtime(program, ...flags) {
  return async (script, options, more = []) =>
    JSON.parse(await project.run(program, [...flags, ...more, script, JSON.stringify(options)], { env }));
}
const programOf = (tool, name = tool) => join(hostTool(tool), '.bin', name);
const deno = runtime(programOf('deno'), 'run', '--allow-read');
const faultyBun = runtime(programOf('faultyBun', 'bun'));

const keepingPool = (entry) => `import { Pooling } from '${entry}';
  import { probe } from './probe.js';
  globalThis.pool = await Pooling.create(JSON.parse(process.argv[2]));
  console.log(JSON.stringify(await probe({ create: () => pool })));`;
project.write('keeps.js', keepingPool('wasm-pooling'));

project.write(
  'holds.js',
  `import { Pooling } from 'wasm-pooling';
   const pool = await Pooling.create(JSON.parse(process.argv[2]));
   const { data } = pool.tensor(Float32Array.of(7));
   pool.tensor({ shape: [pool.memoryBytes] });
   console.log(JSON.stringify([...data]));`,
);

const RUNTIMES = {
  Deno: deno,
  Bun: runtime(programOf('bun')),
  'Bun 1.3.3': faultyBun,
  'Node 22': runtime(nodeProgram('22')),
  'Node 24': runtime(nodeProgram('24')),
};

for (const [name, run] of Object.entries(RUNTIMES)) {
  test(`${name}: AsyncPooling`, async () => {
    for (const threads of [1, 2]) assertPooledAsync(await run('node-async.js', { threads }), threads);
  });

  test(`${name}: a view of a resident tensor outlasts the growth of memory`, async () => {
    for (const threads of [1, 2]) assert.deepEqual(await run('holds.js', { threads }), [7]);
  });

  test(`${name}: the default number of threads, and others`, async () => {
    assertPooled(await run('keeps.js', {}), Math.min(availableParallelism(), 8));
    for (const threads of [1, 8]) assertPooled(await run('keeps.js', { threads }), threads);
  });

  test(`${name}: a missing worker script gives one thread and a reason`, async () => {
    assertPooled(await run('keeps.js', { threads: 2, workerUrl: 'missing.js' }), 1, /missing\.js did not start/);
  });
}

test('Node 18 is named as the cause', async () => {
  const { error } = await runtime(nodeProgram('18'))('node.js', {});
  assert.match(error, /Node 18\S+ lacks .*22\.3 or later$/);
});

test('Deno: the package from a URL', async (t) => {
  const entry = await onCdn(t, project);
  project.write('remote.js', keepingPool(entry));
  const flags = [`--allow-import=${entry.host}`, `--allow-net=${entry.host}`];
  assertPooled(await deno('remote.js', { threads: 2 }, flags));
});

// Each tensor is in memory that grew after the workers started. Windows of one cell are copies, and padding is filled.
project.write(
  'grows.js',
  `import { Pooling } from 'wasm-pooling';
   import { callUntilWorkersHelp, makeInput, probe, WINDOW } from './probe.js';
   const [pool, single] = [await Pooling.create(JSON.parse(process.argv[2])), await Pooling.create({ threads: 1 })];
   const bytesOf = ({ buffer }) => Buffer.from(buffer);
   let wrong = 0;
   try {
     for (const options of [WINDOW, { kernel: 1 }, { kernel: 15, stride: 1, padding: 7 }])
       for (const method of ['maxPool', 'avgPool']) {
         const x = pool.tensor(makeInput());
         const y = await callUntilWorkersHelp(pool, () => pool[method](x, options));
         const dx = await callUntilWorkersHelp(pool, () => pool[method + 'Backward'](x, y, options));
         const expected = [single[method](makeInput(), options), single[method + 'Backward'](makeInput(), y, options)];
         for (const [at, { data }] of [y, dx].entries()) wrong += !bytesOf(data).equals(bytesOf(expected[at].data));
       }
     console.log(JSON.stringify({ ...(await probe({ create: () => pool })), wrong }));
   } catch (error) {
     console.log(JSON.stringify({ error: String(error) }));
   }`,
);

test("Safari 26.2's engine: workers survive memory that grows under them", async () => {
  for (const threads of [2, 2, 2, 4]) {
    const report = await faultyBun('grows.js', { threads });
    assertPooled(report, threads);
    assert.equal(report.wrong, 0);
  }
});

test("Safari 26.2's engine: without the guard on copies and fills they trap, so the test above has the fault", async () => {
  const text = binaryen.readBinary(project.read(`${INSTALLED}/dist/threads.wasm`)).emitText();
  const unguarded = binaryen.parseText(text.replaceAll('(memory.size)', '(i32.const 65536)'));
  unguarded.setFeatures(binaryen.Features.BulkMemory | binaryen.Features.ReferenceTypes | binaryen.Features.Multivalue);
  project.write('unguarded.wasm', unguarded.emitBinary());
  const { error } = await faultyBun('grows.js', { threads: 2, threadsWasmUrl: 'unguarded.wasm' });
  assert.match(error, /this pool has crashed \(a worker trapped\)/);
});
