import { isIP } from 'node:net';
import * as z from 'zod';
import { commonFields } from '../../contract/api/destination.js';
import type { Outcome } from '../../contract/api/failure.js';
import { certificateField } from '../http/fields.js';
import { type Delivery, defineReceiver } from '../receiver.js';
import { classifyReply } from '../smtp/classify.js';
import type { Mailbox, Taken } from '../smtp/mail.js';
import { wordedNotice, wordingFields, wordingTemplates } from '../template/wording.js';
import { mailText } from '../text/mail.js';
import { newsOf } from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

const SUBJECT_CHARACTERS = 200;
// https://docs.aws.amazon.com/ses/latest/dg/quotas.html
const MAX_RECIPIENTS = 50;
const HOST = String.raw`[\w-]+(?:\.[\w-]+)*`;
const ADDRESS = `[\\w.!#$%&'*+/=?^\`{|}~-]+@${HOST}`;
/** A name has no @, so that two addresses in one text are not taken for one. */
const MAILBOX = new RegExp(String.raw`^(?:(${ADDRESS})|([^<>@\p{Cc}]*)<(${ADDRESS})>)$`, 'u');
const HOST_NAME = new RegExp(String.raw`^${HOST}\.?$`);

const mailbox = z
  .string()
  .trim()
  .max(320, { abort: true })
  .regex(MAILBOX, 'expected one address, such as ana@example.com or Ana <ana@example.com>');
const credential = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,4096}$/u, 'expected 1 to 4,096 characters on one line');

const schema = z
  .strictObject({
    ...commonFields,
    ...wordingFields,
    service: z.literal('email'),
    /** The SMTP server's name or address. */
    host: z
      .string()
      .trim()
      .max(253)
      .refine(
        (host) => HOST_NAME.test(host) || isIP(host),
        'expected a host name or address, without a port',
      ),
    /** 465 is TLS from the start. */
    port: z.int().min(1).max(65_535).default(587),
    user: credential.optional(),
    password: credential.optional(),
    from: mailbox,
    to: z.array(mailbox).min(1).max(MAX_RECIPIENTS),
    /** PEM certificates to trust in place of the usual ones. */
    ca: certificateField.optional(),
  })
  .superRefine(({ user, password }, context) => {
    const ask = (field: string, other: string): void =>
      context.addIssue({ code: 'custom', path: [field], message: `is required with ${other}` });
    if (user && !password) ask('password', 'user');
    if (password && !user) ask('user', 'password');
  });

function mailboxOf(text: string): Mailbox {
  const [, bare = text, name = '', address = bare] = MAILBOX.exec(text) ?? [];
  return { name: name.trim().replace(/^"(.*)"$/, '$1'), address };
}

/** One wrong address must not cost the others their pages, so only a test fails for it. */
function outcomeOf({ refused }: Taken, { story, isOverdue, warn }: Delivery<unknown>): Outcome {
  const failed = refused.find(({ code }) => story.change === 'test' || (code < 500 && !isOverdue));
  if (failed)
    return classifyReply({ ...failed, reply: `${failed.address}: ${failed.reply}`, command: 'RCPT TO' });
  for (const { address, code } of refused) warn('recipient refused', { recipient: address, code });
  return { kind: 'delivered', status: 250 };
}

export const email = defineReceiver({
  schema,
  secrets: { user: 'perhaps', password: 'always', ca: 'perhaps' },
  // Another server reaches the same people.
  address: ({ to }) => to.map((one) => mailboxOf(one).address.toLowerCase()).sort(),
  templates: wordingTemplates,
  async send(delivery) {
    const { destination, key, network, reference } = delivery;
    const { host, port, user, password: pass, ca } = destination;
    const notice = await wordedNotice(delivery);
    const from = mailboxOf(destination.from);
    const messageId = `<${key}@${from.address.split('@')[1]}>`;
    const thread = reference?.thread ?? messageId;
    const answer = await network.mail({
      host,
      port,
      login: user && pass ? { user, pass } : undefined,
      ca,
      from,
      to: destination.to.map(mailboxOf),
      subject: fitTitle(newsOf(notice), notice, SUBJECT_CHARACTERS),
      text: mailText(notice),
      messageId,
      inReplyTo: thread === messageId ? undefined : thread,
    });
    return { outcome: 'kind' in answer ? answer : outcomeOf(answer, delivery), reference: { thread } };
  },
});
