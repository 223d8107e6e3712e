// `node kernels.mjs native simd` runs the Rust tests: natively, where they have threads, and in Chromium, where they have
// the real simd128 code.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { browserProgram, CHROMIUM_FLAGS } from '../toolchain/browser.mjs';
import { cargo, testRunnerProgram, WASM_TARGET } from '../toolchain/rust.mjs';
import { announce, main, root } from '../toolchain/shell.mjs';
import { codeFlags } from '../wasm/build.mjs';

const TO_TERMINAL = { stdio: /** @type {const} */ ('inherit') };

function testKernelsNatively() {
  announce('Testing the kernels natively');
  cargo(['test', '--locked'], {}, TO_TERMINAL);
}

async function testKernelsInBrowser() {
  announce('Testing the kernels in Chromium');
  const capabilities = join(root, 'build', 'webdriver.json');
  mkdirSync(join(root, 'build'), { recursive: true });
  const chromeOptions = { binary: await browserProgram('chromium'), args: CHROMIUM_FLAGS };
  writeFileSync(capabilities, JSON.stringify({ 'goog:chromeOptions': chromeOptions }));
  const env = {
    // Offsets that fit a native `usize` may overflow here, where it has 32 bits.
    CARGO_ENCODED_RUSTFLAGS: [...codeFlags('single'), '-Cdebug-assertions', '-Coverflow-checks'].join('\x1f'),
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: testRunnerProgram(),
    CHROMEDRIVER: await browserProgram('chromedriver'),
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
    WASM_BINDGEN_TEST_TIMEOUT: '900',
  };
  cargo(['test', '--locked', '--release', '--target', WASM_TARGET], env, TO_TERMINAL);
}

await main(async () => {
  if (process.argv.includes('native')) testKernelsNatively();
  if (process.argv.includes('simd')) await testKernelsInBrowser();
});
