/** One fault in a user's input. Callers branch on `code`, never on the wording. */
export interface Problem {
  readonly code: string;
  readonly message: string;
  /** How to mend it. */
  readonly fix: string;
  readonly file?: string;
  readonly line?: number;
}

export function formatProblem({ code, message, fix, file, line }: Problem): string {
  const place = file === undefined ? '' : line === undefined ? `${file}: ` : `${file}:${line}: `;
  return `${place}${message} ${fix} [${code}]`;
}

const MOST_PROBLEMS_IN_MESSAGE = 100;

/** Input that cannot be used: a policy, another user file or an option. Carries every problem found. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const lines = problems.slice(0, MOST_PROBLEMS_IN_MESSAGE).map(formatProblem);
    if (problems.length > lines.length) lines.push(`… and ${problems.length - lines.length} more.`);
    super(lines.join('\n'));
    this.problems = problems;
  }
}
