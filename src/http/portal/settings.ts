export interface PortalSettings {
  /** The namespace that Argo CD runs in, which its objects leave out: `argocd` unless set. */
  readonly argocdNamespace?: string;
  /** Where callers reach this service, with no final slash, for AuthZEN's metadata. */
  readonly publicUrl?: string;
}

declare module '../service.ts' {
  interface Service {
    readonly portal?: PortalSettings;
  }
}

/** Beside `LIMITS`, whose `batchRequests` bounds applications, objects, evaluations and pages. */
export const PORTAL_LIMITS = {
  operations: 1000,
  /** Applications times operations. Each cell can be a name in the answer. */
  operationCells: 500_000,
} as const;
