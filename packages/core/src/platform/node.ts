// `#platform` on Node. The `imports` of package.json give every other platform browser.ts.
import { createCipheriv, createHash } from 'node:crypto';
import { createRequire } from 'node:module';

/** AES-128 in counter mode. The key and the first counter are the halves of the text's SHA-256. */
export function keyedCipher(text: string): (block: Uint8Array) => Uint8Array {
  const hash = createHash('sha256').update(text).digest();
  const cipher = createCipheriv('aes-128-ctr', hash.subarray(0, 16), hash.subarray(16));
  return (block) => cipher.update(block);
}

/** ml-matrix, loaded on first use so that it does not slow the start of commands that never need it. */
export function loadMlMatrix() {
  return createRequire(import.meta.url)('ml-matrix') as typeof import('ml-matrix');
}
