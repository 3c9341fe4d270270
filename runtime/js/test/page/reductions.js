import { Reductions, Runtime } from "../../dist/index.js";
import { equal, fails, spy } from "./harness.js";

const types = {
  F32: { Array: Float32Array, random: (bits) => (bits % 201) - 100 },
  I32: { Array: Int32Array, random: (bits) => bits },
  U32: { Array: Uint32Array, random: (bits) => bits },
};
const ops = ["sum", "min", "max", "argmin", "argmax"];

/** Floats are small whole numbers, so that their sum is exact in any order. */
function makeData(type, length) {
  const hash = (i) => Math.imul((i + 1) ^ (i >>> 3), 0x9e3779b1) >>> 0;
  return types[type].Array.from({ length }, (_, i) =>
    types[type].random(hash(i)),
  );
}

function computeReference(data, op) {
  if (op.startsWith("arg"))
    return data.indexOf(computeReference(data, op.slice(3)));
  if (op !== "sum") return data.reduce((left, right) => Math[op](left, right));
  // An element of the same type wraps as the device does.
  const total = new data.constructor(1);
  for (const value of data) total[0] += value;
  return total[0];
}

async function setUp(device, overrides) {
  const tile = await Reductions.create(
    overrides ? new Runtime(device, overrides) : device,
  );
  /** As a caller makes one, with no more usage than is needed. */
  const store = (data) => {
    const buffer = device.createBuffer({
      size: data.byteLength,
      usage: GPUBufferUsage.STORAGE,
      mappedAtCreation: true,
    });
    new data.constructor(buffer.getMappedRange()).set(data);
    buffer.unmap();
    return buffer;
  };
  const floats = (...values) => store(new Float32Array(values));
  const reduce = (type, input, op, options) =>
    tile[`readScalar${op.startsWith("arg") ? "U32" : type}`](
      tile[`reduce${type}`](input, op, options),
    );
  return { tile, store, floats, reduce };
}

async function checkAgainstReference(device, overrides, typeNames, counts) {
  const { store, reduce } = await setUp(device, overrides);
  for (const type of typeNames) {
    const data = makeData(type, Math.max(...counts));
    const input = store(data);
    for (const op of ops)
      for (const count of counts)
        equal(
          await reduce(type, input, op, { count }),
          computeReference(data.subarray(0, count), op),
          `for the ${op} of ${count} ${type}`,
        );
  }
}

export const tests = {
  "every op and type agrees with a plain loop": (device) =>
    checkAgainstReference(device, undefined, Object.keys(types), [300_001]),

  async "a buffer may be beyond the largest binding"(device) {
    const { store, reduce } = await setUp(device);
    const last = device.limits.maxStorageBufferBindingSize / 4;
    const data = new Float32Array(last + 1);
    [data[5], data[last]] = [1, 4];
    const input = store(data);
    equal(await reduce("F32", input, "sum"), 5);
    equal(await reduce("F32", input, "argmax"), last);
  },

  "the kernels for a GPU without subgroups agree too": (device) =>
    checkAgainstReference(
      device,
      { features: [], subgroupSize: 1, multiprocessors: 4 },
      ["F32"],
      [300_001],
    ),

  async "the result is a new 4-byte buffer that is the caller's"(device) {
    const { tile, floats } = await setUp(device);
    const first = tile.reduceF32(floats(1, 2, 3.5), "sum");
    const second = tile.reduceF32(floats(4), "sum");
    equal([first.size, second.size], [4, 4]);
    second.destroy();
    tile.runtime.release();
    equal(await tile.readScalarF32(first), 6.5);
    equal(await tile.readScalarF32(tile.reduceF32(first, "sum")), 6.5);
  },

  async "the count is the whole buffer, or within it"(device) {
    const { tile, floats, reduce } = await setUp(device);
    const input = floats(1, 2, 4);
    equal(await reduce("F32", input, "sum"), 7);
    equal(await reduce("F32", input, "sum", { count: 2 }), 3);
    await fails(
      () => tile.reduceF32(input, "sum", { count: 4 }),
      "InvalidArgument",
      /^expected a count from 0 to the buffer's 3 elements, got 4$/,
    );
    for (const count of [-1, 1.5, NaN, "2"])
      await fails(
        () => tile.reduceF32(input, "sum", { count }),
        "InvalidArgument",
        /count/,
      );
    await fails(
      () => tile.reduceF32(input, "mean"),
      "InvalidArgument",
      /got 'mean' of f32/,
    );
    await fails(
      () => tile.reduceF32(new Float32Array(1), "sum"),
      "InvalidArgument",
      /^input: expected a GPUBuffer/,
    );
  },

  async "out takes the result in its first 4 bytes"(device) {
    const { tile, floats } = await setUp(device);
    const out = tile.runtime.upload(new Float32Array([8, 9]), {
      type: "f32",
      sizes: [2],
    }).buffer;
    equal(tile.reduceF32(floats(1, 2), "sum", { out }) === out, true);
    equal(
      [await tile.readScalarF32(out), await tile.readScalarF32(out, 4)],
      [3, 9],
    );
    await fails(
      () => tile.reduceF32(out, "sum", { out }),
      "InvalidArgument",
      /^out: it is the input too/,
    );
    await fails(
      () => tile.reduceF32(out, "sum", { out: floats() }),
      "InvalidArgument",
      /^out: .* at least 4 bytes, got 0/,
    );
    await fails(
      () => tile.readScalarF32(floats(1)),
      "InvalidArgument",
      /COPY_SRC/,
    );
  },

  async "with an encoder nothing is submitted, for empty input too"(device) {
    const { tile, floats } = await setUp(device);
    const encoder = device.createCommandEncoder();
    const submissions = spy(device.queue, "submit");
    const outs = [floats(5, 6), floats()].map((input) => {
      const out = tile.runtime.upload(new Float32Array([-1]), {
        type: "f32",
        sizes: [],
      }).buffer;
      return tile.reduceF32(input, "min", { encoder, out });
    });
    equal(submissions.length, 0);
    const readAll = () =>
      Promise.all(outs.map((out) => tile.readScalarF32(out)));
    equal(await readAll(), [-1, -1]);
    device.queue.submit([encoder.finish()]);
    equal(await readAll(), [5, Infinity]);
  },

  async "calls on one encoder don't disturb one another"(device) {
    const { tile, store } = await setUp(device);
    const data = makeData("F32", 400_000);
    const input = store(data);
    const encoder = device.createCommandEncoder();
    const calls = [300_000, 2, 400_000, 300_001].flatMap((count) =>
      ["sum", "max"].map((op) => ({
        count,
        op,
        out: tile.reduceF32(input, op, { count, encoder }),
      })),
    );
    // One that is submitted in the meantime, and one that reads an earlier one.
    await tile.readScalarF32(tile.reduceF32(input, "sum", { count: 350_000 }));
    calls.push({
      ...calls[0],
      out: tile.reduceF32(calls[0].out, "sum", { encoder }),
    });
    device.queue.submit([encoder.finish()]);
    for (const { count, op, out } of calls)
      equal(
        await tile.readScalarF32(out),
        computeReference(data.subarray(0, count), op),
        `for the ${op} of ${count}`,
      );
  },

  async "the label names the pass and the result"(device) {
    const { tile, floats } = await setUp(device);
    const encoder = device.createCommandEncoder();
    const passes = spy(encoder, "beginComputePass");
    const out = tile.reduceF32(floats(1), "sum", { encoder, label: "energy" });
    equal(
      [out.label, ...passes.map(({ result }) => result.label)],
      ["energy", "energy"],
    );
  },

  async "limits are checked before anything is recorded"(device) {
    const { tile, floats } = await setUp(device, { maxWorkgroupSize: 0 });
    const input = floats(1);
    const encoder = device.createCommandEncoder();
    const passes = spy(encoder, "beginComputePass");
    for (const validateLimits of [true, undefined])
      await fails(
        () => tile.reduceF32(input, "sum", { encoder, validateLimits }),
        "Unsupported",
        /threads in a workgroup, but the limit of webgpu is 0/,
      );
    equal(passes.length, 0);
  },

  async "empty input gives the identity, and has no index"(device) {
    const { tile, floats, reduce } = await setUp(device);
    const identities = {
      F32: [0, Infinity, -Infinity],
      I32: [0, 2 ** 31 - 1, -(2 ** 31)],
      U32: [0, 2 ** 32 - 1, 0],
    };
    for (const [input, count] of [
      [floats(), undefined],
      [floats(1), 0],
    ]) {
      for (const [type, expected] of Object.entries(identities))
        equal(
          await Promise.all(
            ops.slice(0, 3).map((op) => reduce(type, input, op, { count })),
          ),
          expected,
        );
      await fails(
        () => tile.reduceF32(input, "argmax", { count }),
        "InvalidArgument",
        /empty/,
      );
    }
  },

  async "infinities, NaN, zeros and ties follow the semantics"(device) {
    const { floats, reduce } = await setUp(device);
    // The values, and then the result of each of `ops`.
    const cases = [
      [
        [Infinity, Infinity],
        [Infinity, Infinity, Infinity, 0, 0],
      ],
      [
        [-Infinity, -Infinity],
        [-Infinity, -Infinity, -Infinity, 0, 0],
      ],
      [
        [1, Infinity, -Infinity],
        [NaN, -Infinity, Infinity, 2, 1],
      ],
      [
        [1, NaN, 3, NaN],
        [NaN, NaN, NaN, 1, 1],
      ],
      [
        [0, -0],
        [0, -0, 0, 0, 0],
      ],
      [
        [2, 7, 1, 7, 1],
        [18, 1, 7, 2, 1],
      ],
    ];
    for (const [values, expected] of cases)
      equal(
        await Promise.all(
          ops.map((op) => reduce("F32", floats(...values), op)),
        ),
        expected,
        `for ${values}`,
      );
  },
};
