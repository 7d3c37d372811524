import type { ComponentChildren, VNode } from 'preact';
import { hrefWith, readAddress } from './address.js';
import { type Input, type Output, type Pace, useAnswer } from './ask.js';
import { Empty, Shown } from './parts.js';

type List = 'alerts' | 'backlog' | 'actions' | 'unreadable';

interface Props<Call extends List> {
  name: Call;
  input: Omit<Input<Call>, 'after'> & { limit: number };
  pace?: Pace;
  ifEmpty: ComponentChildren;
  children: (items: Output<Call>, isAll: boolean) => ComponentChildren;
}

/** A list of any length, a page at a time. The address has the cursors so far, so a screen can have one such list. */
export function Pages<Call extends List>({ name, input, pace, ifEmpty, children }: Props<Call>): VNode {
  const cursors = readAddress().fields.after?.split(' ') ?? [];
  const answer = useAnswer(name, { ...input, after: cursors.at(-1) } as Input<Call>, pace);
  const items: { cursor?: string }[] = answer.value ?? [];
  const [isFirst, isLast] = [cursors.length === 0, items.length < input.limit];
  const hrefAfter = (after: (string | undefined)[]): string => hrefWith({ after: after.join(' ') });
  return (
    <>
      <Shown answer={answer}>
        {(value) => {
          if (items.length > 0) return children(value, isFirst && isLast);
          return isFirst ? ifEmpty : <Empty>There are no more.</Empty>;
        }}
      </Shown>
      {!(isFirst && isLast) && (
        <p class="buttons">
          {!isFirst && (
            <a class="button" href={hrefAfter(cursors.slice(0, -1))}>
              Previous
            </a>
          )}
          Page {cursors.length + 1}
          {!isLast && (
            <a class="button" href={hrefAfter([...cursors, items.at(-1)?.cursor])}>
              Next
            </a>
          )}
        </p>
      )}
    </>
  );
}
