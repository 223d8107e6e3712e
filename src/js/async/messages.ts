// What the page and the worker of an `AsyncPooling` send each other. Each request gets one answer.

import type { Fields } from '../args/errors.js';

export interface Start {
  readonly options: unknown;
  /** Where the page's bundler has put the package's files. */
  readonly addresses: Readonly<Record<string, string>>;
  /** Not 0 while the running call is to stop. Only where memory can be shared. */
  readonly stopFlag: Int32Array | undefined;
}

export interface Started {
  readonly threads: number;
  readonly fallbackReason: string | undefined;
  /** The name of each method, and the position of its options. */
  readonly methods: readonly [string, number][];
}

/** A call, with what a structured clone would lose of its arguments. */
export interface Request {
  readonly method: string;
  readonly args: unknown[];
  /** Arrays, and the fields that they had. */
  readonly fields: [array: object, fields: Fields][];
  /** Where there was a function. */
  readonly functions: [holder: object, key: PropertyKey][];
  /** Empty buffers that stand for detached ones. */
  readonly detached: ArrayBuffer[];
}

export interface Answer {
  /** No answer yet, but a sign that the script runs. */
  readonly isRunning?: true;
  readonly value?: unknown;
  readonly error?: { readonly name: string; readonly message: string };
  /** The error has left the pool unusable. */
  readonly isFatal?: boolean;
}
