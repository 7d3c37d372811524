import Handlebars from 'handlebars';
import { AlertpostError } from '../contract/errors.js';

const MAX_COMPILED = 200;

const engine = Handlebars.create();
engine.unregisterHelper('log');
// Both forms are in use: {{#if (eq a b)}} and {{#eq a b}}.
engine.registerHelper(
  'eq',
  function (this: unknown, a: unknown, b: unknown, options: Handlebars.HelperOptions) {
    if (!options.fn) return a === b;
    return a === b ? options.fn(this) : options.inverse(this);
  },
);

const compiled = new Map<string, Handlebars.TemplateDelegate>();

/** Fills in a template, with every text escaped for the content type. */
export function renderTemplate(source: string, fields: object, contentType: string): string {
  const encode = /x-www-form-urlencoded/i.test(contentType)
    ? (text: string): string => encodeURIComponent(text.toWellFormed())
    : (text: string): string => JSON.stringify(text).slice(1, -1);
  let body: string;
  try {
    // Saying so outright keeps Handlebars from warning on the console.
    body = compile(source)(encodeAll(fields, encode), {
      allowProtoPropertiesByDefault: false,
      allowProtoMethodsByDefault: false,
    });
  } catch (error) {
    // Handlebars quotes the template, which may hold a key.
    const text = (error as Error).message;
    const hint = /^Missing helper: "\w{1,40}"/.exec(text) ??
      /on line \d+/.exec(text) ?? ['check its {{ }} blocks'];
    throw new AlertpostError('invalid_destination', `the template does not compile (${hint[0]})`);
  }
  try {
    if (/json/i.test(contentType)) JSON.parse(body);
  } catch {
    throw new AlertpostError(
      'invalid_destination',
      'the template gives invalid JSON; text needs quotes, as in "{{title}}"',
    );
  }
  return body;
}

function compile(source: string): Handlebars.TemplateDelegate {
  let template = compiled.get(source);
  if (!template) {
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    template = engine.compile(source, { noEscape: true, knownHelpers: { log: false } });
    compiled.set(source, template);
  }
  return template;
}

function encodeAll(value: unknown, encode: (text: string) => string): unknown {
  if (typeof value === 'string') return encode(value);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [encode(name), encodeAll(inner, encode)]),
  );
}
