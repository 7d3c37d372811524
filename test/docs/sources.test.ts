import { execFile, spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { blocks } from './markdown.js';

const [[, curl], [python]] = ['sh', 'python'].map((language) => blocks('docs/sources.md', language));
const isSkipped = ['curl', 'python3'].some((program) => spawnSync(program, ['--version']).error);
if (isSkipped)
  process.stderr.write('Skipped the examples in other languages: curl or python3 is not installed.\n');

it.skipIf(isSkipped)('fires with the curl example, and resolves with the Python one', async () => {
  const [{ admin, intakeUrl }, { url, requests }] = [await startStack(), await startReceiver()];
  await admin.putDestination({ id: 'ops', service: 'generic', url });
  const { token } = await admin.putSource({ id: 'cron', format: 'jobs', to: 'ops' });
  const env = { PATH: process.env.PATH, SOURCE_URL: `${intakeUrl}/v1/sources/cron`, SOURCE_TOKEN: token };
  await promisify(execFile)('sh', ['-c', curl.code], { env });
  await promisify(execFile)('python3', ['-c', python.code], { env });
  await queueEmptied(admin);
  expect(requests.map(({ json }) => json.text)).toEqual([
    '[FIRING] Backup failed',
    '[RESOLVED] Backup works again',
  ]);
});

it("ships a JSON Schema that takes the example's job, and no job without a state", () => {
  const schema = z.fromJSONSchema(createRequire(import.meta.url)('alertpost/job.schema.json'));
  const job = JSON.parse(/'(\{.*\})'/s.exec(curl.code)[1]);
  expect(schema.safeParse(job).error).toBeUndefined();
  expect(schema.safeParse({ ...job, message: { ...job.message, state: undefined } }).success).toBe(false);
});
