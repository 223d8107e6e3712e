'use client';
import { useEffect } from 'react';
import { Pooling } from 'wasm-pooling';
import { AsyncPooling } from 'wasm-pooling/async';
import { probe } from '../probe.js';
import { probeAsync } from '../probe-async.js';

export default function Page() {
  useEffect(() => {
    globalThis.outcome ??= Promise.all([probe(Pooling), probe(Pooling, { threads: 1 }), probeAsync(AsyncPooling)]);
  }, []);
  return <p>Pooling in a client component</p>;
}
