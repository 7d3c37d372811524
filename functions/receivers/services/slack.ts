import * as z from 'zod';
import type { Rate } from '../../contract/api/destination.js';
import { below, type Call, call, isOnHost, type Reply } from '../http/call.js';
import { credentialField, HTTP_SECRETS, httpFields, httpSchema, urlField } from '../http/fields.js';
import { type Delivery, defineReceiver, type Sending, type Sent } from '../receiver.js';
import { wordedNotice, wordingTemplates } from '../template/wording.js';
import { afterEdit, chatFields, isGone, isMarkup, mentionsFor } from '../text/chat.js';
import { type Notice, withoutNews } from '../text/notice.js';
import {
  digestMessage,
  plainMessage,
  replyMessage,
  richMessage,
  triggerDigest,
  triggerVariables,
} from './slack-message.js';

const API = 'https://slack.com/api/';

/**
 * The errors of `chat.postMessage`, `chat.update` and webhooks, with the HTTP status that means the same. One that
 * concerns only an earlier message or its thread is a 403 or 404 too, which a new message gets round.
 */
const ERRORS: [status: number, errors: string][] = [
  [429, 'ratelimited rate_limited'],
  [
    503,
    `service_unavailable request_timeout internal_error fatal_error update_failed rollup_error
    org_login_required team_added_to_org external_channel_migrating`,
  ],
  [
    401,
    `invalid_auth not_authed token_revoked token_expired account_inactive invalid_token not_allowed_token_type
    two_factor_setup_required`,
  ],
  [
    403,
    `missing_scope no_permission access_denied accesslimited app_access_restricted ekm_access_denied
    enterprise_is_restricted team_access_not_granted not_in_channel messages_tab_disabled message_limit_exceeded
    action_prohibited posting_to_channel_denied posting_to_general_channel_denied restricted_action
    restricted_action_read_only_channel restricted_action_thread_only_channel restricted_action_non_threadable_channel
    restricted_action_thread_locked cannot_reply_to_message cant_update_message edit_window_closed block_mismatch
    invalid_charset invalid_post_type missing_post_type`,
  ],
  [
    404,
    `channel_not_found user_not_found team_not_found is_archived channel_is_archived is_inactive no_service
    no_service_id no_team team_disabled no_active_hooks unknown_method deprecated_endpoint method_deprecated
    message_not_found thread_not_found web.incoming_webhook.invalid.app_error`,
  ],
  [
    400,
    `invalid_blocks invalid_blocks_format invalid_attachments invalid_arguments invalid_payload msg_too_long
    msg_blocks_too_long attachment_payload_limit_exceeded too_many_attachments no_text`,
  ],
];

const schema = httpSchema({
  ...httpFields,
  ...chatFields(
    /^<(@\w+|!subteam\^\w+|!here|!channel|!everyone)(\|[^<>&]+)?>$/,
    '<@U123>, <!subteam^S123> or <!here>',
  ),
  service: z.literal('slack'),
  /** An incoming webhook or a workflow's trigger. With `token`, the API's base. */
  url: urlField.optional(),
  /** A bot token with the scope `chat:write`. */
  token: credentialField.optional(),
  channel: z
    .string()
    .trim()
    .regex(/^[^\s\p{C}]{1,100}$/u, "expected a channel's id or name")
    .optional(),
}).superRefine(({ url, token, channel }, context) => {
  const ask = (field: string, why: string): void =>
    context.addIssue({ code: 'custom', path: [field], message: `is required${why}` });
  if (token && !channel) ask('channel', ' with token');
  else if (channel && !token) ask('token', ' with channel');
  else if (!token && !url) ask('url', ', or else token and channel');
});

type Slack = z.output<typeof schema>;

function isTrigger({ url = API, token }: Slack): boolean {
  return !token && new URL(url).pathname.includes('/triggers/');
}

/** The API reports an error in a 200. A webhook's is the whole body, or Mattermost's `id`, often in a 400. */
function readerFor(destination: Slack): NonNullable<Call['read']> {
  // Every message gives a trigger the same variables, so what it refuses is the workflow's doing.
  const unknownStatus = isTrigger(destination) ? 403 : 400;
  return ({ ok, error, id }, { status, body }) => {
    const name: unknown = error ?? id ?? body;
    const known = ERRORS.find(([, errors]) => errors.split(/\s+/).some((one) => one === name));
    const isNamed = status === 400 ? known || ok === false : status < 300 && ok === false;
    if (!isNamed) return undefined;
    return {
      status: known?.[0] ?? unknownStatus,
      message: `Slack answered ${known ? name : 'with an error'}`,
    };
  };
}

function api(sending: Sending<Slack>, method: string, body: object): Promise<Reply> {
  const { url = API, token } = sending.destination;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json; charset=utf-8' };
  return call(sending, { url: below(url, method), headers, body, read: readerFor(sending.destination) });
}

async function post(sending: Sending<Slack>, message: object): Promise<Sent> {
  const { url = API, token, channel } = sending.destination;
  if (!token) return call(sending, { url, body: message, read: readerFor(sending.destination) });
  const { outcome, json } = await api(sending, 'chat.postMessage', {
    channel,
    unfurl_links: false,
    ...message,
  });
  // An edit needs the channel's id, where the destination may have its name.
  const reference = { channel: json.channel, ts: json.ts };
  return {
    outcome,
    reference: Object.values(reference).every((id) => typeof id === 'string' && id.length <= 100)
      ? reference
      : undefined,
  };
}

/** Edits the incident's message, and then replies to it if there is news. It gives nothing if the message is gone. */
async function update(delivery: Delivery<Slack>, notice: Notice, message: object): Promise<Sent | undefined> {
  const { reference, destination } = delivery;
  if (!reference?.ts) return undefined;
  const { channel, ts } = reference;
  // What an edit leaves out stays, and its `parse` is another by default.
  const edit = { channel, ts, parse: 'none', blocks: [], attachments: [], ...message };
  let { outcome } = await api(delivery, 'chat.update', edit);
  if (delivery.isEditOnly) return { outcome: afterEdit(outcome), reference };
  if (outcome.kind === 'delivered' && notice.change !== 'repeat') {
    const reply = replyMessage(notice, mentionsFor([notice], destination));
    ({ outcome } = await post(delivery, { channel, thread_ts: ts, ...reply }));
  }
  return isGone(outcome, delivery) ? undefined : { outcome, reference };
}

export const slack = defineReceiver({
  schema,
  secrets: { ...HTTP_SECRETS, token: 'always' },
  // https://api.slack.com/apis/rate-limits
  rate(destination): Rate | undefined {
    if (!isOnHost(destination.url ?? API, /(^|\.)slack(-gov)?\.com$/)) return undefined;
    if (isTrigger(destination)) return { count: 10, perSeconds: 60 };
    // A bot may post once a second, but edit only 50 times a minute.
    return { count: 1, perSeconds: destination.token ? 1.2 : 1 };
  },
  address: ({ url, token, channel }) => (token ? [url, channel] : undefined),
  keeps: ({ token }) => (token ? 'message' : undefined),
  canEdit: ({ ts }) => ts !== undefined,
  templates: wordingTemplates,
  async send(delivery) {
    const { destination, isPlain } = delivery;
    const notice = await wordedNotice(delivery);
    const mentions = mentionsFor([notice], destination);
    const isTrusted = isMarkup(notice, destination) && !isPlain;
    if (isTrigger(destination)) return post(delivery, triggerVariables(notice, mentions, isTrusted));
    const message = (shown: Notice, pinged: string[]): object =>
      isPlain ? plainMessage(shown, pinged) : richMessage(shown, pinged, isTrusted);
    return (
      (delivery.reference && (await update(delivery, notice, message(withoutNews(notice), [])))) ??
      post(delivery, message(notice, mentions))
    );
  },
  digest(notices, destination) {
    const message = (isTrigger(destination) ? triggerDigest : digestMessage)(notices, destination);
    return message && ((sending) => post(sending, message));
  },
});
