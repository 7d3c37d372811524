import type { DestinationRecord } from '../contract/destination.js';
import { describeError } from '../contract/errors.js';
import { type Outcome, rejected } from '../contract/failure.js';
import type { Job } from '../contract/job.js';
import { classify } from './classify.js';
import { type ParsedDestination, serviceOf } from './destination.js';
import { reasonOf } from './redact.js';
import type { Rendered } from './service.js';
import { signatureHeaders } from './signing.js';
import type { Transport } from './transport.js';

/** So that one bad header cannot silence a destination for a year. */
const MAX_RETRY_AFTER_SECONDS = 12 * 3600;
const PAYLOAD_STATUSES = new Set([400, 413, 422]);

export interface Target {
  destination: ParsedDestination;
  retiring?: DestinationRecord['retiring'];
}

/** Whether the receiver refused this very message, and its service has a plainer form to offer. */
export function mayTryPlain({ destination }: Target, outcome: Outcome): boolean {
  const isRefused = outcome.kind === 'rejected' && PAYLOAD_STATUSES.has(outcome.failure.status ?? 0);
  return isRefused && serviceOf(destination).renderPlain !== undefined;
}

/** One attempt: render, sign, guard, send, classify. It never rejects, and its outcome holds no secret. */
export async function attempt(
  transport: Transport,
  target: Target,
  job: Job,
  notificationId: string,
  isPlain = false,
): Promise<Outcome> {
  const { destination } = target;
  const service = serviceOf(destination);
  let rendered: Rendered;
  try {
    rendered =
      (isPlain && service.renderPlain?.(job)) || (await service.render(job, destination, notificationId));
  } catch (error) {
    return rejected('bad_template', describeError(error));
  }
  return post(transport, target, rendered, notificationId);
}

/** The rest of an attempt, once it is rendered. `key` is the same each time that the same thing is sent. */
export async function post(
  transport: Transport,
  target: Target,
  rendered: Rendered,
  key: string,
): Promise<Outcome> {
  const { destination } = target;
  const service = serviceOf(destination);
  const { body } = rendered;
  const secrets = signingSecrets(target, Date.now());
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    'user-agent': 'alertpost',
    ...rendered.headers,
  };
  for (const [name, value] of Object.entries(destination.headers ?? {})) headers[name.toLowerCase()] = value;
  headers['idempotency-key'] = key;
  if (secrets.length > 0) Object.assign(headers, signatureHeaders(secrets, key, body, Date.now()));

  const url = withQuery(destination.url, { ...destination.queryParams, ...rendered.query });
  const answer = await transport({ url, headers, body, ca: destination.ca });
  if ('kind' in answer) return answer;
  const usual = classify(answer, Date.now());
  const outcome = service.interpret?.(answer, usual) ?? usual;
  if (outcome.kind === 'delivered') return outcome;
  return {
    kind: outcome.kind,
    failure: {
      ...outcome.failure,
      detail: reasonOf(answer, { ...destination, retiring: target.retiring?.secret }),
    },
    retryAfterSeconds:
      outcome.retryAfterSeconds && Math.min(outcome.retryAfterSeconds, MAX_RETRY_AFTER_SECONDS),
  };
}

function signingSecrets({ destination, retiring }: Target, now: number): string[] {
  if (!('signingSecret' in destination) || !destination.signingSecret) return [];
  const current = destination.signingSecret.split(' ');
  return retiring && now < retiring.until ? [...current, ...retiring.secret.split(' ')] : current;
}

// Not `searchParams.set`, which would spell the URL's own parameters anew and could break their signature.
function withQuery(text: string, parameters: Record<string, string>): URL {
  const url = new URL(text);
  if (Object.keys(parameters).length === 0) return url;
  const added = new URLSearchParams(parameters);
  const isKept = (pair: string): boolean =>
    [...new URLSearchParams(pair).keys()].some((name) => !added.has(name));
  url.search = [...url.search.slice(1).split('&').filter(isKept), added].join('&');
  return url;
}
