import { Option, type Command } from 'commander';
import type { Semantics } from '../engine/request.ts';
import type { PolicyStore } from '../runtime/store.ts';
import { usageError } from './exit.ts';
import { collect } from './flag-values.ts';

/** Where the policy is and how to read it: the same for every command. */
export interface SourceFlags {
  readonly policy?: readonly string[];
  readonly configmap?: string;
  readonly semantics: Semantics;
  readonly directGroupGrants?: boolean;
}

/** Declare the command's arguments first: without any, one `--policy` can take several paths. */
export function addSourceFlags(command: Command): void {
  const path = command.registeredArguments.length === 0 ? '<path...>' : '<path>';
  command
    .optionsGroup('Policy:')
    .option(`--policy ${path}`, 'a policy file or folder; repeatable', collect)
    .option('--configmap <name>', 'the RBAC ConfigMap, if it is not argocd-rbac-cm')
    .addOption(
      new Option('--semantics <name>', "argocd gives Argo CD's own answers; strict also closes its holes")
        .choices(['strict', 'argocd'])
        .default('strict'),
    )
    .option('--direct-group-grants', 'let a group use its own rules without a g line')
    .optionsGroup('Options:');
}

/** A store on the sources that the flags name. It has not been started. */
export async function storeFor(flags: SourceFlags): Promise<PolicyStore> {
  if (!flags.policy?.length) throw usageError('No policy was given.', 'Name a file or folder with --policy.');
  const [{ PolicyStore }, { fileSource }] = await Promise.all([
    import('../runtime/store.ts'),
    import('../sources/files.ts'),
  ]);
  return new PolicyStore({
    sources: [fileSource(flags.policy)],
    load: { configMapName: flags.configmap },
    engine: { semantics: flags.semantics, directGroupGrants: flags.directGroupGrants },
  });
}
