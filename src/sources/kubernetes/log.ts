/** The part of a logger that the cluster source uses. */
export type SourceLog = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;
