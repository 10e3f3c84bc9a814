import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { useStore } from '../app/store.ts';
import { type ApiError, apiToken } from './http.ts';
import { poll } from './poll.ts';
import type { PolicyStatus } from './policy-status.ts';
import { api } from './routes.ts';

const PAUSE_MS = 1500;

export interface Live {
  /** The last that was heard, which outlasts a lost connection but not a refused token. */
  readonly policy?: PolicyStatus;
  readonly error?: ApiError;
}

/** Follows the policy in service. */
export function useLive(): Live {
  const token = useStore(apiToken);
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    let heard = '';
    return poll(PAUSE_MS, async (signal, isStopped) => {
      try {
        const policy = await api.policy({ signal });
        const text = JSON.stringify(policy);
        if (text !== heard) setLive({ policy });
        heard = text;
      } catch (thrown) {
        if (isStopped()) return;
        const error = thrown as ApiError;
        heard = '';
        setLive(({ policy }) => ({ error, policy: error.status === 401 ? undefined : policy }));
      }
    });
  }, [token]);
  return live;
}

export const PolicyContext = createContext<PolicyStatus>(undefined!);

/** Views are shown only once there is a policy. */
export const usePolicy = (): PolicyStatus => useContext(PolicyContext);
