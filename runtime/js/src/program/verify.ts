// Checks every index and count, so that code which walks a program need not.

import { at, countOf, invalid, withContext } from "../errors.js";
import {
  arities,
  type Check,
  countInputs,
  type Dispatch,
  dynamic,
  type Entry,
  type Expr,
  type ExprId,
  type Kernel,
  type Message,
  type Module,
  maxRank,
  type Parameter,
  type Plan,
  type Print,
  type Program,
  type Variant,
} from "./program.js";

const maxSize = 2 ** 31 - 1;
const maxPrintBytes = 2 ** 26;

function checkIndex(what: string, index: number, count: number): void {
  if (index >= count)
    throw invalid(`${what} ${index} is out of range, as there are ${count}`);
}

function checkCount(what: string, actual: number, expected: number): void {
  if (actual !== expected)
    throw invalid(`expected ${countOf(expected, what)}, got ${actual}`);
}

function checkSize(what: string, size: number, least: number): void {
  if (size < least || size > maxSize)
    throw invalid(`${what} ${size} is not from ${least} to ${maxSize}`);
}

type Phase = "beforeResults" | "launch";

class PlanVerifier {
  /** For each expression so far, whether it reads a result's layout. */
  private readonly readsResult: boolean[] = [];

  constructor(
    private readonly program: Program,
    private readonly entry: Entry,
    private readonly plan: Plan,
  ) {}

  run(): void {
    for (const [id, expr] of this.plan.expressions.entries())
      this.readsResult.push(
        withContext(`expression ${id}`, () => this.define(expr)),
      );
    this.checkResultShapes();
    this.useChecks(this.plan.checks, "beforeResults");
    this.use(this.plan.scratch.map(({ bytes }) => bytes));
    for (const { label, variants } of this.plan.steps) {
      if (variants.length === 0)
        throw invalid(`step '${label}' has no variant`);
      for (const variant of variants)
        withContext(`step '${label}'`, () => this.checkVariant(variant));
    }
  }

  private getParameter(index: number, kind: "scalar" | "tensor"): Parameter {
    checkIndex("parameter", index, this.entry.parameters.length);
    const parameter = at(this.entry.parameters, index);
    if ((parameter.role === "scalar") !== (kind === "scalar"))
      throw invalid(`parameter ${index} is not a ${kind}`);
    return parameter;
  }

  /** Returns whether it reads a result's layout. */
  private define({ op, operands }: Expr): boolean {
    checkCount("operand", operands.length, arities[op]);
    switch (op) {
      case "constant":
        return false;
      case "offset":
      case "size":
      case "stride":
      case "scalar": {
        const { role, shape } = this.getParameter(
          at(operands, 0),
          op === "scalar" ? "scalar" : "tensor",
        );
        if (operands.length === 2)
          checkIndex("dimension", at(operands, 1), shape.length);
        return role === "result";
      }
      case "grid":
        if (!this.entry.takesGrid) throw invalid("the entry takes no grid");
        checkIndex("dimension", at(operands, 0), 3);
        return false;
      default:
        for (const id of operands)
          checkIndex("earlier expression", id, this.readsResult.length);
        return operands.some((id) => this.readsResult[id]);
    }
  }

  private use(ids: ExprId[], phase: Phase = "launch"): void {
    for (const id of ids) {
      checkIndex("expression", id, this.readsResult.length);
      if (phase === "beforeResults" && this.readsResult[id])
        throw invalid(
          `expression ${id} depends on a result, but is needed before there is one`,
        );
    }
  }

  private useMessage({ text, values }: Message, phase: Phase): void {
    withContext(`message '${text}'`, () =>
      checkCount("value", values.length, text.split("{}").length - 1),
    );
    this.use(values, phase);
  }

  private useChecks(checks: Check[], phase: Phase): void {
    for (const { condition, message } of checks) {
      this.use([condition], phase);
      this.useMessage(message, phase);
    }
  }

  private checkResultShapes(): void {
    const results = this.entry.parameters.slice(countInputs(this.entry));
    checkCount("result shape", this.plan.resultShapes.length, results.length);
    for (const [i, shape] of this.plan.resultShapes.entries()) {
      checkCount("result extent", shape.length, at(results, i).shape.length);
      this.use(shape, "beforeResults");
    }
  }

  private checkVariant(variant: Variant): void {
    this.use([variant.guard]);
    this.useMessage(variant.reason, "launch");
    this.useChecks(variant.checks, "launch");
    for (const [i, dispatch] of variant.dispatches.entries()) {
      checkIndex("follower", dispatch.followers, variant.dispatches.length - i);
      this.checkDispatch(dispatch);
    }
  }

  private checkDispatch(dispatch: Dispatch): void {
    checkIndex("kernel", dispatch.kernel, this.program.kernels.length);
    const kernel = at(this.program.kernels, dispatch.kernel);
    checkCount("binding", dispatch.bindings.length, kernel.numBuffers);
    checkCount("scalar", dispatch.scalars.length, kernel.scalarBits.length);
    this.use(dispatch.grid);
    this.use(dispatch.scalars);
    if (dispatch.repeat !== null) this.use([dispatch.repeat]);
    for (const { source, index, byteOffset, byteSize } of dispatch.bindings) {
      if (source === "scratch")
        checkIndex("scratch", index, this.plan.scratch.length);
      else if (source === "prints")
        checkIndex("print buffer", index, this.entry.prints.length > 0 ? 1 : 0);
      else if (source === "constant")
        checkIndex("constant", index, this.program.constants.length);
      else this.getParameter(index, "tensor");
      this.use([byteOffset, byteSize]);
    }
  }
}

function verifyModule(module: Module): void {
  checkSize("subgroup size", module.minSubgroupSize, 1);
  checkSize("compute capability", module.computeCapability, 0);
  if (module.code.length === 0) throw invalid("it has no code");
}

function verifyKernel(program: Program, kernel: Kernel): void {
  if (!/^\w+$/.test(kernel.name))
    throw invalid("the name must be of letters, digits and underscores");
  checkIndex("module", kernel.module, program.modules.length);
  checkSize("workgroup size", kernel.workgroupSize, 1);
  checkSize("workgroup memory", kernel.workgroupMemoryBytes, 0);
  for (const bits of kernel.scalarBits)
    if (bits !== 32 && bits !== 64)
      throw invalid(`expected a scalar of 32 or 64 bits, got ${bits}`);
  for (const { buffer, minBytes } of kernel.views) {
    checkIndex("buffer", buffer, kernel.numBuffers);
    if (![4, 8, 16].includes(minBytes))
      throw invalid(`expected a view of 4, 8 or 16 bytes, got ${minBytes}`);
  }
}

function checkRank(shape: bigint[]): void {
  if (shape.length > maxRank)
    throw invalid(`rank ${shape.length} is above the limit of ${maxRank}`);
}

function verifyPrint({ shape }: Print): void {
  // An empty tile still prints a list for each of its outer elements.
  const limit = 1n << 20n;
  checkRank(shape);
  const count = shape.reduce((product, extent) => product * (extent || 1n), 1n);
  if (count > limit || shape.some((extent) => extent < 0n))
    throw invalid(`expected a static shape of at most ${limit} elements`);
}

function verifyEntry(program: Program, entry: Entry): void {
  if (
    entry.parameters
      .slice(countInputs(entry))
      .some(({ role }) => role !== "result")
  )
    throw invalid("results must be the last parameters");
  for (const { role, shape } of entry.parameters) {
    if (role === "scalar" && shape.length > 0)
      throw invalid("a scalar parameter has a shape");
    checkRank(shape);
    for (const extent of shape)
      if (extent < 0n && extent !== dynamic)
        throw invalid(`extent ${extent} is negative`);
  }
  for (const [i, print] of entry.prints.entries())
    withContext(`print ${i}`, () => verifyPrint(print));
  if (entry.printBytes > maxPrintBytes || entry.printBytes % 4 !== 0)
    throw invalid(
      `expected a multiple of 4 up to ${maxPrintBytes} as the bytes for prints, got ${entry.printBytes}`,
    );
  if (entry.plans.length === 0) throw invalid("it has no plan");
  for (const [i, plan] of entry.plans.entries())
    withContext(`plan ${i}`, () =>
      new PlanVerifier(program, entry, plan).run(),
    );
}

export function verify(program: Program): void {
  if (program.target === "") throw invalid("the program has no target");
  for (const [i, module] of program.modules.entries())
    withContext(`module ${i}`, () => verifyModule(module));
  for (const kernel of program.kernels)
    withContext(`kernel '${kernel.name}'`, () => verifyKernel(program, kernel));
  const names = new Set<string>();
  for (const entry of program.entries) {
    if (names.has(entry.name))
      throw invalid(`two entries are named '${entry.name}'`);
    names.add(entry.name);
    withContext(`entry '${entry.name}'`, () => verifyEntry(program, entry));
  }
}
