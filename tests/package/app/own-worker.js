import { Pooling } from 'wasm-pooling';
import { probe } from './probe.js';

probe(Pooling).then((report) => postMessage(report));
