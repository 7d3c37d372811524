import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { destinationRecordSchema } from '../../functions/contract/api/destination.js';
import { sourceRecordSchema } from '../../functions/contract/api/source.js';
import {
  eventRecordSchema,
  parkedSchema,
  payloadSchema,
} from '../../functions/contract/items/event-record.js';
import { healthSchema, streakSchema } from '../../functions/contract/items/health-record.js';
import { getLastState } from '../../functions/store/alert/last-state.js';
import { SourceItems } from '../../functions/store/alert/sources.js';
import { wakeUpItem } from '../../functions/store/destination/health.js';
import { decodeItem, keyOf, nameOf } from '../../functions/store/dynamo/table.js';
import { AlertFeedback, readFailures } from '../../functions/store/event/feedback.js';
import { PendingItems } from '../../functions/store/event/pending.js';
import { MuteItems } from '../../functions/store/hold/mutes.js';
import { actionJournal } from '../../functions/store/journals.js';
import { withPendingList } from '../../functions/store/migrations/event.js';
import { LaneItems } from '../../functions/store/scheduler/lanes.js';
import { planItem } from '../../functions/store/scheduler/plans.js';

/** A schema that its module keeps to itself: the one with which `read` first asks a table. */
function schemaOf(read) {
  return new Promise((resolve, reject) => {
    const never = new Promise(() => undefined);
    const get = (_, schema) => {
      resolve(schema);
      return never;
    };
    const query = async function* (pk, schema) {
      yield await get(pk, schema);
    };
    read({ get, query }).catch(reject);
  });
}

const pendingSchema = await schemaOf((table) => new PendingItems(table, 'ops').get('key'));

/** By an item's two keys. */
const SCHEMAS = [
  [/^event#\w+ -$/, eventRecordSchema],
  [/^event#\w+ job#/, payloadSchema],
  [/^parked#/, parkedSchema],
  [/^line#/, pendingSchema],
  [/^backlog#/, schemaOf((table) => new LaneItems(table, 'ops').page('', 1))],
  [/^plan#/, schemaOf((table) => planItem(table, 'ops').current())],
  [/^taken#/, schemaOf((table) => getLastState(table, 'e1'))],
  [/^feedback#\w+ summary$/, schemaOf((table) => new AlertFeedback(table, 'key').mention({}, 0))],
  [/^feedback#\w+ open#/, schemaOf((table) => readFailures(table, 'key'))],
  [/^"\/actions" /, schemaOf((table) => actionJournal(table).latest().next())],
  [/^"\/sources" /, sourceRecordSchema],
  [/^"\/source-status" status#/, schemaOf((table) => new SourceItems(table, table).readStatus('am'))],
  [/^"\/source-status" watch#/, schemaOf((table) => new SourceItems(table, table).heartbeat('am').current())],
  [/^"" mutes$/, schemaOf((table) => new MuteItems(table).first.current())],
  [/^"\w+" standing$/, healthSchema],
  [/^"\w+" streak$/, streakSchema],
  [/^"\w+" chain$/, schemaOf((table) => wakeUpItem(table, 'ops').current())],
  [/^"\w+" -$/, destinationRecordSchema],
];

function itemsOf(format) {
  const { tables } = JSON.parse(
    readFileSync(new URL(`../upgrade/format-${format}.json`, import.meta.url), 'utf8'),
  );
  return Object.values(tables)
    .flat()
    .map((item) => ({ item, name: nameOf(keyOf(item)) }));
}

const decode = ({ item }, schema) => decodeItem(item, schema, true).value;

/** An event as a worker has it once it has read its pending list. */
function eventOf(format, eventId, destinationId) {
  const items = itemsOf(format);
  const { record, key } = items
    .filter(({ name }) => /^event#\w+ -$/.test(name))
    .map((one) => ({ record: decode(one, eventRecordSchema), key: one.item.pk.S.replace('event#', '') }))
    .find(({ record }) => record.eventId === eventId && record.destinationId === destinationId);
  const list = items.find(({ name }) => name.startsWith('line#') && name.endsWith(key));
  const entries = list ? decode(list, pendingSchema).entries : [];
  return { ...withPendingList(record, entries), entries };
}

it.each(['1', '1.1'])("every item of format %s is read with today's schema", async (format) => {
  const items = itemsOf(format);
  expect(items).not.toEqual([]);
  for (const one of items) {
    const [, schema] = SCHEMAS.find(([keys]) => keys.test(one.name)) ?? [];
    expect(schema, one.name).toBeDefined();
    expect(decode(one, await schema), one.name).toBeDefined();
  }
});

describe('an incident that is open at the upgrade', () => {
  const ADDRESS = { kind: 'address' };
  const BACKUP = { kind: 'fallback', id: 'backup' };
  const target = (id) => ({ kind: 'target', id });

  it.each([
    ['1', 'healthy', 'ops', [{ ...ADDRESS, address: '', severity: 'critical' }]],
    ['1', 'waiting', 'ops', [ADDRESS, BACKUP]],
    ['1', 'waiting', 'backup', [ADDRESS]],
    ['1.1', 'routed', 'r', [target('pager'), target('db')]],
    ['1.1', 'routed', 'db', [ADDRESS]],
    ['1.1', 'fallen', 'ops', [ADDRESS, BACKUP]],
    ['1.1', 'slack-direct', 'chat', [{ ...ADDRESS, reference: { ts: '1798200000.2' } }]],
    ['1.1', 'rekeyed', 'pager', [{ ...ADDRESS, address: expect.stringMatching(/./) }]],
    ['1.1', 'waiting-direct', 'down', [ADDRESS]],
    ['1.1', 'muted-direct', 'quiet', []],
  ])('in format %s, %s at %s, owes all that may have been told', (format, eventId, destinationId, owed) => {
    expect(eventOf(format, eventId, destinationId).incident).toMatchObject({ state: 'firing', owed });
  });

  it.each([
    ['routed', 'r', ''],
    ['routed', 'db', 'route:r'],
    ['fallen', 'backup', 'fallback:ops'],
  ])('%s at %s fires by the way that it came', (eventId, destinationId, way) => {
    expect(Object.keys(eventOf('1.1', eventId, destinationId).incident.ways)).toEqual([way]);
  });

  it('is a new one from the firing that waits behind a resolve, and the old one stays owed', () => {
    const { incident, entries } = eventOf('1.1', 'flap', 'down');
    expect(entries).toMatchObject([
      { state: 'OK', incident: 0 },
      { state: 'ALERT', incident: 1 },
    ]);
    expect(incident).toMatchObject({ state: 'firing', number: 1, owed: [{ ...ADDRESS, incident: 0 }] });
  });
});

it("a pending list keeps its destination's generation", () => {
  const items = itemsOf('1.1');
  const generationOf = (id) =>
    decode(
      items.find(({ name }) => name === `"${id}" -`),
      destinationRecordSchema,
    ).generation;
  const held = items.filter(({ name }) => name.startsWith('line#')).map((one) => decode(one, pendingSchema));
  const heldFor = (eventId) => held.find(({ groupId }) => groupId === eventId).generation;
  expect(heldFor('waiting-direct')).toBe(generationOf('down'));
  expect(generationOf('down')).toMatch(/./);
});
