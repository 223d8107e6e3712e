// ONNX Runtime Web on its wasm backend (MLAS).
import type * as onnxruntime from 'onnxruntime-web';
import { denseInput, plainInputSource } from '../inputs';
import { sampleOf } from '../sample';
import { type LayerTask, type Prepared, type Problem, type Runtime, siteUrl } from '../task';
import { encodeModel, type Node } from './onnx-model.mjs';

type Ort = typeof onnxruntime;

/** From opset 19, AveragePool has dilation but leaves MLAS for a slower loop, so that is used only where needed. */
const opsetFor = ({ op, dilation }: Problem) => (op === 'avg' && dilation > 1 ? 19 : 18);

function poolNode({ shape, op, kernel, stride, padding, dilation, global }: Problem): Node {
  if (global) return { op: 'GlobalAveragePool', input: 'x', output: 'y' };
  const perAxis = (value: number) => shape.slice(2).map(() => value);
  const attributes = {
    kernel_shape: perAxis(kernel),
    strides: perAxis(stride),
    pads: [...perAxis(padding), ...perAxis(padding)],
    ...(dilation > 1 && { dilations: perAxis(dilation) }),
  };
  return { op: op === 'max' ? 'MaxPool' : 'AveragePool', input: 'x', output: 'y', attributes };
}

/**
 * `run` copies what it is fed and what it returns. So that neither is timed, the input is a constant of the model and
 * only the shape of the output is fetched. Graph optimisation is off, or it would pool the constant once, at load.
 */
async function prepareResident(ort: Ort, task: LayerTask): Promise<Prepared> {
  const { problem, dtype: type } = task;
  const model = encodeModel({
    opset: opsetFor(problem),
    nodes: [poolNode(problem), { op: 'Shape', input: 'y', output: 'shape' }],
    constants: [{ name: 'x', type, dims: problem.shape, data: denseInput(task).data }],
    outputs: [
      { name: 'y', type },
      { name: 'shape', type: 'int64' },
    ],
  });
  const session = await ort.InferenceSession.create(model, { graphOptimizationLevel: 'disabled' });
  return {
    call: () => session.run({}, ['shape']),
    sample: async () => sampleOf(task, (await session.run({}, ['y'])).y.data as Float32Array),
    dispose: () => session.release(),
  };
}

async function preparePlain(ort: Ort, task: LayerTask): Promise<Prepared> {
  const { problem, dtype: type } = task;
  const [inputs, outputs] = [[{ name: 'x', type }], [{ name: 'y', type }]];
  const model = encodeModel({ opset: opsetFor(problem), nodes: [poolNode(problem)], inputs, outputs });
  const session = await ort.InferenceSession.create(model);
  const input = plainInputSource(task);
  const call = () => session.run({ x: new ort.Tensor(input() as Float32Array, problem.shape) });
  return {
    call,
    sample: async () => sampleOf(task, (await call()).y.data as Float32Array),
    dispose: () => session.release(),
  };
}

export async function start(threads: number): Promise<Runtime> {
  const ort: Ort = await import(siteUrl('peers/ort.wasm.bundle.min.mjs'));
  ort.env.wasm.numThreads = threads;
  return {
    // The runtime starts with its first session, and lowers this number then if it cannot have the threads.
    get threads() {
      return ort.env.wasm.numThreads ?? 1;
    },
    version: ort.env.versions.web,
    prepare: (task: LayerTask) => (task.mode === 'resident' ? prepareResident : preparePlain)(ort, task),
  };
}
