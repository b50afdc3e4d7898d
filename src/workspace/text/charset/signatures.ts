interface FileSignature {
  name: string;
  /** One character for each byte. `?` matches any byte. */
  magic: string;
  /**
   * Plain text can start with the same bytes, so this signature applies only to a file that has already failed the text
   * check.
   */
  weak?: true;
  mediaType?: string;
}

const SIGNATURES: FileSignature[] = [
  { name: 'a PNG image', magic: '\x89PNG\r\n\x1a\n', mediaType: 'image/png' },
  { name: 'a JPEG image', magic: '\xff\xd8\xff', mediaType: 'image/jpeg' },
  { name: 'a GIF image', magic: 'GIF87a', weak: true, mediaType: 'image/gif' },
  { name: 'a GIF image', magic: 'GIF89a', weak: true, mediaType: 'image/gif' },
  { name: 'a WebP image', magic: 'RIFF????WEBPVP8', mediaType: 'image/webp' },
  { name: 'a TIFF image', magic: 'II*\0' },
  { name: 'a TIFF image', magic: 'MM\0*' },
  { name: 'a PDF document', magic: '%PDF-?.' },
  { name: 'an Office document', magic: '\xd0\xcf\x11\xe0' },
  { name: 'a ZIP archive', magic: 'PK\x03\x04' },
  { name: 'a ZIP archive', magic: 'PK\x05\x06' },
  { name: 'a gzip archive', magic: '\x1f\x8b' },
  { name: 'a bzip2 archive', magic: 'BZh?1AY&SY' },
  { name: 'an xz archive', magic: '\xfd7zXZ\0' },
  { name: 'a Zstandard archive', magic: '(\xb5/\xfd' },
  { name: 'a 7-Zip archive', magic: "7z\xbc\xaf'\x1c" },
  { name: 'a RAR archive', magic: 'Rar!\x1a\x07' },
  { name: 'an ELF program', magic: '\x7fELF' },
  { name: 'a Windows program', magic: 'MZ', weak: true },
  { name: 'a Mach-O program', magic: '\xcf\xfa\xed\xfe' },
  { name: 'a Java class or Mach-O program', magic: '\xca\xfe\xba\xbe' },
  { name: 'a WebAssembly module', magic: '\0asm' },
  { name: 'an SQLite database', magic: 'SQLite format 3\0' },
  { name: 'a font', magic: 'wOF', weak: true },
  { name: 'a sound or video file', magic: 'RIFF', weak: true },
  { name: 'a sound or video file', magic: 'OggS\0' },
  { name: 'a sound or video file', magic: 'ID3', weak: true },
  { name: 'a media file', magic: '\0\0??ftyp' },
];

const FIRST_BYTES = new Set<number | undefined>(SIGNATURES.map(({ magic }) => magic.charCodeAt(0)));

export function findFileSignature(bytes: Uint8Array): FileSignature | undefined {
  if (!FIRST_BYTES.has(bytes[0])) return undefined;
  return SIGNATURES.find(({ magic }) => startsWithMagic(bytes, magic));
}

export function startsWithMagic(bytes: Uint8Array, magic: string): boolean {
  for (let offset = 0; offset < magic.length; offset++) {
    if (bytes[offset] !== magic.charCodeAt(offset) && magic[offset] !== '?') return false;
  }
  return bytes.length >= magic.length;
}
