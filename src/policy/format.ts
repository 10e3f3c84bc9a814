import type { SourceText } from './model.ts';
import { isRbacSetting, isServerSetting } from './settings.ts';

export type Format = 'csv' | 'yaml' | 'setting';

export function baseName(name: string): string {
  return name.slice(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
}

/** How a file of this name is read, if the name says. JSON is read as YAML, which keeps its lines. */
export function formatOfName(name: string): Format | undefined {
  if (/\.csv$/i.test(name)) return 'csv';
  if (/\.(?:ya?ml|json)$/i.test(name)) return 'yaml';
  const key = baseName(name);
  return isRbacSetting(key) || isServerSetting(key) ? 'setting' : undefined;
}

/** Where the name does not say, as with /dev/stdin, the first line that is not a comment does. */
export function formatOf({ name, text }: SourceText): Format {
  const named = formatOfName(name);
  if (named !== undefined) return named;
  const first = /^[ \t]*([^#\s].{0,200})/m.exec(text)?.[1] ?? '';
  return /^(?:---|[{[%]|["']?[\w.-]+["']?:(?:\s|$))/.test(first) ? 'yaml' : 'csv';
}
