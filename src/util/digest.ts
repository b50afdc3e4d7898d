import { hash } from 'node:crypto';
import type { Digest } from '../contracts/waybill.ts';

export function computeDigest(data: Uint8Array | string): Digest {
  return `sha256:${hash('sha256', data, 'hex')}`;
}
