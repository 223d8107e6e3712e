// The demo page. The small grid and the sound are pooled here; pictures and sketches go to a worker.

import { startLesson } from './lesson';
import { startPicture } from './picture';
import { startControls } from './settings/controls';
import { startDrawer } from './settings/drawer';
import { byId, setText } from './shared/dom';
import { startPool } from './shared/failures';
import { startDropping } from './shared/files';
import { startSound } from './sound';
import { startSketch } from './sparse';
import { startTakeaway } from './takeaway';

startControls();
startDrawer();
const started = startPool(1);
startDropping();
startPicture();
startSound(started);
startSketch();
try {
  const pool = await started;
  startLesson(pool);
  startTakeaway(pool);
  document.body.classList.add('started');
} catch (error) {
  setText('start-error', (error as Error).message);
}
byId('loading').hidden = true;
// The lesson has just grown, and pushed away the part that the address names.
if (location.hash) document.querySelector('section:target')?.scrollIntoView({ behavior: 'instant' });
