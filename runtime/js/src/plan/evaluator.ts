// The values of a plan's expressions, as signed 64-bit integers.

import { at, invalid, unsupported } from "../errors.js";
import { fitsInt64 } from "../integers.js";
import {
  byteWidths,
  type Check,
  type Expr,
  type ExprId,
  isFloat,
  type Message,
  nodeArities,
  type Plan,
} from "../program/program.js";
import type { ArgumentInfo, Scalar, View } from "./arguments.js";
import type { DeviceInfo } from "./device-info.js";

type ArithmeticOp = "add" | "sub" | "mul" | "div" | "rem" | "ceil_div";

function getValue({ type, bits }: Scalar): bigint {
  const width = 8 * byteWidths[type];
  if (type === "i1") return BigInt(BigInt.asUintN(width, bits) !== 0n);
  return BigInt.asIntN(isFloat(type) ? 64 : width, BigInt.asUintN(width, bits));
}

function computeExactly(op: ArithmeticOp, left: bigint, right: bigint): bigint {
  if (op === "add") return left + right;
  if (op === "sub") return left - right;
  if (op === "mul") return left * right;
  if (right === 0n) throw invalid(`the launch plan divides ${left} by zero`);
  if (op === "rem") return left % right;
  const roundsUp =
    op === "ceil_div" && left % right !== 0n && left < 0n === right < 0n;
  return left / right + BigInt(roundsUp);
}

function computeArithmetic(
  op: ArithmeticOp,
  left: bigint,
  right: bigint,
): bigint {
  const result = computeExactly(op, left, right);
  if (!fitsInt64(result))
    throw invalid(
      `a size in the launch plan overflows 64 bits: ${op}(${left}, ${right})`,
    );
  return result;
}

/** Evaluates only what is asked for. The arguments must have been checked. */
export class Evaluator {
  private readonly known = new Map<ExprId, bigint>();
  private iteration = 0n;

  constructor(
    private readonly plan: Plan,
    private readonly device: DeviceInfo,
    private readonly args: readonly ArgumentInfo[],
    private readonly grid: readonly bigint[],
  ) {}

  /** It keeps its own stack, as a chain may be deeper than the engine's. */
  evaluate(root: ExprId): bigint {
    const stack = [root];
    while (!this.known.has(root)) {
      const id = at(stack, stack.length - 1);
      const expr = at(this.plan.expressions, id);
      const missing = this.findMissingOperand(expr);
      if (missing === undefined) {
        this.known.set(id, this.compute(expr));
        stack.pop();
      } else {
        stack.push(missing);
      }
    }
    return this.known.get(root) as bigint;
  }

  format({ text, values }: Message): string {
    let next = 0;
    return text.replaceAll("{}", () => `${this.evaluate(at(values, next++))}`);
  }

  require(checks: readonly Check[]): void {
    for (const { condition, isLimit, message } of checks)
      if (this.evaluate(condition) === 0n)
        throw (isLimit ? unsupported : invalid)(this.format(message));
  }

  setIteration(iteration: bigint): void {
    if (iteration !== this.iteration) this.known.clear();
    this.iteration = iteration;
  }

  private findMissingOperand({ op, operands }: Expr): ExprId | undefined {
    if (op === "constant" || !(op in nodeArities)) return undefined;
    const first = this.known.get(at(operands, 0));
    if (first === undefined) return operands[0];
    const holds = first !== 0n;
    if ((op === "and" && !holds) || (op === "or" && holds)) return undefined;
    const second = at(operands, op === "select" && !holds ? 2 : 1);
    return this.known.has(second) ? undefined : second;
  }

  private compute({ op, operands }: Expr): bigint {
    if (op === "constant") return at(operands, 0);
    const value = (i: number) => this.known.get(at(operands, i)) as bigint;
    const argument = () => at(this.args, at(operands, 0));
    switch (op) {
      case "offset":
        return (argument() as View).layout.offset;
      case "size":
        return at((argument() as View).layout.sizes, at(operands, 1));
      case "stride":
        return at((argument() as View).layout.strides, at(operands, 1));
      case "scalar":
        return getValue(argument() as Scalar);
      case "grid":
        return at(this.grid, at(operands, 0));
      case "multiprocessors":
        return BigInt(this.device.multiprocessors);
      case "max_loop_trips":
        return BigInt(this.device.maxLoopTrips);
      case "max_binding_bytes":
        return BigInt(this.device.maxBindingBytes);
      case "iteration":
        return this.iteration;
      case "min":
        return value(value(0) < value(1) ? 0 : 1);
      case "max":
        return value(value(0) > value(1) ? 0 : 1);
      case "eq":
        return BigInt(value(0) === value(1));
      case "ne":
        return BigInt(value(0) !== value(1));
      case "lt":
        return BigInt(value(0) < value(1));
      case "le":
        return BigInt(value(0) <= value(1));
      case "and":
        return BigInt(value(0) !== 0n && value(1) !== 0n);
      case "or":
        return BigInt(value(0) !== 0n || value(1) !== 0n);
      case "select":
        return value(value(0) !== 0n ? 1 : 2);
      default:
        return computeArithmetic(op, value(0), value(1));
    }
  }
}
