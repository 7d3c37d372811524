import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { serveUi } from '../../infra/ui/server.js';
import { commandLine, connected } from '../cli/run.js';
import { eventually, startStack } from '../support/local.js';

async function call(url, { body, ...headers } = {}) {
  const options =
    body === undefined
      ? { headers }
      : { method: 'POST', headers: { origin: new URL(url).origin, ...headers } };
  const [response] = await once(request(url, options).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function start() {
  const { admin } = await startStack();
  await admin.putDestination({
    id: 'ops',
    service: 'generic',
    url: 'http://127.0.0.1:1/s3cret',
    headers: { 'X-Key': 's3cret' },
  });
  const { url, stop } = await serveUi(admin, 0);
  onTestFinished(stop);
  return { admin, url, ...Object.fromEntries(['origin', 'port'].map((name) => [name, new URL(url)[name]])) };
}

it('does nothing without the token, or for another host or origin', async () => {
  const { admin, url, origin, port } = await start();
  expect(origin).toBe(`http://127.0.0.1:${port}`);
  const body = '{"id": "ops"}';
  for (const [address, options, status] of [
    [`${origin}/`, {}, 401],
    [`${origin}/app.js`, {}, 401],
    [`${url.slice(0, -2)}/disable`, { body }, 401],
    [url, { host: `other.example:${port}` }, 403],
    [url, { origin: 'http://other.example' }, 403],
    [`${url}disable`, { body, origin: 'http://other.example' }, 403],
    [`${url}disable`, { body, origin: 'null' }, 403],
    [`${url}disable`, { body, host: `other.example:${port}`, origin: `http://other.example:${port}` }, 403],
    [`${url}disable`, {}, 404],
    [`${url}constructor`, { body }, 404],
    [`${url}NOTICES.txt`, {}, 404],
    [`${url}disable`, { body: '{' }, 400],
    [`${url}disable`, { body: '{"id": 1}' }, 400],
    [`${url}disable`, { body: body.padEnd(20_000) }, 413],
    [`${url}disable`, { body: '{"id": "opps"}' }, 404],
  ])
    expect([address, options, (await call(address, options)).status]).toEqual([address, options, status]);
  expect((await admin.health('ops')).status).toBe('healthy');
  expect((await call(`${url}disable`, { body })).status).toBe(200);
  expect((await admin.health('ops')).status).toBe('disabled');
});

it('has a strict policy, and gives no secret', async () => {
  const { url } = await start();
  const { status, headers } = await call(url);
  expect([status, headers['referrer-policy']]).toEqual([200, 'no-referrer']);
  expect(headers['content-security-policy']).toMatch(
    /^default-src 'none'(?!.*unsafe).*frame-ancestors 'none'/,
  );
  for (const [name, body] of [
    ['status', '{}'],
    ['destination', '{"id": "ops"}'],
    ['test', '{"id": "ops"}'],
  ]) {
    const answer = await call(url + name, { body });
    expect([answer.status, answer.body.includes('s3cret')]).toEqual([200, false]);
  }
});

it.each([
  ['ui', connected, []],
  ['demo --ui', commandLine, ['failing', 'healthy', 'unknown']],
])('"%s" prints its address, and ends on Ctrl-C', async (command, setUp, statuses) => {
  const { child, output, ended } = (await setUp()).start(command);
  const url = await eventually(() => /http:\S+/.exec(output.stdout)[0]);
  const { destinations } = JSON.parse((await call(`${url}status`, { body: '{}' })).body);
  expect([...new Set(destinations.map(({ status }) => status))].sort()).toEqual(statuses);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});
