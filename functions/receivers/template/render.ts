import { LRUCache } from 'lru-cache';
import { describeError } from '../../contract/api/errors.js';
import { type Job, STATES } from '../../contract/api/job.js';
import { FieldsError } from '../../contract/api/parse.js';
import { checkSize, compile, type EscapeAt, type Fill, TooLarge } from './compile.js';
import { type Escape, jsonValue, mediaType } from './escape.js';
import { type FieldTemplate, type Template, textTemplate } from './template.js';
import { templateVariables } from './variables.js';

const compiled = new LRUCache<string, Fill>({ max: 200 });

class NotJson extends Error {}

/** Fills in a template, with every text escaped for the content type. */
export function renderTemplate(template: Template, job: Job, notificationId: string): string {
  const variables = templateVariables(job, notificationId);
  try {
    return render(template, variables);
  } catch (error) {
    if (!(error instanceof NotJson)) throw error;
    // A label that was to be a number is missing, or is text such as NaN. That should not cost the page.
    return render(template, variables, ({ encode, isQuoted }) => (isQuoted ? encode : jsonValue));
  }
}

/** Fills in a template of text for people. */
export function renderText(source: string, variables: object, encode: Escape): string {
  return render(textTemplate(source), variables, () => encode);
}

/** Throws for the first that could fail in an incident. */
export function checkTemplates(templates: readonly FieldTemplate[], what = 'destination'): void {
  for (const template of templates) {
    try {
      checkTemplate(template);
    } catch (error) {
      throw new FieldsError('invalid_destination', what, [
        { path: [template.field], text: describeError(error) },
      ]);
    }
  }
}

function render(
  { source, contentType, checkJson }: Template,
  variables: object,
  escapeAt?: EscapeAt,
): string {
  const key = `${contentType}\n${source}`;
  let body: string;
  try {
    const fill = compiled.get(key) ?? compile(source, contentType);
    compiled.set(key, fill);
    body = fill(variables, escapeAt);
  } catch (error) {
    const text = (error as Error).message;
    if (error instanceof TooLarge) throw new Error(text);
    // Handlebars quotes the template, which may hold a key.
    const hint = /^Missing helper: "\w{1,40}"/.exec(text) ??
      /on line \d+/.exec(text) ?? ['check its {{ }} blocks'];
    throw new Error(`the template does not compile (${hint[0]})`);
  }
  try {
    if (checkJson && /[/+]json$/.test(mediaType(contentType))) JSON.parse(body);
  } catch {
    throw new NotJson(
      'the template gives invalid JSON; text needs quotes, as in "{{title}}", and a value without them must be a number',
    );
  }
  return body;
}

/** Renders awkward messages in each state, so that a bad template is refused now and not in an incident. */
function checkTemplate(template: Template): void {
  checkSize(template.source);
  const text = 'a "quoted" \\ text\non two lines';
  const base = { v: 1, eventId: text, channel: { type: 'webhook', webhookId: 'sample' } } as const;
  for (const state of STATES) {
    const bare = { title: text, body: '', state, severity: 'critical', startTime: 0, endTime: 1 } as const;
    const labels = { host: text, region: text };
    const jobs: Job[] = [
      { ...base, message: bare },
      { ...base, alertId: text, group: text, message: { ...bare, body: text, link: text, labels } },
    ];
    const asGroup = (job: Job): Job => ({
      ...job,
      alertGroup: {
        groupLabels: job.message.labels ?? {},
        firing: 2,
        resolved: 0,
        joined: 0,
        members: [job, job],
      },
    });
    for (const job of jobs) {
      const tryAll = (one: Job): void => {
        for (const sample of [one, asGroup(one)]) render(template, templateVariables(sample, 'sample'));
      };
      try {
        tryAll(job);
      } catch {
        tryAll(withNumbers(job));
      }
    }
  }
}

/** Only a job can tell whether a label holds a number, so a template may count on it. */
function withNumbers(job: Job): Job {
  const numbers = new Proxy(
    { ...job.message.labels },
    {
      get: (target, name) => (typeof name === 'string' ? '1' : Reflect.get(target, name)),
      getOwnPropertyDescriptor: () => ({ value: '1', configurable: true, enumerable: true }),
    },
  );
  const message = { labels: numbers, groupValues: numbers, threshold: 1, thresholdMax: 1, value: 1 };
  return { ...job, message: { ...job.message, ...message } };
}
