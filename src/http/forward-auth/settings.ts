import type { IdentitySource, ProxyName } from './header-families.ts';
import type { RouteTable } from './route-table.ts';

export interface ForwardAuth {
  readonly proxy: ProxyName;
  /** `table` is replaced whole when the routes file changes. */
  readonly routes: { readonly table: RouteTable };
  /** Set it only when callers are authenticated. */
  readonly identitySource?: IdentitySource;
}
