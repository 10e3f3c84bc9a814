import { MAX_ROLE_DEPTH } from './chains.ts';
import type { Names } from './names.ts';

// How a name stands to the request. One name can stand in several ways; they sit above its traits.
export const SUBJECT = 1 << 8;
export const GROUP = 1 << 9;
export const DEFAULT_ROLE = 1 << 10;
/** The empty subject, whose global rules Argo CD applies to every request. */
export const EVERYONE = 1 << 11;
export const IDENTITY = SUBJECT | GROUP | DEFAULT_ROLE | EVERYONE;

export const NONE = -1;

/**
 * The part of the role graph that one caller can reach: its identities and every name they lead to, each in a
 * slot, with the edges kept backwards so that a matching rule can be traced to the identities that hold it.
 *
 * An engine has one, in flat arrays that it reuses for each caller, so that deciding allocates nothing.
 */
export class Reach {
  size = 0;
  /** The flags of every slot that a link added since `leaveProject` leads to. */
  flagsReachedByProject = 0;
  readonly nameAt: Int32Array;
  /** A slot's traits and standing. */
  readonly flagsAt: Int32Array;
  /** The edges into a slot form a list: its first link, then `nextLink` until NONE. */
  readonly firstLinkAt: Int32Array;
  readonly linkSource: Int32Array;
  readonly nextLink: Int32Array;
  readonly #linkTarget: Int32Array;
  #links = 0;
  /** Never cleared: an entry counts only if `nameAt` points back at it. */
  readonly #slotOf: Int32Array;
  readonly #names: Names;
  #followed = 0;
  #ownFollowed = 0;
  #ownSize = 0;
  #ownLinks = 0;

  constructor(names: Names, mostLinks: number) {
    const perName = (): Int32Array => new Int32Array(names.texts.length);
    const perLink = (): Int32Array => new Int32Array(mostLinks);
    this.#names = names;
    this.nameAt = perName();
    this.flagsAt = perName();
    this.firstLinkAt = perName();
    this.#slotOf = perName();
    this.linkSource = perLink();
    this.nextLink = perLink();
    this.#linkTarget = perLink();
  }

  slotOf(name: number): number {
    const slot = this.#slotOf[name]!;
    return slot < this.size && this.nameAt[slot] === name ? slot : NONE;
  }

  /** Starts over with a caller's identities, and follows the global edges from them. */
  build(defaultRole: string, subject: string, groups: readonly string[]): void {
    this.size = this.#links = this.#followed = 0;
    this.#addIdentity('', EVERYONE);
    if (defaultRole !== '') this.#addIdentity(defaultRole, DEFAULT_ROLE);
    this.#addIdentity(subject, SUBJECT);
    for (let index = 0; index < groups.length; index++) this.#addIdentity(groups[index]!, GROUP);
    this.followGlobalEdges(MAX_ROLE_DEPTH);
    this.#ownFollowed = this.#followed;
    this.#ownSize = this.size;
    this.#ownLinks = this.#links;
  }

  /** Adds an edge from a slot to a name, giving the name a slot if it has none. */
  link(source: number, name: number): void {
    const target = this.#add(name);
    const link = this.#links++;
    this.linkSource[link] = source;
    this.#linkTarget[link] = target;
    this.nextLink[link] = this.firstLinkAt[target]!;
    this.firstLinkAt[target] = link;
    this.flagsReachedByProject |= this.flagsAt[target]!;
  }

  /** The trace back holds each path to the depth limit, so following further is never wrong, only slower. */
  followGlobalEdges(mostLevels: number): void {
    for (let level = 0; level < mostLevels && this.#followed < this.size; level++) {
      for (const levelEnd = this.size; this.#followed < levelEnd; this.#followed++) {
        const edges = this.#names.globalEdgesFrom(this.nameAt[this.#followed]!);
        for (let index = 0; index < edges.length; index++) this.link(this.#followed, edges[index]!.role);
      }
    }
  }

  /** Forgets what was added since `build` or `restore`. */
  leaveProject(): void {
    while (this.#links > this.#ownLinks) {
      const link = --this.#links;
      this.firstLinkAt[this.#linkTarget[link]!] = this.nextLink[link]!;
    }
    this.size = this.#ownSize;
    this.#followed = this.#ownFollowed;
    this.flagsReachedByProject = 0;
  }

  save(): Int32Array {
    this.leaveProject();
    const saved = new Int32Array(2 + 3 * this.size + 2 * this.#links);
    let at = 0;
    saved[at++] = this.size;
    saved[at++] = this.#followed;
    for (let slot = 0; slot < this.size; slot++) {
      saved[at++] = this.nameAt[slot]!;
      saved[at++] = this.flagsAt[slot]!;
      saved[at++] = this.firstLinkAt[slot]!;
    }
    for (let link = 0; link < this.#links; link++) {
      saved[at++] = this.linkSource[link]!;
      saved[at++] = this.nextLink[link]!;
    }
    return saved;
  }

  restore(saved: Int32Array): void {
    const { nameAt, flagsAt, firstLinkAt, linkSource, nextLink } = this;
    const slotOf = this.#slotOf;
    const size = saved[0]!;
    let at = 2;
    for (let slot = 0; slot < size; slot++, at += 3) {
      const name = saved[at]!;
      slotOf[name] = slot;
      nameAt[slot] = name;
      flagsAt[slot] = saved[at + 1]!;
      firstLinkAt[slot] = saved[at + 2]!;
    }
    let links = 0;
    for (; at < saved.length; links++, at += 2) {
      linkSource[links] = saved[at]!;
      nextLink[links] = saved[at + 1]!;
    }
    this.size = this.#ownSize = size;
    this.#ownFollowed = saved[1]!;
    this.#links = this.#ownLinks = links;
  }

  #addIdentity(text: string, standing: number): void {
    const name = this.#names.find(text);
    if (name !== undefined) this.flagsAt[this.#add(name)]! |= standing;
  }

  #add(name: number): number {
    let slot = this.slotOf(name);
    if (slot === NONE) {
      slot = this.size++;
      this.#slotOf[name] = slot;
      this.nameAt[slot] = name;
      this.flagsAt[slot] = this.#names.traits[name]!;
      this.firstLinkAt[slot] = NONE;
    }
    return slot;
  }
}
