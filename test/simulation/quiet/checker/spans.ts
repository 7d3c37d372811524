// A set of moments is a list of `[from, to]`, in order and apart. `from` is in it, and `to` is not.

export const ALWAYS = [[-Infinity, Infinity]];

export function union(...sets) {
  const spans = sets.flat().filter(([from, to]) => from < to);
  const joined = [];
  for (const [from, to] of spans.sort(([a], [b]) => Number(a > b) - Number(a < b)))
    if (from <= joined.at(-1)?.[1]) joined.at(-1)[1] = Math.max(joined.at(-1)[1], to);
    else joined.push([from, to]);
  return joined;
}

export const span = (from, to) => (from < to ? [[from, to]] : []);

export function not(spans) {
  const edges = [-Infinity, ...spans.flat(), Infinity];
  return edges.flatMap((edge, index) => (index % 2 === 0 ? span(edge, edges[index + 1]) : []));
}

export const common = (...sets) => not(union(...sets.map(not)));
export const without = (spans, ...others) => common(spans, ...others.map(not));
export const endLater = (spans, ms) => union(spans.map(([from, to]) => [from, to + ms]));
export const startLater = (spans, ms) => union(spans.map(([from, to]) => [from + ms, to]));

/** Whether all from `from` to `to` is in the set. */
export const covers = (spans, from, to = from) => spans.some(([start, end]) => start <= from && to < end);
/** Whether any of it is. */
export const touches = (spans, from, to) => spans.some(([start, end]) => start <= to && from < end);
