import { Pooling } from 'wasm-pooling';
import { probe } from './probe.js';

// The pool is never disposed, and the process must end all the same.
console.log(JSON.stringify(await probe(Pooling, JSON.parse(process.argv[2]))));
