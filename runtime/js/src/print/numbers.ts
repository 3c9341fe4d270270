// Elements as text, digit for digit as the C++ runtime's InlineData.cpp has it.

import { byteWidths, type ElementType } from "../program/program.js";

const fractionWidths = { f16: 10n, bf16: 7n, f32: 23n, f64: 52n };
type FloatType = keyof typeof fractionWidths;

/** The number `significand * 2 ** exponent`, which is above zero. */
interface Binary {
  significand: bigint;
  exponent: bigint;
  /** Whether the number below it is only half as far as the one above. */
  isLopsided: boolean;
}

/** The number `digits * 10 ** exponent`. */
interface Decimal {
  digits: bigint;
  exponent: number;
}

function toNumber({ significand, exponent }: Binary): number {
  return Number(significand) * 2 ** Number(exponent);
}

/**
 * The fewest digits that read back as `value`. With `nearestOnly`, they must
 * also be `value` rounded to so many digits.
 */
function findShortest(value: Binary, nearestOnly: boolean): Decimal {
  const first = Number(toNumber(value).toExponential().split("e")[1]);
  const power = (base: bigint, exponent: bigint) =>
    exponent > 0n ? base ** exponent : 1n;
  for (let exponent = first; ; --exponent) {
    // These are all scaled alike, to whole numbers.
    const quarter = power(2n, value.exponent) * power(10n, BigInt(-exponent));
    const unit = 4n * power(2n, -value.exponent) * power(10n, BigInt(exponent));
    const exact = 4n * value.significand * quarter;
    const slack = value.significand % 2n === 0n ? 1n : 0n;
    const above = exact + 2n * quarter + slack;
    const below = exact - (value.isLopsided ? 1n : 2n) * quarter - slack;

    const floor = exact / unit;
    const roundsUp = 2n * (exact % unit) + (floor % 2n) > unit;
    const candidates = roundsUp ? [floor + 1n, floor] : [floor, floor + 1n];
    const digits = candidates
      .slice(0, nearestOnly ? 1 : 2)
      .find((count) => below < count * unit && count * unit < above);
    if (digits !== undefined) return { digits, exponent };
  }
}

/** The shorter of the two notations. `whole` is the value, if it is whole. */
function layOut({ digits, exponent }: Decimal, whole?: bigint): string {
  const text = `${digits}`.replace(/0+$/, "");
  const point = `${digits}`.length + exponent;
  const power = `${Math.abs(point - 1)}`.padStart(2, "0");
  const mantissa = text.length > 1 ? `${text[0]}.${text.slice(1)}` : text;
  const scientific = `${mantissa}e${point > 0 ? "+" : "-"}${power}`;

  let fixed = `${whole ?? text.padEnd(point, "0")}`;
  if (point <= 0) fixed = `0.${"0".repeat(-point)}${text}`;
  else if (point < text.length)
    fixed = `${text.slice(0, point)}.${text.slice(point)}`;
  return fixed.length <= scientific.length ? fixed : scientific;
}

function formatMagnitude(value: Binary, isHalf: boolean): string {
  const number = toNumber(value);
  const whole = Number.isInteger(number) ? BigInt(number) : undefined;
  // The fewest digits would show a count of 4096 in bf16 as 4100.
  if (whole !== undefined && number <= 2 ** 24)
    return layOut({ digits: whole, exponent: 0 });
  return layOut(findShortest(value, isHalf), isHalf ? undefined : whole);
}

function formatFloat(type: FloatType, bits: bigint): string {
  const width = BigInt(8 * byteWidths[type]);
  const fractionWidth = fractionWidths[type];
  const leadingBit = 1n << fractionWidth;
  const maxField = (1n << (width - 1n - fractionWidth)) - 1n;
  const field = (bits >> fractionWidth) & maxField;
  const fraction = bits % leadingBit;
  const sign = (bits >> (width - 1n)) & 1n ? "-" : "";
  if (field === maxField) return fraction === 0n ? `${sign}inf` : "nan";
  if (field === 0n && fraction === 0n) return `${sign}0`;
  const value = {
    significand: field === 0n ? fraction : leadingBit + fraction,
    exponent: (field === 0n ? 1n : field) - maxField / 2n - fractionWidth,
    isLopsided: fraction === 0n && field > 1n,
  };
  return sign + formatMagnitude(value, width === 16n);
}

/** Integers are signed. Bits above the type's are ignored. */
export function formatElement(type: ElementType, bits: bigint): string {
  if (type in fractionWidths) return formatFloat(type as FloatType, bits);
  const value = BigInt.asIntN(8 * byteWidths[type], bits);
  return `${type === "i1" && value !== 0n ? 1 : value}`;
}
