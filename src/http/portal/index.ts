import type { RouteModule } from '../service.ts';
import { evaluationRoute } from './authzen/evaluation.ts';
import { evaluationsRoute } from './authzen/evaluations.ts';
import { metadataRoute } from './authzen/metadata.ts';
import { SEARCH_ROUTES } from './authzen/search.ts';
import { canIRoute } from './can-i.ts';
import { filterRoute } from './filter.ts';
import { operationsRoute } from './operations.ts';

export const PORTAL_ROUTES: readonly RouteModule[] = [
  operationsRoute,
  filterRoute,
  canIRoute,
  evaluationRoute,
  evaluationsRoute,
  ...SEARCH_ROUTES,
  metadataRoute,
];
