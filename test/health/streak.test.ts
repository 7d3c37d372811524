import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it } from 'vitest';
import { createHandler as createRecover } from '../../functions/recover/handler.js';
import { logsOnly } from '../../functions/telemetry/telemetry.js';
import { lambdaContext } from '../../infra/local/context.js';
import { DAY, HOUR, startHarness, throttling } from '../support/harness.js';
import { job } from '../support/jobs.js';
import { failure, levels, streak, success, worker } from './attempts.js';

async function storedStreak({ config }) {
  const { Items } = await config.dynamodb.send(new ScanCommand({ TableName: config.healthTable }));
  return Items.find(({ sk }) => sk.S === 'streak');
}

async function fail(stack, ...ids) {
  for (const id of ids) await worker(stack).failed(failure(id));
}

describe('the streak', () => {
  it('slides its window with each failure, as the table in the docs says', async () => {
    const stack = await startHarness();
    const counts = [];
    for (const [index, hours] of [0, 25, 23, 23, 24].entries()) {
      stack.advance(hours * HOUR);
      await fail(stack, `f${index}`);
      counts.push(await streak(stack));
      expect(Number((await storedStreak(stack)).expiresAt.N)).toBe(Date.now() / 1000 + DAY);
    }
    expect(counts).toEqual([1, 1, 2, 3, 1]);
  });

  it('is not revived by an expired item that is still in the table', async () => {
    const stack = await startHarness({ failureLimit: 4, alertThresholds: [50] });
    await fail(stack, 'a', 'b', 'c');
    stack.advance(DAY);
    expect(await storedStreak(stack)).toBeDefined();
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 0 });
    await fail(stack, 'a');
    expect(await streak(stack)).toBe(1);
    await fail(stack, 'd');
    expect(levels(stack).map(({ current }) => current)).toEqual([2, 2]);
  });

  it('is not revived by an item that is kept past its window for an unpublished event', async () => {
    const stack = await startHarness({ failureLimit: 2 });
    await fail({ ...stack, publish: () => Promise.reject(throttling()) }, 'a', 'b');
    stack.advance(DAY);
    expect(await streak(stack)).toBe(0);
    await fail(stack, 'c');
    expect(await streak(stack)).toBe(1);
  });

  it('counts 200 racing failures as 200, and fires each level once', async () => {
    const stack = await startHarness();
    // Twenty workers, each with a full batch.
    await Promise.all(
      Array.from({ length: 20 }, () => worker(stack)).flatMap((health, index) =>
        [...'abcdefghij'].map((slot) => health.failed(failure(`${index}-${slot}`))),
      ),
    );
    expect(await streak(stack)).toBe(200);
    expect(levels(stack).sort((a, b) => a.current - b.current)).toEqual(
      [50, 70, 90, 100].map((level) => ({ current: level, max: 100, threshold: level })),
    );
  });

  it('stays right and under 4 KB far past its bound on ids', async () => {
    const stack = await startHarness();
    const health = worker(stack);
    const ids = Array.from({ length: 5000 }, (_, index) => String(index).padStart(12, '0'));
    await Promise.all(ids.map((id) => health.failed(failure(id))));
    await fail(stack, ids.at(-1));
    expect(await streak(stack)).toBe(5000);
    expect(Buffer.byteLength(JSON.stringify(await storedStreak(stack)))).toBeLessThan(4096);
  });

  it('keeps a failure that came after a success which is recorded late', async () => {
    const stack = await startHarness();
    await fail(stack, 'before');
    stack.advance(1);
    const late = success();
    stack.advance(1);
    await fail(stack, 'after');
    await worker(stack).succeeded(late);
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 1 });
  });

  it('ignores a failure from before a success that is recorded already', async () => {
    const stack = await startHarness();
    await fail(stack, 'a');
    const late = failure('b');
    stack.advance(1);
    await worker(stack).succeeded(success());
    await worker(stack).failed(late);
    expect(await stack.admin.health('ops')).toEqual({ status: 'healthy', consecutiveFailures: 0 });
  });

  it('leaves out a 429, which still makes the destination failing', async () => {
    const stack = await startHarness();
    stack.receiver.answer = () => 429;
    await stack.send(job());
    expect(await stack.admin.health('ops')).toMatchObject({ status: 'failing', consecutiveFailures: 0 });
  });

  it('costs a healthy delivery no health write, also after a recovery', async () => {
    const stack = await startHarness();
    const writes = () =>
      stack.calls
        .splice(0)
        .filter(({ name, input }) => input.TableName === stack.config.healthTable && name !== 'GetItem');
    await stack.send(job(), job('e1', 'OK'));
    expect(writes()).toEqual([]);
    await fail(stack, 'a');
    await stack.send(job());
    expect(writes()).not.toEqual([]);
    await stack.send(job());
    expect(writes()).toEqual([]);
    expect(stack.receiver.accepted()).toHaveLength(4);
  });
});

describe('thresholds', () => {
  it.each([
    ['are rounded up, and 100 always counts', 5, [30], ['2 is 30%', '5 is 100%']],
    ['fire the highest of those that coincide', 3, [50, 70, 90, 100], ['2 is 50%', '3 is 100%']],
    ['may be given in any order', 4, [75, 25], ['1 is 25%', '3 is 75%', '4 is 100%']],
  ])('%s', async (_, failureLimit, alertThresholds, expected) => {
    const stack = await startHarness({ failureLimit, alertThresholds });
    await fail(stack, ...'aabbccddeeff');
    expect(levels(stack).map(({ current, threshold }) => `${current} is ${threshold}%`)).toEqual(expected);
  });

  it('fire again in the next streak, after one recovered event', async () => {
    const stack = await startHarness({ failureLimit: 1 });
    await fail(stack, 'a');
    stack.advance(90);
    await Promise.all([worker(stack).succeeded(success()), worker(stack).succeeded(success())]);
    stack.advance(1);
    await fail(stack, 'b');
    expect(levels(stack)).toHaveLength(2);
    expect(stack.events('recovered')).toMatchObject([{ data: { down_for_seconds: 90 } }]);
  });

  it('lose no event to a crash between the write and the publish', async () => {
    const stack = await startHarness({ failureLimit: 1 });
    // The worker gets as far as the publish, and never goes on.
    const unpublished = await new Promise((resolve) => {
      const publish = (event) => new Promise(() => resolve(event));
      void worker({ ...stack, publish }).failed(failure('a'));
    });
    const recover = createRecover({ ...stack.config, publish: stack.publish, telemetry: logsOnly() });
    for (let run = 0; run < 2; run++) {
      stack.advance(2 * DAY);
      await recover({}, lambdaContext(50));
      expect(stack.events()).toEqual([unpublished]);
    }
  });
});
