// From an entry's plan to its dispatches. These are pure functions, which make
// the checks and choices of the C++ runtime's LaunchPlan.cpp, in its order.

import { at, invalid, unsupported, withContext } from "../errors.js";
import { alignTo, toInteger } from "../integers.js";
import {
  type Binding,
  countInputs,
  type Dispatch,
  type Entry,
  type ExprId,
  getPrintBufferBytes,
  type Plan,
  type Program,
  type Step,
} from "../program/program.js";
import {
  type ArgumentInfo,
  checkArguments,
  nameArgument,
  type View,
} from "./arguments.js";
import { choosePlan } from "./choose-plan.js";
import type { DeviceInfo } from "./device-info.js";
import { Evaluator } from "./evaluator.js";
import {
  getScratchBytes,
  type LaunchPlan,
  type PlannedBinding,
  type PlannedDispatch,
  type PlannedStep,
} from "./launch-plan.js";
import {
  denseLayout,
  formatLayout,
  getByteRange,
  type Layout,
  maxBufferBytes,
} from "./layout.js";

/** Up to three counts of workgroups. Those left out are 1. */
export type Grid = readonly (number | bigint)[];

const maxDispatches = 65536n;
const bindingAlignment = 256n;

/** Each dispatch that follows no other, with its followers. */
function toLoops(dispatches: Dispatch[]): Dispatch[][] {
  const loops: Dispatch[][] = [];
  for (let i = 0; i < dispatches.length; i += at(dispatches, i).followers + 1)
    loops.push(dispatches.slice(i, i + at(dispatches, i).followers + 1));
  return loops;
}

class Planner {
  private readonly plan: Plan;
  private readonly evaluator: Evaluator;
  private readonly result: LaunchPlan;
  /** Where each of the plan's scratch buffers is in the result, once bound. */
  private readonly scratchSlots = new Map<number, number>();
  /** Empty ones count too, which bounds the time spent here. */
  private numDispatches = 0n;

  constructor(
    private readonly program: Program,
    private readonly entry: Entry,
    private readonly device: DeviceInfo,
    private readonly args: readonly ArgumentInfo[],
    grid: Grid,
  ) {
    if (grid.length > 3)
      throw invalid(`expected a grid of up to 3 extents, got ${grid.length}`);
    const extents = [0, 1, 2].map((d) =>
      toInteger(grid[d] ?? 1, "a grid extent"),
    );
    this.result = {
      plan: choosePlan(program, entry, device),
      steps: [],
      scratch: [],
      maxWorkgroupMemoryBytes: device.maxWorkgroupMemoryBytes,
      printBufferBytes: getPrintBufferBytes(entry),
    };
    this.plan = at(entry.plans, this.result.plan);
    this.evaluator = new Evaluator(this.plan, device, args, extents);
  }

  /** Makes the plan's own checks first, as shapes may rely on them. */
  computeResults(): Layout[] {
    this.evaluator.require(this.plan.checks);
    return this.plan.resultShapes.map((shape, i) => {
      const index = countInputs(this.entry) + i;
      const sizes = shape.map((id) => this.evaluator.evaluate(id));
      const layout = denseLayout(at(this.entry.parameters, index).type, sizes);
      withContext(nameArgument(this.entry, index), () => getByteRange(layout));
      return layout;
    });
  }

  run(): LaunchPlan {
    for (const [i, expected] of this.computeResults().entries()) {
      const index = countInputs(this.entry) + i;
      const actual = (this.args[index] as View).layout;
      if (actual.sizes.some((size, d) => size !== expected.sizes[d]))
        throw invalid(
          `${nameArgument(this.entry, index)}: expected a tensor of ${formatLayout(expected)}, got a tensor of ${formatLayout(actual)}`,
        );
    }
    this.result.steps = this.plan.steps.map((step) => this.planStep(step));
    return this.result;
  }

  private planStep({ label, variants }: Step): PlannedStep {
    const variant = variants.find(
      ({ guard }) => this.evaluator.evaluate(guard) !== 0n,
    );
    if (!variant)
      throw unsupported(
        `'${this.entry.name}' has no variant of '${label}' for these arguments`,
      );
    this.evaluator.require(variant.checks);
    return {
      label,
      schedule: variant.schedule,
      attribute: variant.attribute,
      reason: this.evaluator.format(variant.reason),
      dispatches: toLoops(variant.dispatches).flatMap((loop) =>
        this.planRepeated(loop),
      ),
    };
  }

  private planRepeated(loop: Dispatch[]): PlannedDispatch[] {
    const { repeat } = at(loop, 0);
    const count =
      repeat === null ? 1n : this.evaluateCount(repeat, "repeat count");
    this.numDispatches += count * BigInt(loop.length);
    if (this.numDispatches > maxDispatches)
      throw unsupported(
        `'${this.entry.name}' needs more than the limit of ${maxDispatches} dispatches`,
      );
    const planned: PlannedDispatch[] = [];
    for (let i = 0n; i < count; ++i) {
      this.evaluator.setIteration(i);
      for (const dispatch of loop) {
        const grid = dispatch.grid.map((id) =>
          this.evaluateCount(id, "grid extent"),
        );
        if (!grid.includes(0n)) planned.push(this.planDispatch(dispatch, grid));
      }
    }
    this.evaluator.setIteration(0n);
    return planned;
  }

  private planDispatch(dispatch: Dispatch, grid: bigint[]): PlannedDispatch {
    const { device } = this;
    const kernel = at(this.program.kernels, dispatch.kernel);
    for (const [d, extent] of grid.entries())
      this.checkLimit(
        extent,
        `workgroups in grid dimension ${"xyz"[d]}`,
        at(device.maxGrid, d),
      );
    this.checkLimit(
      kernel.workgroupSize,
      "threads in a workgroup",
      device.maxWorkgroupSize,
    );
    this.checkLimit(
      kernel.workgroupMemoryBytes,
      "bytes of workgroup memory",
      device.maxWorkgroupMemoryBytes,
    );
    this.checkLimit(
      Math.max(kernel.numBuffers, kernel.views.length),
      "buffers in one kernel",
      device.maxBuffersPerKernel,
    );
    return {
      kernel: dispatch.kernel,
      grid,
      bindings: dispatch.bindings.map((binding) => this.bind(binding)),
      scalars: dispatch.scalars.map((id) => this.evaluator.evaluate(id)),
    };
  }

  private bind(binding: Binding): PlannedBinding {
    const { source } = binding;
    const index =
      source === "scratch" ? this.getScratchSlot(binding.index) : binding.index;
    const available = this.getBufferBytes(source, index);
    const size = this.evaluateCount(binding.byteSize, "binding size");
    if (size === 0n) return { source, index, byteOffset: 0n, byteSize: 0n };
    const byteSize = alignTo(size, 4n);
    const byteOffset = this.evaluateCount(binding.byteOffset, "binding offset");
    if (
      byteOffset % bindingAlignment !== 0n ||
      byteOffset + byteSize > available
    )
      throw invalid(
        `the launch plan of '${this.entry.name}' binds ${size} bytes at ${byteOffset}, which is misaligned or outside a buffer of ${available}`,
      );
    this.checkLimit(
      byteSize,
      "bytes in one binding",
      this.device.maxBindingBytes,
    );
    return { source, index, byteOffset, byteSize };
  }

  private getBufferBytes(source: Binding["source"], index: number): bigint {
    if (source === "scratch") return at(this.result.scratch, index).bytes;
    if (source === "prints") return this.result.printBufferBytes;
    if (source === "constant")
      return alignTo(BigInt(at(this.program.constants, index).length), 4n);
    return alignTo((this.args[index] as View).bufferBytes, 4n);
  }

  private getScratchSlot(index: number): number {
    let slot = this.scratchSlots.get(index);
    if (slot === undefined) {
      const scratch = at(this.plan.scratch, index);
      const bytes = this.evaluateCount(scratch.bytes, "scratch size");
      if (bytes + getScratchBytes(this.result) > maxBufferBytes)
        throw unsupported(
          `'${this.entry.name}' needs too much scratch memory to address`,
        );
      slot = this.result.scratch.length;
      this.scratchSlots.set(index, slot);
      this.result.scratch.push({
        bytes: alignTo(bytes, 4n),
        zeroed: scratch.zeroed,
      });
    }
    return slot;
  }

  private evaluateCount(id: ExprId, what: string): bigint {
    const value = this.evaluator.evaluate(id);
    if (value < 0n || value > maxBufferBytes)
      throw invalid(
        `the ${what} ${value} of '${this.entry.name}' is out of range`,
      );
    return value;
  }

  private checkLimit(
    needed: number | bigint,
    what: string,
    limit: number | bigint,
  ): void {
    if (needed > limit)
      throw unsupported(
        `'${this.entry.name}' needs ${needed} ${what}, but the limit of ${this.device.id} is ${limit}`,
      );
  }
}

/** The dense layouts of `entry`'s results, given the arguments before them. */
export function inferResults(
  program: Program,
  entry: Entry,
  device: DeviceInfo,
  inputs: readonly ArgumentInfo[],
): Layout[] {
  checkArguments(entry, countInputs(entry), inputs);
  return new Planner(program, entry, device, inputs, []).computeResults();
}

/**
 * Checks `args`, which include the results, and chooses what to run. Only an
 * entry that `takesGrid` reads `grid`.
 */
export function planLaunch(
  program: Program,
  entry: Entry,
  device: DeviceInfo,
  args: readonly ArgumentInfo[],
  grid: Grid = [],
): LaunchPlan {
  checkArguments(entry, entry.parameters.length, args);
  return new Planner(program, entry, device, args, grid).run();
}
