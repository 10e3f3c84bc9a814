import type { RouteModule } from '../service.ts';

export const PORTAL_ROUTES: readonly RouteModule[] = [];
