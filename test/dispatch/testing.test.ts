import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { RecordingDispatcher } from '../../functions/testing.js';
import { job } from '../support/jobs.js';
import { startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

describe('RecordingDispatcher', () => {
  it('keeps valid jobs, and refuses others as the real one does', async () => {
    const [recording, { dispatcher }] = [new RecordingDispatcher(), await startStack()];
    await recording.dispatch(
      job('e1', 'ALERT', { message: { startTime: new Date(5), endTime: new Date(6) } }),
    );
    for (const bad of [
      job(''),
      job('e1', 'BURNING'),
      job('e1', 'ALERT', { message: { title: 'x'.repeat(2 ** 20) } }),
    ]) {
      const { code, message } = await dispatcher.dispatch(bad).catch((error) => error);
      await expect(recording.dispatch(bad)).rejects.toMatchObject({ code, message });
    }
    expect(recording.jobs).toMatchObject([
      { eventId: 'e1', message: { startTime: 5, severity: 'critical' } },
    ]);
  });

  it('reports a failure once, and a queue that is down', async () => {
    const recording = new RecordingDispatcher();
    await recording.dispatch(job());
    recording.reportFailure('a1');
    expect(await recording.drainDeliveryFailures('a2')).toEqual([]);
    expect(await recording.drainDeliveryFailures('a1')).toMatchObject([
      { type: 'WEBHOOK_ERROR', message: expect.stringMatching(/ops.*503/) },
    ]);
    expect(await recording.drainDeliveryFailures('a1')).toEqual([]);
    await recording.heartbeat('tick');
    recording.isQueueDown = true;
    await expect(recording.dispatch(job())).rejects.toMatchObject({ code: 'dispatch_failed' });
    expect([recording.jobs.length, recording.heartbeats]).toEqual([1, ['tick']]);
  });
});

describe('local.idle', () => {
  it('waits for what is queued, routed, paced or being sent', async () => {
    const [{ admin, dispatcher, idle }, receiver] = [
      await startStack(),
      await startReceiver(() => sleep(200, 200)),
    ];
    await admin.putDestination({
      id: 'ops',
      service: 'generic',
      url: receiver.url,
      rateLimit: { count: 2, perSeconds: 1 },
    });
    await admin.putDestination({ id: 'r', service: 'route', rules: [{ to: 'ops' }] });
    for (const event of 'abcdef') void dispatcher.dispatch(job(event, 'ALERT', { to: 'r' }));
    await idle();
    expect(receiver.accepted()).toHaveLength(6);
  });

  it('waits for what an operator has just let go', async () => {
    const [{ admin, dispatcher, idle }, receiver] = [await startStack(), await startReceiver()];
    const [save, made] = [
      () => admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url }),
      {},
    ];
    for (const [index, [hold, release]] of [
      [() => {}, save],
      [
        async () => Object.assign(made, await admin.mute({ until: Date.now() + 600_000 })),
        () => admin.unmute(made.id),
      ],
      [() => admin.disable('ops'), () => admin.enable('ops')],
    ].entries()) {
      for (const step of [hold, () => dispatcher.dispatch(job(`e${index}`)), idle]) await step();
      expect(receiver.accepted()).toHaveLength(index);
      await release().then(() => idle());
      expect(receiver.accepted()).toHaveLength(index + 1);
    }
  });

  it('does not wait for a later retry or a mute, and gives up in time', async () => {
    const [{ admin, dispatcher, idle }, receiver] = [
      await startStack({ retryDelaysSeconds: [600] }),
      await startReceiver(() => 503),
    ];
    await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url });
    await admin.mute({ match: { group: 'quiet' }, until: Date.now() + 600_000 });
    await Promise.all(
      [job('e1'), job('e1', 'OK'), job('e2', 'ALERT', { group: 'quiet' })].map((one) =>
        dispatcher.dispatch(one),
      ),
    );
    await idle();
    expect(receiver.requests).toHaveLength(1);
    receiver.answer = () => undefined;
    await dispatcher.dispatch(job('e3'));
    await expect(idle({ timeoutMs: 500 })).rejects.toMatchObject({ code: 'unavailable' });
  });
});
