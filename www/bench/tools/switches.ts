// A pool on the development build, whose kernels count their runs and can be switched off.
import * as ourBuild from 'wasm-pooling';
import { startBuild } from '../libraries/ours';
import { siteUrl } from '../task';

interface SwitchExports {
  kernel_count(): number;
  kernel_name(kernel: number): number;
  kernel_name_bytes(kernel: number): number;
  kernel_runs(kernel: number): number | bigint;
  switch_kernel(kernel: number, isOn: number): number;
}

export interface Kernel {
  name: string;
  /** The general kernel is what the others fall back on, so it has no switch. */
  hasSwitch: boolean;
  runs(): number | bigint;
  turn(isOn: boolean): void;
}

function kernelsOf(wasm: SwitchExports, memory: WebAssembly.Memory): Kernel[] {
  return Array.from({ length: wasm.kernel_count() }, (_, id) => ({
    name: new TextDecoder().decode(new Uint8Array(memory.buffer, wasm.kernel_name(id), wasm.kernel_name_bytes(id))),
    hasSwitch: wasm.switch_kernel(id, 1) !== 0,
    runs: () => wasm.kernel_runs(id),
    turn: (isOn) => void wasm.switch_kernel(id, Number(isOn)),
  }));
}

/** The package does not know of the switches, so they are taken from its instance as that is made. */
export async function startWithSwitches() {
  const { instantiate } = WebAssembly;
  let made: Parameters<typeof kernelsOf> | undefined;
  WebAssembly.instantiate = (async (module: WebAssembly.Module, imports: WebAssembly.Imports) => {
    const instance = await instantiate(module, imports);
    const imported = Object.values(imports).flatMap(Object.values);
    const memory = imported.find((each) => each instanceof WebAssembly.Memory) as WebAssembly.Memory;
    made = [instance.exports as unknown as SwitchExports, memory];
    return instance;
  }) as typeof instantiate;
  try {
    const runtime = await startBuild(ourBuild, { threads: 1, singleWasmUrl: siteUrl('switches.wasm') });
    if (!made?.[0].kernel_count) throw new Error('switches.wasm exports no switches');
    return { runtime, kernels: kernelsOf(...made) };
  } finally {
    WebAssembly.instantiate = instantiate;
  }
}
