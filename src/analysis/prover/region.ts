import type { Check } from '../../engine/request.ts';
import { ANY_TEXT } from '../../patterns/expression.ts';
import { hasPrefix, hasSuffix, type Shape } from '../../patterns/outline.ts';
import { MATCH_ANYTHING, Pattern } from '../../patterns/pattern.ts';

/** The requests whose three fields each match a pattern. A `Clause` is one. */
export interface Region {
  readonly resource: Pattern;
  readonly action: Pattern;
  readonly object: Pattern;
}

export const FIELDS = ['resource', 'action', 'object'] as const;

export const EVERY_REQUEST: Region = {
  resource: MATCH_ANYTHING,
  action: MATCH_ANYTHING,
  object: MATCH_ANYTHING,
};

export const escapeGlob = (text: string): string => text.replace(/[\\*?[\]{},]/g, '\\$&');

export const glob = (source: string): Pattern => new Pattern(source, 'glob');

export function contains(region: Region, { resource, action, object }: Check): boolean {
  return region.resource.matches(resource) && region.action.matches(action) && region.object.matches(object);
}

export const samePattern = (a: Pattern, b: Pattern): boolean => a.source === b.source && a.mode === b.mode;

/** False only when no request is in both. Quick: it looks at the patterns' literal ends alone. */
export function mayOverlap(a: Region, b: Region): boolean {
  return mayShare(a.resource, b.resource) && mayShare(a.action, b.action) && mayShare(a.object, b.object);
}

/** False only when no value matches both. */
export function mayShare(a: Pattern, b: Pattern): boolean {
  if (a.literal !== undefined) return b.matches(a.literal);
  if (b.literal !== undefined) return a.matches(b.literal);
  for (const one of a.shapes) for (const other of b.shapes) if (endsAgree(one, other)) return true;
  return false;
}

function endsAgree(a: Shape, b: Shape): boolean {
  if (!hasPrefix(a[0]!, b[0]!) && !hasPrefix(b[0]!, a[0]!)) return false;
  return hasSuffix(a.at(-1)!, b.at(-1)!) || hasSuffix(b.at(-1)!, a.at(-1)!);
}

/** True only when every request of `inner` is in `outer`. Quick, and blind to all but the plainest cases. */
export function surelyCovers(outer: Region, inner: Region): boolean {
  return FIELDS.every((field) => surelyIncludes(outer[field], inner[field]));
}

function surelyIncludes(outer: Pattern, inner: Pattern): boolean {
  if (inner.literal !== undefined) return outer.matches(inner.literal);
  if (samePattern(outer, inner)) return true;
  const prefix = prefixOf(outer);
  return prefix !== undefined && inner.shapes.every((shape) => hasPrefix(shape[0]!, prefix));
}

const prefixes = new WeakMap<Pattern, string | undefined>();

/** The text that a pattern asks values to start with, if it asks nothing else. */
function prefixOf(pattern: Pattern): string | undefined {
  if (!prefixes.has(pattern)) {
    const expression = pattern.expression();
    const parts = expression?.kind === 'sequence' ? expression.parts : [expression];
    const head = parts.filter((part, index) => index > 0 || part?.kind !== 'text');
    const isPrefix = head.length > 0 && head.every((part) => part === ANY_TEXT);
    prefixes.set(pattern, isPrefix ? pattern.shapes[0]![0] : undefined);
  }
  return prefixes.get(pattern);
}

const keys = new WeakMap<Region, string>();

/** The same text for regions that are written alike. */
export function keyOf(region: Region): string {
  let key = keys.get(region);
  if (key === undefined) {
    key = FIELDS.map((field) => region[field])
      .map(({ mode, source }) => `${mode[0]}${source.length}:${source}`)
      .join('');
    keys.set(region, key);
  }
  return key;
}
