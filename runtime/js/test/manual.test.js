import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../tools/compile.js";
import { packageRoot } from "../tools/paths.js";
import { runPageSuite } from "./support/page-suite.js";

const root = join(packageRoot, "../..");
const page = readFileSync(join(root, "docs/browser.md"), "utf8");
const blocks = [...page.matchAll(/^```js\n(.*?)^```$/gms)];

await runPageSuite("manual", {
  "blocks.json": JSON.stringify(blocks.map(([, code]) => code)),
  "rows.tile": await compile(join(root, "examples/reduce.mlir"), [
    "--entry=row_sums",
  ]),
  "show.tile": await compile(join(packageRoot, "test/compiled.mlir"), [
    "--entry=show",
  ]),
});
