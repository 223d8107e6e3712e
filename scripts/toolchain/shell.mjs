// Running other programs, the same way on every operating system.
import { spawn as spawnAsync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const isWindows = process.platform === 'win32';

/** Where tools are kept, outside the checkout, so that every clone shares them. */
export const toolCache =
  process.env.WASM_POOLING_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? process.env.LOCALAPPDATA ?? join(homedir(), '.cache'), 'wasm-pooling');

/** A failure whose message says all that the reader needs, so no stack is printed. */
export class StepError extends Error {}

/** Progress goes to stderr, because `npm pack --json` owns stdout. @param {string} message */
export const announce = (message) => console.error(`▸ ${message}`);

/** The first of `names` that is on the PATH. @param {...string} names */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const endings = isWindows ? ['.exe', '.cmd', '.bat'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))))
    .find((path) => existsSync(path));
}

/** @typedef {import('node:child_process').SpawnSyncOptions} SpawnOptions */

/** @param {string} program @param {string[]} args @param {SpawnOptions} options */
function spawn(program, args, options) {
  // Windows starts batch files only through a shell.
  const shell = /\.(cmd|bat)$/.test(program);
  const quote = (/** @type {string} */ word) => (shell ? `"${word}"` : word);
  return spawnSync(quote(program), args.map(quote), { cwd: root, shell, stdio: ['ignore', 2, 2], ...options });
}

/** @param {string} program @param {string[]} args @param {SpawnOptions} [options] */
export const succeeds = (program, args, options = {}) => spawn(program, args, options).status === 0;

/** @param {string} program @param {string[]} args @param {SpawnOptions} [options] */
export function run(program, args, options = {}) {
  if (!succeeds(program, args, options)) throw new StepError(`This command failed: ${program} ${args.join(' ')}`);
}

/** What a program prints, or undefined if it fails. @param {string} program @param {string[]} args */
export function output(program, args) {
  const { status, stdout } = spawn(program, args, { stdio: 'pipe' });
  return status === 0 ? String(stdout).trim() : undefined;
}

const toolPath = (/** @type {string} */ name) => join(root, 'node_modules', '.bin', name + (isWindows ? '.cmd' : ''));

/** Runs a program that an npm dependency provides. @param {string} name @param {string[]} args */
export const runTool = (name, args) => run(toolPath(name), args);

/** A file for what a program prints. `read` gives the text, and deletes the file. */
function outputFile() {
  const path = join(mkdtempSync(join(tmpdir(), 'wasm-pooling-')), 'output');
  const descriptor = openSync(path, 'w');
  function read() {
    closeSync(descriptor);
    const text = readFileSync(path, 'utf8');
    rmSync(dirname(path), { recursive: true });
    return text;
  }
  return { descriptor, read };
}

/** What such a program prints, which may be many megabytes. @param {string} name @param {string[]} args */
export function toolOutput(name, args) {
  const { descriptor, read } = outputFile();
  const [succeeded, text] = [succeeds(toolPath(name), args, { stdio: ['ignore', descriptor, 2] }), read()];
  if (!succeeded) throw new StepError(`This command failed: ${name} ${args.join(' ')}`);
  return text;
}

/**
 * Runs one of our scripts in a process of its own, while this one goes on.
 * @param {URL} script @param {string[]} args @param {{ holdsOutput?: boolean }} [options] Whether to print only at its end.
 */
export async function runAside(script, args, { holdsOutput = false } = {}) {
  const held = holdsOutput ? outputFile() : undefined;
  const [command, to] = [[fileURLToPath(script), ...args], held?.descriptor ?? 2];
  const [status] = await once(spawnAsync(process.execPath, command, { cwd: root, stdio: ['ignore', to, to] }), 'exit');
  if (held) await new Promise((written) => process.stdout.write(held.read(), written));
  if (status !== 0) throw new StepError(`This command failed: node ${command.join(' ')}`);
}

/** Runs a script's steps, and ends the process with one message if a step fails. @param {() => unknown} steps */
export async function main(steps) {
  try {
    await steps();
  } catch (error) {
    console.error(error instanceof StepError ? `\n${error.message}` : error);
    process.exit(1);
  }
}
