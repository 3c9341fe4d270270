// Runs the suite's launches in the browser, through the package's public API.

import { describeDevice, Runtime } from "../../../runtime/js/dist/index.js";
import { answerWith, decodeDevice, encode, Planner } from "./planning.js";
import { StrictDevice } from "./strict-device.js";

const decodeLayout = ({ type, offset, sizes, strides }) => ({
  type,
  offset: Number(offset),
  sizes: sizes.map(Number),
  strides: strides.map(Number),
});

async function readText(log) {
  const { lines } = await log.read();
  return new TextEncoder().encode(
    lines.map(({ text }) => `${text}\n`).join(""),
  );
}

class Launcher extends Planner {
  #strict;
  #runtime;
  #description;

  async open() {
    this.#strict = await StrictDevice.request();
    return { device: describeDevice(this.#strict.device) };
  }

  async launch(request, contents) {
    const buffers = [];
    const reply = await this.#strict.watch(() =>
      this.#launch(request, contents, buffers),
    );
    for (const buffer of buffers) buffer.destroy();
    // Its scratch memory may not be as the next launch expects.
    if (reply.failed) this.#description = undefined;
    return reply;
  }

  /** Cases share a runtime, and so its scratch memory, as a user's calls do. */
  #getRuntime(device) {
    const description = JSON.stringify(device);
    if (description !== this.#description) {
      this.#runtime?.release();
      this.#runtime = new Runtime(this.#strict.device, decodeDevice(device));
      this.#description = description;
    }
    return this.#runtime;
  }

  async #launch(request, contents, buffers) {
    const runtime = this.#getRuntime(request.device);
    const executable = runtime.load(this.program);

    const inputs = [];
    const outputs = [];
    const getArgument = ({ type, bits, layout }, i) => {
      if (!layout) return { type, bits: BigInt(bits) };
      if (inputs[i]) return inputs[i];
      const tensor = runtime.upload(contents[i], decodeLayout(layout));
      buffers.push(tensor.buffer);
      if (request.isOutput[i])
        outputs.push([tensor.buffer, contents[i].length]);
      else inputs[i] = tensor;
      return tensor;
    };
    const launches = Array.from({ length: request.count }, () =>
      request.arguments.map(getArgument),
    );

    const grid = request.grid.map(BigInt);
    const logs = launches.map(() => runtime.createPrintLog());
    const [reply] = launches.map((args, i) =>
      answerWith(() => executable.launch("main", args, { grid, log: logs[i] })),
    );
    const attachments = await Promise.all([
      ...outputs.map(([buffer, size]) => runtime.read(buffer, 0, size)),
      ...logs.map(readText),
    ]);
    return { ...reply, attachments };
  }
}

async function obtain({ base64, url }) {
  if (!url) return Uint8Array.fromBase64(base64);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`can't fetch ${url}`);
  return new Uint8Array(await response.arrayBuffer());
}

const launcher = new Launcher();

/** What chromium.js calls for each request. */
export async function answer(message) {
  const request = JSON.parse(message.text);
  const { attachments = [], ...reply } = await launcher[request.action](
    request,
    await Promise.all(message.attachments.map(obtain)),
  );
  return {
    text: encode(reply),
    attachments: attachments.map((bytes) => new Uint8Array(bytes).toBase64()),
  };
}
