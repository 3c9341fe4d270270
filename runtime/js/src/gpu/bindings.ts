// The calling convention of WGSL kernels: a storage binding for each view, and
// then a uniform block of the scalars.

import { at, unsupported, withContext } from "../errors.js";
import {
  type ArgumentInfo,
  nameArgument,
  type View,
} from "../plan/arguments.js";
import {
  getDispatches,
  type LaunchPlan,
  type PlannedBinding,
  type PlannedDispatch,
} from "../plan/launch-plan.js";
import { overlap } from "../plan/layout.js";
import type { Entry, Kernel, Program } from "../program/program.js";
import { checkWholeWords } from "./buffers.js";
import type { Workspace } from "./workspace.js";

/** An entry with checked arguments, and what it will run. */
export interface Launch {
  program: Program;
  entry: Entry;
  args: readonly ArgumentInfo[];
  plan: LaunchPlan;
}

export interface BoundLaunch {
  dispatches: BoundDispatch[];
  /** A new buffer of zeros, if the entry prints. */
  prints: GPUBuffer | undefined;
}

export interface BoundDispatch {
  kernel: Kernel;
  grid: [number, number, number];
  /** In the order of their binding numbers. */
  resources: GPUBufferBinding[];
}

/** No device needs more between the offsets of two uniform blocks. */
const blockAlignment = 256;
const blockPadding = 16;

function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** The range of each view, or undefined for one that needs a stand-in. */
function getRanges(
  kernel: Kernel,
  dispatch: PlannedDispatch,
): (PlannedBinding | undefined)[] {
  return kernel.views.map(({ buffer, minBytes }) => {
    const range = at(dispatch.bindings, buffer);
    return range.byteSize < minBytes ? undefined : range;
  });
}

function getArgumentBuffer({ args }: Launch, index: number): GPUBuffer {
  return (args[index] as View).buffer as GPUBuffer;
}

/**
 * Within a dispatch, WebGPU lets a buffer be read-only or writable but not
 * both, whatever the ranges, and writable ranges may not overlap.
 */
function checkArgumentRanges(
  launch: Launch,
  kernel: Kernel,
  dispatch: PlannedDispatch,
): void {
  const uses = getRanges(kernel, dispatch).flatMap((range, view) =>
    range?.source === "parameter"
      ? {
          name: nameArgument(launch.entry, range.index),
          buffer: getArgumentBuffer(launch, range.index),
          isWritable: at(kernel.views, view).isWritable,
          begin: range.byteOffset,
          end: range.byteOffset + range.byteSize,
        }
      : [],
  );
  for (const [i, use] of uses.entries()) {
    withContext(use.name, () => checkWholeWords(use.buffer, use.end));
    for (const other of uses.slice(0, i)) {
      if (use.buffer !== other.buffer) continue;
      const pair = `${other.name} and ${use.name} share a buffer`;
      if (use.isWritable !== other.isWritable)
        throw unsupported(
          `${pair}, but WebGPU can't bind one both read-only and writable`,
        );
      if (use.isWritable && overlap(use, other))
        throw unsupported(
          `${pair}, but WebGPU can't bind writable ranges that overlap, and each starts at a multiple of 256 bytes`,
        );
    }
  }
}

/** Low words first, with no padding between scalars. */
function toWords(kernel: Kernel, dispatch: PlannedDispatch): number[] {
  return dispatch.scalars.flatMap((value, i) => {
    const parts = kernel.scalarBits[i] === 64 ? [value, value >> 32n] : [value];
    return parts.map((part) => Number(BigInt.asUintN(32, part)));
  });
}

/** Puts all the blocks in one buffer. An empty block has no binding. */
function bindScalars(
  blocks: number[][],
  workspace: Workspace,
): GPUBufferBinding[][] {
  let end = 0;
  const ranges = blocks.map((block) => {
    if (block.length === 0) return [];
    const offset = roundUp(end, blockAlignment);
    const size = roundUp(4 * block.length, blockPadding);
    end = offset + size;
    return [{ offset, size }];
  });
  if (end === 0) return blocks.map(() => []);
  const words = new Uint32Array(end / 4);
  for (const [i, [range]] of ranges.entries())
    if (range) words.set(at(blocks, i), range.offset / 4);
  const buffer = workspace.getUniforms(words);
  return ranges.map((own) => own.map((range) => ({ buffer, ...range })));
}

/** Refuses a launch that WebGPU would, before it allocates anything. */
export function bindLaunch(
  launch: Launch,
  workspace: Workspace,
  getConstant: (bytes: Uint8Array) => GPUBuffer,
): BoundLaunch {
  const calls = getDispatches(launch.plan).map((dispatch) => ({
    dispatch,
    kernel: at(launch.program.kernels, dispatch.kernel),
  }));
  for (const { kernel, dispatch } of calls)
    checkArgumentRanges(launch, kernel, dispatch);

  const scratch = workspace.getScratch(launch.plan.scratch);
  const prints = workspace.createPrintBuffer(launch.plan.printBufferBytes);
  const getBuffer = ({ source, index }: PlannedBinding): GPUBuffer => {
    if (source === "parameter") return getArgumentBuffer(launch, index);
    if (source === "constant")
      return getConstant(at(launch.program.constants, index));
    return source === "scratch" ? at(scratch, index) : (prints as GPUBuffer);
  };
  const scalars = bindScalars(
    calls.map(({ kernel, dispatch }) => toWords(kernel, dispatch)),
    workspace,
  );
  const dispatches = calls.map(({ kernel, dispatch }, i) => {
    const views = getRanges(kernel, dispatch).map((range, binding) => {
      if (!range) return { buffer: workspace.getStandIn(binding) };
      return {
        buffer: getBuffer(range),
        offset: Number(range.byteOffset),
        size: Number(range.byteSize),
      };
    });
    return {
      kernel,
      grid: dispatch.grid.map(Number) as BoundDispatch["grid"],
      resources: [...views, ...at(scalars, i)],
    };
  });
  return { dispatches, prints };
}
