import { describe, expect, it } from 'vitest';
import { recordOf, startHarness, throttling } from '../support/harness.js';
import { job } from '../support/jobs.js';

const titled = (title, state, eventId = 'e1') => recordOf(job(eventId, state, { message: { title } }));
const line = () => [titled('head', 'ALERT'), titled('middle', 'OK'), titled('tail', 'ALERT')];
const ids = (records) => records.map(({ messageId }) => messageId);
const failing = (title) => (request) => (request.json.title === title ? 503 : 200);
const attempts = async ({ admin }) =>
  (await admin.history('a1'))[0].notifications.map((notification) => notification.attempts);
const waits = (stack) =>
  stack
    .called('ChangeMessageVisibilityBatch')
    .at(-1)
    .input.Entries.map((entry) => [entry.ReceiptHandle, entry.VisibilityTimeout]);

describe('a batch with several messages of one group', () => {
  it('stops at a failed head, and neither sends nor charges its followers', async () => {
    const stack = await startHarness();
    stack.receiver.answer = failing('head');
    const batch = line();
    let left = await stack.invoke([...batch, titled('other', 'ALERT', 'e2')]);
    expect(ids(left)).toEqual(ids(batch));
    expect(waits(stack)).toEqual(ids(batch).map((id) => [id, 4]));
    stack.advance(4);
    left = await stack.invoke(left);
    expect(stack.titles().sort()).toEqual(['head', 'head', 'other']);

    stack.receiver.answer = () => 200;
    stack.advance(4);
    expect(await stack.invoke(left)).toEqual([]);
    expect(stack.titles().slice(3)).toEqual(['head', 'middle', 'tail']);
    expect(await attempts(stack)).toEqual([3, 1, 1]);
  });

  it('finishes what is ahead of a failure in the middle, and holds what is behind', async () => {
    const stack = await startHarness();
    stack.receiver.answer = failing('middle');
    const batch = line();
    const left = await stack.invoke(batch);
    expect(ids(left)).toEqual(ids(batch.slice(1)));
    stack.receiver.answer = () => 200;
    stack.advance(4);
    expect(await stack.invoke(left)).toEqual([]);
    expect(stack.titles()).toEqual(['head', 'middle', 'middle', 'tail']);
    expect(await attempts(stack)).toEqual([1, 2, 1]);
  });

  it('starts no attempt that could outlast the function, and hands the rest back at once', async () => {
    const stack = await startHarness();
    stack.receiver.answer = () => {
      stack.advance(9);
      return 200;
    };
    const batch = line();
    const left = await stack.invoke(batch);
    expect(stack.titles()).toEqual(['head', 'middle']);
    expect(waits(stack)).toEqual([[batch[2].messageId, 0]]);
    expect(await stack.dispatcher.drainDeliveryFailures('a1')).toEqual([]);
    expect(await stack.invoke(left)).toEqual([]);
    expect(await attempts(stack)).toEqual([1, 1, 1]);
  });

  it('makes no request for a head that comes back before its wait is over', async () => {
    const stack = await startHarness();
    stack.receiver.answer = () => 503;
    const left = await stack.invoke(line());
    stack.advance(1);
    expect(await stack.invoke(left)).toHaveLength(3);
    expect(stack.titles()).toEqual(['head']);
    expect(waits(stack).map(([, seconds]) => seconds)).toEqual([3, 3, 3]);
  });

  it('moves on past a rejected head', async () => {
    const stack = await startHarness();
    stack.receiver.answer = ({ json }) => (json.title === 'head' ? 400 : 200);
    expect(await stack.invoke(line())).toEqual([]);
    expect(stack.titles()).toEqual(['head', 'middle', 'tail']);
  });

  it('runs groups side by side', async () => {
    const stack = await startHarness();
    const held = [];
    stack.receiver.answer = (_, response) => {
      if (held.push(response) === 2) for (const waiting of held) waiting.end();
    };
    expect(await stack.invoke([titled('a', 'ALERT', 'e1'), titled('b', 'ALERT', 'e2')])).toEqual([]);
    expect(stack.titles().sort()).toEqual(['a', 'b']);
  });

  it('sends nothing twice when a finished batch comes again', async () => {
    const stack = await startHarness();
    const batch = line();
    await stack.invoke(batch);
    for (const { attributes } of batch) attributes.ApproximateReceiveCount = '2';
    expect(await stack.invoke(batch)).toEqual([]);
    expect(stack.titles()).toEqual(['head', 'middle', 'tail']);
  });

  it('parks a notification that nears the receive limit', async () => {
    const stack = await startHarness();
    stack.receiver.answer = () => 503;
    const record = titled('old', 'ALERT');
    record.attributes.ApproximateReceiveCount = '950';
    expect(await stack.invoke([record])).toEqual([]);
    expect(await stack.admin.parked('ops')).toMatchObject([{ reason: 'exhausted', attempts: 1 }]);
  });
});

describe('an unreadable message', () => {
  it.each([
    ['is not JSON', '{"v":'],
    ['is not a job', 'null'],
    ['has an unknown version', JSON.stringify({ ...job(), v: 2 })],
  ])('that %s is kept in the dead-letter queue and blocks nothing', async (_, body) => {
    const stack = await startHarness();
    const batch = line();
    batch[0].body = body;
    expect(await stack.invoke(batch)).toEqual([]);
    expect(stack.titles()).toEqual(['middle', 'tail']);
    expect(await stack.receive(stack.config.deadLetterQueueUrl)).toMatchObject([{ body }]);
  });

  it('stays in the queue while the dead-letter queue cannot take it', async () => {
    const stack = await startHarness();
    stack.intercept = ({ name }, send) =>
      name === 'SendMessageBatch' ? Promise.reject(throttling()) : send();
    expect(await stack.invoke([{ ...titled('x', 'ALERT'), body: '?' }])).toHaveLength(1);
  });
});

describe('when AWS fails', () => {
  it('loses and reorders nothing, whichever call it is', async () => {
    const stack = await startHarness();
    let reached = true;
    let nth = 0;
    for (; reached; nth++) {
      stack.receiver.requests.length = 0;
      stack.receiver.answer = () => (stack.receiver.requests.length === 1 ? 503 : 200);
      let count = 0;
      stack.intercept = (_, send) => (count++ === nth ? Promise.reject(throttling()) : send());
      let left = [titled('firing', 'ALERT', `e${nth}`), titled('resolve', 'OK', `e${nth}`)];
      for (let round = 0; round < 5 && left.length > 0; round++) {
        stack.advance(10);
        left = await stack.invoke(left);
      }
      reached = count > nth;
      stack.intercept = (_, send) => send();
      expect(left).toEqual([]);
      expect(stack.titles(stack.receiver.accepted()).join(' ')).toMatch(/^(firing ){1,2}resolve( resolve)?$/);
      const keys = new Set(stack.receiver.requests.map(({ headers }) => headers['idempotency-key']));
      expect(keys.size).toBe(2);
      await stack.dispatcher.drainDeliveryFailures('a1');
      expect(await stack.dispatcher.drainDeliveryFailures('a1')).toEqual([]);
      expect(await stack.admin.health('ops')).toEqual({ status: 'healthy', consecutiveFailures: 0 });
    }
    expect(nth).toBeGreaterThan(10);
  });

  it('fetches unprocessed keys again rather than taking them for absent', async () => {
    const stack = await startHarness();
    const once = job();
    await stack.invoke([recordOf(once)]);
    let throttled = 2;
    stack.intercept = ({ name, input }, send) =>
      name === 'BatchGetItem' && throttled-- > 0 ? { UnprocessedKeys: input.RequestItems } : send();
    expect(await stack.invoke([recordOf(once)])).toEqual([]);
    expect(throttled).toBe(-1);
    expect(stack.receiver.requests).toHaveLength(1);
  });
});
