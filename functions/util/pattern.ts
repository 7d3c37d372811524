/** It never goes back in the text: the earliest place for each part is always as good as any. */
export function fits(pattern: string, text: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let end = first.length;
  for (const part of parts) {
    const start = text.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return text.length - last.length >= end && text.endsWith(last);
}

/** Splits NAME=PATTERN. Any other operator stays with the name, so that it is not taken for a part of the pattern. */
export function splitPattern(pair: string): [name: string, pattern: string] | undefined {
  const [, name, pattern = ''] =
    /^([^=]+?(?:!=|=~|!~))"?(.*?)"?$/s.exec(pair) ?? /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  return name === undefined ? undefined : [name, pattern];
}
