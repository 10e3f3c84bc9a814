import type { SourcesAnswer } from '../../src/http/analysis/schemas.ts';
import type { Origin } from '../../src/policy/model.ts';

export type Source = SourcesAnswer['sources'][number];

/** The source that starts nearest above a place in the same file, which is the only one that can hold it. */
export function sourceAt(sources: readonly Source[], { file, line }: Origin): Source | undefined {
  return sources
    .filter(({ kind, origin }) => kind !== 'settings' && origin?.file === file && origin.line <= line)
    .sort((a, b) => b.origin!.line - a.origin!.line)[0];
}

/** Only a source of policy lines keeps the line numbers of its real file. */
export const firstLineOf = ({ kind, origin }: Source): number => (kind === 'lines' && origin?.line) || 1;
