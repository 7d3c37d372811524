import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SqsNotificationDispatcher } from '../../functions/index.js';
import { HOUR, startHarness, throttling } from '../support/harness.js';
import { job, titled } from '../support/jobs.js';

const dispatchAll = ({ dispatcher }, jobs) => Promise.allSettled(jobs.map((one) => dispatcher.dispatch(one)));

/** Makes SQS answer 200 with the chosen entries in `Failed`, having taken the rest. */
function failEntries(stack, isFailed, failure) {
  stack.intercept = async ({ name, input }, send) => {
    if (name !== 'SendMessageBatch') return send();
    const failed = input.Entries.filter((entry) => isFailed(JSON.parse(entry.MessageBody).message.title));
    const Entries = input.Entries.filter((entry) => !failed.includes(entry));
    const output = Entries.length > 0 ? await send({ ...input, Entries }) : {};
    return { ...output, Failed: failed.map(({ Id }) => ({ Id, ...failure })) };
  };
}

describe('dispatch', () => {
  it('groups by eventId, and shares requests between calls that are made together', async () => {
    const stack = await startHarness();
    const eventIds = Array.from({ length: 25 }, (_, index) => `e${index}`);
    await dispatchAll(
      stack,
      eventIds.map((id) => job(id)),
    );
    const batches = stack.called('SendMessageBatch').map(({ input }) => input.Entries);
    expect(batches.map((entries) => entries.length)).toEqual([10, 10, 5]);
    expect(batches.flat().map((entry) => entry.MessageGroupId)).toEqual(eventIds);
  });

  it('refuses an invalid job by field and reason, and sends its batch-mates', async () => {
    const stack = await startHarness();
    const results = await dispatchAll(stack, [
      titled('e1', 'ALERT', 'a'),
      job('e1', 'UP'),
      titled('e1', 'OK', 'b'),
    ]);
    expect(results[1].reason.code).toBe('invalid_job');
    expect(results[1].reason.message).toContain('message.state: expected ALERT, OK');
    await stack.work();
    expect(stack.titles()).toEqual(['a', 'b']);
  });

  it('delivers a firing and its resolve that have the same times, within the deduplication window', async () => {
    const stack = await startHarness();
    const firing = job();
    await stack.send(firing, { ...firing, message: { ...firing.message, state: 'OK' } });
    expect(stack.receiver.requests.map(({ json }) => json.state)).toEqual(['ALERT', 'OK']);
  });

  it('delivers the same job once, within the deduplication window and after it', async () => {
    const stack = await startHarness();
    const firing = job();
    await stack.send(firing, firing, job('e1', 'OK'));
    stack.advance(HOUR);
    await stack.dispatcher.dispatch(firing);
    expect(await stack.admin.queueDepth()).toMatchObject({ ready: 1 });
    await stack.work();
    expect(stack.receiver.requests.map(({ json }) => json.state)).toEqual(['ALERT', 'OK']);
  });

  it('reaches both destinations that share an eventId', async () => {
    const stack = await startHarness();
    await stack.admin.putDestination({ id: 'dev', service: 'generic', url: `${stack.receiver.url}/dev` });
    const firing = job();
    await stack.send(firing, { ...firing, channel: { type: 'webhook', webhookId: 'dev' } });
    expect(stack.receiver.requests.map(({ url }) => url)).toEqual(['/hook', '/hook/dev']);
  });

  it('carries any text and any eventId through SQS and DynamoDB', async () => {
    const stack = await startHarness();
    const unit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
    const texts = [
      ...['\0', '\ufffe\uffff', '\ud800', '\ud801', '🔥 hot', ' ', '"\\\n', '__proto__', 'é'.repeat(5000)],
      ...fc.sample(fc.string({ unit, minLength: 1, maxLength: 200 }), { seed: 2, numRuns: 10 }),
    ];
    stack.receiver.answer = () => 400;
    await stack.send(...texts.map((text) => job(text, 'ALERT', { alertId: text, message: { body: text } })));
    const entries = stack
      .called('SendMessageBatch')
      .flatMap(({ input }) => (input.QueueUrl === stack.config.queueUrl ? input.Entries : []));
    for (const entry of entries) {
      expect(entry.MessageGroupId).toMatch(/^[!-~]{1,128}$/);
      expect(entry.MessageBody).toMatch(/^\p{ASCII}+$/u);
    }
    expect(stack.receiver.requests).toHaveLength(texts.length);
    const parked = await stack.admin.parked('ops');
    expect(parked.map((one) => [one.eventId, one.job.message.body])).toEqual(
      texts.map((text) => [text, text]),
    );
    for (const text of texts) expect(await stack.dispatcher.drainDeliveryFailures(text)).toHaveLength(1);
  });

  it("keeps large jobs within SQS's and DynamoDB's limits", async () => {
    const stack = await startHarness();
    stack.receiver.answer = () => 400;
    const large = (eventId) => job(eventId, 'ALERT', { message: { body: 'é'.repeat(200_000) } });
    await stack.send(large('e1'), large('e2'));
    const sizes = stack
      .called('SendMessageBatch')
      .map(({ input }) => Buffer.byteLength(input.Entries.map((entry) => entry.MessageBody).join('')));
    expect(Math.max(...sizes)).toBeLessThanOrEqual(1024 * 1024);
    for (const { input } of stack.called('PutItem'))
      expect(Buffer.byteLength(JSON.stringify(input.Item))).toBeLessThan(400 * 1024);
    expect(await stack.admin.parked('ops')).toHaveLength(2);
  });

  it('carries a large body of DEL characters, which would not fit a message if escaped', async () => {
    const stack = await startHarness();
    await stack.send(job('e1', 'ALERT', { message: { body: '\x7f'.repeat(250_000) } }));
    expect(stack.called('SendMessageBatch')[0].input.Entries[0].MessageBody.length).toBeLessThan(1024 * 1024);
    expect(stack.receiver.accepted()).toHaveLength(1);
  });

  it('names the variable that is missing', () => {
    expect(() => new SqsNotificationDispatcher({ stateTable: 't' })).toThrow(/ALERTPOST_QUEUE_URL/);
  });
});

describe('when SQS fails', () => {
  it("keeps each group's order through a partly failed batch", async () => {
    const stack = await startHarness();
    const failOnce = new Set(['a1', 'b2', 'a3']);
    failEntries(stack, (title) => failOnce.delete(title), { Code: 'InternalError', SenderFault: false });
    const titles = ['a1', 'b1', 'a2', 'b2', 'a3', 'b3'];
    await stack.send(...titles.map((title) => titled(title[0], 'ALERT', title)));
    expect(failOnce.size).toBe(0);
    expect(stack.titles().filter((title) => title[0] === 'a')).toEqual(['a1', 'a2', 'a3']);
    expect(stack.titles().filter((title) => title[0] === 'b')).toEqual(['b1', 'b2', 'b3']);
  });

  it('rejects the followers of an entry that is refused for good, and no other group', async () => {
    const stack = await startHarness();
    failEntries(stack, (title) => title === 'a1', { Code: 'InvalidParameterValue', SenderFault: true });
    const results = await dispatchAll(
      stack,
      ['a1', 'a2', 'b1'].map((title) => titled(title[0], 'ALERT', title)),
    );
    expect(results.map(({ reason }) => reason?.code)).toEqual([
      'dispatch_failed',
      'dispatch_failed',
      undefined,
    ]);
    await stack.work();
    expect(stack.titles()).toEqual(['b1']);
  });

  it('queues a job once although the answer to its first request was lost', async () => {
    const stack = await startHarness();
    stack.intercept = async (_, send) => {
      const output = await send();
      if (stack.calls.length === 1) throw new Error('socket hang up');
      return output;
    };
    await stack.dispatcher.dispatch(job());
    expect(stack.calls).toHaveLength(2);
    expect(await stack.admin.queueDepth()).toMatchObject({ ready: 1 });
  });

  it('rejects with the cause while throttling lasts, and works afterwards', async () => {
    const stack = await startHarness();
    stack.intercept = () => Promise.reject(throttling());
    const [{ reason }] = await dispatchAll(stack, [job()]);
    expect(reason).toMatchObject({ code: 'dispatch_failed', message: expect.stringContaining('Throttling') });
    stack.intercept = (_, send) => send();
    await stack.send(job());
    expect(stack.receiver.requests).toHaveLength(1);
  });

  it('gives up on silence, and shutdown returns at its deadline meanwhile', async () => {
    const stack = await startHarness();
    stack.intercept = () => new Promise(() => stack.advance(5));
    const results = dispatchAll(stack, [job()]);
    expect(await Promise.race([results, stack.dispatcher.shutdown(10).then(() => 'shutdown')])).toBe(
      'shutdown',
    );
    expect((await results)[0].reason.message).toContain('no answer within 5 s');
  });
});

it('shutdown flushes what nobody awaited, and the dispatcher stays usable', async () => {
  const stack = await startHarness();
  void dispatchAll(stack, [job(), job(), job()]);
  await stack.dispatcher.shutdown(60_000);
  expect(await stack.admin.queueDepth()).toMatchObject({ ready: 3 });
  await stack.send(job());
  expect(stack.receiver.requests).toHaveLength(4);
});
