// Runs the blocks of the manual and of the package's README as they stand there.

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

function uploadCounting(device) {
  const counting = Float32Array.from({ length: 2000 }, (_, i) => i);
  const layout = { type: "f32", sizes: [counting.length] };
  return new tileWebgpu.Runtime(device).upload(counting, layout).buffer;
}

/** What a page has written in its body, once it has. */
function readPage(url) {
  const frame = Object.assign(document.createElement("iframe"), { src: url });
  document.body.append(frame);
  const deadline = Date.now() + 60_000;
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      const text = frame.contentDocument.body?.textContent.trim();
      if (!text && Date.now() < deadline) return;
      clearInterval(timer);
      frame.remove();
      resolve(text);
    }, 20);
  });
}

export const tests = {
  async "each block has a test"() {
    const { tutorial, reference, readme } = blocks;
    equal([tutorial.length, reference.length, readme.length], [2, 2, 2]);
  },

  async "the tutorial's page"() {
    equal(await readPage("/data/index.html"), "6,15");
  },

  async "a ready-made reduction"(device) {
    const scope = { device, input: uploadCounting(device) };
    equal(await run(blocks.reference[0], scope, "largest"), 999);
  },

  async printing(device) {
    const runtime = new tileWebgpu.Runtime(device);
    const executable = runtime.load(await fetchProgram("show.tile"));
    const printed = [];
    const console = { log: (_, text) => printed.push(text) };
    const scope = { runtime, executable, console };
    const dropped = "[droppedLines, droppedBytes]";
    equal(await run(blocks.reference[1], scope, dropped), [0, 0]);
    equal(printed, ["x is 1.5"]);
  },

  async "the package's README"(device) {
    const printed = [];
    const scope = {
      device,
      input: uploadCounting(device),
      fetch: () => fetch("/data/row_sums.tile"),
      console: { log: (value) => printed.push(value) },
    };
    for (const block of blocks.readme) await run(block, scope, "null");
    equal(printed, [1_999_000, [3, 7]]);
  },
};
