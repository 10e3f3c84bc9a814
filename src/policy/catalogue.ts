/** How a resource's objects are written. */
export type ObjectForm =
  | 'application' // project/name or project/namespace/name
  | 'url' // URL or project/URL
  | 'name';

export interface ResourceKind {
  readonly form: ObjectForm;
  readonly actions: readonly string[];
}

const CRUD = ['get', 'create', 'update', 'delete'];

/** The resources and plain actions that Argo CD checks. */
export const RESOURCES: ReadonlyMap<string, ResourceKind> = new Map<string, ResourceKind>([
  ['applications', { form: 'application', actions: [...CRUD, 'sync', 'rollback', 'override'] }],
  ['applicationsets', { form: 'application', actions: CRUD }],
  ['logs', { form: 'application', actions: ['get'] }],
  ['exec', { form: 'application', actions: ['create'] }],
  ['clusters', { form: 'url', actions: CRUD }],
  ['repositories', { form: 'url', actions: CRUD }],
  ['write-repositories', { form: 'url', actions: CRUD }],
  ['projects', { form: 'name', actions: CRUD }],
  ['certificates', { form: 'name', actions: CRUD }],
  ['accounts', { form: 'name', actions: ['get', 'update'] }],
  ['gpgkeys', { form: 'name', actions: ['get', 'create', 'delete'] }],
  ['extensions', { form: 'name', actions: ['invoke'] }],
]);

/** Whether the text before an object's first `/` names the AppProject whose rules join in. */
export function isProjectScoped(resource: string): boolean {
  switch (resource) {
    case 'applications':
    case 'applicationsets':
    case 'logs':
    case 'exec':
    case 'clusters':
    case 'repositories':
      return true;
    default:
      return false;
  }
}

/** How much of an object, given its length and its first `/`, names the request's AppProject. -1 if none does. */
export function projectNameLength(resource: string, length: number, slash: number): number {
  return isProjectScoped(resource) ? slash : resource === 'projects' ? length : -1;
}

/** The name of the AppProject that a request is about, if it is about one. */
export function projectNameOf(resource: string, object: string): string | undefined {
  const length = projectNameLength(resource, object.length, object.indexOf('/'));
  return length < 0 ? undefined : object.slice(0, length);
}

/** The project of a subject of the form `proj:PROJECT:ROLE`. */
export function projectOfToken(subject: string): string | undefined {
  if (!subject.startsWith('proj:')) return undefined;
  const parts = subject.split(':');
  return parts.length === 3 ? parts[1] : undefined;
}

const cellOf = (word: string): number => (word.length * 31 + word.charCodeAt(0)) & 0xff;
const WORDS = Array.from({ length: 0x100 }, () => '');
for (const [resource, { actions }] of RESOURCES)
  for (const word of [resource, ...actions]) WORDS[cellOf(word)] = word;

/** The catalogue's own copy of a resource or action. V8 compares two such copies by address alone. */
export function sharedWord(word: string): string {
  const known = word === '' ? '' : WORDS[cellOf(word)]!;
  return known === word ? known : word;
}
