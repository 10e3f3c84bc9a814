// Writes schemas/routes.schema.json from the schema that validates a routes file.
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { RoutesFile } from '../src/http/forward-auth/routes-schema.ts';

const file = new URL('../schemas/routes.schema.json', import.meta.url);
const style = { ...(await resolveConfig(file)), parser: 'json' };
writeFileSync(file, await format(JSON.stringify(RoutesFile, null, 2), style));
