// `node prepare.mjs NAME` compiles and optimises one build, so that several can be made side by side.
import { main } from '../toolchain/shell.mjs';
import { prepareWasm } from './build.mjs';

await main(() => prepareWasm(/** @type {import('./build.mjs').BuildName} */ (process.argv[2])));
