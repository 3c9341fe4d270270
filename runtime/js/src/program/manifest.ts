// Reads a program from its JSON manifest, checking the type of every field.

import { invalid, withContext } from "../errors.js";
import { fitsInt64 } from "../integers.js";
import {
  arities,
  type Binding,
  type BufferView,
  bindingSources,
  byteWidths,
  type Check,
  type Dispatch,
  dynamic,
  type Entry,
  type Expr,
  type Feature,
  features,
  type Kernel,
  type Message,
  type Module,
  type Parameter,
  type Plan,
  type Print,
  type Program,
  roles,
  type Scratch,
  type Step,
  type Variant,
} from "./program.js";

type Reader<T> = (json: unknown) => T;

const text: Reader<string> = (json) => {
  if (typeof json !== "string") throw invalid("expected a string");
  return json;
};

const flag: Reader<boolean> = (json) => {
  if (typeof json !== "boolean") throw invalid("expected true or false");
  return json;
};

const uint32: Reader<number> = (json) => {
  if (typeof json !== "number" || json >>> 0 !== json)
    throw invalid("expected an integer from 0 to 4294967295");
  return json;
};

const decimal: Reader<bigint> = (json) => {
  const digits = text(json);
  if (!/^-?\d+$/.test(digits) || !fitsInt64(BigInt(digits)))
    throw invalid(`expected a 64-bit integer, got '${digits}'`);
  return BigInt(digits);
};

function oneOf<T extends string>(names: readonly T[]): Reader<T> {
  return (json) => {
    const name = text(json) as T;
    if (!names.includes(name)) throw invalid(`unknown name '${name}'`);
    return name;
  };
}

function keyOf<T extends string>(table: Record<T, unknown>): Reader<T> {
  return oneOf(Object.keys(table) as T[]);
}

function list<T>(item: Reader<T>): Reader<T[]> {
  return (json) => {
    if (!Array.isArray(json)) throw invalid("expected an array");
    return json.map(item);
  };
}

function tuple(length: number): Reader<number[]> {
  return (json) => {
    if (!Array.isArray(json) || json.length !== length)
      throw invalid(`expected an array of ${length}`);
    return json.map(uint32);
  };
}

/** A key that is absent takes its value in `defaults`, or is an error. */
function struct<T>(
  fields: { [Key in keyof T]: Reader<T[Key]> },
  defaults: Record<string, unknown> = {},
): Reader<T> {
  const readers = Object.entries<Reader<unknown>>(fields);
  return (json) => {
    if (typeof json !== "object" || json === null || Array.isArray(json))
      throw invalid("expected an object");
    const given: Record<string, unknown> = { ...defaults, ...json };
    const result: Record<string, unknown> = {};
    for (const [key, read] of readers) {
      if (given[key] === undefined) throw invalid(`${key}: missing`);
      result[key] = withContext(key, () => read(given[key]));
    }
    return result as T;
  };
}

const exprOp = keyOf(arities);

const expr: Reader<Expr> = (json) => {
  if (!Array.isArray(json) || json.length === 0)
    throw invalid("expected an operation and its operands");
  const op = exprOp(json[0]);
  return op === "constant"
    ? { op, operands: json.slice(1).map(decimal) }
    : { op, operands: json.slice(1).map(uint32) };
};

const featureSet: Reader<Feature[]> = (json) => {
  const named = list(oneOf(features))(json);
  return features.filter((feature) => named.includes(feature));
};

const kernel = struct<Kernel>(
  {
    name: text,
    module: uint32,
    workgroupSize: uint32,
    workgroupMemoryBytes: uint32,
    numBuffers: uint32,
    scalarBits: list(uint32),
    views: list(
      struct<BufferView>({
        buffer: uint32,
        isWritable: flag,
        minBytes: uint32,
      }),
    ),
  },
  { views: [] },
);

const message = struct<Message>({ text, values: list(uint32) });

const check = struct<Check>({ condition: uint32, isLimit: flag, message });

const binding = struct<Binding>({
  source: oneOf(bindingSources),
  index: uint32,
  byteOffset: uint32,
  byteSize: uint32,
});

const dispatch = struct<Dispatch>(
  {
    kernel: uint32,
    grid: tuple(3),
    bindings: list(binding),
    scalars: list(uint32),
    repeat: (json) => (json === null ? null : uint32(json)),
    followers: uint32,
  },
  { followers: 0 },
);

const variant = struct<Variant>(
  {
    attribute: text,
    schedule: text,
    reason: message,
    guard: uint32,
    checks: list(check),
    dispatches: list(dispatch),
  },
  { attribute: "" },
);

const plan = struct<Plan>({
  expressions: list(expr),
  resultShapes: list(list(uint32)),
  checks: list(check),
  scratch: list(struct<Scratch>({ bytes: uint32, zeroed: flag })),
  steps: list(struct<Step>({ label: text, variants: list(variant) })),
});

const shape = list((json) => (json === null ? dynamic : decimal(json)));

const parameter = struct<Parameter>({
  role: oneOf(roles),
  type: keyOf(byteWidths),
  shape,
});

const entry = struct<Entry>(
  {
    name: text,
    takesGrid: flag,
    parameters: list(parameter),
    plans: list(plan),
    prints: list(
      struct<Print>({ label: text, type: keyOf(byteWidths), shape }),
    ),
    printBytes: uint32,
  },
  { prints: [], printBytes: 0 },
);

/** Blobs may not overlap, or a small file could claim any amount of memory. */
function blobsOf(code: Uint8Array): Reader<Uint8Array> {
  let used = 0;
  return (json) => {
    const [offset, size] = tuple(2)(json) as [number, number];
    if (offset < used || offset + size > code.length)
      throw invalid(
        `${size} bytes at ${offset} are not in the rest of the code section`,
      );
    used = offset + size;
    // A copy, since the caller may reuse the file's memory.
    return code.slice(offset, used);
  };
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw invalid("the manifest is not JSON");
  }
}

export function decodeManifest(
  manifest: Uint8Array,
  code: Uint8Array,
): Program {
  const blob = blobsOf(code);
  const module = struct<Module>({
    features: featureSet,
    minSubgroupSize: uint32,
    computeCapability: uint32,
    code: blob,
  });
  return struct<Program>(
    {
      target: text,
      modules: list(module),
      kernels: list(kernel),
      entries: list(entry),
      constants: list(blob),
    },
    { constants: [] },
  )(parseJson(manifest));
}
