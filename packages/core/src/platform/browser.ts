// What node.ts exports, without Node.
import { ctr } from '@noble/ciphers/aes.js';
import { bytesToNumberBE, numberToBytesBE } from '@noble/ciphers/utils.js';
import { sha256 } from '@noble/hashes/sha2.js';
import * as mlMatrix from 'ml-matrix';

/** Gives the same bytes as Node's, for blocks whose length is a multiple of 16. */
export function keyedCipher(text: string): (block: Uint8Array) => Uint8Array {
  // UTF-8 by the language alone, as some sandboxes and worklets have no TextEncoder.
  const hash = sha256(Uint8Array.from(unescape(encodeURIComponent(text)), (byte) => byte.charCodeAt(0)));
  let counter = bytesToNumberBE(hash.subarray(16));
  return (block) => {
    const cipher = ctr(hash.slice(0, 16), numberToBytesBE(counter, 16));
    counter = BigInt.asUintN(128, counter + BigInt(block.length / 16));
    return cipher.encrypt(block);
  };
}

export const loadMlMatrix = () => mlMatrix;
