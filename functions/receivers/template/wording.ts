import * as z from 'zod';
import { AlertpostError, describeError } from '../../contract/api/errors.js';
import type { Job } from '../../contract/api/job.js';
import type { Delivery } from '../receiver.js';
import { clean, type Fact, headlineOf, line, type Notice, noticeOf } from '../text/notice.js';
import { markValue, piecesOf } from '../text/pieces.js';
import { load } from './body.js';
import type { Escape } from './escape.js';

const MAX_SHOWN_LABELS = 25;

export const TEMPLATE_FIELDS = ['titleTemplate', 'bodyTemplate'] as const;

type TemplateField = (typeof TEMPLATE_FIELDS)[number];

/** The fields that change what people read. */
export const wordingFields = {
  /** A Handlebars template for the title, which follows the state. All that it gives is text. */
  titleTemplate: z.string().min(1).max(1024).optional(),
  /** A Handlebars template for the body, in the service's own markup. The values in it stay text. */
  bodyTemplate: z.string().min(1).max(8192).optional(),
  /** The names of the labels to show, in this order. By default all are shown, and the group. */
  showLabels: z.array(z.string().min(1).max(256)).max(MAX_SHOWN_LABELS).optional(),
};

type Wording = z.output<z.ZodObject<typeof wordingFields>> & { trustMarkup?: boolean };

/** A notification in its destination's words. The plain form has no templates, since one may be what was refused. */
export async function wordedNotice(delivery: Delivery<Wording>): Promise<Notice> {
  const { destination, job, key, isPlain, warn } = delivery;
  const { showLabels, trustMarkup } = destination;
  const usual = noticeOf(delivery);
  const fill = async (field: TemplateField, encode: Escape): Promise<string | undefined> => {
    const source = destination[field];
    if (source === undefined || isPlain) return undefined;
    try {
      return (await load()).renderText(clean(source), job, key, encode);
    } catch (error) {
      // The usual words are better than no page.
      warn('template failed', { field, error: describeError(error) });
      return undefined;
    }
  };
  const title = line((await fill('titleTemplate', String)) ?? '') || usual.title;
  const body = await fill('bodyTemplate', (text) =>
    trustMarkup && text === job.message.body ? clean(text) : markValue(clean(text)),
  );
  const pieces = body === undefined ? undefined : piecesOf(body.trim());
  return {
    ...usual,
    title,
    headline: headlineOf(usual.state, title),
    ...(pieces && { pieces, body: pieces.map(({ text }) => text).join('') }),
    ...(showLabels && onlyLabels(showLabels, job)),
  };
}

function onlyLabels(names: readonly string[], { group = '', message }: Job): Pick<Notice, 'facts' | 'pairs'> {
  const values = new Map(Object.entries({ group, ...message.labels }));
  const labels = [...new Set(names)]
    .filter((name) => name.toLowerCase() !== 'severity')
    .map((name): Fact => [line(name), line(values.get(name) ?? '')])
    .filter((label) => label.every(Boolean));
  return {
    facts: [['severity', message.severity], ...labels],
    pairs: labels.map((label) => label.join('=')),
  };
}

export async function checkWording(destination: Wording): Promise<void> {
  for (const field of TEMPLATE_FIELDS) {
    const source = destination[field];
    if (source === undefined) continue;
    const { checkText } = await load();
    try {
      checkText(source);
    } catch (error) {
      throw new AlertpostError(
        'invalid_destination',
        `Invalid destination: ${field}: ${describeError(error)}`,
      );
    }
  }
}
