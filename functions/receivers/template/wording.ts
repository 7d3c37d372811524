import * as z from 'zod';
import { describeError } from '../../contract/api/errors.js';
import type { Job } from '../../contract/api/job.js';
import type { Delivery } from '../receiver.js';
import { clean, line } from '../text/clean.js';
import { type Fact, headlineOf, type Notice, noticeOf } from '../text/notice.js';
import { MEMBERS, markValue, piecesOf } from '../text/pieces.js';
import { load } from './body.js';
import type { Escape } from './escape.js';
import { type FieldTemplate, textTemplate } from './template.js';
import { templateVariables } from './variables.js';

const MAX_SHOWN_LABELS = 25;
const LISTS_ALERTS = /#each\s+alerts\b/;

const TEMPLATE_FIELDS = ['titleTemplate', 'bodyTemplate'] as const;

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
  const usual = noticeOf(delivery, showLabels);
  const fill = async (field: TemplateField, body: string, encode: Escape): Promise<string | undefined> => {
    const source = destination[field];
    if (source === undefined || isPlain) return undefined;
    try {
      return (await load()).renderText(clean(source), templateVariables(job, key, body), encode);
    } catch (error) {
      // The usual words are better than no page.
      warn('template failed', { field, error: describeError(error) });
      return undefined;
    }
  };
  const title = line((await fill('titleTemplate', job.message.body, String)) ?? '') || usual.title;
  const given = usual.members ? MEMBERS : job.message.body;
  const body = await fill('bodyTemplate', given, (text) => {
    if (text === given && usual.members) return MEMBERS;
    return text === given && trustMarkup ? clean(text) : markValue(clean(text));
  });
  // A template that was written for a lone alert may name no member.
  const lacksMembers =
    usual.members && !body?.includes(MEMBERS) && !LISTS_ALERTS.test(destination.bodyTemplate ?? '');
  const pieces =
    body === undefined ? undefined : piecesOf((lacksMembers ? `${body.trim()}\n\n${MEMBERS}` : body).trim());
  return {
    ...usual,
    title,
    headline: headlineOf({ ...usual, title }),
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

export function wordingTemplates(destination: Wording): FieldTemplate[] {
  return TEMPLATE_FIELDS.flatMap((field) => {
    const source = destination[field];
    return source === undefined ? [] : { ...textTemplate(source), field };
  });
}
