// Apart from the logger, so that the command line can list the choices without loading pino.

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export const DECISION_LOG_MODES = ['off', 'deny', 'all'] as const;

export interface LogSettings {
  readonly logLevel: (typeof LOG_LEVELS)[number];
  readonly decisionLog: (typeof DECISION_LOG_MODES)[number];
}
