import { Option, type Command } from 'commander';
import {
  IDENTITY_HEADERS,
  PROXIES,
  type IdentitySource,
  type ProxyName,
} from '../../../http/forward-auth/header-families.ts';

export interface ForwardAuthFlags {
  readonly proxy?: ProxyName;
  readonly routes?: string;
  readonly trustIdentityHeaders?: IdentitySource;
}

export function addForwardAuthFlags(command: Command): void {
  command
    .optionsGroup('Forward-auth:')
    .addOption(new Option('--proxy <name>', 'whose headers name the request').choices(Object.keys(PROXIES)))
    .option('--routes <file>', 'the checks for each method and path')
    .addOption(
      new Option(
        '--trust-identity-headers <source>',
        'take the user from these headers of an authenticated proxy',
      ).choices(Object.keys(IDENTITY_HEADERS)),
    );
}
