// Where the picture comes from: the sample, a chosen or dropped file, or the camera.

import { ask } from '../engine';
import { byId, type Point, setText } from '../shared/dom';
import { acceptFiles, type KnownFile } from '../shared/files';
import { clearFigures } from '../shared/refresher';
import { cameraFrames } from './camera';
import { decodePicture } from './file';

/** The edge of the moon, where stars, a curve and flat colour meet. */
const SAMPLE_AIM = { x: 0.705, y: 0.2 };

/** `show` is called once the worker holds a new picture, with a place worth magnifying if there is one. */
export function startSources(show: (aim?: Point) => Promise<void>) {
  let source: AbortController | undefined;
  let filming = false;

  async function load(bitmap: ImageBitmap | 'sample', name: string, aim?: Point, isNextFrame = false) {
    await ask('loadPicture', bitmap, isNextFrame);
    if (!isNextFrame) clearFigures('picture');
    setText('picture-name', name);
    await show(aim);
  }

  /** Ends whatever the last source left behind, and gives the signal that ends the next. */
  function reset() {
    source?.abort();
    source = new AbortController();
    filming = false;
    setText('use-camera', 'Camera');
    setText('picture-file-error', '');
    return source.signal;
  }

  async function useSample() {
    reset();
    await load('sample', 'A sample, drawn by this page.', SAMPLE_AIM).catch((error: Error) =>
      setText('picture-file-error', error.message),
    );
  }

  async function useFile(known: KnownFile) {
    const signal = reset();
    const bitmap = await decodePicture(known);
    if (signal.aborted) return bitmap.close();
    await load(bitmap, known.file.name, { x: 0.5, y: 0.5 });
  }

  async function useCamera() {
    const signal = reset();
    filming = true;
    setText('use-camera', 'Stop camera');
    try {
      let frames = 0;
      for await (const frame of cameraFrames(signal))
        if (!signal.aborted) await load(frame, 'Your camera.', undefined, frames++ > 0);
    } catch (error) {
      if (signal.aborted) return;
      reset();
      setText('picture-file-error', `The camera is not available. ${(error as Error).message.replace(/\.?$/, '.')}`);
    }
  }

  byId('use-sample').addEventListener('click', useSample);
  byId('use-camera').addEventListener('click', () => (filming ? reset() : useCamera()));
  acceptFiles('picture', useFile);
  return useSample();
}
