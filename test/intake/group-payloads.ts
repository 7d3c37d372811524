/** A name in capitals has resolved. Those in `mild` are warnings. */
export function payloads(mild = '') {
  const starts = new Map();
  const now = () => new Date(Date.now()).toISOString();
  const alertOf = (given) => {
    const name = given.toLowerCase();
    if (!starts.has(name)) starts.set(name, now());
    return {
      status: given === name ? 'firing' : 'resolved',
      labels: {
        alertname: 'Down',
        pod: `pod-${name}.`,
        severity: mild.includes(name) ? 'warning' : 'critical',
      },
      startsAt: starts.get(name),
      endsAt: given === name ? undefined : now(),
    };
  };
  return (names, fields) => ({
    groupKey: '{}:{alertname="Down"}',
    groupLabels: { alertname: 'Down' },
    alerts: [...names].map(alertOf),
    ...fields,
  });
}
