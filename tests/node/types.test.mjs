// The package's declarations, as the programs in tests/support/types use them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/toolchain/shell.mjs';

const pathOf = (name) => join(root, 'tests', 'support', 'types', `${name}.mts`);

/** The compiler's messages about one program. */
function compile(name) {
  const flags = '--skipLibCheck --ignoreConfig --noEmit --pretty false --strict --target es2022 --module nodenext';
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc, ...flags.split(' '), pathOf(name)], {
    encoding: 'utf8',
  });
  const messages = stdout.split(/^(?=\S)/m).filter(Boolean);
  assert.equal(status === 0, messages.length === 0, 'the compiler ran');
  return messages;
}

test('what people write compiles, and has the types that the calls give', () => {
  assert.deepEqual(compile('usage'), []);
});

test('the results of statsPool are typed by its stats', () => {
  assert.deepEqual(compile('statistics'), []);
});

test('a program written against the first release compiles', () => {
  assert.deepEqual(compile('first-release'), []);
});

test('a wrong option gets one message, which names it', () => {
  const wrong = Array.from(readFileSync(pathOf('misspelt'), 'utf8').matchAll(/; \/\/ (\w+)$/gm), ([, name]) => name);
  const named = compile('misspelt').map((message) => /NoSuchOption<"(\w+)">/.exec(message)?.[1] ?? message);
  assert.ok(wrong.length > 0);
  assert.deepEqual(named, wrong);
});
