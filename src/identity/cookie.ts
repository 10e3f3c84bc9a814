const NAME = 'argocd.token';
const CHUNKED = /^(\d+):([^:]*)$/;

/**
 * The token in Argo CD's cookie, or '' when there is none. A long one is split: `argocd.token=3:…`,
 * `argocd.token-1=…`, `argocd.token-2=…`. What cannot be joined is returned as it is, and fails to verify.
 */
export function tokenInCookies(header: string): string {
  const cookies = argocdCookies(header);
  const first = cookies.get('') ?? '';
  if (!first.includes(':')) return first;
  const [, count, start] = CHUNKED.exec(first) ?? [];
  if (start === undefined) return first;
  let token = start;
  for (let index = 1; index < Number(count); index++) {
    const chunk = cookies.get(`-${index}`);
    if (chunk === undefined) return first;
    token += chunk;
  }
  return token;
}

/** By what follows `argocd.token` in the name. Of two with one name the last counts, as in Argo CD. */
function argocdCookies(header: string): Map<string, string> {
  const cookies = new Map<string, string>();
  for (const written of header.split(';')) {
    const pair = written.trim();
    const equals = pair.startsWith(NAME) ? pair.indexOf('=') : -1;
    if (equals < 0) continue;
    const value = pair.slice(equals + 1);
    const quoted = value.length > 1 && value.startsWith('"') && value.endsWith('"');
    cookies.set(pair.slice(NAME.length, equals), quoted ? value.slice(1, -1) : value);
  }
  return cookies;
}
