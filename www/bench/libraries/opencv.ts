// OpenCV.js, on images that stay in its own memory. Its build has no threads.
import type { OpenCV } from '@opencvjs/web';
import { denseInput } from '../inputs';
import { sampleOf } from '../sample';
import { type LayerTask, type Prepared, type Problem, pooledShape, type Runtime, siteUrl } from '../task';

type Cv = typeof OpenCV;

/** The function that OpenCV has for the problem: `erode`, `blur`, or `resize` by area. */
function filterFor(cv: Cv, problem: Problem, image: OpenCV.Mat, out: OpenCV.Mat): Prepared {
  const window = new cv.Size(problem.kernel, problem.kernel);
  if (problem.op === 'min') {
    const square = cv.getStructuringElement(cv.MORPH_RECT, window);
    return { call: () => cv.erode(image, out, square), dispose: () => square.delete() };
  }
  const centre = new cv.Point(-1, -1);
  if (problem.stride === 1) return { call: () => cv.blur(image, out, window, centre, cv.BORDER_CONSTANT) };
  const [, , height, width] = pooledShape(problem);
  const size = new cv.Size(width, height);
  return { call: () => cv.resize(image, out, size, 0, 0, cv.INTER_AREA) };
}

function prepare(cv: Cv, task: LayerTask): Prepared {
  const [, channels, height, width] = task.problem.shape;
  const image = new cv.Mat(height, width, [cv.CV_8UC1, cv.CV_8UC2, cv.CV_8UC3, cv.CV_8UC4][channels - 1]);
  image.data.set(denseInput(task).data);
  const out = new cv.Mat();
  const { call, dispose } = filterFor(cv, task.problem, image, out);
  return {
    call,
    sample() {
      call();
      return sampleOf(task, out.data);
    },
    dispose() {
      dispose?.();
      image.delete();
      out.delete();
    },
  };
}

export async function start(): Promise<Runtime> {
  const { default: load } = await import(siteUrl('peers/opencv_js.js'));
  const cv: Cv = await load();
  const version = /OpenCV (\d[\d.]*)/.exec(cv.getBuildInformation())?.[1];
  return { threads: 1, version, prepare: (task: LayerTask) => prepare(cv, task) };
}
