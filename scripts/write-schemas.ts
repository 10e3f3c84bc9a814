// Writes schemas/ from the schemas that validate users' files.
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { ExpectationsFile } from '../src/analysis/expectations/schema.ts';
import { RoutesFile } from '../src/http/forward-auth/routes-schema.ts';

for (const [name, schema] of Object.entries({ expectations: ExpectationsFile, routes: RoutesFile })) {
  const file = new URL(`../schemas/${name}.schema.json`, import.meta.url);
  const style = { ...(await resolveConfig(file)), parser: 'json' };
  writeFileSync(file, await format(JSON.stringify(schema, null, 2), style));
}
