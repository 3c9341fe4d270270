// What a launch does, as plain data.

import { at, countOf } from "../errors.js";
import type { Binding, Program } from "../program/program.js";

export interface PlannedBinding {
  source: Binding["source"];
  /** Into the arguments, or into `LaunchPlan.scratch`. 0 for the prints. */
  index: number;
  byteOffset: bigint;
  /** A multiple of 4, which may be 0. */
  byteSize: bigint;
}

export interface PlannedDispatch {
  kernel: number;
  /** Three extents. None is 0, as an empty dispatch is left out. */
  grid: bigint[];
  bindings: PlannedBinding[];
  scalars: bigint[];
}

/** The variant that a step took. */
export interface PlannedStep {
  label: string;
  schedule: string;
  reason: string;
  attribute: string;
  dispatches: PlannedDispatch[];
}

export interface PlannedScratch {
  bytes: bigint;
  zeroed: boolean;
}

export interface LaunchPlan {
  /** An index into `Entry.plans`. */
  plan: number;
  steps: PlannedStep[];
  /** Only what some dispatch binds. */
  scratch: PlannedScratch[];
  /** The device's, which each kernel is within. */
  maxWorkgroupMemoryBytes: number;
  /** With its counters, or 0 if the entry doesn't print. */
  printBufferBytes: bigint;
}

export function getDispatches(plan: LaunchPlan): PlannedDispatch[] {
  return plan.steps.flatMap((step) => step.dispatches);
}

export function getScratchBytes(plan: LaunchPlan): bigint {
  return plan.scratch.reduce((sum, { bytes }) => sum + bytes, 0n);
}

/** Lines that give the schedules and why, the launch sizes and the memory. */
export function explain(program: Program, plan: LaunchPlan): string {
  const lines: string[] = [];
  for (const step of plan.steps) {
    lines.push(`step: ${step.label}`, `  schedule: ${step.schedule}`);
    if (step.reason) lines.push(`  why: ${step.reason}`);
    if (step.attribute) lines.push(`  as: ${step.attribute}`);
    for (const { kernel, grid } of step.dispatches) {
      const { name, workgroupSize, workgroupMemoryBytes } = at(
        program.kernels,
        kernel,
      );
      lines.push(
        `  kernel ${name}: grid ${grid.join("x")}, ${countOf(workgroupSize, "thread")}, ${workgroupMemoryBytes} of ${plan.maxWorkgroupMemoryBytes} bytes of workgroup memory`,
      );
    }
  }
  if (plan.printBufferBytes > 0n)
    lines.push(`print buffer: ${plan.printBufferBytes} bytes`);
  lines.push(
    `scratch: ${getScratchBytes(plan)} bytes`,
    `dispatches: ${getDispatches(plan).length}`,
    "",
  );
  return lines.join("\n");
}
