import { asBytes, type Bytes } from "../bytes.js";
import { invalid } from "../errors.js";
import { toInteger } from "../integers.js";
import { checkTarget } from "../plan/choose-plan.js";
import type { DeviceInfo } from "../plan/device-info.js";
import { getRangeWithin } from "../plan/layout.js";
import { parseProgram } from "../program/file.js";
import type { ElementType, Program } from "../program/program.js";
import { checkBuffer } from "./buffers.js";
import { describeDevice } from "./describe-device.js";
import { type Elements, toElements } from "./elements.js";
import { Executable } from "./executable.js";
import { PrintLog } from "./print-log.js";
import { Queue } from "./queue.js";
import { type Tensor, type TensorLayout, toLayout } from "./tensor.js";

/**
 * Runs programs on a device, which stays the caller's. Reads see all that was
 * submitted before them, and reject if the device failed any of this runtime's
 * work since the last one.
 */
export class Runtime {
  readonly info: DeviceInfo;
  private readonly queue: Queue;

  /**
   * `overrides` replace parts of the device's description. For instance,
   * `{ subgroupSize: 1 }` hides its subgroups.
   */
  constructor(
    readonly device: GPUDevice,
    overrides: Partial<DeviceInfo> = {},
  ) {
    if (typeof device?.createComputePipeline !== "function")
      throw invalid(`expected a GPUDevice, got ${device}`);
    this.info = { ...describeDevice(device), ...overrides };
    this.queue = new Queue(device);
  }

  /** Takes a file from `tile-compile`, or what `parseProgram` made of one. */
  load(source: Bytes | Program): Executable {
    const isParsed =
      typeof source === "object" && source !== null && "kernels" in source;
    const program = isParsed ? source : parseProgram(source);
    checkTarget(program, this.info);
    return new Executable(program, this.info, this.queue);
  }

  /** Zeros, in a buffer that is just large enough and is the caller's. */
  allocate<Type extends ElementType>(
    layout: TensorLayout<Type>,
    label = "tile tensor",
  ): Tensor<Type> {
    return this.queue.allocateTensor(layout, label);
  }

  /** Copies all the bytes of `data` to a new buffer, which is the caller's. */
  upload<Type extends ElementType>(
    data: Bytes,
    layout: TensorLayout<Type>,
    label = "tile tensor",
  ): Tensor<Type> {
    const bytes = asBytes(data);
    getRangeWithin(toLayout(layout), BigInt(bytes.length));
    return this.queue.allocateTensor(layout, label, bytes);
  }

  /** The view's elements, in row-major order. */
  async download<Type extends ElementType>(
    tensor: Tensor<Type>,
  ): Promise<Elements<Type>> {
    checkBuffer(tensor.buffer, "COPY_SRC");
    const layout = toLayout(tensor);
    const range = getRangeWithin(layout, BigInt(tensor.buffer.size));
    const bytes = await this.queue.read(tensor.buffer, range);
    return toElements(layout, bytes, Number(range.begin)) as Elements<Type>;
  }

  /** A range of a buffer. By default it reaches the end. */
  async read(
    buffer: GPUBuffer,
    byteOffset = 0,
    byteLength?: number,
  ): Promise<ArrayBuffer> {
    checkBuffer(buffer, "COPY_SRC");
    const begin = toInteger(byteOffset, "the offset");
    const length = toInteger(
      byteLength ?? buffer.size - byteOffset,
      "the length",
    );
    if (begin < 0n || length < 0n || begin + length > buffer.size)
      throw invalid(
        `${length} bytes at ${begin} are outside a buffer of ${buffer.size}`,
      );
    return this.queue.read(buffer, { begin, end: begin + length });
  }

  /** For the `log` option of launches. */
  createPrintLog(): PrintLog {
    return new PrintLog(this.queue);
  }

  /** Waits for all that has been submitted, and fails as a read does. */
  finish(): Promise<void> {
    return this.queue.finish();
  }

  /**
   * Frees the runtime's scratch memory. Work that is submitted or recorded is
   * not disturbed, and later launches allocate anew.
   */
  release(): void {
    this.queue.workspace.release();
  }
}
