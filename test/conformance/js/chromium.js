// Passes the requests of RemoteLauncher.cpp on to page.js, in Chromium.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openPage } from "../../../runtime/js/tools/browser.js";
import { dist, repositoryRoot } from "../../../runtime/js/tools/paths.js";
import { makeTemporaryFolder } from "../../../runtime/js/tools/temporary.js";
import { serveRequests } from "./requests.js";

/** A fetch costs more than a few bytes of base64 do, and less than many. */
const maxInlineBytes = 256 << 10;

// SwiftShader is slow to compile its own zeroing of workgroup memory. Without
// it Tint writes a loop that does the same, and pipelines take half as long.
const flags = [
  "--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension",
];

const folder = makeTemporaryFolder();

function offer(bytes, index) {
  if (bytes.length <= maxInlineBytes)
    return { base64: bytes.toString("base64") };
  writeFileSync(join(folder, `${index}`), bytes);
  return { url: `/attachments/${index}` };
}

/** The folders are where they are in the checkout, so that imports resolve. */
async function openSuitePage() {
  const mounts = {
    "/attachments/": folder,
    "/runtime/js/dist/": dist,
    "/test/conformance/js/": join(repositoryRoot, "test/conformance/js"),
  };
  const { page } = await openPage(mounts, { flags });
  return page.evaluateHandle(() => import("/test/conformance/js/page.js"));
}

let opening;

serveRequests(async ({ text, attachments }) => {
  opening ??= openSuitePage();
  const module = await opening;
  // If the page or the browser crashes, this rejects.
  const reply = await module.evaluate(
    ({ answer }, message) => answer(message),
    { text, attachments: attachments.map(offer) },
  );
  return {
    text: reply.text,
    attachments: reply.attachments.map((part) => Buffer.from(part, "base64")),
  };
});
