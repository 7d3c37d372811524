import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Input, type Output, useAnswer } from './ask.js';
import { Empty, Shown } from './parts.js';

type List = 'backlog' | 'history' | 'actions' | 'unreadable';

interface Props<Call extends List> {
  name: Call;
  input: Omit<Input<Call>, 'after'> & { limit: number };
  isLive?: boolean;
  ifEmpty: string;
  children: (items: Output<Call>) => ComponentChildren;
}

/** A list of any length, a page at a time. */
export function Pages<Call extends List>({ name, input, isLive, ifEmpty, children }: Props<Call>): VNode {
  const [cursors, setCursors] = useState<(string | undefined)[]>([]);
  const answer = useAnswer(name, { ...input, after: cursors.at(-1) } as Input<Call>, isLive);
  const items: { cursor?: string }[] = answer.value ?? [];
  const [isFirst, isLast] = [cursors.length === 0, items.length < input.limit];
  return (
    <>
      <Shown answer={answer}>
        {(value) =>
          items.length > 0 ? children(value) : <Empty>{isFirst ? ifEmpty : 'There are no more.'}</Empty>
        }
      </Shown>
      {!(isFirst && isLast) && (
        // Not `disabled`, which would drop the keyboard's focus.
        <p class="buttons">
          <button type="button" aria-disabled={isFirst} onClick={() => setCursors(cursors.slice(0, -1))}>
            Previous
          </button>
          Page {cursors.length + 1}
          <button
            type="button"
            aria-disabled={isLast}
            onClick={() => isLast || setCursors([...cursors, items.at(-1)?.cursor])}
          >
            Next
          </button>
        </p>
      )}
    </>
  );
}
