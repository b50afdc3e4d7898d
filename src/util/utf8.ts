/**
 * Decodes a stored body. Bodies are UTF-8 regardless of their file's charset, and a leading U+FEFF is preserved as
 * content.
 */
export function decodeUtf8(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('utf8');
}
