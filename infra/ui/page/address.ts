import { useEffect, useState } from 'preact/hooks';

// A screen, its search and its page are in the fragment, so that Back and Reload work.

export type Fields = Record<string, string | undefined>;

export interface Address {
  screen: string;
  fields: Fields;
}

export function hrefOf(screen: string, fields: Fields = {}): string {
  const query = String(
    new URLSearchParams(Object.entries(fields).filter(([, value]) => value) as string[][]),
  );
  return `#${screen}${query && `?${query}`}`;
}

export function readAddress(): Address {
  const [screen, query] = location.hash.slice(1).split('?');
  return { screen: screen || 'alerts', fields: Object.fromEntries(new URLSearchParams(query)) };
}

export function useAddress(): Address {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => addEventListener('hashchange', () => setAddress(readAddress())), []);
  return address;
}

/** This screen with other fields, from its first page unless they name one. */
export function hrefWith(changes: Fields): string {
  const { screen, fields } = readAddress();
  return hrefOf(screen, { ...fields, after: undefined, ...changes });
}

/** What was typed, without the fields that are empty. Boxes that share a name are joined by commas. */
export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return Object.fromEntries(
    [...data.keys()].map((name) => [name, data.getAll(name).join().trim() || undefined]),
  );
}
