// Finds or installs the pinned Rust toolchain and wasm-bindgen's tools.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { announce, findProgram, isWindows, output, root, run, StepError, succeeds, toolCache } from './shell.mjs';

// Pinned here, because a rust-toolchain.toml breaks plain `cargo` where rustup cannot fetch it.
export const RUST_VERSION = '1.96.0';
export const WASM_TARGET = 'wasm32-unknown-unknown';
const RUSTUP_INSTALL = `toolchain install ${RUST_VERSION} --no-self-update --profile minimal -c rust-src,clippy,rustfmt -t ${WASM_TARGET}`;
const exe = isWindows ? '.exe' : '';

function fromRustup() {
  const rustup = findProgram('rustup');
  if (!rustup || !succeeds(rustup, RUSTUP_INSTALL.split(' '))) return undefined;
  const cargo = output(rustup, ['which', '--toolchain', RUST_VERSION, 'cargo']);
  return cargo && dirname(cargo);
}

/** Installs conda-forge packages, and returns the folder of their programs. @param {string} name @param {string[]} packages */
export function fromCondaForge(name, packages) {
  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) return undefined;
  announce(`Installing ${name} from conda-forge`);
  const prefix = join(toolCache, name);
  rmSync(prefix, { recursive: true, force: true });
  if (!succeeds(conda, ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages]))
    return undefined;
  return isWindows ? join(prefix, 'Library', 'bin') : join(prefix, 'bin');
}

/** The folder of the pinned toolchain's programs, which are installed if they are missing. */
export function installRust() {
  // Written last, so that an interrupted install is done again.
  const record = join(toolCache, `rust-${RUST_VERSION}.path`);
  const known = existsSync(record) && readFileSync(record, 'utf8');
  if (known && existsSync(join(known, `cargo${exe}`))) return known;

  announce(`Installing Rust ${RUST_VERSION} for WebAssembly`);
  const packages = ['rust', 'rust-src', `rust-std-${WASM_TARGET}`].map((name) => `${name}=${RUST_VERSION}`);
  const folder = fromRustup() ?? fromCondaForge(`rust-${RUST_VERSION}`, packages);
  if (!folder)
    throw new StepError(
      `Rust ${RUST_VERSION} with the ${WASM_TARGET} target could not be installed. ` +
        'Install rustup, or one of micromamba, mamba and conda, check the network, and run this command again.',
    );
  mkdirSync(toolCache, { recursive: true });
  writeFileSync(record, folder);
  return folder;
}

/** Cargo looks for clippy and rustfmt in its home first, where they may be another version, unless that is on the PATH. */
const cargoHome = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'bin');

/** @typedef {import('./shell.mjs').SpawnOptions} SpawnOptions */

/** Runs a program of the pinned toolchain. @param {string} name @param {string[]} args @param {NodeJS.ProcessEnv} [env] @param {SpawnOptions} [options] */
export function rustTool(name, args, env = {}, options = {}) {
  const folder = installRust();
  const PATH = [folder, process.env.PATH, cargoHome].join(delimiter);
  run(join(folder, name + exe), args, { env: { ...process.env, PATH, ...env }, ...options });
}

export const cargo = rustTool.bind(null, 'cargo');

const bindgenVersion = () =>
  `${/name = "wasm-bindgen"\s+version = "(.+)"/.exec(readFileSync(join(root, 'Cargo.lock'), 'utf8'))?.[1]}`;

/** The path of a program in the tool cache, which `cargo install` makes if need be. @param {string} name @param {string[]} source */
function bindgenTool(name, source) {
  const prefix = join(toolCache, `wasm-bindgen-${bindgenVersion()}`);
  const program = join(prefix, 'bin', name + exe);
  if (!existsSync(program)) {
    announce(`Compiling ${name}, once`);
    // It runs for a moment only, so optimising would take longer than it saves.
    cargo(['install', ...source, '--bin', name, '--root', prefix, '--force'], { CARGO_PROFILE_RELEASE_OPT_LEVEL: '0' });
  }
  return program;
}

/** Our small stand-in for wasm-bindgen's command. */
export function bindgenProgram() {
  const crate = join(root, 'scripts', 'wasm', 'bindgen');
  return bindgenTool('bindgen', ['--locked', '--path', crate, '--target-dir', join(root, 'target', 'bindgen')]);
}

export const testRunnerProgram = () =>
  bindgenTool('wasm-bindgen-test-runner', ['wasm-bindgen-cli', '--version', bindgenVersion(), '--no-default-features']);
