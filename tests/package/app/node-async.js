import { AsyncPooling } from 'wasm-pooling/async';
import { probeAsync } from './probe-async.js';

// Only the pending calls keep the process alive. The pool is never disposed, and the process must end all the same.
probeAsync(AsyncPooling, JSON.parse(process.argv[2])).then((report) => console.log(JSON.stringify(report)));
