import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../tools/compile.js";
import { packageRoot, repositoryRoot } from "../tools/paths.js";
import { runPageSuite } from "./support/page-suite.js";

function readBlocks(page) {
  const text = readFileSync(join(repositoryRoot, page), "utf8");
  const found = text.matchAll(/^```(?:html|js)\n(.*?)^```$/gms);
  return Array.from(found, ([, code]) => code);
}

const blocks = {
  tutorial: readBlocks("docs/tutorial-application.md"),
  reference: readBlocks("docs/browser.md"),
  readme: readBlocks("runtime/js/README.md"),
};
const [html, script] = blocks.tutorial;

await runPageSuite("manual", {
  "blocks.json": JSON.stringify(blocks),
  "index.html": html.replace("./node_modules/tile-webgpu/", "/"),
  "main.js": script,
  "rows.tile": await compile(join(repositoryRoot, "examples/embed/rows.mlir")),
  "row_sums.tile": await compile(join(repositoryRoot, "examples/reduce.mlir"), [
    "--entry=row_sums",
  ]),
  "show.tile": await compile(join(packageRoot, "test/compiled.mlir"), [
    "--entry=show",
  ]),
});
