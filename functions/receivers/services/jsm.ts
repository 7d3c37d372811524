import * as z from 'zod';
import type { Outcome } from '../../contract/api/failure.js';
import type { Severity } from '../../contract/api/severity.js';
import { fit } from '../../util/text.js';
import { sleep } from '../../util/timers.js';
import { below, call, type Json, refusedIf } from '../http/call.js';
import { credentialField, HTTP_SECRETS, httpFields, httpSchema, urlField } from '../http/fields.js';
import { unlessPostponed } from '../network.js';
import { type Delivery, defineReceiver } from '../receiver.js';
import { defuseMarkdown, escapeHtml } from '../text/markup.js';
import {
  exactLabels,
  type Fact,
  fitBody,
  incidentKey,
  lines,
  type Notice,
  noticeOf,
  titleOf,
} from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

// https://docs.opsgenie.com/docs/alert-api, whose limits Jira Service Management is taken to share.
const MESSAGE_CHARACTERS = 130;
const ALIAS_CHARACTERS = 512;
const DESCRIPTION_CHARACTERS = 15_000;
const HEADLINE_CHARACTERS = 1024;
const DETAILS_CHARACTERS = 8000;
/** The waits before each look at what became of a request. */
const LOOKS_MS = [250, 1000];

const PRIORITIES: Record<Severity, string> = { critical: 'P1', error: 'P2', warning: 'P3', info: 'P5' };

const schema = httpSchema({
  ...httpFields,
  service: z.literal('jsm'),
  /** The API's base. For Opsgenie, `https://api.opsgenie.com` or `https://api.eu.opsgenie.com`. */
  url: urlField.default('https://api.atlassian.com/jsm/ops/integration'),
  apiKey: credentialField,
});

type Jsm = Delivery<z.output<typeof schema>>;

const read = refusedIf(/key format/i, 'the API key is malformed');

/** The vendor shows its URL with `/v2/alerts`, so that is often pasted in place of the base. */
function alertsUrl({ destination: { url } }: Jsm): string {
  return below(url.replace(/\/v2(\/alerts)?\/?(?=\?|$)/, ''), 'v2/alerts');
}

/** For what a request cannot change in an open alert: its title and its description. */
function noteOf(notice: Notice): string {
  const head = fit(notice.headline, HEADLINE_CHARACTERS, { encode: escapeHtml });
  const room = DESCRIPTION_CHARACTERS - head.length - 1;
  return lines(
    head,
    notice.members && fitBody({ ...notice, linkText: undefined }, room, { encode: escapeHtml }),
  );
}

function alertOf({ job }: Jsm, notice: Notice): object {
  const { link, linkText = link } = notice;
  let room = DETAILS_CHARACTERS;
  const fits = ([name, value]: Fact): boolean => {
    const isTaken = name !== '' && name.length + value.length <= room;
    if (isTaken) room -= name.length + value.length;
    return isTaken;
  };
  return {
    message: fitTitle(titleOf(notice), notice, MESSAGE_CHARACTERS, { encode: defuseMarkdown }),
    description: fitBody({ ...notice, linkText }, DESCRIPTION_CHARACTERS, { encode: escapeHtml }),
    details: Object.fromEntries(exactLabels(job).filter(fits)),
    note: notice.change === 'reminder' || notice.joined > 0 ? noteOf(notice) : undefined,
  };
}

/** A 202 only means queued. If the result cannot be had soon, the request is taken to have worked. */
async function lateFailureOf(
  delivery: Jsm,
  requestId: string,
  headers: Record<string, string>,
): Promise<string | undefined> {
  const url = below(alertsUrl(delivery), `requests/${encodeURIComponent(requestId)}`);
  for (const waitMs of LOOKS_MS) {
    await sleep(waitMs);
    const { outcome, json } = await call(delivery, { url, method: 'GET', headers });
    if (outcome.kind !== 'delivered' && outcome.failure.status === 404) continue;
    const { success, isSuccess = success, status }: Json = json.data ?? {};
    return isSuccess === false ? String(status) : undefined;
  }
  return undefined;
}

/** Creates an alert or, with a `path` below it, changes one. An alert that is not open needs no change. */
async function request(delivery: Jsm, body: object, path?: string, method?: string): Promise<Outcome> {
  const url = alertsUrl(delivery);
  const headers = { authorization: `GenieKey ${delivery.destination.apiKey}` };
  const { outcome, json } = await call(delivery, {
    url: path ? below(url, path) : url,
    query: path ? { identifierType: 'alias' } : {},
    method,
    headers,
    body,
    read,
  });
  const isQueued = outcome.kind === 'delivered' && typeof json.requestId === 'string';
  const detail = isQueued && (await unlessPostponed(lateFailureOf(delivery, json.requestId, headers)));
  if (!detail || (path && /not exist|not found|no open|already closed/i.test(detail))) return outcome;
  // The message was checked before it was queued, so what fails later is the integration's doing.
  const message = 'the request was queued, and then failed';
  return { kind: 'rejected', failure: { code: 'http_status', status: 403, message, detail } };
}

/** A firing leaves an open alert's priority as it is. The change goes first, so that it cannot overtake a new alert. */
async function escalate(delivery: Jsm, alias: string, alert: { priority: string }): Promise<Outcome> {
  const path = `${encodeURIComponent(alias)}/priority`;
  const raised = await request(delivery, { priority: alert.priority }, path, 'PUT');
  if (raised.kind === 'throttled' || (raised.kind === 'retryable' && !delivery.isOverdue)) return raised;
  const created = await request(delivery, alert);
  if (created.kind !== 'delivered' || raised.kind === 'delivered') return created;
  if (raised.kind === 'retryable') return raised;
  // The destination works, but nobody may have been woken, so the operator and the fallback must hear of it.
  const message = "the alert's priority could not be raised";
  return { kind: 'rejected', failure: { ...raised.failure, code: 'http_status', status: 422, message } };
}

export const jsm = defineReceiver({
  schema,
  secrets: { ...HTTP_SECRETS, url: 'perhaps', apiKey: 'always' },
  address: ({ url, apiKey }) => [url, apiKey],
  keeps: () => 'key',
  async send(delivery) {
    const notice = noticeOf(delivery);
    // In a path, a server may take an encoded slash, or a row of dots, for part of the way.
    const alias = incidentKey(
      delivery.job,
      /^\w[\w.:@=-]*$/.test(delivery.job.eventId) ? ALIAS_CHARACTERS : 0,
    );
    const source = 'alertpost';
    // A test message closes too, so that it leaves no alert open.
    if (notice.state !== 'ALERT') {
      const note = noteOf(notice);
      return { outcome: await request(delivery, { source, note }, `${encodeURIComponent(alias)}/close`) };
    }
    const alert = { ...alertOf(delivery, notice), priority: PRIORITIES[notice.severity], alias, source };
    return {
      outcome: await (notice.change === 'escalation'
        ? escalate(delivery, alias, alert)
        : request(delivery, alert)),
    };
  },
});
