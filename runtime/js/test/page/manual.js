// Runs the blocks of docs/browser.md as they stand there.

import * as tileWebgpu from "../../dist/index.js";
import { equal, fetchProgram } from "./harness.js";

const AsyncFunction = (async () => {}).constructor;
const blocks = await (await fetch("/data/blocks.json")).json();

/** Runs a block with the names of `scope`, and then evaluates `result`. */
function run(block, scope, result) {
  const code = block.replace(
    /import (.*) from "tile-webgpu"/,
    "const $1 = tileWebgpu",
  );
  const names = { tileWebgpu, ...scope };
  return new AsyncFunction(...Object.keys(names), `${code}return ${result};`)(
    ...Object.values(names),
  );
}

export const tests = {
  async "each block has a test"() {
    equal(blocks.length, 3);
  },

  async "a ready-made reduction"(device) {
    const counting = Float32Array.from({ length: 2000 }, (_, i) => i);
    const { buffer: input } = new tileWebgpu.Runtime(device).upload(counting, {
      type: "f32",
      sizes: [counting.length],
    });
    equal(await run(blocks[0], { device, input }, "largest"), 999);
  },

  async "a compiled program"(device) {
    const scope = { device, fetch: (name) => fetch(`/data/${name}`) };
    equal(await run(blocks[1], scope, "runtime.download(sums)"), [3, 7]);
  },

  async printing(device) {
    const runtime = new tileWebgpu.Runtime(device);
    const executable = runtime.load(await fetchProgram("show.tile"));
    const printed = [];
    const console = { log: (_, text) => printed.push(text) };
    const scope = { runtime, executable, console };
    equal(await run(blocks[2], scope, "[droppedLines, droppedBytes]"), [0, 0]);
    equal(printed, ["x is 1.5"]);
  },
};
