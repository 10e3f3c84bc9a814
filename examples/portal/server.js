// A developer portal's back end. It passes each user's token to rbacd, and holds no rule of its own.
import { createServer } from 'node:http';
import { createClient, RbacdError } from 'rbacd/client';

const { RBACD_URL = 'http://localhost:8080', RBACD_API_TOKEN, PORT = '3000' } = process.env;
const rbacd = createClient({ url: RBACD_URL, apiToken: RBACD_API_TOKEN, timeoutMs: 2000 });

// A real portal reads these from its catalogue. Never take an application's project from the browser.
const CATALOGUE = [
  { project: 'payments', name: 'api' },
  { project: 'payments', name: 'ledger' },
  { project: 'storefront', name: 'web' },
  { project: 'storefront', name: 'search' },
];

const BUTTONS = [
  'sync',
  'logs',
  'exec',
  'delete',
  { id: 'restart', operation: 'run-action', group: 'apps', kind: 'Deployment', action: 'restart' },
];

/** One call gives the whole page: the applications to show, and the buttons to enable on each. */
async function listApplications(token) {
  const { reason, results } = await rbacd.operations({
    token,
    applications: CATALOGUE,
    operations: ['view', ...BUTTONS],
  });
  if (reason) return refusedUser(reason);
  const rows = results.flatMap(({ allowed }, index) =>
    allowed.includes('view') ? [{ ...CATALOGUE[index], buttons: allowed.filter((id) => id !== 'view') }] : [],
  );
  return [200, rows];
}

/** A disabled button protects nothing, so the handler asks again. */
async function syncApplication(token, name) {
  const application = CATALOGUE.find((entry) => entry.name === name);
  if (!application) return [403, { error: 'forbidden' }];
  const { reason, results } = await rbacd.operations({
    token,
    applications: [application],
    operations: ['sync'],
  });
  if (reason) return refusedUser(reason);
  if (!results[0].allowed.includes('sync')) return [403, { error: 'forbidden' }];
  // This is where a portal would call Argo CD with its own account.
  return [200, { maySync: results[0].object }];
}

/** Each entry asks for itself. The client sends the three checks as one batch. */
async function listMenu(token) {
  const entries = ['clusters', 'repositories', 'projects'];
  const allowed = await Promise.all(
    entries.map((resource) => rbacd.can({ token, resource, action: 'get', object: '*' })),
  );
  return [200, entries.filter((_, index) => allowed[index])];
}

function refusedUser(reason) {
  return [reason === 'keys-unavailable' ? 503 : 401, { error: reason }];
}

function route({ method, url, headers }) {
  const token = /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  const [, name] = /^\/applications\/([\w.-]+)\/sync$/.exec(url) ?? [];
  if (method === 'GET' && url === '/applications') return listApplications(token);
  if (method === 'GET' && url === '/menu') return listMenu(token);
  if (method === 'POST' && name) return syncApplication(token, name);
  return [404, { error: 'not-found' }];
}

const server = createServer(async (request, response) => {
  let status, body;
  try {
    [status, body] = await route(request);
  } catch (error) {
    // No answer is not a yes.
    console.error(error.message);
    [status, body] =
      error instanceof RbacdError ? [503, { error: error.code }] : [500, { error: 'internal' }];
  }
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});

server.listen(Number(PORT), '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
