import { unescape } from 'node:querystring';
import type { LineRange } from '../../contracts/waybill.ts';

/** What the URI of an editor's resource names. */
export interface ResourceAddress {
  /** The path of a local file: absolute, or relative to the session's directory. Null for any other resource. */
  path: string | null;
  /** The last path segment. */
  name: string;
  lines: LineRange | null;
  /** Every path that the URI may mean. Editors differ in scheme, and some do not percent-encode. */
  possiblePaths: string[];
}

/** A scheme has at least two characters, which distinguishes it from a Windows drive. */
const URI_PARTS = /^(?:([a-z][a-z\d+.-]+):(?:\/\/([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const LINE_FRAGMENT = /^L?(\d{1,9})(?:[:-]L?(\d{1,9}))?$/;

export function parseResourceUri(uri: string): ResourceAddress {
  const [, scheme = 'file', host = '', rawPath = '', query = '', fragment = ''] = URI_PARTS.exec(uri)!;
  const decodedPath = unescape(rawPath).replace(/^\/(?=[a-z]:[/\\])/i, '');
  const queryPath = new URLSearchParams(query).get('path');
  const isFile = scheme.toLowerCase() === 'file';
  // `file://src/a.ts` is a relative path, although its first segment has the position of a host.
  const hostPath = host + decodedPath;
  const filePath = host === '' || host === 'localhost' ? decodedPath : hostPath;
  const path = (isFile ? filePath : scheme === 'zed' && queryPath) || null;
  const [, firstLine, lastLine = firstLine] = LINE_FRAGMENT.exec(fragment) ?? [];
  const [from, to] = [Number(firstLine), Number(lastLine)];
  const unparsedPath = uri.replace(/^[a-z][a-z\d+.-]+:(?:\/\/)?/i, '');
  const readings = [decodedPath, hostPath, queryPath, rawPath, unparsedPath, unparsedPath.replace(/#[^#]*$/, '')];
  return {
    path,
    name: (queryPath ?? hostPath).split(/[/\\]/).findLast(Boolean) ?? 'attachment',
    lines: from >= 1 && to >= from ? [from, to] : null,
    possiblePaths: [
      ...new Set(readings.flatMap((reading) => (reading ? [reading, reading.replace(/(?::\d+(?:-\d+)?)+$/, '')] : []))),
    ].filter((reading) => reading !== '' && !reading.includes('\0')),
  };
}
