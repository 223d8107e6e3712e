// Installing from a git URL builds the package from its sources, which takes minutes.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { copyCheckout } from '../../scripts/testing/tarball.mjs';
import { root, run } from '../../scripts/toolchain/shell.mjs';
import { assertPooled, installProject, temporaryFolder } from '../support/installed.mjs';

test('npm install of a local git URL', async () => {
  // A repository of its own holds the sources as they are now, committed or not.
  const repository = temporaryFolder();
  copyCheckout(repository, ['dist']);
  const settings = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgSign=false'];
  for (const command of ['init --quiet', 'add .', 'commit --quiet --message Sources'])
    run('git', [...settings.flatMap((setting) => ['-c', setting]), ...command.split(' ')], { cwd: repository });

  // With a copy of the checkout's output cargo skips the dependencies. The crate's files are newer, so it is compiled.
  const target = temporaryFolder();
  for (const build of ['single', 'threads'].filter((name) => existsSync(join(root, 'target', name))))
    cpSync(join(root, 'target', build), join(target, build), { recursive: true, preserveTimestamps: true });

  const env = { ...process.env, CARGO_TARGET_DIR: target };
  const project = installProject(`git+${pathToFileURL(repository)}`, { env });
  for (const threads of [1, 2]) assertPooled(await project.probeInNode({ threads }), threads);
});
