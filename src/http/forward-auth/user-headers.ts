import type { FastifyReply } from 'fastify';
import type { Caller } from '../../engine/request.ts';

export const SUBJECT_HEADER = 'x-rbacd-subject';
export const GROUPS_HEADER = 'x-rbacd-groups';

/** All but visible ASCII, and the four characters that mean something in a list or an escape: " % , \ */
const UNSAFE = /[^!#$&-+\--[\]-~]/gu;

/** A name for a header. Percent-decoding restores it, and no two names give the same text. */
export function encodeName(name: string): string {
  return name.replace(UNSAFE, (character) =>
    // Half of a surrogate pair has no UTF-8 form.
    /\p{Cs}/u.test(character) ? `%u${character.charCodeAt(0).toString(16)}` : encodeURIComponent(character),
  );
}

/** By a caller's own list of groups, which the engine keeps for as long as it keeps the caller. */
const encoded = new WeakMap<readonly string[], string>();

function encodeGroups(groups: readonly string[]): string {
  let header = encoded.get(groups);
  if (header === undefined) {
    header = groups.filter(Boolean).map(encodeName).join();
    encoded.set(groups, header);
  }
  return header;
}

/** Both headers are sent even when empty, so that a proxy always replaces a client's own. */
export function sendUser(reply: FastifyReply, { subject, groups }: Pick<Caller, 'subject' | 'groups'>): void {
  void reply.header(SUBJECT_HEADER, encodeName(subject)).header(GROUPS_HEADER, encodeGroups(groups)).send();
}
