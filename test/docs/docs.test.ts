import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { FAILURE_CODES } from '../../functions/contract/api/failure.js';
import { parseSettings, SETTING_NAMES } from '../../functions/contract/api/settings.js';
import { decodeMessage } from '../../functions/contract/messages/message.js';
import { VARIABLES } from '../../functions/contract/stack/environment.js';
import { AlertpostAdmin, operatorEventSchema } from '../../functions/index.js';
import { anchors, blocks, PAGES, ROOT, read, relativeLinks } from './markdown.js';

/** Inside the package, so that `alertpost` resolves through `exports` to what was built. */
function scratchFolder() {
  const folder = mkdtempSync(join(ROOT, '.docs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function node(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd,
    encoding: 'utf8',
    timeout: 110_000,
  });
  return { status, output: stdout + stderr };
}

function unmentioned(page, names) {
  expect(names).not.toEqual([]);
  return names.filter((name) => !new RegExp(`\`${name}[\`(]`).test(read(page)));
}

describe('the code in the docs', () => {
  it('type-checks against the built package', () => {
    const folder = scratchFolder();
    for (const page of PAGES) {
      // Padded, so that an error's line is the page's line.
      for (const { code, line } of blocks(page, 'ts'))
        writeFileSync(join(folder, `${basename(page)}-${line}.ts`), '\n'.repeat(line) + code);
    }
    const compilerOptions = {
      target: 'es2023',
      module: 'nodenext',
      moduleDetection: 'force',
      types: ['node'],
      strict: true,
      skipLibCheck: true,
      noEmit: true,
    };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    expect(node(folder, join(ROOT, 'node_modules/typescript/bin/tsc'))).toEqual({ status: 0, output: '' });
  });

  it("delivers an alert and exits, in the manual's script", () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'try.mjs'), blocks('docs/evaluator.md', 'js')[0].code);
    expect(node(folder, 'try.mjs')).toEqual({ status: 0, output: '[FIRING] CPU high\n' });
  });

  it('shows an operator event and a queue message that fit their schemas', () => {
    const event = JSON.parse(blocks('docs/monitoring.md', 'json')[0].code);
    expect(operatorEventSchema.parse(event)).toEqual(event);
    const [{ code }] = blocks('docs/formats.md', 'json');
    const { job, envelope } = decodeMessage(code);
    expect({ ...job, delivery: envelope }).toEqual(JSON.parse(code));
  });
});

describe('the links in the docs', () => {
  it('lead to files and headings that exist', () => {
    const isBroken = (page, link) => {
      const [path, anchor] = link.split('#');
      const target = path ? posix.join(posix.dirname(page), path) : page;
      if (!existsSync(join(ROOT, target))) return true;
      return anchor !== undefined && !anchors(target).includes(anchor);
    };
    const broken = PAGES.flatMap((page) =>
      relativeLinks(page)
        .filter((link) => isBroken(page, link))
        .map((link) => `${page}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  it('lead from the README to every page', () => {
    expect(['README.md', ...relativeLinks('README.md')]).toEqual(expect.arrayContaining(PAGES));
  });
});

describe('the reference', () => {
  it('gives every setting with its default, and every variable', () => {
    const defaults = parseSettings({});
    for (const name of SETTING_NAMES) {
      const shown = name in defaults ? `\`${JSON.stringify(defaults[name]).replaceAll(',', ', ')}\`` : 'none';
      expect(read('docs/settings.md')).toContain(`| \`${name}\` | ${shown} |`);
    }
    expect(unmentioned('docs/settings.md', Object.values(VARIABLES))).toEqual([]);
  });

  it('covers every admin method, error code and failure code', () => {
    const methods = Object.getOwnPropertyNames(AlertpostAdmin.prototype).filter(
      (name) => name !== 'constructor',
    );
    const errorCodes = read('functions/contract/api/errors.ts').match(/(?<=\| ')\w+/g);
    expect(unmentioned('docs/api.md', [...methods, ...errorCodes, ...FAILURE_CODES])).toEqual([]);
  });

  it("covers every line that the stack's functions log", () => {
    const lines = readdirSync(join(ROOT, 'functions'), { recursive: true })
      .filter((path) => path.endsWith('.ts'))
      .flatMap((path) => read(`functions/${path}`).match(/(?<=telemetry\.logger\.\w+\(')[^']+/g) ?? []);
    expect(unmentioned('docs/monitoring.md', lines)).toEqual([]);
  });

  it('covers every operator event, and the runbook every alarm too', () => {
    const topics = operatorEventSchema.options.map(({ shape }) => shape.topic.value);
    const alarms = (read('infra/cdk/monitoring.ts') + read('infra/cdk/intake.ts')).match(
      /(?<=\balarm\(\s*')\w+/g,
    );
    expect(unmentioned('docs/monitoring.md', topics)).toEqual([]);
    const sections = read('docs/runbook.md').match(/(?<=^### `)[\w.]+/gm);
    expect(sections.toSorted()).toEqual([...alarms, ...topics].toSorted());
  });
});
