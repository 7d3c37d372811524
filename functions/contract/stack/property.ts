/** CloudFormation hands a custom resource every number and boolean as text, so those are marked. */
export const MARK = 'json:';
/** CloudFormation would take a label of such a name for a function of its own. */
const FUNCTION = /^(Ref$|Condition$|Fn::)/;

/** A value as a property of the custom resource. It keeps its shape, so that `cdk diff` shows only the line that changed. */
export function toProperty(value: unknown, toJson: (value: unknown) => string): unknown {
  if (typeof value === 'string' && !value.startsWith(MARK)) return value;
  const entries = Object.entries(typeof value === 'object' ? (value ?? {}) : {}).filter(
    ([, inner]) => inner !== undefined,
  );
  if (entries.length === 0 || entries.some(([key]) => FUNCTION.test(key))) return MARK + toJson(value);
  const marked = entries.map(([key, inner]) => [key, toProperty(inner, toJson)] as const);
  return Array.isArray(value) ? marked.map(([, inner]) => inner) : Object.fromEntries(marked);
}

/** The declarations in a property that has them by id. */
export function declarationsIn(property: unknown = {}): unknown[] {
  return typeof property === 'string'
    ? Object.values(fromProperty(property) as object)
    : Object.values(property as object).map(fromProperty);
}

function fromProperty(property: unknown): unknown {
  if (typeof property === 'string')
    return property.startsWith(MARK) ? JSON.parse(property.slice(MARK.length)) : property;
  if (Array.isArray(property)) return property.map(fromProperty);
  // CloudFormation keeps no order of keys, and another order must not pass for a change.
  const entries = Object.entries(property as object).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, fromProperty(inner)]));
}
