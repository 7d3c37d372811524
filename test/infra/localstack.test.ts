import { expect, it } from 'vitest';
import { smokeTest } from '../../infra/localstack/smoke-test.js';
import { startStack } from '../support/local.js';

const here = { receiverHost: '127.0.0.1', listenOn: '127.0.0.1' };

it("passes LocalStack's smoke test on the embedded stack, and leaves no destination", async () => {
  const { dispatcher, admin } = await startStack();
  const passed = [];
  await smokeTest({ dispatcher, admin, ...here, timeoutMs: 60_000, report: (step) => passed.push(step) });
  expect(passed).toHaveLength(4);
  expect(await admin.listDestinations()).toEqual([]);
});

it('fails it, naming the step, when the function may not reach the receiver', async () => {
  const { dispatcher, admin } = await startStack({ allowedHosts: [] });
  await expect(smokeTest({ dispatcher, admin, ...here, timeoutMs: 1000, report() {} })).rejects.toThrow(
    'Not seen in time: the function reaches the receiver',
  );
});
