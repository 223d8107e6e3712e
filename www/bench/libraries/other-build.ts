// Another build of this package, which `npm run bench -- --against` copies into the site.
import { siteUrl } from '../task';
import { startBuild } from './ours';

export const start = async (threads: number) => startBuild(await import(siteUrl('other-build/index.js')), { threads });
