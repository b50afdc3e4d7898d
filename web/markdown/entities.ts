const CHARACTER_REFERENCE = /&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});/gi;

const decodedReferences = new Map<string, string>();

/** Decodes the HTML character references in `text`. Only the references are given to the HTML parser. */
export function decodeCharacterReferences(text: string): string {
  return text.replaceAll(CHARACTER_REFERENCE, (reference) => {
    if (!decodedReferences.has(reference)) {
      // In an attribute value, the parser does not decode a known prefix of an unknown name, as in `&notaname;`.
      const { body } = new DOMParser().parseFromString(`<body title="${reference}">`, 'text/html');
      decodedReferences.set(reference, body.title);
    }
    return decodedReferences.get(reference)!;
  });
}
