// A job is something that people pool, on plain arrays: as a new user would call this package, and in another way.
import type { Pooling } from 'wasm-pooling';

interface AnyJob<Input> {
  name: string;
  about: string;
  /** By how much a cell of our result may differ from the expected one. */
  tolerance: number;
  input(): Input;
  ours(pool: Pooling, input: Input): ArrayLike<number>[];
}

/** Raced against a loop, which shares no code with this package, so that the two check each other in every cell. */
export interface LoopJob<Input = unknown> extends AnyJob<Input> {
  /** It may rely on the job's sizes, as a loop for one job would. */
  loop(input: Input): ArrayLike<number>[];
}

export interface Image {
  data: Uint8ClampedArray | Float32Array;
  width: number;
  height: number;
}

export type Filter =
  { kind: 'median'; kernel: number } | { kind: 'resize'; width: number; height: number; isOpaque: boolean };

/** Raced against libraries for images. All are checked against the definition, which is slow, in some cells. */
export interface FilterJob extends AnyJob<Image> {
  filter: Filter;
  comparedCells(): number[];
  expectedAt(image: Image, cell: number): number;
}

export type Job = LoopJob | FilterJob;

/** Lets each job keep its own type of input. */
export const defineJob = <Input>(job: LoopJob<Input>): LoopJob => job;
