import type { Origin, Policy } from '../../policy/model.ts';
import type { SettingChange } from './result.ts';

export const KEYS = {
  defaultRole: 'policy.default',
  matchMode: 'policy.matchMode',
  scopes: 'scopes',
  anonymous: 'users.anonymous.enabled',
  rollback: 'server.rbac.rollback.enforce.enable',
  noInheritance: 'server.rbac.disableApplicationFineGrainedRBACInheritance',
  account: (name: string): string => (name === 'admin' ? 'admin.enabled' : `accounts.${name}.enabled`),
  project: (name: string): string => `AppProject ${name}`,
} as const;

interface State {
  readonly value: string;
  readonly place: Origin | undefined;
}

/** What each setting comes to, so that writing out a default is no change. */
function statesOf({ settings, writtenSettings, projects }: Policy): Map<string, State> {
  const states = new Map<string, State>();
  const put = (
    key: string,
    value: string | boolean,
    at: Origin | undefined = writtenSettings.get(key),
  ): void => void states.set(key, { value: String(value), place: at && { file: at.file, line: at.line } });
  if (settings.defaultRole !== '') put(KEYS.defaultRole, settings.defaultRole);
  put(KEYS.matchMode, settings.matchMode);
  put(KEYS.scopes, JSON.stringify([...new Set(settings.scopes)].sort()));
  put(KEYS.anonymous, settings.anonymousEnabled);
  put(KEYS.rollback, settings.rollbackEnforced);
  put(KEYS.noInheritance, !settings.fineGrainedInheritance);
  put('application.sync.requireOverridePrivilegeForRevisionSync', settings.revisionSyncNeedsOverride);
  put('exec.enabled', settings.execEnabled);
  for (const [name, { enabled, capabilities }] of settings.accounts) {
    const key = KEYS.account(name);
    put(key, enabled, writtenSettings.get(key) ?? writtenSettings.get(`accounts.${name}`));
    put(`accounts.${name}`, capabilities.toSorted().join(', '));
  }
  for (const project of projects.values()) {
    const [problem] = project.problems;
    const at = { file: problem?.file ?? project.file, line: problem?.line ?? project.line };
    put(KEYS.project(project.name), problem ? 'broken' : 'present', at);
  }
  return states;
}

export function settingChanges(oldPolicy: Policy, newPolicy: Policy): SettingChange[] {
  const [before, after] = [statesOf(oldPolicy), statesOf(newPolicy)];
  const changes: SettingChange[] = [];
  for (const key of new Set([...after.keys(), ...before.keys()])) {
    const [old, next] = [before.get(key), after.get(key)];
    if (old?.value === next?.value) continue;
    changes.push({
      key,
      old: old?.value ?? null,
      new: next?.value ?? null,
      ...(old?.place && { oldPlace: old.place }),
      ...(next?.place && { newPlace: next.place }),
    });
  }
  return changes;
}
