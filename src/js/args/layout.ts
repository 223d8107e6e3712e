// Layouts: which axes of a shape are the batch, the channels and space.

import type { Layout } from '../api/types.js';
import { wrongKind, wrongValue } from './errors.js';

/** A checked shape and layout. The shape is a copy. */
export interface Frame {
  readonly shape: readonly number[];
  readonly layout: Layout;
}

/** A full layout has both batch and channels, and one name at every rank. A short one names each axis. */
export const isFull = (layout: Layout): boolean => layout === 'NCHW' || layout === 'NHWC';

export function readLayout(name: string, layout: unknown): Layout {
  if (layout === 'NCHW' || layout === 'NHWC') return layout;
  if (typeof layout === 'string') {
    if (/^(nc(d?h)?w|channels_?first)$/i.test(layout)) return 'NCHW';
    if (/^(n(d?h)?wc|channels_?last)$/i.test(layout)) return 'NHWC';
    if (/^([nc]?(d?h)?w|(d?h)?wc)$/i.test(layout)) return layout.toUpperCase() as Layout;
  }
  throw (typeof layout === 'string' ? wrongValue : wrongKind)(
    name,
    layout,
    "'NCHW' or 'NHWC', or a short layout such as 'HW', 'HWC', 'CHW' or 'NW'",
  );
}

export const hasBatch = (layout: Layout): boolean => layout[0] === 'N';
export const hasChannelsFirst = (layout: Layout): boolean => layout[hasBatch(layout) ? 1 : 0] === 'C';
export const hasChannelsLast = (layout: Layout): boolean => layout[layout.length - 1] === 'C';

/** Where the spatial axes begin in a shape. */
export const firstSpatial = (layout: Layout): number => (hasBatch(layout) ? 1 : 0) + (hasChannelsFirst(layout) ? 1 : 0);

/** Where they end, in a shape of this rank. */
export const endOfSpatial = (layout: Layout, rank: number): number => (hasChannelsLast(layout) ? rank - 1 : rank);
