import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('vectors', import.meta.url));

export function readVectors(path: string) {
  return readFileSync(join(ROOT, path), 'utf8')
    .split('\n')
    .filter((line) => line !== '')
    .map((line) => JSON.parse(line));
}

export const scenarios = readdirSync(ROOT, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => {
    const folder = join(ROOT, name, 'policy');
    return {
      name,
      folder,
      sources: readdirSync(folder).map((file) => ({
        name: file,
        text: readFileSync(join(folder, file), 'utf8'),
      })),
      cases: readVectors(join(name, 'cases.jsonl')).map(({ argocd, strict, ...request }) => ({
        request,
        argocd,
        strict,
      })),
    };
  });
