import * as z from 'zod';
import { describeError } from '../../contract/api/errors.js';
import { type FailedOutcome, rejected } from '../../contract/api/failure.js';
import type { Delivery } from '../receiver.js';
import type { FieldTemplate, Template } from './template.js';

export const templateFields = {
  /** A Handlebars template. An empty one gives an empty body. */
  body: z.string().max(65_536).optional(),
  /** False sends what the template gives under a JSON content type, even if it is not JSON. */
  checkJson: z.boolean().optional(),
};

interface Templated {
  body?: string;
  checkJson?: boolean;
  headers?: Record<string, string>;
}

// Loaded on first use: Handlebars is a tenth of a cold start.
export const load = (): Promise<typeof import('./render.js')> => import('./render.js');

export function contentTypeOf({ headers = {} }: Templated): string | undefined {
  return Object.entries(headers).findLast(([name]) => name.toLowerCase() === 'content-type')?.[1];
}

function templateOf(destination: Templated): Template {
  const { body: source = '', checkJson = source !== '' } = destination;
  return { source, checkJson, contentType: contentTypeOf(destination) ?? 'application/json' };
}

export async function renderBody({
  destination,
  job,
  key,
}: Delivery<Templated>): Promise<string | FailedOutcome> {
  const { renderTemplate } = await load();
  try {
    return renderTemplate(templateOf(destination), job, key);
  } catch (error) {
    return rejected('bad_template', describeError(error));
  }
}

export function bodyTemplates(destination: Templated): FieldTemplate[] {
  // It is no text while it is a reference to a secret.
  return typeof destination.body === 'string' ? [{ ...templateOf(destination), field: 'body' }] : [];
}

export async function checkBody(destination: Templated): Promise<void> {
  (await load()).checkTemplates(bodyTemplates(destination));
}
