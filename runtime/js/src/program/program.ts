// Compiled kernels and their launch plans. These types mirror the structs of
// the C++ runtime's Program.h, which documents each field.

import { invalid } from "../errors.js";

/** An `i1` takes a byte, and any value but zero is true. */
export const byteWidths = {
  i1: 1,
  i8: 1,
  i16: 2,
  i32: 4,
  i64: 8,
  f16: 2,
  bf16: 2,
  f32: 4,
  f64: 8,
} as const;
export type ElementType = keyof typeof byteWidths;

export function isFloat(type: ElementType): boolean {
  return !type.startsWith("i");
}

/** In the order in which a missing one is reported. */
export const features = [
  "f64",
  "i64",
  "storage8",
  "storage16",
  "device_ordering",
  "ieee_specials",
  "subnormals",
  "atomics64",
  "f16",
  "software",
  "sse2",
  "avx2",
  "avx512",
  "neon",
] as const;
export type Feature = (typeof features)[number];

export interface Module {
  features: Feature[];
  minSubgroupSize: number;
  computeCapability: number;
  /** WGSL in UTF-8, for the `webgpu` target. */
  code: Uint8Array;
}

export interface BufferView {
  buffer: number;
  isWritable: boolean;
  minBytes: number;
}

export interface Kernel {
  name: string;
  module: number;
  workgroupSize: number;
  workgroupMemoryBytes: number;
  numBuffers: number;
  scalarBits: number[];
  views: BufferView[];
}

/** An index into `Plan.expressions`. */
export type ExprId = number;

/** The operations whose operands are immediates, and how many they take. */
export const leafArities = {
  constant: 1,
  offset: 1,
  size: 2,
  stride: 2,
  scalar: 1,
  grid: 1,
  multiprocessors: 0,
  max_loop_trips: 0,
  max_binding_bytes: 0,
  iteration: 0,
} as const;

/** The same for those whose operands are earlier expressions. */
export const nodeArities = {
  add: 2,
  sub: 2,
  mul: 2,
  div: 2,
  rem: 2,
  ceil_div: 2,
  min: 2,
  max: 2,
  eq: 2,
  ne: 2,
  lt: 2,
  le: 2,
  and: 2,
  or: 2,
  select: 3,
} as const;

export const arities = { ...leafArities, ...nodeArities };
export type ExprOp = keyof typeof arities;

export type Expr =
  | { op: "constant"; operands: bigint[] }
  | { op: Exclude<ExprOp, "constant">; operands: number[] };

export interface Message {
  text: string;
  values: ExprId[];
}

export interface Check {
  condition: ExprId;
  isLimit: boolean;
  message: Message;
}

export interface Scratch {
  bytes: ExprId;
  zeroed: boolean;
}

export const bindingSources = [
  "parameter",
  "scratch",
  "prints",
  "constant",
] as const;

export interface Binding {
  source: (typeof bindingSources)[number];
  index: number;
  byteOffset: ExprId;
  byteSize: ExprId;
}

export interface Dispatch {
  kernel: number;
  grid: ExprId[];
  bindings: Binding[];
  scalars: ExprId[];
  repeat: ExprId | null;
  /** So many of the next dispatches run after each of its runs. */
  followers: number;
}

export interface Variant {
  schedule: string;
  /** The text of its `#tile.schedule`, or empty. */
  attribute: string;
  reason: Message;
  guard: ExprId;
  checks: Check[];
  dispatches: Dispatch[];
}

export interface Step {
  label: string;
  variants: Variant[];
}

export interface Plan {
  expressions: Expr[];
  resultShapes: ExprId[][];
  checks: Check[];
  scratch: Scratch[];
  steps: Step[];
}

export const maxRank = 8;
/** The extent of a dimension that the argument decides. */
export const dynamic = -1n;
export const roles = ["scalar", "input", "inout", "result"] as const;

export interface Parameter {
  role: (typeof roles)[number];
  type: ElementType;
  shape: bigint[];
}

export interface Print {
  label: string;
  type: ElementType;
  shape: bigint[];
}

export interface Entry {
  name: string;
  takesGrid: boolean;
  parameters: Parameter[];
  plans: Plan[];
  prints: Print[];
  printBytes: number;
}

export interface Program {
  target: string;
  modules: Module[];
  kernels: Kernel[];
  entries: Entry[];
  constants: Uint8Array[];
}

/** Fails with the names that there are. */
export function findEntry(program: Program, name: string): Entry {
  const found = program.entries.find((entry) => entry.name === name);
  if (found) return found;
  const names = program.entries.map((entry) => entry.name).join(", ") || "none";
  throw invalid(`no entry is named '${name}'; the program has ${names}`);
}

/** The parameters that come before the results. */
export function countInputs(entry: Entry): number {
  return entry.parameters.filter(({ role }) => role !== "result").length;
}

/** With the counters, or 0 if nothing is printed. */
export function getPrintBufferBytes({ prints, printBytes }: Entry): bigint {
  return prints.length > 0 ? BigInt(4 * (1 + prints.length) + printBytes) : 0n;
}

/** The text of a module of a `webgpu` program. */
export function getSource(module: Module): string {
  return new TextDecoder().decode(module.code);
}
