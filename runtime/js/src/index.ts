export type { Bytes } from "./bytes.js";
export { type ErrorCode, TileError } from "./errors.js";
export { describeDevice } from "./gpu/describe-device.js";
export type { Elements } from "./gpu/elements.js";
export type { Executable, LaunchOptions } from "./gpu/executable.js";
export type { PrintLog } from "./gpu/print-log.js";
export { Runtime } from "./gpu/runtime.js";
export type { Argument, Tensor, TensorLayout } from "./gpu/tensor.js";
export type { ArgumentInfo, Scalar, View } from "./plan/arguments.js";
export type { DeviceInfo } from "./plan/device-info.js";
export {
  explain,
  type LaunchPlan,
  type PlannedBinding,
  type PlannedDispatch,
  type PlannedScratch,
  type PlannedStep,
} from "./plan/launch-plan.js";
export { denseLayout, type Layout } from "./plan/layout.js";
export { type Grid, inferResults, planLaunch } from "./plan/planner.js";
export type { PrintedLine, Printout } from "./print/records.js";
export { parseProgram } from "./program/file.js";
export {
  type ElementType,
  type Entry,
  type Feature,
  findEntry,
  type Parameter,
  type Program,
} from "./program/program.js";
export {
  type ReduceOp,
  type ReduceOptions,
  type ReduceType,
  Reductions,
} from "./reductions/reductions.js";
