import { intakeOf } from '../simulation/intake.js';

const iso = (time) => new Date(time).toISOString();

/** An alert as Prometheus posts it. It fires for `lease` seconds from now, unless it has an `end`. */
export function posted({ start, end, lease = 240, annotations, ...labels } = {}) {
  return {
    labels: { alertname: 'DiskFull', instance: 'web-1', ...labels },
    annotations: { summary: 'Disk full', description: '97% is used', ...annotations },
    startsAt: start && iso(start),
    endsAt: iso(end ?? Date.now() + lease * 1000),
    generatorURL: 'https://prometheus.example.com/graph?g0.expr=disk',
  };
}

/** Saves a source with the format `prometheus`. `post` sends it alerts, and `request` calls its API. */
export async function openPrometheus(stack, source = {}) {
  const { request } = await intakeOf(stack).open({ id: 'prom', format: 'prometheus', ...source });
  return {
    post: (...alerts) => request('POST', '/api/v2/alerts', alerts.flat()),
    request: (method, path, payload) => request(method, `/api/v2/${path}`, payload),
    /** The states that were told, without repeats of one request. */
    told: () =>
      stack.posts
        .filter((post, index) => post.key !== stack.posts[index - 1]?.key)
        .map(({ payload }) => payload.state)
        .join(),
  };
}
