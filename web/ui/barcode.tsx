import type { ReactNode } from 'react';

const DIGIT_COUNT = 20;

/**
 * Draws a digest as bars, so that equal payloads are easy to recognize. Each hex digit sets the width of a bar and of
 * the gap after it.
 */
export function Barcode({ digest, className }: { digest: string; className: string }): ReactNode {
  let [x, path] = [0, ''];
  for (const digit of digest.slice(-DIGIT_COUNT)) {
    const value = Number.parseInt(digit, 16);
    const width = [1, 1, 2, 3][value & 3]!;
    path += `M${x} 0h${width}v1h-${width}z`;
    x += width + [1, 1, 2, 2][value >> 2]!;
  }
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${x} 1`}
      preserveAspectRatio="none"
      shapeRendering="crispEdges"
      className={`shrink-0 fill-current ${className}`}
    >
      <path d={path} />
    </svg>
  );
}
