import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { hrefOf } from './address.js';
import type { Answer } from './ask.js';
import { LatestStatus } from './status.js';
import { When } from './time.js';

export type Tone = 'good' | 'wary' | 'bad' | 'plain';

export function Badge({ tone, children }: { tone: string; children: string }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function DestinationLink({ id }: { id: string }): VNode {
  return (
    <a href={hrefOf('destination', { id })}>
      <bdi>{id}</bdi>
    </a>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title} tabIndex={-1}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

/** That a list is empty is a claim too, and is made only while it is known. */
export function Nothing({ children }: { children: ComponentChildren }): VNode {
  return <Empty>{useContext(LatestStatus).error ? 'Not known just now.' : children}</Empty>;
}

export function OutOfDate({ answer: { at, error } }: { answer: Answer<unknown> }): VNode {
  return (
    <p class="notice bad">
      {/* The age is outside it, or a screen reader would say all this each second. */}
      <span role="alert">
        {at && <strong>Out of date. </strong>}
        {error}
      </span>{' '}
      {at && (
        <span>
          What you see is from <When at={at} />.
        </span>
      )}
    </p>
  );
}

export function Shown<Value>({
  answer,
  children,
}: {
  answer: Answer<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  const { value, error } = answer;
  const hasWarning = useContext(LatestStatus).error !== undefined;
  return (
    <>
      {error && !hasWarning && <OutOfDate answer={answer} />}
      {value === undefined ? (!error || hasWarning) && <Nothing>Loading…</Nothing> : children(value)}
    </>
  );
}

/** On a narrow screen each row becomes a list, with the columns' names as labels. */
export function Table<Row>({
  rows,
  keyOf,
  columns,
}: {
  rows: readonly Row[];
  /** It keeps the focus on its row when others come and go. */
  keyOf: (row: Row) => string | undefined;
  columns: Record<string, (row: Row) => ComponentChildren>;
}): VNode {
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-label={name}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl>
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Field({
  label,
  ...input
}: {
  label: string;
  name: string;
  type?: 'datetime-local';
  list?: string;
  defaultValue?: string;
  placeholder?: string;
}): VNode {
  return (
    <label>
      {label}
      <input autocomplete="off" autocapitalize="off" dir="auto" {...input} />
    </label>
  );
}
