import { at } from "../errors.js";
import type { DeviceInfo } from "../plan/device-info.js";
import { getDispatches, type LaunchPlan } from "../plan/launch-plan.js";
import { type Grid, inferResults, planLaunch } from "../plan/planner.js";
import {
  countInputs,
  findEntry,
  getSource,
  type Program,
} from "../program/program.js";
import type { PrintLog } from "./print-log.js";
import type { Queue } from "./queue.js";
import {
  type Argument,
  describeArguments,
  type Tensor,
  type TensorLayout,
} from "./tensor.js";

export interface LaunchOptions {
  /** Commands are recorded here, and nothing is submitted. */
  encoder?: GPUCommandEncoder | undefined;
  /** Names the work in error messages and profilers. By default, the entry. */
  label?: string | undefined;
  /** The workgroups of a hand-written kernel. By default, one. */
  grid?: Grid | undefined;
  /** Gets what a kernel prints, which is otherwise lost. */
  log?: PrintLog | undefined;
}

/** A program on a device, from `Runtime.load`. */
export class Executable {
  constructor(
    readonly program: Program,
    private readonly info: DeviceInfo,
    private readonly queue: Queue,
  ) {}

  /** The types and sizes of the results, given the arguments before them. */
  inferResults(entryName: string, inputs: readonly Argument[]): TensorLayout[] {
    const entry = findEntry(this.program, entryName);
    const infos = describeArguments(entry, countInputs(entry), inputs);
    return inferResults(this.program, entry, this.info, infos).map(
      ({ type, sizes }) => ({ type, sizes: sizes.map(Number) }),
    );
  }

  /**
   * Runs an entry, without waiting, and returns what it chose to do. `args` end
   * with the results. If it throws, nothing has been recorded.
   */
  launch(
    entryName: string,
    args: readonly Argument[],
    options: LaunchOptions = {},
  ): LaunchPlan {
    const { program } = this;
    const entry = findEntry(program, entryName);
    const infos = describeArguments(entry, entry.parameters.length, args);
    const plan = planLaunch(program, entry, this.info, infos, options.grid);
    const prints = this.queue.launch(
      { program, entry, args: infos, plan },
      options.label ?? entryName,
      options.encoder,
    );
    if (prints && options.log) options.log.add(entry, prints);
    else if (prints) this.queue.workspace.retire(prints);
    return plan;
  }

  /** Does the same with new buffers for the results, which the caller owns. */
  run(
    entryName: string,
    inputs: readonly Argument[],
    options: LaunchOptions = {},
  ): Tensor[] {
    const results: Tensor[] = [];
    try {
      for (const layout of this.inferResults(entryName, inputs))
        results.push(
          this.queue.allocateTensor(layout, options.label ?? entryName),
        );
      this.launch(entryName, [...inputs, ...results], options);
      return results;
    } catch (error) {
      for (const { buffer } of results) buffer.destroy();
      throw error;
    }
  }

  /** The WGSL of each module that `plan` runs, in order of first use. */
  getSources(plan: LaunchPlan): string[] {
    const { kernels, modules } = this.program;
    const used = getDispatches(plan).map(
      ({ kernel }) => at(kernels, kernel).module,
    );
    return [...new Set(used)].map((module) => getSource(at(modules, module)));
  }
}
