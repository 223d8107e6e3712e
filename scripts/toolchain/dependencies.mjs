// Installs the npm dependencies. Scripts import those only after this has run.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { announce, findProgram, root, run } from './shell.mjs';

export function installDependencies() {
  const installed = join(root, 'node_modules', '.package-lock.json');
  const wanted = join(root, 'package-lock.json');
  // npm writes the two files moments apart, in either order.
  const slackMs = 5000;
  if (existsSync(installed) && statSync(installed).mtimeMs + slackMs >= statSync(wanted).mtimeMs) return;
  announce('Installing npm dependencies');
  // `prepare` would start this build again, and an outer `npm pack --dry-run` would install nothing.
  run(findProgram('npm') ?? 'npm', ['ci', '--ignore-scripts', '--include=dev', '--no-dry-run']);
}
