import { describeDevice, parseProgram, Runtime } from "../../dist/index.js";
import { equal, fails, fetchProgram, spy } from "./harness.js";

const program = parseProgram(await fetchProgram("ramp"));

function setUp(device, overrides) {
  const runtime = new Runtime(device, overrides);
  const executable = runtime.load(program);
  const upload = (values) =>
    runtime.upload(new Int32Array(values), {
      type: "i32",
      sizes: [values.length],
    });
  const ramp = (x, first, options) =>
    executable.run("ramp", [x, first], options)[0];
  return { runtime, executable, upload, ramp };
}

const sequence = (length, first) => Array.from({ length }, (_, i) => first + i);

export const tests = {
  async "a device that loses the sign of zero is refused"(device) {
    const create = device.createShaderModule;
    device.createShaderModule = ({ code }) =>
      create.call(device, {
        code: code.replace("pair.x + pair.y", "abs(pair.x + pair.y)"),
      });
    const runtime = new Runtime(device);
    delete device.createShaderModule;
    await fails(() => runtime.finish(), "Unsupported", /sign of zero/);
  },

  async "the description follows the device and the overrides"(device) {
    const plain = await (await navigator.gpu.requestAdapter()).requestDevice();
    const info = describeDevice(plain);
    plain.destroy();
    equal([info.subgroupSize, info.features.includes("f16")], [1, false]);
    equal(
      [info.maxWorkgroupSize, info.maxBindingBytes, info.maxGrid],
      [256, 2 ** 27, [65535, 65535, 65535]],
    );
    equal(info.features.includes("software"), info.isSoftware);
    if (device.adapterInfo.architecture === "swiftshader")
      equal([info.isSoftware, describeDevice(device).subgroupSize], [true, 4]);
    const { upload, ramp } = setUp(device, { maxBindingBytes: 4 });
    await fails(
      () => ramp(upload([1, 2]), 0),
      "Unsupported",
      /8 bytes in one binding/,
    );
  },

  async "ranges that are empty or below a view's size have stand-ins"(device) {
    const { runtime, upload, ramp } = setUp(device);
    for (const size of [0, 1, 3, 4, 9])
      equal(
        await runtime.download(ramp(upload(Array(size).fill(100)), 5)),
        sequence(size, 105),
      );
  },

  async "scalars take their parameter's type"(device) {
    const { runtime, upload, ramp } = setUp(device);
    const x = upload([0]);
    const cases = [
      [(20n << 32n) + 3n, 23],
      [-1, -2],
      [true, 1],
      [2n ** 64n - 1n, -2],
      [{ type: "i64", bits: 6n }, 6],
    ];
    for (const [first, expected] of cases)
      equal(await runtime.download(ramp(x, first)), [expected]);
    await fails(
      () => ramp(x, 0.5),
      "InvalidArgument",
      /^argument 1 of 'ramp': expected an integer/,
    );
    await fails(
      () => ramp(x, 2n ** 64n),
      "InvalidArgument",
      /out of the range of i64/,
    );
    await fails(() => ramp(x, "1"), "InvalidArgument", /expected a scalar i64/);
  },

  async "encoders may be submitted late, out of order or never"(device) {
    const { runtime, upload, ramp } = setUp(device);
    const encoders = [0, 1, 2].map(() => device.createCommandEncoder());
    // Enough to outgrow the scratch memory and the cache of scalars often.
    const calls = sequence(150, 0).map((i) => {
      const size = 1 + 40 * i;
      return {
        size,
        result: ramp(upload(Array(size).fill(0)), i, {
          encoder: encoders[i % 3],
        }),
      };
    });
    equal(await runtime.download(calls[1].result), Array(41).fill(0));
    runtime.release();
    equal(await runtime.download(ramp(upload([1]), 1)), [2]);
    device.queue.submit([encoders[1].finish()]);
    device.queue.submit([encoders[0].finish()]);
    for (const [i, { size, result }] of calls.entries())
      equal(
        await runtime.download(result),
        i % 3 === 2 ? Array(size).fill(0) : sequence(size, i),
      );
  },

  async "pipelines are made on first use, once for a device"(device) {
    // The device's trial has a pipeline too.
    await new Runtime(device).finish();
    const pipelines = spy(device, "createComputePipeline");
    const runtimes = [setUp(device), setUp(device)];
    equal(pipelines.length, 0);
    for (const { upload, ramp } of runtimes) ramp(upload([1]), 0);
    equal(pipelines.length, 2);
  },

  async "a repeated launch allocates nothing, and no buffer is left over"(
    device,
  ) {
    const { runtime, executable, upload } = setUp(device);
    const [x, y] = [0, 1].map(() => upload(Array(5000).fill(0)));
    const live = new Set();
    const create = device.createBuffer.bind(device);
    device.createBuffer = (descriptor) => {
      const buffer = create(descriptor);
      live.add(spy(buffer, "destroy"));
      return buffer;
    };
    const countLive = () =>
      [...live].filter((destroys) => destroys.length === 0).length;
    const launch = (size) =>
      executable.launch("ramp", [
        { ...x, sizes: [size] },
        0,
        { ...y, sizes: [size] },
      ]);
    for (let size = 1; size <= 5000; size += 20) launch(size);
    equal(countLive() < 70, true, `with ${countLive()} buffers`);
    launch(5000);
    const created = live.size;
    launch(5000);
    equal(live.size, created);
    runtime.release();
    equal(await runtime.download(y), sequence(5000, 0));
    equal(countLive(), 0);
  },

  async "a refused launch records nothing"(device) {
    const { runtime, executable, upload } = setUp(device);
    const encoder = device.createCommandEncoder();
    const passes = spy(encoder, "beginComputePass");
    const launch =
      (...args) =>
      () =>
        executable.launch("ramp", args, { encoder });
    const x = { ...upload(Array(128).fill(0)), sizes: [2] };
    const y = upload([0, 0]);
    await fails(
      launch(x, 0, { ...x, offset: 64 }),
      "Unsupported",
      /argument 0 of 'ramp' and result 0 of 'ramp' share a buffer, but WebGPU can't bind one both read-only and writable/,
    );
    const buffer = device.createBuffer({
      size: 8,
      usage: GPUBufferUsage.COPY_DST,
    });
    await fails(
      launch({ ...x, buffer }, 0, y),
      "InvalidArgument",
      /lacks the usage GPUBufferUsage.STORAGE/,
    );
    await fails(
      launch(x.buffer, 0, y),
      "InvalidArgument",
      /expected a tensor of \?xi32, got \[object GPUBuffer\]/,
    );
    await fails(
      launch({ ...x, type: "u32" }, 0, y),
      "InvalidArgument",
      /unknown element type 'u32'/,
    );
    await fails(
      launch({ ...x, sizes: [1.5] }, 0, y),
      "InvalidArgument",
      /expected an integer as a size/,
    );
    await fails(launch(x, 0), "InvalidArgument", /takes 3 arguments/);
    equal(passes.length, 0);
    await fails(
      () => runtime.load({ ...program, target: "vulkan" }),
      "Unsupported",
      /compiled for vulkan/,
    );
    await fails(
      () => runtime.allocate({ type: "i8", sizes: [2 ** 40] }),
      "Unsupported",
      /bytes in one buffer/,
    );
  },

  async "writable ranges of one buffer may not overlap"(device) {
    const { runtime, upload } = setUp(device);
    const writing = structuredClone(program);
    writing.kernels[1].views[0].isWritable = true;
    const x = { ...upload([0, 0]), sizes: [1] };
    await fails(
      () => runtime.load(writing).launch("ramp", [x, 0, { ...x, offset: 1 }]),
      "Unsupported",
      /can't bind writable ranges that overlap/,
    );
  },

  async "views are read back in row-major order"(device) {
    const runtime = new Runtime(device);
    const bytes = runtime.upload(new Int8Array(sequence(7, -3)), {
      type: "i8",
      sizes: [7],
    });
    equal(await runtime.download(bytes), sequence(7, -3));
    equal(await runtime.download({ ...bytes, sizes: [], offset: 5 }), [2]);
    equal(
      await runtime.download({
        ...bytes,
        sizes: [3, 2],
        strides: [-1, 3],
        offset: 3,
      }),
      [0, 3, -1, 2, -2, 1],
    );
    equal(new Int8Array(await runtime.read(bytes.buffer, 3, 2)), [0, 1]);
    const wide = runtime.upload(new BigInt64Array([1n, -(2n ** 62n)]), {
      type: "i64",
      sizes: [2],
      strides: [0],
      offset: 1,
    });
    equal(await runtime.download(wide), [-(2n ** 62n), -(2n ** 62n)]);
    await fails(
      () => runtime.download({ ...bytes, sizes: [9] }),
      "InvalidArgument",
      /needs 9 bytes/,
    );
    await fails(
      () => runtime.read(bytes.buffer, 6, 4),
      "InvalidArgument",
      /outside a buffer of 8/,
    );
    await fails(
      () => runtime.upload(new Int8Array(3), { type: "i32", sizes: [1] }),
      "InvalidArgument",
      /needs 4 bytes/,
    );
    const buffer = device.createBuffer({
      size: 7,
      usage: GPUBufferUsage.COPY_SRC,
    });
    await fails(
      () => runtime.download({ ...bytes, buffer }),
      "InvalidArgument",
      /padded to a multiple of 4/,
    );
  },

  async "a failed launch fails the next read, and no later one"(
    device,
    errors,
  ) {
    const { runtime, upload, ramp } = setUp(device);
    const [result] = runtime
      .load(await fetchProgram("broken"))
      .run("ramp", [upload([1]), 0]);
    await fails(() => runtime.download(result), "DeviceFailure", /WGSL/);
    const gone = upload([1]);
    gone.buffer.destroy();
    ramp(gone, 0);
    await fails(() => runtime.finish(), "DeviceFailure", /destroyed/);
    equal(errors.splice(0).length, 2);
    equal(await runtime.download(ramp(upload([1]), 1)), [2]);
  },

  async "a read from a lost device fails"(device) {
    const { runtime, upload } = setUp(device);
    const x = upload([1]);
    device.destroy();
    await fails(() => runtime.download(x), "DeviceFailure", /./);
  },
};
