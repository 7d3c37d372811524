/** Makes the value of a key the first time, and takes it from `made` after that. */
export function once<T>(made: Map<string, T>, key: string, make: (key: string) => T): T {
  const value = made.get(key) ?? make(key);
  made.set(key, value);
  return value;
}
