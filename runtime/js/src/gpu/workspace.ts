// The buffers that launches need beyond their arguments.
//
// A caller's encoder may be submitted at any later time, or never, and nothing
// says when. So no buffer here is written by the host once a launch has it, and
// one that such an encoder has seen isn't destroyed when it is replaced: it is
// dropped, and the browser frees it along with the last encoder that holds it.

import type { PlannedScratch } from "../plan/launch-plan.js";
import { createBuffer } from "./buffers.js";

const minScratchBytes = 4096;
const maxUniformBuffers = 64;
/** The largest `BufferView.minBytes`. */
const standInBytes = 16n;

/** Geometric steps keep growing shapes from allocating each time. */
function getCapacity(bytes: number): number {
  const step = Math.max(2 ** Math.floor(Math.log2(bytes)) / 8, minScratchBytes);
  return Math.max(Math.ceil(bytes / step), 1) * step;
}

export class Workspace {
  private readonly scratch = {
    zeroed: [] as GPUBuffer[],
    dirty: [] as GPUBuffer[],
  };
  /** By their contents, with the least recently used first. */
  private readonly uniforms = new Map<string, GPUBuffer>();
  private readonly standIns = new Map<number, GPUBuffer>();
  private readonly lent = new WeakSet<GPUBuffer>();

  constructor(private readonly device: GPUDevice) {}

  /**
   * All launches share these. Each is one compute pass, and passes never
   * overlap, in whatever order they are submitted. A new buffer holds zeros,
   * and kernels leave a zeroed one so.
   */
  getScratch(requests: readonly PlannedScratch[]): GPUBuffer[] {
    const taken = { zeroed: 0, dirty: 0 };
    return requests.map(({ bytes, zeroed }) => {
      const kind = zeroed ? "zeroed" : "dirty";
      const index = taken[kind]++;
      const old = this.scratch[kind][index];
      if (old && old.size >= bytes) return old;
      const capacity = getCapacity(Number(bytes));
      const size =
        capacity > this.device.limits.maxBufferSize ? bytes : BigInt(capacity);
      const buffer = createBuffer(
        this.device,
        "tile scratch",
        size,
        GPUBufferUsage.STORAGE,
      );
      this.scratch[kind][index] = buffer;
      if (old) this.retire(old);
      return buffer;
    });
  }

  /** A buffer that holds `words` for good. A launch may ask for only one. */
  getUniforms(words: Uint32Array<ArrayBuffer>): GPUBuffer {
    const key = words.join();
    let buffer = this.uniforms.get(key);
    if (!buffer) {
      const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
      buffer = createBuffer(
        this.device,
        "tile scalars",
        BigInt(words.byteLength),
        usage,
      );
      this.device.queue.writeBuffer(buffer, 0, words);
    }
    this.uniforms.delete(key);
    this.uniforms.set(key, buffer);
    for (const [oldKey, old] of this.uniforms) {
      if (this.uniforms.size <= maxUniformBuffers) break;
      this.uniforms.delete(oldKey);
      this.retire(old);
    }
    return buffer;
  }

  /** Each binding has its own, as a writable one may alias no other. */
  getStandIn(binding: number): GPUBuffer {
    const buffer =
      this.standIns.get(binding) ??
      createBuffer(
        this.device,
        "tile stand-in",
        standInBytes,
        GPUBufferUsage.STORAGE,
      );
    this.standIns.set(binding, buffer);
    return buffer;
  }

  /** Each launch that prints has its own, which its reader retires. */
  createPrintBuffer(bytes: bigint): GPUBuffer | undefined {
    if (bytes === 0n) return undefined;
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC;
    return createBuffer(this.device, "tile prints", bytes, usage);
  }

  /** Notes that an encoder of the caller's refers to `buffer`. */
  lend(buffer: GPUBuffer): void {
    this.lent.add(buffer);
  }

  /** Lets go of everything. Later launches allocate anew. */
  release(): void {
    const { scratch, uniforms, standIns } = this;
    for (const buffer of [
      ...scratch.zeroed.splice(0),
      ...scratch.dirty.splice(0),
      ...uniforms.values(),
      ...standIns.values(),
    ])
      this.retire(buffer);
    uniforms.clear();
    standIns.clear();
  }

  /** Work that is already submitted outlives `destroy`. */
  retire(buffer: GPUBuffer): void {
    if (!this.lent.has(buffer)) buffer.destroy();
  }
}
