import type { RouteModule } from '../service.ts';
import { forwardAuthRoute } from './route.ts';

export const FORWARD_AUTH_ROUTES: readonly RouteModule[] = [forwardAuthRoute];
