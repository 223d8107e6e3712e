// pica's box filter, in its wasm and on one thread.
import type picaFactory from 'pica';
import { type Runtime, siteUrl } from '../task';
import { resizer } from './resizer';

export async function start(): Promise<Runtime> {
  const { default: create }: { default: typeof picaFactory } = await import(siteUrl('peers/pica.min.mjs'));
  const pica = create({ features: ['js', 'wasm'] });
  return resizer(({ data, width, height }, to) => {
    const src = new Uint8Array(data.buffer);
    return pica.resizeBuffer({ src, width, height, toWidth: to.width, toHeight: to.height, filter: 'box' });
  });
}
