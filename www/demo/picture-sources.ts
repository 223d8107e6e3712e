// Where the picture comes from: the sample, a chosen or dropped file, or the camera.
import { cameraFrames } from './camera';
import { byId, type Point, setText } from './dom';
import { ask } from './engine';
import { drawSample, SAMPLE_AIM } from './sample';

/** `show` is called once the worker holds a new picture, with a place worth magnifying if there is one. */
export function startSources(show: (aim?: Point) => Promise<void>) {
  let camera: AbortController | undefined;

  async function load(source: Blob | ImageBitmap, name: string, aim?: Point) {
    await ask('loadPicture', source);
    setText('source-name', name);
    await show(aim);
  }

  /** Ends whatever the last source left behind. */
  function reset() {
    camera?.abort();
    camera = undefined;
    setText('use-camera', 'Camera');
    setText('source-error', '');
  }

  async function useSample() {
    reset();
    await load(await drawSample(), 'A sample, drawn by this page.', SAMPLE_AIM).catch((error: Error) =>
      setText('source-error', error.message),
    );
  }

  async function useFile(file: File | undefined) {
    if (!file) return;
    reset();
    byId('picture').ariaBusy = 'true';
    await load(file, file.name, { x: 0.5, y: 0.5 }).catch(() => {
      byId('picture').ariaBusy = 'false';
      setText(
        'source-error',
        `“${file.name}” is not an image that this browser can open. Try a JPEG, PNG or WebP file.`,
      );
    });
  }

  async function useCamera() {
    reset();
    camera = new AbortController();
    const { signal } = camera;
    setText('use-camera', 'Stop camera');
    try {
      for await (const frame of cameraFrames(signal)) if (!signal.aborted) await load(frame, 'Your camera.');
    } catch (error) {
      if (signal.aborted) return;
      reset();
      setText('source-error', `The camera is not available. ${(error as Error).message.replace(/\.?$/, '.')}`);
    }
  }

  const chooser = byId<HTMLInputElement>('file');
  byId('use-sample').addEventListener('click', useSample);
  byId('use-camera').addEventListener('click', () => (camera ? reset() : useCamera()));
  byId('choose-file').addEventListener('click', () => chooser.click());
  chooser.addEventListener('change', () => {
    useFile(chooser.files?.[0]);
    // Otherwise the same file could not be chosen twice in a row.
    chooser.value = '';
  });

  // The whole page takes files, since a near miss would make the browser leave the page.
  for (const type of ['dragover', 'dragleave', 'drop'] as const)
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      byId('picture').classList.toggle('dropping', type === 'dragover');
      if (type !== 'drop') return;
      byId('picture').scrollIntoView({ block: 'nearest' });
      useFile(event.dataTransfer.files[0]);
    });

  return useSample();
}
