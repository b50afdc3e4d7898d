import type { TrustRequest } from '../contracts/trust.ts';
import type { Digest } from '../contracts/waybill.ts';
import { computeDigest } from '../util/digest.ts';

/** Computes the digest that the user's trust in `request` is bound to. */
export function computeTrustDigest(request: TrustRequest): Digest {
  return computeDigest(JSON.stringify([request.what, request.detail, request.binding]));
}
