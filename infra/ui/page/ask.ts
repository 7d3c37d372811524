import { useEffect, useState } from 'preact/hooks';
import type { CALLS } from '../calls.js';
import { fromWire } from '../wire.js';

type Calls = typeof CALLS;
export type Name = keyof Calls;
export type Input<Call extends Name> = Parameters<Calls[Call]>[1];
export type Output<Call extends Name> = Awaited<ReturnType<Calls[Call]>>;

const REFRESH_MS = 3000;
/** A slow answer has read much, so it is asked for less often. */
const REST_PER_MS_TAKEN = 3;
const CHANGED = 'alertpost:changed';

export async function ask<Call extends Name>(name: Call, input: Input<Call>): Promise<Output<Call>> {
  // Under no-referrer, a request's Origin would be "null".
  const request = { method: 'POST', body: JSON.stringify(input), referrerPolicy: 'same-origin' } as const;
  const response = await fetch(name, request).catch(() => {
    throw new Error('The page cannot reach "alertpost ui". Is it still running?');
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return fromWire(text) as Output<Call>;
}

/** Has everything on the screen ask again. */
export function refresh(): void {
  dispatchEvent(new Event(CHANGED));
}

export interface Answer<Value> {
  /** The last that came, also while there is an error. */
  value?: Value;
  error?: string;
}

/** Asks now, after each action and, if `isLive`, again and again while the page is in view. */
export function useAnswer<Call extends Name>(
  name: Call,
  input: Input<Call>,
  isLive = true,
): Answer<Output<Call>> {
  const question = JSON.stringify([name, input]);
  const [answer, setAnswer] = useState<Answer<Output<Call>> & { question?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let round = 0;
    const cancel = (): void => {
      round++;
      clearTimeout(timer);
    };
    const load = async (): Promise<void> => {
      cancel();
      const [ours, startedAt] = [round, Date.now()];
      const result = await ask(name, input).then(
        (value) => ({ value, error: undefined }),
        ({ message }: Error) => ({ error: message }),
      );
      if (ours !== round) return;
      setAnswer((old) => ({ ...(old.question === question && old), ...result, question }));
      const rest = Math.max(REFRESH_MS, (Date.now() - startedAt) * REST_PER_MS_TAKEN);
      if ((isLive || result.error) && !document.hidden) timer = window.setTimeout(load, rest);
    };
    const listening = new AbortController();
    addEventListener(CHANGED, load, listening);
    if (isLive) addEventListener('visibilitychange', () => document.hidden || load(), listening);
    void load();
    return () => {
      cancel();
      listening.abort();
    };
  }, [question]);
  return answer.question === question ? answer : {};
}
