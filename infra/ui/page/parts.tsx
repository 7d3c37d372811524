import type { ComponentChildren, VNode } from 'preact';
import { describeSpan } from '../../../functions/admin/words.js';
import { hrefOf } from './address.js';
import type { Answer } from './ask.js';

export function count(value: number): string {
  return value.toLocaleString('en');
}

/** How long ago, or how soon. The exact time is its tooltip. */
export function When({ at }: { at: Date | undefined }): VNode | null {
  if (!at) return null;
  const span = describeSpan(Math.abs(Date.now() - at.getTime()));
  return (
    <time dateTime={at.toISOString()} title={at.toISOString()}>
      {at.getTime() > Date.now() ? `in ${span}` : `${span} ago`}
    </time>
  );
}

/** One of our own words for a state. */
export function Badge({ word }: { word: string }): VNode {
  return <span class={`badge ${word}`}>{word}</span>;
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
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Shown<Value>({
  answer: { value, error },
  children,
}: {
  answer: Answer<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  return (
    <>
      {error && (
        <p class="notice bad" role="alert">
          {error} {value !== undefined && 'What is shown may be out of date.'}
        </p>
      )}
      {value === undefined ? !error && <Empty>Loading…</Empty> : children(value)}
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
          value !== undefined && (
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
  defaultValue?: string;
  placeholder?: string;
}): VNode {
  return (
    <label>
      {label}
      <input autocomplete="off" {...input} />
    </label>
  );
}
