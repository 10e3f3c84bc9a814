// node-casbin on the same rules: its answers to as many requests as it gets through in the time given.
import { readFileSync } from 'node:fs';
import { newEnforcer, newModelFromString } from 'casbin';

const { policyFile, requestsFile, millis } = JSON.parse(process.argv[2]);
const { grants, memberships } = JSON.parse(readFileSync(policyFile, 'utf8'));
const requests = JSON.parse(readFileSync(requestsFile, 'utf8'));

// The role lookup is the dearest test, so it comes last.
const enforcer = await newEnforcer(
  newModelFromString(`
[request_definition]
r = sub, res, act, obj
[policy_definition]
p = sub, res, act, obj, eft
[role_definition]
g = _, _
[policy_effect]
e = some(where (p.eft == allow)) && !some(where (p.eft == deny))
[matchers]
m = matches(r.obj, p.obj) && matches(r.act, p.act) && matches(r.res, p.res) && g(r.sub, p.sub)
`),
);
const regexes = new Map(grants.flatMap((grant) => grant.slice(1, 4)).map((text) => [text, new RegExp(text)]));
await enforcer.addFunction('matches', (value, pattern) => regexes.get(pattern).test(value));
// addPolicies would search the whole policy for a duplicate of each rule.
enforcer.getModel().model.get('p').get('p').policy = grants;
enforcer.getModel().model.get('g').get('g').policy = memberships;
await enforcer.buildRoleLinks();

const answers = [];
const start = performance.now();
for (const { subject, resource, action, object } of requests) {
  answers.push(enforcer.enforceSync(subject, resource, action, object));
  if (performance.now() - start > millis && new Set(answers).size > 1) break;
}
console.log(JSON.stringify({ answers, nanos: ((performance.now() - start) * 1e6) / answers.length }));
