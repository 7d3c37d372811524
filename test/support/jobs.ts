let time = 1_798_200_000_000;

/** A valid job. Each has its own times, and so its own notification id. */
export function job(eventId = 'e1', state = 'ALERT', { to = 'ops', message = {}, ...rest } = {}) {
  time += 60_000;
  return {
    v: 1,
    eventId,
    alertId: 'a1',
    channel: { type: 'webhook', webhookId: to },
    message: {
      title: 'CPU high',
      body: '97% for 5 min',
      state,
      startTime: time,
      endTime: time + 60_000,
      ...message,
    },
    ...rest,
  };
}

export function titled(eventId, state, title) {
  return job(eventId, state, { message: { title } });
}
