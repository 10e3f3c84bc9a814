import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A folder's files, as `loadPolicy` takes them. */
export const readSources = (folder) =>
  readdirSync(folder).map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));
