// What a kernel printed, from its buffer. docs/program-format.md gives the
// layout.

import { at, TileError } from "../errors.js";
import { byteWidths, type Entry, type Print } from "../program/program.js";
import { formatElement } from "./numbers.js";

/** One `tile.print` of one workgroup. */
export interface PrintedLine {
  /** Such as `sums: [[6], [22]]`. */
  text: string;
  workgroup: [x: number, y: number, z: number];
}

export interface Printout {
  /** By launch, then by workgroup with x changing fastest, then as printed. */
  lines: PrintedLine[];
  /** What didn't fit in the buffer. */
  droppedLines: number;
  droppedBytes: number;
}

const headerWords = 4;

function getWordsPerElement({ type }: Print): number {
  return byteWidths[type] === 8 ? 2 : 1;
}

function countRecordWords(print: Print): number {
  const count = print.shape.reduce((product, size) => product * size, 1n);
  return headerWords + Number(count) * getWordsPerElement(print);
}

function decodeRecord(print: Print, record: Uint32Array): PrintedLine {
  let next = 1;
  const take = () => record[next++] as number;
  const workgroup: PrintedLine["workgroup"] = [take(), take(), take()];
  const format = (axis: number): string => {
    if (axis < print.shape.length) {
      const length = Number(print.shape[axis]);
      return `[${Array.from({ length }, () => format(axis + 1)).join(", ")}]`;
    }
    const low = BigInt(take());
    const high = getWordsPerElement(print) === 2 ? BigInt(take()) : 0n;
    return formatElement(print.type, (high << 32n) | low);
  };
  return { text: (print.label && `${print.label} `) + format(0), workgroup };
}

/** Adds what one run of `entry` left in `buffer` to `printout`. */
export function decodePrints(
  entry: Entry,
  buffer: Uint32Array,
  printout: Printout,
): void {
  const numCounters = 1 + entry.prints.length;
  const missing = Array.from(buffer.subarray(1, numCounters));
  const lines: PrintedLine[] = [];
  let rest = buffer.subarray(numCounters).subarray(0, buffer[0]);
  while (rest.length > 0) {
    const index = rest[0] as number;
    const print = entry.prints[index];
    if (!print)
      throw new TileError(
        "DeviceFailure",
        `the print buffer of '${entry.name}' is damaged`,
      );
    const size = countRecordWords(print);
    if (size > rest.length) break;
    lines.push(decodeRecord(print, rest));
    missing[index] = at(missing, index) - 1;
    rest = rest.subarray(size);
  }
  for (const [i, count] of missing.entries()) {
    printout.droppedLines += count;
    printout.droppedBytes += 4 * countRecordWords(at(entry.prints, i)) * count;
  }

  // The sort is stable, and a workgroup's own records lie in order.
  lines.sort(
    ({ workgroup: a }, { workgroup: b }) =>
      a[2] - b[2] || a[1] - b[1] || a[0] - b[0],
  );
  for (const line of lines) printout.lines.push(line);
}
