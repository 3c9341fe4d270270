import assert from "node:assert/strict";
import { test } from "node:test";
import { findEntry, parseProgram } from "../dist/index.js";
import { editRamp } from "./support/handmade.js";

function assertRefused(file, message) {
  assert.throws(() => parseProgram(file), {
    name: "TileError",
    code: "InvalidArgument",
    message,
  });
}

test("a program is read from any kind of bytes, and keeps none of them", () => {
  const file = editRamp();
  const shifted = new Uint8Array([0, ...file]).subarray(1);
  const program = parseProgram(shifted);
  shifted.fill(0);
  assert.deepEqual(program, parseProgram(new Uint8Array(file).buffer));
  assert.deepEqual(findEntry(program, "ramp").parameters[0].shape, [-1n]);
  assert.throws(() => findEntry(program, "sum"), {
    message: "no entry is named 'sum'; the program has ramp",
  });
  assertRefused("ramp.tile", "expected an ArrayBuffer or a typed array");
});

test("every truncation and every changed byte is refused", () => {
  const file = editRamp();
  for (let i = 0; i < file.length; ++i) {
    assertRefused(file.subarray(0, i), i < 8 ? /^not a compiled/ : /truncated/);
    file[i] ^= 1;
    assertRefused(file, i < 24 ? /./ : /checksum doesn't match/);
    file[i] ^= 1;
  }
  assertRefused(
    Buffer.concat([file, Buffer.alloc(4)]),
    /damaged: expected \d+ bytes/,
  );
});

test("a newer version is refused as such", () => {
  const file = editRamp();
  file.writeUInt32LE(3, 8);
  assertRefused(
    file,
    "the program has format version 3, which is newer than this runtime's 2",
  );
});

test("unknown keys are ignored, and views are optional", () => {
  const file = editRamp(({ program }) => {
    program.author = "nobody";
    delete program.kernels[0].views;
  });
  assert.deepEqual(parseProgram(file).kernels[0].views, []);
});

// Each sets one path of the parts that `editRamp` gives.
const faults = [
  ["plan.scratch", undefined, "entries: plans: scratch: missing"],
  ["entry.takesGrid", 1, "takesGrid: expected true or false"],
  ["variant.guard", -1, "expected an integer from 0 to 4294967295"],
  ["variant.guard", 0.5, "expected an integer from 0 to 4294967295"],
  ["variant.guard", 6, "expression 6 is out of range, as there are 6"],
  ["variant.reason.values", [], "expected 1 value, got 0"],
  ["variant.dispatches.0.grid", [1, 1], "expected an array of 3"],
  [
    "variant.dispatches.0.kernel",
    2,
    "kernel 2 is out of range, as there are 2",
  ],
  ["variant.dispatches.0.scalars", [1], "expected 2 scalars, got 1"],
  [
    "variant.dispatches.0.bindings.0.index",
    2,
    "scratch 2 is out of range, as there are 2",
  ],
  ["variant.dispatches.1.bindings.0.index", 1, "parameter 1 is not a tensor"],
  [
    "plan.expressions.0",
    ["constant", "9223372036854775808"],
    "got '9223372036854775808'",
  ],
  ["plan.expressions.0", ["toString"], "unknown name 'toString'"],
  ["plan.expressions.0", ["grid", 0], "the entry takes no grid"],
  [
    "plan.expressions.1",
    ["add", 0, 1],
    "earlier expression 1 is out of range, as there are 1",
  ],
  ["plan.expressions.1", ["add", 0], "expected 2 operands, got 1"],
  [
    "plan.expressions.3",
    ["size", 0, 1],
    "dimension 1 is out of range, as there are 1",
  ],
  ["plan.expressions.3", ["size", 2, 0], "but is needed before there is one"],
  ["plan.resultShapes", [], "expected 1 result shape, got 0"],
  ["plan.steps.0.variants", [], "step 'ramp' has no variant"],
  ["entry.plans", [], "entry 'ramp': it has no plan"],
  ["entry.parameters.0.role", "result", "results must be the last parameters"],
  ["entry.parameters.0.shape", ["-2"], "extent -2 is negative"],
  [
    "variant.dispatches.0.bindings.0.source",
    "prints",
    "print buffer 0 is out of range, as there are 0",
  ],
  ["entry.prints", [{ type: "i8", shape: [] }], "prints: label: missing"],
  ...[[null], ["1025", "0", "1024"]].map((shape) => [
    "entry.prints",
    [{ label: "", type: "i8", shape }],
    "print 0: expected a static shape of at most 1048576 elements",
  ]),
  ["entry.printBytes", 6, "as the bytes for prints, got 6"],
  ["entry.printBytes", 2 ** 26 + 4, "as the bytes for prints, got 67108868"],
  ["program.modules.1.code", [0, 4], "are not in the rest of the code section"],
  ["program.modules.0.features", ["f128"], "unknown name 'f128'"],
  ["program.kernels.0.name", "a b", "of letters, digits and underscores"],
  ["program.kernels.0.module", 2, "module 2 is out of range, as there are 2"],
  [
    "program.kernels.0.views.0.buffer",
    1,
    "buffer 1 is out of range, as there are 1",
  ],
  [
    "program.kernels.0.views.0.minBytes",
    12,
    "expected a view of 4, 8 or 16 bytes, got 12",
  ],
];

for (const [path, value, ending] of faults)
  test(`${path} can't be ${JSON.stringify(value)}`, () => {
    const keys = path.split(".");
    const last = keys.pop();
    const file = editRamp((parts) => {
      keys.reduce((part, key) => part[key], parts)[last] = value;
    });
    assertRefused(file, new RegExp(`^the program is malformed: .*${ending}$`));
  });
