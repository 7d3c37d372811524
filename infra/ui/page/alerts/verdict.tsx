import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Finding } from '../../../../functions/admin/problems.js';
import { isRecent, plural } from '../../../../functions/admin/words.js';
import { hrefOf } from '../address.js';
import { describeHolding, isAllMuted } from '../delivery/condition.js';
import type { Tone } from '../parts.js';
import { counted, LatestStatus, type Status } from '../status.js';

/** So that a phone's first screen has room for the alerts too. */
const SHOWN = 3;
/** Fewer are gone in a moment. */
const LONG_QUEUE = 100;

/** What needs nobody by itself, but may be why a page has not come. */
function notesOf({ queue, destinations, sources, mutes, findings }: Status): Finding[] {
  return [
    ...(destinations.length === 0 ? [{ text: 'There is no destination yet.' }] : []),
    ...(queue.ready >= LONG_QUEUE
      ? [{ text: `The queue holds ${plural(queue.ready, 'message')}, whose alerts may not be listed yet.` }]
      : []),
    ...destinations.flatMap((one) => {
      const [{ id, status, waiting }, holding] = [one, describeHolding(one)];
      return [
        isAllMuted(id, mutes) ? `Every firing for ${id} is muted.` : holding && `${id} has ${holding}.`,
        status === 'healthy' && waiting > 0 && `${id} has ${counted(waiting)} waiting.`,
      ].flatMap((text) => (text ? { text, destinationId: id } : []));
    }),
    ...sources.flatMap(({ id, format, lastHeardAt, wrongTokenAt }) => {
      if (findings.some(({ sourceId }) => sourceId === id)) return [];
      if (isRecent(wrongTokenAt))
        return { text: `${id} is being heard, but also got a wrong token (401).`, sourceId: id };
      // CloudWatch's alarms can rightly be quiet for years.
      return lastHeardAt || format === 'cloudwatch'
        ? []
        : { text: `The source ${id} has never been heard from.`, sourceId: id };
    }),
  ];
}

function headlineOf(problems: number, notes: number): [string, Tone] {
  if (problems > 0) return ['Someone may not be told', 'bad'];
  return notes > 0
    ? ['Nothing is failing, but take note', 'wary']
    : ['Nothing is failing or held back', 'good'];
}

/** Whether anyone is not being told. */
export function Verdict(): VNode {
  const { value, error } = useContext(LatestStatus);
  if (!value || error)
    return (
      <section class="notice verdict" aria-label="Delivery">
        <h2>{error ? 'Whether pages are going out is not known' : 'Checking delivery…'}</h2>
      </section>
    );
  // A destination's trouble also shows on its alerts. A source's shows nowhere else, so it comes first.
  const findings = value.findings.toSorted(
    (a, b) => Number('destinationId' in a) - Number('destinationId' in b),
  );
  const notes = notesOf(value);
  const [headline, tone] = headlineOf(findings.length, notes.length);
  const lines = [...findings, ...notes].map(({ text, destinationId: id }, index) => (
    <li key={text} class={index < findings.length ? 'bad' : 'wary'}>
      <a href={id === undefined ? hrefOf('delivery') : hrefOf('destination', { id })}>{text}</a>
    </li>
  ));
  return (
    <section class={`notice verdict ${tone}`} aria-label="Delivery">
      <h2>{headline}</h2>
      <ul>{lines.slice(0, SHOWN)}</ul>
      {lines.length > SHOWN && (
        <details>
          <summary>And {lines.length - SHOWN} more</summary>
          <ul>{lines.slice(SHOWN)}</ul>
        </details>
      )}
    </section>
  );
}
