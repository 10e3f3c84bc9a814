import { once } from 'node:events';
import { deserialize } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { emptyPiece, type Piece } from '../policy/piece.ts';
import type { Steps } from '../policy/steps.ts';
import { errorCode } from '../sources/read-text.ts';
import type { PackedPiece, PieceJob } from './piece-worker.ts';
import { inSlices } from './slices.ts';

const WORKER_FILE = new URL('../../dist/runtime/piece-worker.js', import.meta.url);
const WORKER_HEAP_MB = 256;

function* unpack(piece: Piece, { isPolicy, parts }: PackedPiece): Steps<void> {
  piece.isPolicy = isPolicy;
  for (const { list, bytes } of parts) {
    (piece[list] as unknown[]).push(...(deserialize(bytes) as unknown[]));
    yield;
  }
}

/** Reads a source on another thread, whose memory limit turns a monstrous document into a plain refusal. */
export async function readInWorker(job: PieceJob): Promise<Piece> {
  const piece = emptyPiece(job.source.name);
  const worker = new Worker(WORKER_FILE, {
    workerData: job,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MB, maxYoungGenerationSizeMb: 12 },
  });
  try {
    const [packed] = (await once(worker, 'message')) as [PackedPiece];
    await worker.terminate();
    await inSlices(unpack(piece, packed));
  } catch (error) {
    if (errorCode(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    piece.problems.push({
      code: 'document-too-large',
      message: `One YAML or JSON document needs more than ${WORKER_HEAP_MB} MiB of memory to read.`,
      fix: 'Split it into several documents or files.',
      file: piece.name,
    });
  }
  return piece;
}
