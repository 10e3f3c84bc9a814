import { compileInSteps } from '../engine/compile.ts';
import type { EngineOptions } from '../engine/request.ts';
import { formatOf } from '../policy/format.ts';
import { mergePieces, requirePolicy } from '../policy/merge.ts';
import type { LoadOptions, SourceDocument, SourceText } from '../policy/model.ts';
import type { Piece } from '../policy/piece.ts';
import { contributes, readPiece } from '../policy/read.ts';
import type { Steps } from '../policy/steps.ts';
import { splitDocuments } from '../policy/yaml/positions.ts';
import type { PolicySource } from '../sources/source.ts';
import { revisionOf } from './revision.ts';
import { inSlices } from './slices.ts';
import type { Snapshot } from './snapshot.ts';

export interface SnapshotOptions {
  readonly sources: readonly PolicySource[];
  readonly load?: LoadOptions;
  readonly engine?: EngineOptions;
}

// One YAML document cannot be parsed in slices. Past these lengths it goes to a worker: while serving
// because of the pause, and before that only because of the memory that a dense one could take.
const LONGEST_DOCUMENT_WHILE_SERVING = 128 * 1024;
const LONGEST_DOCUMENT_AT_START = 2 * 1024 * 1024;

function hasDocumentOver(length: number, source: SourceDocument): source is SourceText {
  if (!('text' in source) || source.text.length <= length || formatOf(source) !== 'yaml') return false;
  for (const { text } of splitDocuments(source.text)) if (text.length > length) return true;
  return false;
}

/** Builds one snapshot after another, parsing only the documents that it has not seen. */
export class SnapshotBuilder {
  readonly #options: SnapshotOptions;
  readonly #loadOptions: LoadOptions;
  readonly #pieces = new WeakMap<SourceDocument, Piece>();
  #serving = false;

  constructor(options: SnapshotOptions) {
    this.#options = options;
    this.#loadOptions = { ...options.load, allowEmpty: true };
  }

  /** Rejects with an InputError. Only the first snapshot must find a policy: later, its absence is a deletion. */
  async build(documents: readonly SourceDocument[]): Promise<Snapshot> {
    const longest = this.#serving ? LONGEST_DOCUMENT_WHILE_SERVING : LONGEST_DOCUMENT_AT_START;
    for (const source of documents) {
      if (this.#pieces.has(source) || !hasDocumentOver(longest, source)) continue;
      const { readInWorker } = await import('./read-in-worker.ts');
      this.#pieces.set(source, await readInWorker({ source, options: this.#loadOptions }));
    }
    const snapshot = await inSlices(this.#assemble(documents));
    this.#serving = true;
    return snapshot;
  }

  *#assemble(all: readonly SourceDocument[]): Steps<Snapshot> {
    const loadOptions = this.#loadOptions;
    const pieces: Piece[] = [];
    const documents: SourceDocument[] = [];
    for (const document of all) {
      let piece = this.#pieces.get(document);
      if (piece === undefined) {
        piece = yield* readPiece(document, loadOptions);
        this.#pieces.set(document, piece);
        yield;
      }
      pieces.push(piece);
      if (contributes(piece) || piece.remarks.length > 0) documents.push(document);
    }
    if (!this.#serving) {
      requirePolicy(pieces, this.#options.sources.map(({ description }) => description).join(' or '));
    }
    const policy = yield* mergePieces(pieces, loadOptions);
    const revision = yield* revisionOf(policy);
    const engine = yield* compileInSteps(policy, this.#options.engine);
    return { revision, loadedAt: new Date(), engine, documents, loadOptions };
  }
}

/** Reads the sources once, for a command that answers and exits. Rejects with an InputError. */
export async function loadSnapshot(options: SnapshotOptions): Promise<Snapshot> {
  const documents = await Promise.all(options.sources.map((source) => source.read()));
  return new SnapshotBuilder(options).build(documents.flat());
}
