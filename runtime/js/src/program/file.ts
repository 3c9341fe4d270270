// The container around a manifest, which docs/program-format.md lays out.

import { asBytes, type Bytes } from "../bytes.js";
import { invalid, withContext } from "../errors.js";
import { crc32 } from "./crc32.js";
import { decodeManifest } from "./manifest.js";
import type { Program } from "./program.js";
import { verify } from "./verify.js";

const magic = [0x89, 0x54, 0x49, 0x4c, 0x45, 0x0d, 0x0a, 0x1a];
const formatVersion = 2;
const headerBytes = 24;
const checksummedFrom = 16;
const maxManifestBytes = 64 << 20;
const maxCodeBytes = 1 << 30;

function checkSection(name: string, bytes: number, limit: number): void {
  if (bytes > limit)
    throw invalid(
      `the program's ${name} of ${bytes} bytes is above the limit of ${limit}`,
    );
}

/** Refuses a file that is damaged, of a newer version, or malformed. */
export function parseProgram(file: Bytes): Program {
  const bytes = asBytes(file);
  if (!magic.every((byte, i) => bytes[i] === byte))
    throw invalid("not a compiled Tile program");
  if (bytes.length < headerBytes)
    throw invalid("the program is truncated within its header");
  const header = new DataView(bytes.buffer, bytes.byteOffset, headerBytes);
  const version = header.getUint32(8, true);
  const checksum = header.getUint32(12, true);
  const manifestBytes = header.getUint32(16, true);
  const codeBytes = header.getUint32(20, true);
  if (version > formatVersion)
    throw invalid(
      `the program has format version ${version}, which is newer than this runtime's ${formatVersion}`,
    );
  if (version === 0)
    throw invalid("the program is damaged: there is no format version 0");

  checkSection("manifest", manifestBytes, maxManifestBytes);
  checkSection("code", codeBytes, maxCodeBytes);
  const codeStart = headerBytes + manifestBytes;
  const expected = codeStart + codeBytes;
  if (bytes.length !== expected) {
    const fault = bytes.length < expected ? "truncated" : "damaged";
    throw invalid(
      `the program is ${fault}: expected ${expected} bytes, got ${bytes.length}`,
    );
  }
  if (crc32(bytes.subarray(checksummedFrom)) !== checksum)
    throw invalid("the program is damaged: its checksum doesn't match");

  return withContext("the program is malformed", () => {
    const program = decodeManifest(
      bytes.subarray(headerBytes, codeStart),
      bytes.subarray(codeStart),
    );
    verify(program);
    return program;
  });
}
