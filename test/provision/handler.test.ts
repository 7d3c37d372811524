import { describe, expect, it } from 'vitest';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { createHandler } from '../../functions/provision/handler.js';
import { DestinationItems } from '../../functions/store/destination/destinations.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { localClients } from '../../infra/local/clients.js';
import { lambdaContext } from '../../infra/local/context.js';
import { startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const declared = (id, fields = {}, references = [{ field: 'url', secretId: id }]) => ({
  definition: { id, service: 'generic', ...fields },
  references,
});

async function setUp() {
  const [{ admin, env }, cloudFormation] = await Promise.all([startStack(), startReceiver()]);
  const config = { ...readStackConfig(env), ...localClients(env) };
  const { dynamodb, destinationsTable } = config;
  const handler = createHandler(config);
  const deployed = new Map();
  return {
    admin,
    cloudFormation,
    items: new DestinationItems(new Table(dynamodb, destinationsTable)),
    ids: async () => (await admin.listDestinations()).map(({ id }) => id),
    async send(RequestType, records, Owner, expected = [], more = {}) {
      const ids = { StackId: 's', RequestId: 'r', LogicalResourceId: 'l' };
      const ResourceProperties = {
        Destinations: JSON.stringify(records),
        Expected: JSON.stringify(expected),
        Owner,
        ...more,
      };
      const OldResourceProperties = deployed.get(Owner) ?? {};
      deployed.set(Owner, ResourceProperties);
      await handler(
        { ...ids, RequestType, ResourceProperties, OldResourceProperties, ResponseURL: cloudFormation.url },
        lambdaContext(120),
      );
      return cloudFormation.requests.at(-1).json;
    },
  };
}

it('takes declarations by id, and changes nothing for another order of their keys', async () => {
  const { send, items } = await setUp();
  await send('Create', [declared('a', { method: 'PUT', checkJson: false })]);
  const before = await items.get('a');
  const Destinations = { a: declared('a', { checkJson: 'json:false', method: 'PUT' }) };
  expect(await send('Update', [], undefined, [], { Destinations })).toMatchObject({ Status: 'SUCCESS' });
  expect(await items.get('a')).toEqual(before);
});

it('creates, updates and deletes declared destinations, and leaves the saved ones', async () => {
  const { admin, send, ids, cloudFormation } = await setUp();
  await admin.putDestination({ id: 'saved', service: 'generic', url: cloudFormation.url });
  expect(await send('Create', [declared('a', { fallbackId: 'b' }), declared('b')])).toEqual({
    Status: 'SUCCESS',
    StackId: 's',
    RequestId: 'r',
    LogicalResourceId: 'l',
    PhysicalResourceId: 'destinations',
  });
  expect(cloudFormation.requests[0].headers['content-type']).toBeUndefined();
  expect(await ids()).toEqual(['a', 'b', 'saved']);
  await expect(admin.deleteDestination('a')).rejects.toThrow('declared in CDK');
  await send('Update', [declared('b')]);
  expect(await ids()).toEqual(['b', 'saved']);
  await send('Delete', [declared('b')]);
  expect(await ids()).toEqual(['saved']);
});

it('neither rewrites an unchanged destination nor lifts a disable', async () => {
  const { admin, send, items } = await setUp();
  const record = declared('a', { name: 'A', body: '{"t": "{{title}}"}' });
  await send('Create', [record]);
  await admin.disable('a');
  const { revision } = await items.get('a');
  await send('Update', [record, declared('b')]);
  expect((await items.get('a')).revision).toBe(revision);
  await send('Update', [declared('a', { name: 'Renamed' })]);
  expect((await items.get('a')).revision).not.toBe(revision);
  expect((await admin.health('a')).status).toBe('disabled');
});

it('takes a reference for each kind of secret', async () => {
  const { send } = await setUp();
  const refer = (...fields) => fields.map(([field, key]) => ({ field, key, secretId: 's' }));
  const reply = await send('Create', [
    declared('a', {}, refer(['url'], ['signingSecret'], ['headers', 'X-Key'], ['queryParams', 'key'])),
    declared('b', { service: 'pagerduty' }, refer(['routingKey'])),
    declared('c', { service: 'incidentio' }, refer(['url'], ['token'])),
    ...['slack', 'teams', 'discord'].map((service) => declared(service, { service })),
  ]);
  expect(reply).toMatchObject({ Status: 'SUCCESS' });
});

it.each([
  ['a bad template', declared('bad', { body: '{{#if}' }), 'body'],
  ['a missing fallback', declared('bad', { fallbackId: 'nobody' }), 'fallbackId'],
  ['an unknown service', declared('bad', { service: 'fax' }), 'service'],
  ['no URL', declared('bad', {}, []), 'url'],
])('fails the deployment for %s, and writes nothing', async (_, record, field) => {
  const { send, ids } = await setUp();
  expect(await send('Create', [declared('good'), record])).toMatchObject({
    Status: 'FAILED',
    Reason: expect.stringMatching(new RegExp(`"bad".*${field}`, 's')),
  });
  expect(await ids()).toEqual([]);
});

it("neither takes over a saved destination nor removes one's fallback, but lets the stack be deleted", async () => {
  const { admin, send, ids, cloudFormation } = await setUp();
  await send('Create', [declared('a'), declared('b')]);
  await admin.putDestination({ id: 'saved', service: 'generic', url: cloudFormation.url, fallbackId: 'b' });
  expect(
    (
      await send(
        'Update',
        ['a', 'b', 'saved'].map((id) => declared(id)),
      )
    ).Reason,
  ).toContain('a saved destination has it');
  expect((await send('Update', [declared('a')])).Reason).toContain('"b" is the fallback of "saved"');
  expect(await ids()).toEqual(['a', 'b', 'saved']);
  await send('Delete', [declared('a'), declared('b')]);
  expect(await ids()).toEqual(['saved']);
});

it('sends its reply again when CloudFormation does not take it', async () => {
  const { send, cloudFormation } = await setUp();
  cloudFormation.answer = () => (cloudFormation.requests.length === 1 ? 500 : 200);
  await send('Create', [declared('a')]);
  expect(cloudFormation.accepted()).toMatchObject([{ json: { Status: 'SUCCESS' } }]);
});

it("leaves another stack's destinations alone, and lets no stack take one over", async () => {
  const { send, ids } = await setUp();
  await send('Create', [declared('ops')]);
  await send('Create', [declared('db', { fallbackId: 'ops' })], 'Team');
  expect((await send('Update', [declared('ops'), declared('db')])).Reason).toContain('one of another stack');
  expect((await send('Update', [declared('ops')], 'Team')).Reason).toContain('one of another stack');
  expect((await send('Create', [declared('db')], 'Other')).Reason).toContain('one of another stack');
  expect((await send('Update', [declared('other')])).Reason).toContain('the fallback of "db"');
  await send('Update', [], 'Team');
  expect(await ids()).toEqual(['ops']);
});

it("takes a route to a team's destination before that team has deployed", async () => {
  const { send, ids } = await setUp();
  const route = declared('r', { service: 'route', rules: [{ to: 'db' }] }, []);
  expect((await send('Create', [route])).Reason).toContain('there is no destination "db"');
  expect((await send('Create', [route], undefined, [declared('db')])).Status).toBe('SUCCESS');
  expect(await ids()).toEqual(['r']);
  await send('Create', [declared('db')], 'Team');
  expect(await ids()).toEqual(['db', 'r']);
});

describe('a destination and a source that move between stacks', () => {
  const HOME = undefined;

  /** `deploy` gives a stack both or neither. The construct's own stack is also told which team has them. */
  async function declaredIn(first) {
    const { admin, send, items } = await setUp();
    async function deploy(stack, { has = false, team = undefined, type = 'Update' } = {}) {
      const source = { definition: { id: 'prom', format: 'alertmanager', to: 'db' } };
      const { Status, Reason } = await send(
        type,
        has ? [declared('db', { name: stack ?? 'Home' })] : [],
        stack,
        [],
        {
          Sources: JSON.stringify(has ? [source] : []),
          Teams: team && JSON.stringify({ destinations: [['db', team]], sources: [['prom', team]] }),
        },
      );
      expect([Status, Reason]).toEqual(['SUCCESS', undefined]);
      const { value } = await items.get('db');
      return [value?.definition.name, value?.generation, (await admin.listSources()).length];
    }
    if (first) await deploy(HOME, { team: first });
    const [, generation] = await deploy(first, { has: true });
    return { deploy, from: (name) => [name, generation, 1], absent: [undefined, undefined, 0] };
  }

  it("stay from the construct's stack to a team's, through that team's rollback too", async () => {
    const { deploy, from, absent } = await declaredIn(HOME);
    expect(await deploy(HOME, { team: 'A' })).toEqual(from('Home'));
    expect(await deploy('A', { has: true })).toEqual(from('A'));
    expect(await deploy('A', { type: 'Delete' })).toEqual(from('A'));
    expect(await deploy('A', { has: true })).toEqual(from('A'));
    expect(await deploy(HOME)).toEqual(from('A'));
    expect(await deploy('A')).toEqual(absent);
  });

  it("stay from a team's stack to the construct's, and hold up no rollback of that team", async () => {
    const { deploy, from, absent } = await declaredIn('A');
    expect(await deploy(HOME, { has: true })).toEqual(from('Home'));
    expect(await deploy('A')).toEqual(from('Home'));
    expect(await deploy('A', { has: true })).toEqual(from('Home'));
    expect(await deploy(HOME)).toEqual(absent);
  });

  it.each([
    ['A', 'B'],
    ['B', 'A'],
  ])("stay from team A's stack to B's, if %s deploys before %s", async (...order) => {
    const { deploy, from } = await declaredIn('A');
    expect(await deploy(HOME, { team: 'B' })).toEqual(from('A'));
    expect(await deploy(order[0], { has: order[0] === 'B' })).toEqual(from(order[0]));
    expect(await deploy(order[1], { has: order[1] === 'B' })).toEqual(from('B'));
  });

  it("stay when their team no longer depends on the construct's stack, and so is deployed first", async () => {
    const { deploy, from } = await declaredIn('A');
    expect(await deploy('A', { type: 'Delete' })).toEqual(from('A'));
    expect(await deploy(HOME, { has: true })).toEqual(from('Home'));
  });

  it.each([
    [HOME, 'A'],
    ['A', HOME],
  ])("are deleted with their team's last call, if %s deploys before %s", async (first, second) => {
    const { deploy, absent } = await declaredIn('A');
    await deploy(first, { type: first ? 'Delete' : 'Update' });
    expect(await deploy(second, { type: second ? 'Delete' : 'Update' })).toEqual(absent);
  });

  it('are deleted by their team alone, if that still declares others', async () => {
    const { deploy, absent } = await declaredIn('A');
    expect(await deploy('A')).toEqual(absent);
  });

  it('are deleted if their call is removed before the team has taken them', async () => {
    const { deploy, absent } = await declaredIn(HOME);
    await deploy(HOME, { team: 'A' });
    expect(await deploy(HOME)).toEqual(absent);
  });
});

it("declares inhibitions beside the saved ones, and a team's stack leaves both", {
  tags: 'slow',
}, async () => {
  const { admin, send, ids } = await setUp();
  const rule = (id) => ({ id, when: { alertId: 'NodeDown' }, hold: { severity: 'warning' } });
  const deploy = (records, ...names) =>
    send('Update', records, undefined, [], { Inhibitions: JSON.stringify(names.map(rule)) });
  const listed = async () => (await admin.listInhibitions()).map(({ id, declared }) => `${id} ${declared}`);
  await admin.putInhibition(rule('saved'));
  expect(await deploy([], 'a', 'b')).toMatchObject({ Status: 'SUCCESS' });
  await send('Create', [], 'Team');
  expect(await listed()).toEqual(['a true', 'b true', 'saved false']);
  await expect(admin.putInhibition(rule('a'))).rejects.toThrow('declared in CDK');
  await expect(admin.deleteInhibition('a')).rejects.toThrow('declared in CDK');
  expect((await deploy([declared('new')], 'saved')).Reason).toContain('a saved inhibition has it');
  expect([await ids(), (await listed()).length]).toEqual([[], 3]);
  await send('Delete', []);
  expect(await listed()).toEqual(['saved false']);
});
