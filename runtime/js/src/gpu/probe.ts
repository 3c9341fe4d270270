// WGSL lets a device lose NaN, infinities and -0, and round as it likes. Tile's
// kernels rely on it for those, so each device gets a trial.

import { TileError } from "../errors.js";

/** Workgroup i replaces pair i with its sum and its product. */
const code = `
@group(0) @binding(0) var<storage, read_write> pairs: array<vec2f>;
@compute @workgroup_size(1)
fn run(@builtin(workgroup_id) id: vec3u) {
  let pair = pairs[id.x];
  pairs[id.x] = vec2f(pair.x + pair.y, pair.x * pair.y);
}`;

const trials: [number, number, string][] = [
  [NaN, 0, "lose NaN"],
  [Infinity, 0, "lose infinities"],
  [Infinity, -Infinity, "lose infinities"],
  [2 ** 127, 2 ** 127, "don't overflow to infinity"],
  [-0, -0, "lose the sign of zero"],
  [-0, 0, "lose the sign of zero"],
  [1, 2 ** -24, "don't round to nearest"],
  [1 + 2 ** -23, 1.5, "don't round to nearest"],
  [1, 1.5 * 2 ** -23, "don't round to nearest"],
];

/** Starts the trial, whose results are then in a new buffer. */
export function startProbe(device: GPUDevice): GPUBuffer {
  const label = "tile probe";
  const pairs = new Float32Array(trials.flatMap(([a, b]) => [a, b]));
  const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const usage = STORAGE | COPY_SRC | COPY_DST;
  const buffer = device.createBuffer({ label, size: pairs.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, pairs);
  const compute = { module: device.createShaderModule({ label, code }) };
  const pipeline = device.createComputePipeline({ layout: "auto", compute });
  const layout = pipeline.getBindGroupLayout(0);
  const entries = [{ binding: 0, resource: { buffer } }];
  const encoder = device.createCommandEncoder({ label });
  const pass = encoder.beginComputePass({ label });
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ label, layout, entries }));
  pass.dispatchWorkgroups(trials.length);
  pass.end();
  device.queue.submit([encoder.finish({ label })]);
  return buffer;
}

/** What is wrong with the results, if anything is. */
export function judgeProbe(results: Float32Array): TileError | undefined {
  const wrong = trials.find(
    ([a, b], i) =>
      !Object.is(results[2 * i], Math.fround(a + b)) ||
      !Object.is(results[2 * i + 1], Math.fround(a * b)),
  );
  return (
    wrong &&
    new TileError(
      "Unsupported",
      `the device's sums or products ${wrong[2]}, so its results would be wrong`,
    )
  );
}
