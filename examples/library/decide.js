// Decides in process, with no service. Run it from the repository's root: node examples/library/decide.js
import { readFileSync } from 'node:fs';
import { allowedOperations, compile, explain, loadPolicy } from 'rbacd';

const sources = ['argocd-rbac-cm.yaml', 'argocd-cm.yaml', 'projects.yaml', 'applications.yaml'].map(
  (name) => ({
    name,
    text: readFileSync(new URL(`../${name}`, import.meta.url), 'utf8'),
  }),
);
const engine = compile(loadPolicy(sources));
const user = { subject: 'dev@example.com', groups: ['payments-devs'] };

// Resolve a principal once, then ask it many things.
const caller = engine.caller(user);
for (const object of ['payments/api', 'payments/ledger']) {
  const { allowed, reason } = caller.decide('applications', 'delete', object);
  console.log(`delete ${object}: ${allowed ? 'yes' : 'no'} (${reason})`);
}

const request = { resource: 'applications', action: 'delete', object: 'payments/ledger' };
console.log(explain(engine, caller, request).summary);

for (const { object, allowed } of allowedOperations(engine, user, engine.policy.applications)) {
  console.log(`${object}: ${allowed.join(', ') || 'nothing'}`);
}
