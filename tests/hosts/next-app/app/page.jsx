'use client';
import { useEffect } from 'react';
import { Pooling } from 'wasm-pooling';
import { probe } from '../probe.js';

export default function Page() {
  useEffect(() => {
    globalThis.outcome ??= Promise.all([probe(Pooling), probe(Pooling, { threads: 1 })]);
  }, []);
  return <p>Pooling in a client component</p>;
}
