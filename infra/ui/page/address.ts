import { useEffect, useState } from 'preact/hooks';

// A screen and what it shows are in the fragment, so that Back and Reload work.

export type Fields = Record<string, string | undefined>;

export function hrefOf(screen: string, fields: Fields = {}): string {
  const query = String(
    new URLSearchParams(Object.entries(fields).filter(([, value]) => value) as string[][]),
  );
  return `#${screen}${query && `?${query}`}`;
}

export function useAddress(): { hash: string; screen: string; fields: Fields } {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const [screen, query] = hash.slice(1).split('?');
  return { hash, screen: screen || 'overview', fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** What was typed, without the fields that are empty. */
export function fieldsOf(form: HTMLFormElement): Fields {
  return Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value).trim() || undefined]),
  );
}
