/** CloudFormation hands a custom resource every number and boolean as text, so those are marked. */
const MARK = 'json:';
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

/** The declarations in a property that has them by id. A stack of an earlier release has a list in JSON. */
export function declarationsIn(property: unknown = '[]'): unknown[] {
  return Object.values(
    typeof property === 'string' && !property.startsWith(MARK)
      ? JSON.parse(property)
      : (fromProperty(property) as object),
  );
}

function fromProperty(property: unknown): unknown {
  if (typeof property === 'string')
    return property.startsWith(MARK) ? JSON.parse(property.slice(MARK.length)) : property;
  if (Array.isArray(property)) return property.map(fromProperty);
  return Object.fromEntries(
    Object.entries(property as object).map(([key, inner]) => [key, fromProperty(inner)]),
  );
}
