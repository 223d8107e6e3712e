// Loads the pooling tests that ship inside @tensorflow/tfjs-core. They are written for Jasmine and a bundler.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

const folder = join(dirname(createRequire(import.meta.url).resolve('@tensorflow/tfjs-core')), 'ops');

/** What the tests import from the rest of the package stays a `require`, to be answered with the running copy. */
async function bundledTests() {
  const files = readdirSync(folder).filter((name) => /pool.*_test\.js$/.test(name));
  const { outputFiles } = await build({
    stdin: { contents: files.map((name) => `import './${name}';`).join('\n'), resolveDir: folder },
    bundle: true,
    format: 'cjs',
    external: ['../index', '../jasmine_util', '../test_util'],
    // The package declares its files free of side effects, which would drop every test.
    ignoreAnnotations: true,
    write: false,
  });
  return outputFiles[0].text;
}

const expect = (actual) => ({
  toBe: (expected) => assert.equal(actual, expected),
  toEqual: (expected) => assert.deepEqual(actual, expected),
  toThrowError: (expected = Error) => assert.throws(actual, expected),
});

/** Returns `{ name, run }` for each test. */
export async function ownPoolingTests(tf) {
  // Only the all-in-one package gives tensors their chained methods.
  for (const name of ['avgPool', 'maxPool', 'mul', 'pool', 'reshape'])
    tf.Tensor.prototype[name] ??= function (...args) {
      return tf[name](this, ...args);
    };
  const tests = [];
  let suite;
  function describeWithFlags(name, _flags, declareTests) {
    suite = name;
    declareTests();
  }
  const modules = { '../index': tf, '../test_util': tf.test_util, '../jasmine_util': { describeWithFlags } };
  const it = (name, run) => tests.push({ name: `${suite}: ${name}`, run });
  new Function('require', 'it', 'expect', await bundledTests())((name) => modules[name], it, expect);
  return tests;
}
