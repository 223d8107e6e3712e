// Frames from the camera.
import { element } from '../shared/dom';

/** Yields a frame whenever the last has been used, until `stop` aborts. A hidden tab gets none. */
export async function* cameraFrames(stop: AbortSignal) {
  if (!navigator.mediaDevices) throw new Error('It needs a page served over HTTPS');
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, height: 720 } });
  const release = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  stop.addEventListener('abort', release);
  try {
    const video = Object.assign(element('video'), { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    while (!stop.aborted) {
      if (!stream.active) throw new Error('It was disconnected');
      yield await createImageBitmap(video);
      await new Promise(requestAnimationFrame);
    }
  } finally {
    release();
  }
}
