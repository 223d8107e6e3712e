// Packs the package as it is built, for the tests that install it.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, root, run } from '../toolchain/shell.mjs';

/** Copies the checkout, without git's folder, the dependencies, and the folders in `without`. @param {string} copy @param {string[]} [without] */
export function copyCheckout(copy, without = []) {
  for (const name of readdirSync(root))
    if (!['.git', 'node_modules', 'target', 'build', ...without].includes(name))
      cpSync(join(root, name), join(copy, name), { recursive: true });
}

/** Returns the tarball, which it writes into an empty `folder`. @param {string} folder */
export function packInto(folder) {
  const copy = join(folder, 'checkout');
  mkdirSync(copy, { recursive: true });
  copyCheckout(copy);
  const manifest = JSON.parse(readFileSync(join(copy, 'package.json'), 'utf8'));
  // Before npm 11, `npm pack` ran `prepare` even with `--ignore-scripts`.
  delete manifest.scripts.prepare;
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const flags = ['--pack-destination', folder, '--loglevel=error'];
  run(findProgram('npm') ?? 'npm', ['pack', ...flags], { cwd: copy, stdio: ['ignore', 'ignore', 2] });
  return join(folder, `${manifest.name}-${manifest.version}.tgz`);
}
