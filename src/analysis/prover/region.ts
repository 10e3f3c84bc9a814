import type { Check } from '../../engine/request.ts';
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
