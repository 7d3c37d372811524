import { expect, it, onTestFinished, vi } from 'vitest';
import { Secrets } from '../../functions/store/secrets.js';

const reference = { field: 'url', secretId: 's' };

it('keeps a secret for five minutes, unless a fresh one is asked for', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  let version = 0;
  const secrets = new Secrets(async () => `v${++version}\n`);
  expect([await secrets.resolve(reference), await secrets.resolve(reference)]).toEqual(['v1', 'v1']);
  expect(await secrets.resolve(reference, 0)).toBe('v2');
  vi.setSystemTime(Date.now() + 301_000);
  expect(await secrets.resolve(reference)).toBe('v3');
});

it('does not quote a secret that is not JSON, nor remember the failure', async () => {
  const texts = ['hush-hush', '{"key": "mended"}'];
  const secrets = new Secrets(async () => texts.shift());
  const resolve = () => secrets.resolve({ ...reference, jsonField: 'key' });
  await expect(resolve()).rejects.toThrow(/^(?!.*hush).*no text in its JSON field key/);
  expect(await resolve()).toBe('mended');
});
