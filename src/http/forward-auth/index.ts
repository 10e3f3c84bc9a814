import type { RouteModule } from '../service.ts';

export const FORWARD_AUTH_ROUTES: readonly RouteModule[] = [];
