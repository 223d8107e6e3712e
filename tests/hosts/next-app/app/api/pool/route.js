import { Pooling } from 'wasm-pooling';
import { probe } from '../../../probe.js';

export const GET = async () => Response.json(await probe(Pooling));
