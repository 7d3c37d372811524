import type { FailedOutcome } from '../../contract/api/failure.js';

export interface Mailbox {
  name: string;
  address: string;
}

/** One e-mail, and the server that is to take it. */
export interface Mail {
  host: string;
  port: number;
  login?: { user: string; pass: string };
  ca?: string;
  from: Mailbox;
  to: Mailbox[];
  subject: string;
  text: string;
  messageId: string;
  /** The `Message-ID` of the thread's first message. */
  inReplyTo?: string;
}

/** The server has taken the message, for all but these. */
export interface Taken {
  refused: { address: string; code: number; reply: string }[];
}

/** Sends one e-mail, within the attempt's time. */
export type Mailer = (mail: Mail) => Promise<Taken | FailedOutcome>;
