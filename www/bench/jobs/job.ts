// A job is something that people pool, done twice: as a new user would call this package, and with a plain loop.
import type { Pooling } from 'wasm-pooling';

/** Both ways take plain arrays and return fresh ones. */
export interface Job<Input = unknown> {
  name: string;
  about: string;
  /** By how much a cell of the two results may differ. */
  tolerance: number;
  input(): Input;
  ours(pool: Pooling, input: Input): ArrayLike<number>[];
  /** The fastest of the forms that were tried. It may rely on the job's sizes, as a loop for one job would. */
  loop(input: Input): ArrayLike<number>[];
}

/** Lets each job keep its own type of input. */
export const defineJob = <Input>(job: Job<Input>): Job => job;
