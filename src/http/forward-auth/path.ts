import { LIMITS } from '../limits.ts';

/** A path that every server splits and decodes in the same way. */
export interface RequestPath {
  /** As they were sent. */
  readonly written: readonly string[];
  /** Decoded. None is empty or holds a slash. */
  readonly segments: readonly string[];
  readonly trailingSlash: boolean;
}

/** Visible ASCII. `;` starts a parameter for some servers, `\` is a slash for others, and `#` ends the path. */
const PATH_CHARACTERS = /^\/[!"$-:<-[\]-~]*$/;
/** What a server that decodes early, twice or loosely would take for syntax, cut off or trim. */
const AMBIGUOUS_TEXT = /[/\\%;?#\p{Cc}]|^\s|\s$|^\.{1,2}$/u;

/** The path of a request target, or undefined if a proxy and its upstream could read it differently. */
export function parsePath(target: string): RequestPath | undefined {
  const query = target.indexOf('?');
  const path = query < 0 ? target : target.slice(0, query);
  // No target has a space, but two headers that were joined do.
  if (path.length > LIMITS.nameLength || !PATH_CHARACTERS.test(path) || target.includes(' '))
    return undefined;
  const written: string[] = [];
  for (let start = 1; start < path.length;) {
    const slash = path.indexOf('/', start);
    const end = slash < 0 ? path.length : slash;
    const segment = path.slice(start, end);
    if (segment === '' || segment === '.' || segment === '..') return undefined;
    written.push(segment);
    start = end + 1;
  }
  const segments = path.includes('%') ? decodeAll(written) : written;
  return segments && { written, segments, trailingSlash: path.endsWith('/') };
}

function decodeAll(written: readonly string[]): string[] | undefined {
  try {
    const segments = written.map(decodeURIComponent);
    return segments.some(isAmbiguous) ? undefined : segments;
  } catch {
    return undefined;
  }
}

/** Normalising turns such characters as the full-width slash and full stop into the plain ones. */
export function isAmbiguous(segment: string): boolean {
  return AMBIGUOUS_TEXT.test(segment.normalize('NFKC'));
}
