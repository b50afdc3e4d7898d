import { LIMITS } from '../../contracts/limits.ts';
import { formatBytes } from '../../contracts/text/format.ts';
import { detectImageType } from '../../workspace/text/charset/decode.ts';

/** Claude counts one token for each patch of this many pixels square. Other providers count about as many or fewer. */
const PATCH_PIXELS = 28;
/** Claude scales an image down to at most this edge length and this many tokens. */
const MAX_SCALED_EDGE_PIXELS = 2576;
const MAX_IMAGE_TOKENS = 4784;

export type ImageInspection =
  | { mediaType: string; tokens: number }
  /** `problem` completes a sentence that starts with the image's name. */
  | { code: 'too_large' | 'unsupported'; problem: string };

/** Estimates the tokens of an image from its dimensions, or returns why a provider would reject it. */
export async function inspectImage(bytes: Uint8Array): Promise<ImageInspection> {
  const mediaType = detectImageType(bytes);
  const size = mediaType && (await readDimensions(bytes));
  if (!size) return { code: 'unsupported', problem: 'is not a readable PNG, JPEG, GIF or WebP image' };
  if (bytes.length > LIMITS.fileSentBytes) {
    const problem = `is ${formatBytes(bytes.length)}; the limit for one item is ${formatBytes(LIMITS.fileSentBytes)}`;
    return { code: 'too_large', problem };
  }
  const longEdge = Math.max(size.width, size.height);
  if (longEdge > LIMITS.imageEdgePixels) {
    const problem = `is ${size.width} by ${size.height} pixels; the limit for each side is ${LIMITS.imageEdgePixels}`;
    return { code: 'too_large', problem };
  }
  const countPatches = (pixels: number): number =>
    Math.ceil((pixels * Math.min(1, MAX_SCALED_EDGE_PIXELS / longEdge)) / PATCH_PIXELS);
  return { mediaType, tokens: Math.min(MAX_IMAGE_TOKENS, countPatches(size.width) * countPatches(size.height)) };
}

async function readDimensions(bytes: Uint8Array): Promise<{ width: number; height: number } | null> {
  const { imageSize } = await import('image-size');
  try {
    const size = imageSize(bytes);
    return size.width > 0 && size.height > 0 ? size : null;
  } catch {
    // The header is truncated or corrupt.
    return null;
  }
}
