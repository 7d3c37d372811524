import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const FENCED = /^ *```(\w*).*\n([\s\S]*?)^ *```$/gm;

export function read(page) {
  return readFileSync(join(ROOT, page), 'utf8');
}

/** A page's code blocks in one language, each with the line of its opening fence. */
export function blocks(page, language) {
  const text = read(page);
  return [...text.matchAll(FENCED)]
    .filter((match) => match[1] === language)
    .map((match) => ({ code: match[2], line: text.slice(0, match.index).split('\n').length }));
}

export function relativeLinks(page) {
  const prose = read(page)
    .replace(FENCED, '')
    .replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, link]) => link)
    .filter((link) => !/^\w+:/.test(link));
}

/** The anchors that GitHub gives a page's headings. */
export function anchors(page) {
  const headings = read(page)
    .replace(FENCED, '')
    .matchAll(/^#+ (.*)$/gm);
  return [...headings].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}
