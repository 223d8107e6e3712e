// What calls do to wasm memory, and what its growth and its end do to calls.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape, Pooling, toCsr } from 'wasm-pooling';
import { assertMatches, assertSameBits, check } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { convertTensors, everyCall, MIB, randomTensor, testPool, withOptions } from '../support/tensors.mjs';
import { until } from '../support/until.mjs';

const WINDOW = { kernel: 3, stride: 2, padding: 1 };
const bytesTensor = (pool, bytes) => pool.tensor({ shape: [1, 1, bytes], dtype: 'uint8' });

test('a plain array of 1 GiB grows wasm memory by at most 64 MiB', async (t) => {
  // Pages that are never written cost the system nothing.
  const data = new Float32Array(2 ** 28);
  data[data.length - 1] = 2 ** 28;
  for (const [shape, layout, method, options, last] of [
    [[64, 64, 256, 256], 'NCHW', 'maxPool', { kernel: 4 }, 2 ** 28],
    [[1, 16384, 16384, 1], 'NHWC', 'avgPool', { kernel: 4 }, 2 ** 24],
    [[1, 2, 2, 2 ** 26], 'NHWC', 'maxPool', { kernel: 2 }, 2 ** 28],
    [[1, 1, 2 ** 28], 'NCHW', 'globalAvgPool', {}, 1],
    [[1, 1024, 1024, 256], 'NHWC', 'globalMaxPool', {}, 2 ** 28],
    [[1, 1, 512, 512, 1024], 'NCHW', 'lpPool', { outputSize: 2 }, 2 ** 28],
    [[1, 1, 16384, 16384], 'NCHW', 'maxPoolWithIndices', { kernel: [16384, 16] }, 2 ** 28],
  ])
    await t.test(`${method} of [${shape}]`, async () => {
      const pool = await testPool();
      const before = pool.memoryBytes;
      const result = pool[method]({ data, shape, layout }, options);
      const cells = (result.values ?? result).data;
      assert.deepEqual([cells.at(-1), cells.subarray(0, -1).includes(last)], [last, false]);
      assert.ok(pool.memoryBytes - before <= 64 * MIB, `${pool.memoryBytes - before} bytes`);
    });
});

test('so does one of any type, with ignore and a mask', async (t) => {
  const [bytes, flags] = [new ArrayBuffer(2 ** 30), new Uint8Array(2 ** 28)];
  for (const [Type, shape, layout, method, options] of [
    [Float32Array, [16384, 16384], 'HW', 'avgPool', { kernel: 4 }],
    [Uint8Array, [16384, 16384, 4], 'HWC', 'maxPool', { kernel: 8 }],
    [Int16Array, [2, 2 ** 28], 'CW', 'globalAvgPool', { keepType: true }],
    [Uint32Array, [2 ** 14, 2 ** 14], 'NW', 'minPoolWithIndices', { outputSize: 1 }],
    [Float64Array, [2, 2 ** 20, 64], 'NWC', 'lpPool', { outputSize: 1 }],
  ])
    await t.test(`${method} of ${Type.name} [${shape}]`, async () => {
      const [pool, data] = [await testPool(), new Type(bytes)];
      const maskShape = shape.filter((_, axis) => layout[axis] !== 'C');
      const mask = { data: flags.subarray(-reference.product(maskShape)), shape: maskShape };
      // The last cell alone is not missing: the mask drops the nine, and `ignore` the zero that the mask keeps.
      const step = layout.endsWith('C') ? shape.at(-1) : 1;
      [data[data.length - 1 - 2 * step], data[data.length - 1]] = [9, 7];
      flags.fill(1, -2);
      const before = pool.memoryBytes;
      const result = pool[method]({ data, shape, layout }, { ...options, ignore: 0, mask });
      data.fill(0, -1000);
      const cells = (result.values ?? result).data;
      assert.deepEqual([cells.at(-1), cells.subarray(0, -1).some(Boolean)], [7, false]);
      assert.ok(pool.memoryBytes - before <= 64 * MIB, `${pool.memoryBytes - before} bytes`);
    });
});

test('a plain gradient of 256 MiB grows wasm memory by at most 64 MiB', async () => {
  const pool = await testPool();
  const [before, x] = [pool.memoryBytes, { data: new Float32Array(2 ** 26), shape: [1, 1, 8192, 8192] }];
  x.data[x.data.length - 1] = 1;
  const out = { ...x, data: x.data.slice() };
  for (const options of [{ kernel: 8 }, { outputSize: 1 }]) {
    const dy = randomTensor(outputShape(x, options));
    const [last, cellsOfWindow] = [dy.data.at(-1), x.data.length / dy.data.length];
    const { indices } = pool.maxPoolWithIndices(x, options);
    assert.equal(pool.avgPoolBackward(x, dy, { ...options, out }).data.at(-1), last / cellsOfWindow);
    assert.equal(pool.maxPoolBackward(x, dy, { ...options, out }).data.at(-1), last);
    assert.equal(pool.maxPoolBackward(x, dy, { ...options, indices, out }).data.at(-1), last);
    assert.equal(pool.lpPoolBackward(x, dy, { ...options, out }).data.at(-1), last);
  }
  assert.ok(pool.memoryBytes - before <= 64 * MIB, `${pool.memoryBytes - before} bytes`);
});

test('the gradient of an average over vast windows that overlap grows wasm memory by at most 64 MiB', async () => {
  const pool = await testPool();
  const [before, kernel] = [pool.memoryBytes, 2 ** 23];
  const dy = { data: new Float32Array(5).fill(kernel), shape: [1, 1, 5] };
  const { data } = pool.avgPoolBackward({ shape: [1, 1, 2 * kernel] }, dy, { kernel, stride: kernel / 4 });
  // Each eighth of the signal lies in this many windows.
  assert.deepEqual(
    [0, 1, 2, 3, 4, 5, 6, 7].map((eighth) => data[(eighth * kernel) / 4]),
    [1, 2, 3, 4, 4, 3, 2, 1],
  );
  assert.ok(pool.memoryBytes - before <= 64 * MIB, `${pool.memoryBytes - before} bytes`);
});

for (const threads of [1, 2]) {
  test(`views of resident tensors may be passed to a call that grows memory, threads: ${threads}`, async () => {
    const calls = everyCall([1, 8, 96, 96], WINDOW, { density: 0.5 }).filter(([method]) =>
      /^(max|lp)Pool/.test(method),
    );
    let growths = 0;
    for (const [method, ...args] of calls) {
      const [pool, expected] = [await testPool({ threads }), reference.call(method, args)];
      const blank = { data: new Float32Array(expected.data?.length), shape: expected.shape };
      const [x, out] = [args[0].data && pool.tensor(args[0]), expected.data && pool.tensor(blank)];
      const view = (tensor) => tensor && { data: tensor.data, shape: tensor.shape };
      const before = pool.memoryBytes;
      // What stays plain must be staged, for which a fresh pool has no room.
      const result = pool[method](...withOptions(args.with(0, view(x) ?? args[0]), { out: view(out) }));
      assertMatches(out ?? result, expected, method);
      growths += pool.memoryBytes > before;
      pool.dispose();
    }
    assert.ok(growths >= 3, `${growths} calls grew memory`);
  });

  test(`CSR arrays and a tensor's source may be views of memory that grows, threads: ${threads}`, async () => {
    for (const density of [0.01, 0.5]) {
      const pool = await testPool({ threads });
      const dense = randomTensor([1, 8, 300, 300], { density });
      const csr = toCsr(dense);
      const parts = ['data', 'indices', 'indptr'];
      const residents = parts.map((part) => pool.tensor({ data: csr[part], shape: [1, csr[part].length] }));
      const views = { ...csr, ...Object.fromEntries(parts.map((part, i) => [part, residents[i].data])) };
      const before = pool.memoryBytes;
      assertMatches(pool.maxPool(views, WINDOW), reference.maxPool(dense, WINDOW));
      assert.ok(pool.memoryBytes > before);
      assertSameBits(pool.tensor(pool.tensor(dense)).data, dense.data);
    }
  });

  test(`every method reads CSR whose arrays lie in wasm memory as CSR, threads: ${threads}`, async () => {
    const pool = await testPool({ threads });
    const inMemory = (dense) => {
      const csr = toCsr(dense);
      for (const part of ['data', 'indices', 'indptr']) csr[part] = pool.tensor(csr[part]).data;
      return csr;
    };
    // The kernels follow few entries, and expand many.
    for (const density of [0.01, 0.9]) {
      const calls = everyCall([2, 3, 40, 40], WINDOW, { density });
      for (const [method, ...args] of calls)
        assertMatches(pool[method](...convertTensors(args, inMemory)), reference.call(method, args), method);
      const [, x] = calls[0];
      for (const pooled of [
        (given) => pool.medianPool(given, WINDOW),
        (given) => pool.statsPool(given, { ...WINDOW, stats: ['std'] }).std,
        (given) => pool.shrink(given, { fit: 7 }),
      ])
        assertSameBits(pooled(inMemory(x)), pooled(x));
    }
  });

  test(`tensors at addresses above 2 GiB work, threads: ${threads}`, async () => {
    const pool = await testPool({ threads });
    const fillers = [1100 * MIB, 1000 * MIB].map((bytes) => bytesTensor(pool, bytes));
    const high = (tensor) => {
      const resident = pool.tensor(tensor);
      assert.ok(resident.data.byteOffset > 2 ** 31 || resident.data.byteLength < 65536);
      return resident;
    };
    for (const [method, ...args] of everyCall([2, 8, 100, 100], WINDOW, { density: 0.01 })) {
      const expected = reference.call(method, args);
      const fresh = pool[method](...args);
      assertMatches(fresh, expected, method);
      const out = fresh.data && high({ ...fresh, data: fresh.data.fill(77) });
      assertMatches(pool[method](...withOptions(convertTensors(args, high), { out })), expected, method);
      assertMatches(pool[method](...withOptions(convertTensors(args, toCsr), { sparse: true })), expected, method);
    }
    assert.ok(fillers.every((filler) => pool.countNonZeros(filler) === 0));
  });

  test(`freed memory serves a larger tensor, threads: ${threads}`, async () => {
    const pool = await testPool({ threads, maxMemoryBytes: 64 * MIB });
    for (const mebibytes of [0.001, 1, 31, 40, 39, 41.5, 7, 62]) {
      const tensor = bytesTensor(pool, Math.ceil(mebibytes * MIB));
      // What a call keeps for the next one then lies beyond the tensor.
      if (mebibytes < 50) check(pool, 'maxPool', randomTensor([1, 8, 128, 128]), WINDOW);
      tensor.dispose();
    }
  });

  test(`what workers keep from their first task does not split the memory, threads: ${threads}`, async () => {
    const pool = await testPool({ threads, maxMemoryBytes: 64 * MIB });
    const tensor = bytesTensor(pool, 30 * MIB);
    await until(() => pool.countNonZeros(tensor) === 0 && (threads === 1 || pool.workerTasks > 0));
    tensor.dispose();
    assert.equal(bytesTensor(pool, 61 * MIB).data.length, 61 * MIB);
  });

  test(`running out of memory leaves tensors whole and the pool usable, threads: ${threads}`, async () => {
    const pool = await testPool({ threads, maxMemoryBytes: 16 * MIB });
    const source = randomTensor([1, 4, 50, 50]);
    const [kept, fillers] = [pool.tensor(source), []];
    for (let bytes = 8 * MIB; bytes >= 1; bytes /= 8)
      assert.throws(
        () => {
          for (;;) fillers.push(bytesTensor(pool, bytes));
        },
        { name: 'RangeError', message: /^out of memory.*maxMemoryBytes/ },
      );

    const calls = everyCall([1, 8, 100, 100], WINDOW, { density: 0.01 });
    let refusals = 0;
    for (const [method, ...args] of calls)
      for (const stored of [args, convertTensors(args, toCsr)])
        try {
          check(pool, method, ...stored);
        } catch (error) {
          assert.match(`${error}`, /^RangeError: out of memory/);
          refusals++;
        }
    assert.ok(refusals > 0 && pool.memoryBytes <= 16 * MIB);
    assertSameBits(kept.data, source.data);
    for (const filler of fillers) filler.dispose();
    for (const [method, ...args] of calls) check(pool, method, ...args);
  });
}

test('a low memory cap gives a working pool of fewer threads', async () => {
  for (const mebibytes of [1, 2, 3]) {
    const pool = await Pooling.create({ threads: 8, maxMemoryBytes: mebibytes * MIB });
    check(pool, 'maxPool', randomTensor([1, 2, 20, 20]), WINDOW);
    assert.equal(pool.threads, mebibytes);
    assert.match(pool.fallbackReason, /Raise maxMemoryBytes/);
    pool.dispose();
  }
});
