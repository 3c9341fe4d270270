// Answers the requests of Server.cpp, which sends one at a time.
//
// A frame is a list of parts: JSON, and then any attachments. Each part, and
// each whole frame, comes after its size as a little-endian 64-bit integer.

const sizeBytes = 8;

const readSize = (bytes, at = 0) => Number(bytes.readBigUInt64LE(at));

function withSize(bytes) {
  const size = Buffer.alloc(sizeBytes);
  size.writeBigUInt64LE(BigInt(bytes.length));
  return Buffer.concat([size, bytes]);
}

function split(frame) {
  const parts = [];
  for (let at = sizeBytes; at < frame.length; ) {
    const start = at + sizeBytes;
    at = start + readSize(frame, at);
    parts.push(frame.subarray(start, at));
  }
  return parts;
}

/**
 * `answer` takes a request's `text` and `attachments`, and gives the reply's.
 * If it throws, the suite replaces this process. That exits when its input
 * ends, even during an answer, which is how the suite gives up on a hang.
 */
export function serveRequests(answer) {
  async function respond([json, ...given]) {
    const { text, attachments = [] } = await answer({
      text: json.toString(),
      attachments: given,
    }).catch((error) => ({ text: JSON.stringify({ lost: `${error}` }) }));
    const parts = [Buffer.from(text), ...attachments];
    process.stdout.write(withSize(Buffer.concat(parts.map(withSize))));
  }

  const chunks = [];
  let received = 0;
  process.stdin.on("data", (chunk) => {
    chunks.push(chunk);
    received += chunk.length;
    const size = readSize(Buffer.concat(chunks, sizeBytes));
    if (received < sizeBytes + size) return;
    received = 0;
    respond(split(Buffer.concat(chunks.splice(0))));
  });
  process.stdin.on("close", () => process.exit());
  process.stdout.on("error", () => process.exit());
}
