// Runs each ```js block of the docs that begins with an import from the package, in a project that has installed it.
// A line `expression; // => literal` is asserted, with typed arrays compared as plain arrays.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/toolchain/shell.mjs';
import { installProject } from '../support/installed.mjs';

const PAGES = ['README.md', 'docs/api.md', 'docs/sparse.md', 'docs/setup.md'];
const EXAMPLE = /^```js\r?\n(import [^;]* from 'wasm-pooling[^']*';[\s\S]*?)^```/gm;
const EXPECTATION = /^(.+?);\s*\/\/ => (.+)$/gm;

const project = installProject();
project.write(
  'expect.js',
  `import assert from 'node:assert/strict';
   const plain = (value) =>
     ArrayBuffer.isView(value) || Array.isArray(value) ? Array.from(value, plain)
     : value?.constructor === Object ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]))
     : value;
   globalThis.expectValue = (actual, expected) => assert.deepEqual(plain(actual), expected);`,
);

for (const page of PAGES)
  test(`the examples of ${page}`, async (t) => {
    const text = readFileSync(join(root, page), 'utf8');
    const examples = [...text.matchAll(EXAMPLE)];
    assert.ok(examples.length > 0, 'the page has an example');
    for (const { 1: code, index } of examples)
      await t.test(`line ${text.slice(0, index).split('\n').length}`, async () => {
        const script = code.replace(EXPECTATION, 'expectValue($1, $2);');
        assert.doesNotMatch(script, /\/\/ =>/, 'every expected value is on the line of its expression');
        project.write('example.js', script);
        await project.node('--import', './expect.js', 'example.js');
      });
  });
