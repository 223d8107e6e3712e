// Reaches the values of a backend's tensors where they lie.
import type { KernelBackend, TensorInfo } from '@tensorflow/tfjs-core';
import { cellCount } from './windows.js';

export interface Storage {
  allocate(shape: number[], dtype: 'float32' | 'int32'): TensorInfo;
  /** Good until the next `allocate`, which may grow the backend's memory. */
  view(tensor: TensorInfo): ArrayBufferView;
  free(tensor: TensorInfo): void;
}

interface WasmBackend extends KernelBackend {
  makeOutput(shape: number[], dtype: string): TensorInfo;
  typedArrayFromHeap(tensor: TensorInfo): ArrayBufferView;
}

const wasmStorage = (backend: WasmBackend): Storage => ({
  allocate: (shape, dtype) => backend.makeOutput(shape, dtype),
  view: (tensor) => backend.typedArrayFromHeap(tensor),
  free: ({ dataId }) => backend.disposeData(dataId),
});

const cpuStorage = (backend: KernelBackend): Storage => ({
  allocate(shape, dtype) {
    const values = new (dtype === 'int32' ? Int32Array : Float32Array)(cellCount(shape));
    return { dataId: backend.write(values, shape, dtype), shape, dtype };
  },
  view({ dataId, dtype }) {
    const values = backend.readSync(dataId) as Float32Array | Int32Array | Uint8Array;
    // A cast from int32 or bool changes only the dtype, and the tensor keeps its array of integers.
    return dtype === 'float32' && !(values instanceof Float32Array) ? new Float32Array(values) : values;
  },
  free: ({ dataId }) => backend.disposeData(dataId),
});

/** TensorFlow.js hands a kernel its backend with no type. */
export const BACKENDS = { wasm: wasmStorage, cpu: cpuStorage } as Record<string, (backend: unknown) => Storage>;
