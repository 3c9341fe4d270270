// The commands that the runtime gives a device.

import { TileError } from "../errors.js";
import { alignTo } from "../integers.js";
import { type ByteRange, getByteRange } from "../plan/layout.js";
import type { ElementType } from "../program/program.js";
import { bindLaunch, type Launch } from "./bindings.js";
import { checkWholeWords, createBuffer } from "./buffers.js";
import { Failures } from "./failures.js";
import { constants, getPipeline } from "./pipelines.js";
import { judgeProbe, startProbe } from "./probe.js";
import { type Tensor, type TensorLayout, toLayout } from "./tensor.js";
import { Workspace } from "./workspace.js";

/** What the trial of each device's arithmetic found. */
const flaws = new WeakMap<GPUDevice, Promise<TileError | undefined>>();

export class Queue {
  readonly workspace: Workspace;
  private readonly failures: Failures;

  constructor(private readonly device: GPUDevice) {
    this.workspace = new Workspace(device);
    this.failures = new Failures(device);
    // If the trial can't run, nor can anything else, which then says why.
    if (!flaws.has(device))
      flaws.set(
        device,
        this.probe().catch(() => undefined),
      );
  }

  private async probe(): Promise<TileError | undefined> {
    const buffer = startProbe(this.device);
    try {
      const range = { begin: 0n, end: BigInt(buffer.size) };
      const bytes = await this.fetch(buffer, range, (work) => work);
      return judgeProbe(new Float32Array(bytes));
    } finally {
      buffer.destroy();
    }
  }

  /** A tensor in a new buffer, which holds `contents` or else zeros. */
  allocateTensor<Type extends ElementType>(
    layout: TensorLayout<Type>,
    label: string,
    contents?: Uint8Array,
  ): Tensor<Type> {
    const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
    const bytes = contents
      ? BigInt(contents.length)
      : getByteRange(toLayout(layout)).end;
    return this.failures.watch(() => {
      const buffer = createBuffer(
        this.device,
        label,
        bytes,
        STORAGE | COPY_SRC | COPY_DST,
      );
      if (contents) this.write(buffer, contents);
      return { ...layout, buffer };
    });
  }

  /**
   * Records one compute pass, and submits it unless the encoder is `given`.
   * Returns the buffer that it prints into, if there is one.
   */
  launch(
    launch: Launch,
    label: string,
    given: GPUCommandEncoder | undefined,
  ): GPUBuffer | undefined {
    const { device, workspace } = this;
    return this.failures.watch(() => {
      const { dispatches, prints } = bindLaunch(launch, workspace, (bytes) =>
        this.getConstant(bytes),
      );
      const encoder = given ?? device.createCommandEncoder({ label });
      const pass = encoder.beginComputePass({ label });
      for (const { kernel, grid, resources } of dispatches) {
        const { pipeline, layout } = getPipeline(
          device,
          launch.program,
          kernel,
        );
        const entries = resources.map((resource, binding) => ({
          binding,
          resource,
        }));
        pass.setPipeline(pipeline);
        pass.setBindGroup(
          0,
          device.createBindGroup({ label, layout, entries }),
        );
        pass.dispatchWorkgroups(...grid);
        if (given) for (const { buffer } of resources) workspace.lend(buffer);
      }
      pass.end();
      if (!given) device.queue.submit([encoder.finish({ label })]);
      return prints;
    });
  }

  private getConstant(bytes: Uint8Array): GPUBuffer {
    return constants.get(this.device, bytes, () => {
      const buffer = createBuffer(
        this.device,
        "tile constant",
        BigInt(bytes.length),
        GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST,
      );
      this.write(buffer, bytes);
      return buffer;
    });
  }

  /** The bytes as they are after all that has been submitted so far. */
  read(buffer: GPUBuffer, range: ByteRange): Promise<ArrayBuffer> {
    return this.fetch(buffer, range, (work) => this.waitFor(work));
  }

  private async fetch(
    buffer: GPUBuffer,
    { begin, end }: ByteRange,
    waitFor: (work: Promise<unknown>) => Promise<unknown>,
  ): Promise<ArrayBuffer> {
    const { device } = this;
    const first = begin - (begin % 4n);
    const last = alignTo(end, 4n);
    checkWholeWords(buffer, last);
    const staging = this.failures.watch(() => {
      const label = "tile readback";
      const target = createBuffer(
        device,
        label,
        last - first,
        GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
      );
      const encoder = device.createCommandEncoder({ label });
      encoder.copyBufferToBuffer(buffer, Number(first), target, 0, target.size);
      device.queue.submit([encoder.finish()]);
      return target;
    });
    try {
      await waitFor(staging.mapAsync(GPUMapMode.READ));
      return staging
        .getMappedRange()
        .slice(Number(begin - first), Number(end - first));
    } finally {
      staging.destroy();
    }
  }

  finish(): Promise<void> {
    return this.waitFor(this.device.queue.onSubmittedWorkDone());
  }

  /** An earlier error comes first, as it is the cause if `work` fails too. */
  private async waitFor(work: Promise<unknown>): Promise<void> {
    const [earlier, own] = await Promise.all([
      this.failures.take(),
      work.then(
        () => undefined,
        (error: Error) => new TileError("DeviceFailure", error.message),
      ),
    ]);
    const failure = earlier ?? own ?? (await flaws.get(this.device));
    if (failure) throw failure;
  }

  /** WebGPU writes whole words, so a ragged tail is padded on its own. */
  private write(buffer: GPUBuffer, bytes: Uint8Array): void {
    const whole = bytes.length - (bytes.length % 4);
    this.device.queue.writeBuffer(buffer, 0, bytes, 0, whole);
    if (whole === bytes.length) return;
    const tail = new Uint8Array(4);
    tail.set(bytes.subarray(whole));
    this.device.queue.writeBuffer(buffer, whole, tail);
  }
}
