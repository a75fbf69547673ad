import { getOrCreate } from "../base/collections.js";
import { InputError } from "../base/errors.js";
import { BINARIES, SHARED_FLAG_AT } from "./binaries.generated.js";
import type { Kernels, Pointer } from "./kernels.js";

export type KernelBuild = keyof typeof BINARIES;

const PAGE_BYTES = 65536;
/** Pointers cross into WASM as signed 32-bit integers. */
const MAX_PAGES = 32768;
export const MAX_MEMORY_BYTES = MAX_PAGES * PAGE_BYTES;
const CACHE_LINE = 64;

/** Hands out offsets in a memory that does not exist yet, so that it can be made once, at its final size. */
export class Layout {
  bytes = CACHE_LINE;

  /** Room for `count` values of 4 bytes. A spare vector follows, as a kernel may load past the end of a run. */
  reserve(count: number): Pointer {
    const pointer = this.bytes;
    this.bytes += Math.ceil((4 * count + 16) / CACHE_LINE) * CACHE_LINE;
    return pointer;
  }
}

export function checkMemory({ bytes }: Pick<Layout, "bytes">): void {
  if (bytes <= MAX_MEMORY_BYTES) return;
  const needed = Math.ceil(bytes / 2 ** 20);
  throw new InputError(`the model needs ${needed} MiB of WASM memory, and the limit is 2048. Use a smaller one.`);
}

/** One that `grows` may be enlarged by `growMachine`. */
export function createMemory(layout: Layout, shared = false, grows = false): WebAssembly.Memory {
  checkMemory(layout);
  const pages = Math.ceil(layout.bytes / PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: grows ? MAX_PAGES : pages, shared });
}

const machineOver = (kernels: Kernels, { buffer }: WebAssembly.Memory): Machine => ({
  kernels,
  f32: new Float32Array(buffer),
  i32: new Int32Array(buffer),
});

/** The old machine's views are of no use afterwards. */
export function growMachine({ kernels }: Machine, memory: WebAssembly.Memory, layout: Layout): Machine {
  memory.grow(Math.max(0, Math.ceil((layout.bytes - memory.buffer.byteLength) / PAGE_BYTES)));
  return machineOver(kernels, memory);
}

function decode(build: KernelBuild): Uint8Array<ArrayBuffer> {
  const text = atob(BINARIES[build]);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

let detected: KernelBuild | undefined;

/** The fastest build that this runtime accepts. */
export function bestBuild(): KernelBuild {
  detected ??= (["relaxed", "simd128"] as const).find((build) => WebAssembly.validate(decode(build)));
  if (!detected) throw new InputError("this runtime has no WebAssembly SIMD. Use Node 20 or a current browser.");
  return detected;
}

const modules = new Map<string, Promise<WebAssembly.Module>>();

function compile(build: KernelBuild, shared: boolean): Promise<WebAssembly.Module> {
  return getOrCreate(modules, `${build} ${shared}`, () => {
    const bytes = decode(build);
    // A module says in one bit whether its memory is shared. Setting it here halves the bytes that we ship.
    if (shared) bytes[SHARED_FLAG_AT[build]] |= 2;
    return WebAssembly.compile(bytes);
  });
}

/** The kernels over one memory, with views of it. Index a view with `pointer >> 2`. */
export interface Machine {
  readonly kernels: Kernels;
  readonly f32: Float32Array;
  readonly i32: Int32Array;
}

/** `code` is a build's name, or a module compiled ahead of time from `skycmd/kernels.wasm`. */
export async function startMachine(
  memory: WebAssembly.Memory,
  code: KernelBuild | WebAssembly.Module = bestBuild(),
): Promise<Machine> {
  const shared = memory.buffer[Symbol.toStringTag] !== "ArrayBuffer";
  const module = typeof code === "string" ? await compile(code as KernelBuild, shared) : code;
  const instance = await WebAssembly.instantiate(module, { env: { memory } });
  return machineOver(instance.exports as unknown as Kernels, memory);
}

export const floatsAt = (machine: Machine, pointer: Pointer, count: number): Float32Array =>
  machine.f32.subarray(pointer >> 2, (pointer >> 2) + count);
