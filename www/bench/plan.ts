// The rows of the benchmark: for each, our task and what it is set against.
import {
  type Case,
  CNN,
  DENSITIES,
  describe,
  eventFrames,
  GIBIBYTE,
  IMAGES,
  imageFilters,
  OTHER,
  SPP,
  stretched,
  sweepCases,
  TINY,
  TRAINING,
  VOLUME,
} from './cases';
import { JOBS, type JobSet } from './jobs';
import type { SetName } from './sets.mjs';
import type { LayerTask, Layout, Mode, Problem, Task } from './task';

/** `T` is a task, and after the run a task with its timing. */
export interface Row<T = Task> {
  set: SetName;
  name: string;
  /** The input and the call, in a few words. */
  about: string;
  /** Given where a case has a row for each layout. */
  layout?: Layout | undefined;
  /** Rows of one group are timed together, in turn, and share their peers' timings. */
  group: string;
  ours: T;
  /** Ours on the default pool, if that has more than one thread. */
  threaded?: T | undefined;
  peers: T[];
  limit?: T | undefined;
  /** Timed and shown, but no peer, because it does not do quite the same job. */
  beside?: T | undefined;
  /** Another task, for rows that bound what one costs in terms of another. */
  baseline?: T | undefined;
}

const LAYOUTS: Layout[] = ['NCHW', 'NHWC'];

const taskFor = (problem: Problem, mode: Mode, layout: Layout): LayerTask => ({
  library: 'ours',
  threads: 1,
  problem,
  mode,
  layout,
  dtype: problem.bytes ? 'uint8' : 'float32',
});

const onDefaultPool = (task: Task, cores: number) => (cores > 1 ? { ...task, threads: cores } : undefined);

/** Each peer that can solve the problem, in its own layout, on one thread and on all. */
function peerTasks(problem: Problem, mode: Mode, cores: number) {
  const tasks: LayerTask[] = [];
  // TensorFlow.js has no dilated pooling kernel, and ONNX Runtime Web no gradients.
  if (problem.dilation === 1) tasks.push({ ...taskFor(problem, mode, 'NHWC'), library: 'tfjs', dtype: 'float32' });
  if (mode !== 'backward') tasks.push({ ...taskFor(problem, mode, 'NCHW'), library: 'onnx', dtype: 'float32' });
  // Bytes go to a peer as float32, converted beforehand, and also as they are if it takes them.
  if (problem.bytes) tasks.push({ ...taskFor(problem, mode, 'NCHW'), library: 'onnx' });
  return tasks.flatMap((task) => (cores > 1 ? [task, { ...task, threads: cores }] : [task]));
}

function againstPeers(set: SetName, { name, problem }: Case, cores: number, mode: Mode, peerMode = mode): Row[] {
  const isResident = mode === 'resident' || mode === 'backward';
  return LAYOUTS.map((layout) => {
    const ours = taskFor(problem, mode, layout);
    return {
      set,
      name,
      about: describe(problem),
      layout,
      group: `${name} ${peerMode}`,
      ours,
      threaded: onDefaultPool(ours, cores),
      peers: peerTasks(problem, peerMode, cores),
      limit: isResident ? { ...ours, library: 'limit', layout: 'NCHW' } : undefined,
    };
  });
}

const FILTER_PEERS = { median: ['opencv'], resize: ['opencv', 'pica'] } as const;

const jobRows = (set: JobSet, cores: number) =>
  JOBS[set].map((job, at): Row => {
    const ours: Task = { library: 'ours', threads: 1, mode: 'job', job: [set, at] };
    const kind = 'filter' in job ? job.filter.kind : undefined;
    return {
      set,
      name: job.name,
      about: job.about,
      group: job.name,
      ours,
      threaded: onDefaultPool(ours, cores),
      peers: (kind ? FILTER_PEERS[kind] : (['loop'] as const)).map((library) => ({ ...ours, library })),
      beside: kind === 'resize' ? { ...ours, library: 'browser' } : undefined,
    };
  });

function againstOpenCv({ name, problem }: Case, cores: number): Row {
  const ours = taskFor(problem, 'resident', 'NHWC');
  return {
    set: 'images',
    name,
    about: describe(problem),
    group: name,
    ours,
    threaded: onDefaultPool(ours, cores),
    peers: [{ ...ours, library: 'opencv' }],
    limit: { ...ours, library: 'limit' },
  };
}

/** `change` turns the baseline into the task whose cost is bounded. */
function againstOurselves(set: SetName, { name, problem }: Case, mode: Mode, change: Partial<LayerTask>): Row[] {
  return LAYOUTS.map((layout) => {
    const baseline = taskFor(problem, mode, layout);
    const ours = { ...baseline, ...change };
    return { set, name, about: describe(ours.problem), layout, group: `${name} ${mode}`, ours, peers: [], baseline };
  });
}

function withPlugin({ name, problem }: Case, mode: Mode, backend: 'wasm' | 'cpu'): Row {
  const without: LayerTask = { ...taskFor(problem, mode, 'NHWC'), library: 'tfjs', backend };
  const title = `${name}${mode === 'backward' ? ', gradient' : ''}, on ${backend}`;
  return {
    set: 'plugin',
    name: title,
    about: describe(problem),
    group: title,
    ours: { ...without, library: 'plugin' },
    peers: [without],
  };
}

/** A few rows of each kind: forward on wasm the race is close, and elsewhere it is not. */
function pluginRows() {
  const [stem, inception] = CNN.filter(({ name }) => name === 'ResNet stem' || name === 'Inception');
  return [
    ...[stem, inception, SPP, VOLUME, TINY].map((each) => withPlugin(each, 'resident', 'wasm')),
    withPlugin(stem, 'resident', 'cpu'),
    withPlugin(stem, 'backward', 'wasm'),
    withPlugin(TRAINING, 'train', 'wasm'),
  ];
}

/** `cores` is the number of threads that the page may use. */
export function benchmarkRows(cores: number): Row[] {
  const events = DENSITIES.flatMap(eventFrames);
  const [narrow, broad] = [imageFilters(15), imageFilters(63)];
  const tenth = { ...GIBIBYTE, problem: stretched(GIBIBYTE.problem, 0.1) };
  return [
    (['jobs', 'matrix', 'shrink', 'statistics'] as const).map((set) => jobRows(set, cores)),
    jobRows('loops', 1),
    IMAGES.map((each) => againstOpenCv(each, cores)),
    CNN.map((each) => againstPeers('plain', each, cores, 'plain')),
    CNN.map((each) => againstPeers('out', each, cores, 'reused-out', 'plain')),
    CNN.map((each) => againstPeers('cnn', each, cores, 'resident')),
    CNN.filter(({ problem }) => !problem.global).map((each) => againstPeers('backward', each, cores, 'backward')),
    [SPP, ...imageFilters(31)].map((each) => againstPeers('wide', each, cores, 'resident')),
    broad.map(({ name, problem }, i) => againstOurselves('kernel', { ...narrow[i], name }, 'resident', { problem })),
    OTHER.map((each) => againstPeers('other', each, cores, 'resident')),
    events.map((each) => againstPeers('sparse', each, cores, 'csr-to-csr', 'densify')),
    DENSITIES.slice(0, 2)
      .flatMap(eventFrames)
      .map((each) => againstOurselves('area', each, 'csr-to-csr', { problem: stretched(each.problem, 10) })),
    [DENSITIES[0], DENSITIES[3]]
      .flatMap(eventFrames)
      .map((each) => againstOurselves('dense-out', each, 'densify', { mode: 'csr-to-dense' })),
    [againstOurselves('memory', tenth, 'own-pool', { problem: GIBIBYTE.problem })],
    pluginRows(),
  ].flat(2);
}

/** A cliff is a matter of the kernel, so the sweep gives everyone one thread. */
export const sweepRows = () => sweepCases().flatMap((each) => againstPeers('sweep', each, 1, 'resident'));

/** A term is the name of a set, or words that must all be in a row's set, name, layout and threads (`1t`). */
export function matches({ set, name, layout, ours }: Row, terms: string[], setNames: string[]) {
  const words = `${set} ${name} ${layout ?? ''} ${ours.threads}t`.toLowerCase().split(/[ ,]+/);
  // A word that ends in a digit is whole, so that `c1` does not find `c17`.
  const has = (word: string) =>
    setNames.includes(word)
      ? word === set
      : words.some((own) => (/\d$/.test(word) ? own === word : own.startsWith(word)));
  return terms.some((term) => term.toLowerCase().trim().split(/\s+/).every(has));
}
