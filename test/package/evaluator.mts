import {
  type AlertError,
  eventIdFor,
  type NotificationDispatcher,
  SqsNotificationDispatcher,
} from 'alertpost';
import { InlineNotificationDispatcher, InProcessNotificationDispatcher } from 'alertpost/in-process';
import { startLocal } from 'alertpost/local';
import { RecordingDispatcher } from 'alertpost/testing';

export async function dispatchers(url: string): Promise<NotificationDispatcher[]> {
  return [
    new SqsNotificationDispatcher(),
    new RecordingDispatcher(),
    (await startLocal({ retryDelaysSeconds: [1] })).dispatcher,
    new InProcessNotificationDispatcher({ destinations: [{ id: 'ops', service: 'slack', url }] }),
    // @ts-expect-error PagerDuty needs a routing key.
    new InlineNotificationDispatcher({ destinations: [{ id: 'ops', service: 'pagerduty' }] }),
  ];
}

export async function tick(dispatcher: NotificationDispatcher): Promise<AlertError[]> {
  await dispatcher.dispatch({
    eventId: eventIdFor({ alertId: 'cpu', webhookId: 'ops' }),
    channel: { type: 'webhook', webhookId: 'ops' },
    message: { title: 'CPU high', state: 'ALERT', startTime: new Date(), endTime: Date.now() },
  });
  // @ts-expect-error A job needs its channel and message.
  await dispatcher.dispatch({ eventId: 'cpu' });
  return dispatcher.drainDeliveryFailures('cpu');
}
