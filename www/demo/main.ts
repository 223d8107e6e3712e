// The demo page. The small grid is pooled here; pictures and sketches go to a worker.
import { Pooling } from 'wasm-pooling';
import { startControls } from './controls';
import { setText } from './dom';
import { startLesson } from './lesson';
import { startPicture } from './picture';
import { startSketch } from './sketch';
import { startTakeaway } from './takeaway';

startControls();
try {
  const pool = await Pooling.create({ threads: 1 });
  startLesson(pool);
  startTakeaway(pool);
  startPicture();
  startSketch();
} catch (error) {
  setText('start-error', `The library could not start. ${(error as Error).message}`);
}
