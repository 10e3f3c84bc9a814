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

/** The text before the first `/`, or all of it. */
export function firstSegment(object: string): string {
  const slash = object.indexOf('/');
  return slash < 0 ? object : object.slice(0, slash);
}

/** The name of the AppProject that a request is about, if it is about one. */
export function projectNameOf(
  resource: string,
  object: string,
  segment = firstSegment(object),
): string | undefined {
  if (resource === 'projects') return object;
  return segment.length < object.length && isProjectScoped(resource) ? segment : undefined;
}

/** The project of a subject of the form `proj:PROJECT:ROLE`. */
export function projectOfToken(subject: string): string | undefined {
  if (!subject.startsWith('proj:')) return undefined;
  const parts = subject.split(':');
  return parts.length === 3 ? parts[1] : undefined;
}
