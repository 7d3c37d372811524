import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { describeCount } from '../../../functions/admin/words.js';
import { COUNT_UP_TO } from '../wire.js';
import { type Answer, type Output, useAnswer } from './ask.js';

const STALE_MS = 14_000;

export type Status = Output<'status'>;

/** While it has an `error`, nothing on the page may claim that all is well. */
export const LatestStatus = createContext<Answer<Status>>({});

/** It renders each second, which also keeps every age on the page right. */
export function useStatus(): Answer<Status> {
  const answer = useAnswer('status', {}, { maxRestMs: 4000 });
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  // As after the computer has slept, when no request has failed yet.
  const isOld = !document.hidden && Date.now() - Number(answer.at) > STALE_MS;
  return { ...answer, error: answer.error ?? (isOld ? 'The page is waiting for a new answer.' : undefined) };
}

/** The sum of some of its counts, any of which may have stopped short. */
export function counted(...counts: number[]): string {
  const sum = counts.reduce((a, b) => a + b, 0);
  return describeCount(sum, counts.some((count) => count >= COUNT_UP_TO) ? sum : Infinity);
}
