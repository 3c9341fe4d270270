import { Runtime } from "../../dist/index.js";
import { equal, fetchProgram } from "./harness.js";

async function setUp(device) {
  const runtime = new Runtime(device);
  const counting = Float32Array.from({ length: 80 }, (_, i) => i);
  return {
    runtime,
    executable: runtime.load(await fetchProgram("program")),
    x: runtime.upload(counting, { type: "f32", sizes: [2, 4] }),
  };
}

export const tests = {
  async "inputs may have offsets and any strides"(device) {
    const { runtime, executable, x } = await setUp(device);
    const cases = [
      [{}, [6, 22]],
      [{ offset: 65 }, [266, 282]],
      [{ sizes: [4, 2], strides: [1, 4] }, [4, 6, 8, 10]],
      [{ offset: 7, strides: [-4, -1] }, [22, 6]],
      [{ offset: 1, strides: [1, 0] }, [4, 8]],
      [{ sizes: [2, 0] }, [0, 0]],
      [{ sizes: [0, 2] }, []],
    ];
    for (const [view, expected] of cases)
      equal(
        await runtime.download(executable.run("rows", [{ ...x, ...view }])[0]),
        expected,
        `for ${JSON.stringify(view)}`,
      );
  },

  async "a result may be a view, and the rest of its buffer stays"(device) {
    const { runtime, executable, x } = await setUp(device);
    const out = runtime.upload(new Float32Array(5).fill(-1), {
      type: "f32",
      sizes: [5],
    });
    executable.launch("rows", [
      x,
      { ...out, sizes: [2], strides: [2], offset: 1 },
    ]);
    equal(await runtime.download(out), [-1, 6, -1, 22, -1]);
  },

  async "there may be several results, of less than a word"(device) {
    const { runtime, executable } = await setUp(device);
    const bytes = runtime.upload(new Int8Array([3, -128, 0, 9, 100]), {
      type: "i8",
      sizes: [5],
    });
    const results = executable.run("range", [bytes]);
    equal(
      await Promise.all(results.map((result) => runtime.download(result))),
      [[-128], [100]],
    );
  },

  async "scans and segments take offsets, ids and a count"(device) {
    const { runtime, executable, x } = await setUp(device);
    const words = (...values) =>
      runtime.upload(new Int32Array(values), {
        type: "i32",
        sizes: [values.length],
      });
    const results = executable.run("groups", [
      { ...x, sizes: [4], strides: [1], offset: 1 },
      words(0, 3, 3, 4),
      words(1, 0, 1, -1),
      2,
    ]);
    equal(
      await Promise.all(results.map((result) => runtime.download(result))),
      [
        [6, 6, 10],
        [2, 3],
      ],
    );
  },

  async "kernels use subgroups unless they are hidden"(device) {
    const program = await fetchProgram("program");
    for (const hidden of [{}, { subgroupSize: 1 }]) {
      // Without the feature "software", it takes the kernels for a GPU.
      const runtime = new Runtime(device, { features: [], ...hidden });
      const executable = runtime.load(program);
      const x = runtime.upload(new Float32Array(2000).fill(1), {
        type: "f32",
        sizes: [2, 1000],
      });
      const sums = runtime.allocate({ type: "f32", sizes: [2] });
      const [source] = executable.getSources(
        executable.launch("rows", [x, sums]),
      );
      equal(
        source.startsWith("enable subgroups;"),
        runtime.info.subgroupSize > 1,
      );
      equal(await runtime.download(sums), [1000, 1000]);
    }
  },

  async "a kernel takes a grid and scalars"(device) {
    const { runtime, executable, x } = await setUp(device);
    const out = runtime.allocate({ type: "f32", sizes: [2] });
    const plan = executable.launch("kernel", [x, 0.5, out], { grid: [2] });
    equal(await runtime.download(out), [6.5, 22.5]);
    equal(
      executable.getSources(plan).map((source) => source.includes("@compute")),
      [true],
    );
  },

  async "a log gives what its launches printed, once"(device) {
    const { runtime, executable } = await setUp(device);
    const log = runtime.createPrintLog();
    const encoder = device.createCommandEncoder();
    executable.launch("show", [0.5], { log, encoder, grid: [1, 2] });
    executable.launch("show", [1]);
    executable.launch("show", [-1e10], { log });
    device.queue.submit([encoder.finish()]);
    const { lines, droppedLines } = await log.read();
    equal(
      lines.map(({ text, workgroup }) => `${workgroup}: ${text}`),
      ["0,0,0: x is 0.5", "0,1,0: x is 0.5", "0,0,0: x is -1e+10"],
    );
    equal(droppedLines, 0);
    equal((await log.read()).lines, []);
  },

  async "reading a log early doesn't spoil an encoder"(device) {
    const { runtime, executable } = await setUp(device);
    const log = runtime.createPrintLog();
    const encoder = device.createCommandEncoder();
    executable.launch("show", [0.5], { log, encoder });
    equal((await log.read()).lines, []);
    device.queue.submit([encoder.finish()]);
  },

  async "a full print buffer says what it dropped"(device) {
    const { runtime, executable } = await setUp(device);
    const log = runtime.createPrintLog();
    executable.launch("show", [2], { log, grid: [10] });
    const { lines, droppedLines, droppedBytes } = await log.read();
    equal([lines.length, droppedLines, droppedBytes], [3, 7, 140]);
  },
};
