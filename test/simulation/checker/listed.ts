/** The worst first. */
export const SEVERITIES = ['critical', 'error', 'warning', 'info'];

/** In the end, an alert is listed if the last job at any of its destinations was a firing, whatever became of that. */
export function checkListed(facts, alerts) {
  const lanes = [...facts.lanes.values()];
  for (const eventId of new Set([...lanes, ...alerts].map((one) => one.eventId))) {
    const last = lanes.flatMap((lane) => (lane.eventId === eventId && lane.jobs.at(-1)) || []);
    const worst = SEVERITIES.find((one) =>
      last.some(({ state, severity }) => state === 'ALERT' && severity === one),
    );
    const listed = alerts
      .filter((alert) => alert.eventId === eventId)
      .map(({ severity }) => severity)
      .join();
    if (listed !== (worst ?? ''))
      facts.broke('listed', `${eventId} is ${worst ?? 'over'}, and is listed as ${listed || 'over'}`);
  }
}
