import { RESOURCES } from './catalogue.ts';
import { BUILTIN_FILE, type SourceText } from './model.ts';

const WRITE = ['create', 'update', 'delete'];

const READABLE = [
  'applications',
  'applicationsets',
  'certificates',
  'clusters',
  'repositories',
  'write-repositories',
  'projects',
  'accounts',
  'gpgkeys',
  'logs',
];

const ADMIN_ACTIONS = {
  applications: [
    'create',
    'update',
    'update/*',
    'delete',
    'delete/*',
    'sync',
    'rollback',
    'override',
    'action/*',
  ],
  applicationsets: ['get', ...WRITE],
  certificates: WRITE,
  clusters: WRITE,
  repositories: WRITE,
  'write-repositories': WRITE,
  projects: WRITE,
  accounts: ['update'],
  gpgkeys: ['create', 'delete'],
  exec: ['create'],
};

function grant(role: string, resource: string, action: string): string {
  const everything = RESOURCES.get(resource)?.form === 'application' ? '*/*' : '*';
  return `p, ${role}, ${resource}, ${action}, ${everything}, allow`;
}

/** The roles that every Argo CD has. */
export const BUILTIN_SOURCE: SourceText = {
  name: BUILTIN_FILE,
  text: [
    ...READABLE.map((resource) => grant('role:readonly', resource, 'get')),
    ...Object.entries(ADMIN_ACTIONS).flatMap(([resource, actions]) =>
      actions.map((action) => grant('role:admin', resource, action)),
    ),
    'g, role:admin, role:readonly',
    'g, admin, role:admin',
  ].join('\n'),
};
