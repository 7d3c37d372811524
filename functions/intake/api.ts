import { API_PATH, INTAKE_PATH, type PrometheusSource } from '../contract/api/source.js';
import type { Intake } from './context.js';
import { getAlerts } from './get-alerts.js';
import { answer, type HttpAnswer, type HttpEvent } from './http.js';
import { postAlerts } from './post-alerts.js';
import { takeSilenceCall } from './silences.js';

/** The release of Alertmanager whose API this is. amtool warns unless it is its own. */
const VERSION = '0.25.0';

/** A request to Alertmanager's API v2, whose token is its source's. */
interface ApiRequest {
  source: PrometheusSource;
  /** That of the source. */
  createdAt: number;
  /** What follows `/api/v2/`. */
  path: string;
  event: HttpEvent;
  receivedAt: number;
}

/** It rejects only if AWS fails. */
export async function takeApiRequest(intake: Intake, request: ApiRequest): Promise<HttpAnswer> {
  const { source, createdAt, path, event, receivedAt } = request;
  const call = `${event.requestContext.http.method} ${path}`;
  if (call === 'POST alerts') return postAlerts(intake, source, event, receivedAt);
  if (call === 'GET status') return answer(200, statusOf(createdAt));
  const isManaging = call === 'GET alerts' || /^(silences$|silence\/)/.test(path);
  if (isManaging && !source.manage)
    return answer(
      403,
      `Source "${source.id}" may only send alerts. Save it with manage: true to allow this call`,
    );
  if (call === 'GET alerts') return getAlerts(intake, source, new URLSearchParams(event.rawQueryString));
  if (isManaging) return takeSilenceCall(intake, source, call, event);
  return answer(404, { error: `Expected the path ${INTAKE_PATH}${source.id}${API_PATH}alerts, with a POST` });
}

function statusOf(createdAt: number): object {
  const build = { revision: '', branch: '', buildUser: 'alertpost', buildDate: '', goVersion: '' };
  return {
    cluster: { status: 'disabled', peers: [] },
    config: { original: '' },
    uptime: new Date(createdAt),
    versionInfo: { version: VERSION, ...build },
  };
}
