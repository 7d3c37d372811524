import * as z from 'zod';
import { commonFields } from '../../contract/api/destination.js';
import { type Outcome, retryable } from '../../contract/api/failure.js';
import { plainId } from '../../contract/messages/ids.js';
import { classify } from '../http/classify.js';
import { defineReceiver } from '../receiver.js';
import { wordedNotice, wordingFields, wordingTemplates } from '../template/wording.js';
import { plainText } from '../text/chat.js';
import { mailText } from '../text/mail.js';
import { LEAST_TEXT, type Notice, newsOf } from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

// https://docs.aws.amazon.com/sns/latest/api/API_Publish.html
const SUBJECT_BYTES = 99;
/** Each 70 to 160 characters are paid for as a message. */
const SMS_CHARACTERS = 600;
// https://docs.aws.amazon.com/sms-voice/latest/userguide/sms-limitations-character.html
const MAX_GSM_CHARACTERS = 1530;
const MAX_OTHER_CHARACTERS = 630;
const ID_CHARACTERS = 128;

/** SNS answers 400 to much that is not this message's fault. */
const STATUSES: [RegExp, number][] = [
  [/^\w*Throttl/, 429],
  [/^RequestExpired/, 503],
  [/^(KMS|Authorization|NotAuthorized|InvalidSecurity|AccessDenied|\w+Disabled)/, 403],
  [/^NotFound|^InvalidParameter.*TopicArn/, 404],
];

function outcomeOf(error: unknown): Outcome {
  const {
    name = '',
    message,
    $metadata,
  } = (error as { cause?: Error & { $metadata?: { httpStatusCode?: number } } }).cause ?? {};
  const answered = $metadata?.httpStatusCode;
  const status = STATUSES.find(([words]) => words.test(`${name}: ${message}`))?.[1] ?? answered ?? 0;
  const outcome = status >= 300 && classify({ status }, Date.now());
  if (!outcome || outcome.kind === 'delivered') return retryable('network', 'SNS did not answer');
  return { ...outcome, failure: { ...outcome.failure, message: `SNS answered ${name}`, detail: message } };
}

/** SNS would take a longer SMS, which then fails unseen. Some of GSM's characters count twice. */
function isSendable(sms: string): boolean {
  return /^[\n\r -_a-~]*$/.test(sms)
    ? sms.replace(/[[\\\]^{|}~]/g, '$&$&').length <= MAX_GSM_CHARACTERS
    : sms.length <= MAX_OTHER_CHARACTERS;
}

/** A link goes whole or not at all, and may make an SMS longer. */
function smsOf(notice: Notice): string {
  // One character outside GSM's alphabet makes the whole text cost double.
  const encode = (text: string): string => text.replaceAll('…', '...');
  const withLink = (linkText: string): string =>
    plainText({ ...notice, linkText }, Math.max(SMS_CHARACTERS, linkText.length + LEAST_TEXT), { encode });
  const whole = withLink(notice.link ?? notice.linkText ?? '');
  return isSendable(whole) ? whole : withLink('');
}

export const sns = defineReceiver({
  schema: z.strictObject({
    ...commonFields,
    ...wordingFields,
    service: z.literal('sns'),
    topicArn: z
      .string()
      .trim()
      .regex(/^arn:aws[a-z-]*:sns:[a-z\d-]+:\d{12}:[\w-]{1,256}(\.fifo)?$/, "expected a topic's ARN"),
  }),
  secrets: {},
  needsStack: true,
  // That of e-mail, which a FIFO topic cannot reach.
  rate: ({ topicArn }) => (topicArn.endsWith('.fifo') ? undefined : { count: 10, perSeconds: 1 }),
  address: ({ topicArn }) => [topicArn],
  templates: wordingTemplates,
  async send(delivery) {
    const {
      job,
      key,
      network,
      destination: { topicArn },
    } = delivery;
    const notice = await wordedNotice(delivery);
    const texts = { default: mailText(notice), sms: smsOf(notice) };
    const published = network.publish({
      TopicArn: topicArn,
      Subject: fitTitle(newsOf(notice), notice, SUBJECT_BYTES, { measure: Buffer.byteLength }),
      MessageStructure: 'json',
      Message: JSON.stringify(texts),
      ...(topicArn.endsWith('.fifo') && {
        MessageGroupId: plainId(job.eventId, ID_CHARACTERS),
        MessageDeduplicationId: key,
      }),
    });
    return { outcome: await published.then((): Outcome => ({ kind: 'delivered', status: 200 }), outcomeOf) };
  },
});
