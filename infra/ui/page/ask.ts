import { useEffect, useState } from 'preact/hooks';
import type { CALLS } from '../calls.js';
import { fromWire } from '../wire.js';

type Calls = typeof CALLS;
export type Name = keyof Calls;
export type Input<Call extends Name> = Parameters<Calls[Call]>[1];
export type Output<Call extends Name> = Awaited<ReturnType<Calls[Call]>>;

const REFRESH_MS = 3000;
const HIDDEN_REFRESH_MS = 60_000;
/** A slow answer has read much, so it is asked for less often. */
const REST_PER_MS_TAKEN = 3;
const OVERDUE_MS = 8000;
const GIVE_UP_MS = 60_000;
const CHANGED = 'alertpost:changed';

export async function ask<Call extends Name>(
  name: Call,
  input: Input<Call>,
  signal?: AbortSignal,
): Promise<Output<Call>> {
  // Under no-referrer, a request's Origin would be "null".
  const request = { method: 'POST', body: JSON.stringify(input), referrerPolicy: 'same-origin' } as const;
  const response = await fetch(name, { ...request, signal }).catch(() => {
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
  /** When that was asked for. */
  at?: Date;
  /** Why there is no later one. */
  error?: string;
}

export interface Pace {
  /** With `false` it asks again only after an action or an error. */
  isLive?: boolean;
  minRestMs?: number;
  maxRestMs?: number;
}

/** Asks now, after each action, and again and again. */
export function useAnswer<Call extends Name>(
  name: Call,
  input: Input<Call>,
  { isLive = true, minRestMs = 0, maxRestMs = 10_000 }: Pace = {},
): Answer<Output<Call>> {
  const question = JSON.stringify([name, input]);
  const [answer, setAnswer] = useState<Answer<Output<Call>> & { question?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let round = new AbortController();
    const cancel = (): void => {
      round.abort();
      clearTimeout(timer);
    };
    const show = (news: Answer<Output<Call>>): void =>
      setAnswer((old) => ({ ...(old.question === question && old), ...news, question }));
    const load = async (): Promise<void> => {
      cancel();
      round = new AbortController();
      const [{ signal }, at] = [round, new Date()];
      timer = window.setTimeout(() => {
        show({
          error: 'No answer has come from "alertpost ui". It may be suspended, or the stack may be slow.',
        });
        timer = window.setTimeout(load, GIVE_UP_MS);
      }, OVERDUE_MS);
      const result = await ask(name, input, signal).then(
        (value) => ({ value, at, error: undefined }),
        ({ message }: Error) => ({ error: message }),
      );
      if (signal.aborted) return;
      clearTimeout(timer);
      show(result);
      // One that was overdue is old already.
      const tookMs = Date.now() - +at;
      const slowMs =
        result.error || tookMs > OVERDUE_MS ? 0 : Math.min(tookMs * REST_PER_MS_TAKEN, maxRestMs);
      const rest = document.hidden
        ? HIDDEN_REFRESH_MS
        : Math.max(REFRESH_MS, slowMs, result.error ? 0 : minRestMs);
      if (isLive || result.error) timer = window.setTimeout(load, rest);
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
