// OpenCV.js, on images that stay in its own memory, or for a job on plain arrays. Its build has no threads.
import type { OpenCV } from '@opencvjs/web';
import { denseInput } from '../inputs';
import { jobOf } from '../jobs';
import type { Filter, FilterJob, Image } from '../jobs/job';
import { prepareJob } from '../jobs/prepare';
import { sampleOf } from '../sample';
import { type JobTask, type LayerTask, type Prepared, type Problem, pooledShape, type Runtime, siteUrl } from '../task';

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

function applyFilter(cv: Cv, filter: Filter, image: OpenCV.Mat, out: OpenCV.Mat) {
  if (filter.kind === 'median') return cv.medianBlur(image, out, filter.kernel);
  // By itself, `resize` lets the colour of clear pixels bleed into the result.
  if (!filter.isOpaque) cv.cvtColor(image, image, cv.COLOR_RGBA2mRGBA);
  cv.resize(image, out, new cv.Size(filter.width, filter.height), 0, 0, cv.INTER_AREA);
  if (!filter.isOpaque) cv.cvtColor(out, out, cv.COLOR_mRGBA2RGBA);
}

/** Copies in and out at each call, but keeps its matrices. */
function prepareFilter(cv: Cv, task: JobTask): Prepared {
  const job = jobOf(task) as FilterJob;
  const [image, out] = [new cv.Mat(), new cv.Mat()];
  const prepared = prepareJob(job, ({ data, width, height }: Image) => {
    const isFloat = data instanceof Float32Array;
    image.create(height, width, isFloat ? cv.CV_32FC1 : data.length === width * height ? cv.CV_8UC1 : cv.CV_8UC4);
    const view = isFloat ? 'data32F' : 'data';
    image[view].set(data);
    applyFilter(cv, job.filter, image, out);
    return [out[view].slice()];
  });
  return {
    ...prepared,
    dispose() {
      image.delete();
      out.delete();
    },
  };
}

export async function start(): Promise<Runtime> {
  const { default: load } = await import(siteUrl('peers/opencv_js.js'));
  const cv: Cv = await load();
  const version = /OpenCV (\d[\d.]*)/.exec(cv.getBuildInformation())?.[1];
  return {
    threads: 1,
    version,
    prepare: (task) => (task.mode === 'job' ? prepareFilter(cv, task) : prepare(cv, task)),
  };
}
