import { join } from "node:path";
import { compile } from "../tools/compile.js";
import { packageRoot } from "../tools/paths.js";
import { runPageSuite } from "./support/page-suite.js";

await runPageSuite("compiled", {
  program: await compile(join(packageRoot, "test/compiled.mlir"), [
    "--print-bytes=70",
  ]),
});
