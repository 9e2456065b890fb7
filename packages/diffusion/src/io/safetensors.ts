// The safetensors layout: the header's length in 8 bytes, a JSON header, then the tensors' bytes, all little-endian.
import { z } from 'zod';

export interface TensorFile {
  metadata: Record<string, string>;
  tensors: Record<string, { shape: number[]; values: Float32Array }>;
}

const entry = z.object({
  dtype: z.literal('F32'),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int(), z.int()]),
});
const header = z.object({ __metadata__: z.record(z.string(), z.string()) }).catchall(entry);

export function encodeTensors({ metadata, tensors }: TensorFile): Buffer {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape, values }]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += values.byteLength)] },
  ]);
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  // Spaces pad the header so that the tensors are aligned.
  const start = Buffer.alloc(8 + 8 * Math.ceil(json.length / 8), ' ');
  start.writeBigUInt64LE(BigInt(start.length - 8));
  json.copy(start, 8);
  const bodies = Object.values(tensors).map(
    ({ values }) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  );
  return Buffer.concat([start, ...bodies]);
}

/** Reads a file of float32 tensors with metadata. Throws on anything else. */
export function decodeTensors(bytes: Buffer): TensorFile {
  const start = 8 + Number(bytes.readBigUInt64LE());
  const { __metadata__: metadata, ...entries } = header.parse(JSON.parse(bytes.toString('utf8', 8, start)));
  const tensors = Object.entries(entries).map(([name, { shape, data_offsets: offsets }]) => {
    const copy = new Uint8Array(bytes.subarray(start + offsets[0], start + offsets[1]));
    return [name, { shape, values: new Float32Array(copy.buffer) }] as const;
  });
  return { metadata, tensors: Object.fromEntries(tensors) };
}
