import { decodePrints, type Printout } from "../print/records.js";
import type { Entry } from "../program/program.js";
import type { Queue } from "./queue.js";

/** Holds what launches print until it is read. From `Runtime.createPrintLog`. */
export class PrintLog {
  private readonly pending: { entry: Entry; buffer: GPUBuffer }[] = [];

  constructor(private readonly queue: Queue) {}

  /** Takes over the buffer that a launch of `entry` prints into. */
  add(entry: Entry, buffer: GPUBuffer): void {
    this.pending.push({ entry, buffer });
  }

  /**
   * What its launches have printed, which it then forgets. One whose encoder
   * has not been submitted yet gives nothing.
   */
  async read(): Promise<Printout> {
    const reads = this.pending.splice(0).map(async ({ entry, buffer }) => {
      try {
        const range = { begin: 0n, end: BigInt(buffer.size) };
        return { entry, bytes: await this.queue.read(buffer, range) };
      } finally {
        this.queue.workspace.retire(buffer);
      }
    });
    const printout = { lines: [], droppedLines: 0, droppedBytes: 0 };
    for (const { entry, bytes } of await Promise.all(reads))
      decodePrints(entry, new Uint32Array(bytes), printout);
    return printout;
  }
}
