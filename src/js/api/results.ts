// The public types that depend on a call's arguments: which options it may have, and what it returns.

import type { ResidentTensor, ViewOf } from './resident.js';
import type {
  CsrTensor,
  DenseTensor,
  FloatArray,
  FloatValues,
  ForeignTensor,
  HalfArray,
  Layout,
  Real,
  Same,
} from './types.js';

/** Nothing is of this type. It is there to name an option in the compiler's message. */
export interface NoSuchOption<Name> {
  readonly noSuchOption: Name;
}

/** `unknown` for a name that `Known` has, and else `never`. Unlike a conditional, it also takes a generic name. */
type IfKnown<Name, Known> = Record<keyof Known, unknown>[Name & keyof Known];

type WindowChoice = 'kernel' | 'outputSize' | 'bins' | 'edges';

/** Options must have one of these names. An optional one will do, as in the type `MaxOptions`. */
type NamesWindows<O> =
  IfKnown<keyof O, Record<WindowChoice, unknown>> | { [Name in WindowChoice]: Record<Name, unknown> }[WindowChoice];

/**
 * Options `O`, of which any that `Known` does not have is a type error. Without `Readonly`, options of the very type
 * `Known` would be matched with it, and leave nothing to infer `O` from.
 */
export type Only<O, Known> = O &
  Readonly<Known> & {
    [Name in keyof O]: IfKnown<Name, Known> | NoSuchOption<Name> | undefined;
  } & ('kernel' extends keyof Known ? NamesWindows<O> : unknown);

/** Takes no argument, but lets `X` be inferred from one. */
export type Inferred<X> = [X] extends [never] ? X : never;

/** Refuses a tensor that is known to hold integers, which have no gradient. */
export type Floats<D> =
  | FloatValues
  | HalfArray
  | { readonly data: FloatValues | HalfArray }
  | readonly (FloatValues | readonly object[])[]
  | ForeignTensor
  | ([Extract<D, FloatArray>] extends [never] ? never : unknown);

/** `Yes` if the option is true, `No` if it is false or optional, and either if it is some boolean. */
type If<O, Name extends string, Yes, No> = O extends object & { [_ in Name]?: false | undefined }
  ? No
  : O extends Record<Name, true>
    ? Yes
    : O extends Record<Name, boolean>
      ? Yes | No
      : No;

/** A CSR tensor has all that a dense one has, so even an optional `sparse` gives either. */
type Plain<D, O> = O extends object & { sparse?: false | undefined }
  ? DenseTensor<D>
  : O extends { sparse: true }
    ? CsrTensor<D>
    : DenseTensor<D> | CsrTensor<D>;

/** What a call with options `O` returns: its `out`, or else a fresh resident, CSR or dense tensor of `D`. */
export type Result<D, O> = O extends { out: infer Out extends object }
  ? Out
  : If<O, 'resident', ResidentTensor<ViewOf<D>>, Plain<D, O>>;

export type ResultWithIndices<D, O> = O extends { out: infer Out extends object }
  ? Out
  : {
      values: Result<D, O>;
      indices: If<O, 'resident', ResidentTensor<Int32Array>, DenseTensor<Int32Array<ArrayBuffer>>>;
    };

/** What averaging a tensor of `D` returns. As a look-up, it is a `Result<Real<D>, O>` for a generic `O` too. */
export type Averaged<D, O> = { kept: Result<Same<D>, O>; real: Result<Real<D>, O> }[If<O, 'keepType', 'kept', 'real'>];

interface Sides {
  width: number;
  height: number;
}

/** geotiff.js gives a list of bands a width too, but that is no image. */
type IfImage<X, Yes> = [X] extends [readonly unknown[]]
  ? unknown
  : [X] extends [Readonly<Sides> | { readonly info: Readonly<Sides> }]
    ? Yes
    : unknown;

type IfFreshImage<X, O, Yes> = IfImage<X, O extends { out: object } ? unknown : If<O, 'sparse', unknown, Yes>>;

/** What the result of pooling `X` has besides, if `X` is an image and the result fresh and dense. */
export type ImageSize<X, O> = IfFreshImage<X, O, Sides>;

export type SizeWithIndices<X, O> = IfFreshImage<X, O, { values: Sides; indices: Sides }>;

/**
 * `ImageSize`, and the layout of `X` where the result is assigned to something whose layout is the narrower `L`, as in
 * `level = pool.avgPool(level, …)`. Elsewhere a variable that holds the result may later hold any layout.
 */
export type Like<X, O, L> = ImageSize<X, O> &
  ([X] extends [{ readonly layout: infer Own extends Layout }]
    ? Layout extends L
      ? unknown
      : { layout: L | Own }
    : unknown);

/** What `crop` gives: a copy of a CSR tensor, or else a view. */
export type Cropped<D, X> = ([X] extends [{ readonly indptr: unknown }]
  ? CsrTensor<Same<D>>
  : DenseTensor<D> & { stride: number[]; offset: number }) &
  IfImage<X, Sides>;
