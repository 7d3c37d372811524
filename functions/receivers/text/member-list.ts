import { groupedBy } from '../../util/lists.js';
import { type FitOptions, fit, fitting, numeral } from '../../util/text.js';
import { type Section, sectionsOf } from './member-sections.js';
import type { Members, Named } from './members.js';

/** The shares of the room that the resolved members and the first one's body keep, however many fire. */
const RESOLVED_SHARE = 0.2;
const BODY_SHARE = 0.25;
/** In a chat, a few members show the start of their bodies, one of each kind. An e-mail or a pager's page has room for all. */
const FEW_BODIES = 5;
const BODY_CHARACTERS = 350;
const ROOM_FOR_ALL_BODIES = 30_000;

/** How many members a list names, and how many of them with their bodies. */
interface Amounts {
  firing: number;
  resolved: number;
  bodies: number;
}

export interface ListOptions extends Omit<FitOptions, 'marker'> {
  /** How many members the message announces. They come first, under a heading of their own. */
  joined?: number;
  /** For a reply to the group's message, which has the others. */
  isOnlyNew?: boolean;
  /** Without bodies or empty lines, where the list is a part of another message. */
  isBrief?: boolean;
}

/** Names as many members as fit, in whole lines, and counts the rest. */
export function fitMembers(members: Members, limit: number, options: ListOptions = {}): string {
  const {
    encode = String,
    measure = (text) => text.length,
    joined = 0,
    isOnlyNew,
    isBrief = isOnlyNew,
  } = options;
  const { firing, resolved } = sectionsOf(members, joined, isOnlyNew);
  const isLong = limit >= ROOM_FOR_ALL_BODIES;
  const all = [...firing, ...resolved].flatMap((section) => section.members);
  const withBodies =
    isLong || all.length <= FEW_BODIES
      ? all
      : groupedBy(all, ({ kind }) => kind)
          .map(([first]) => first)
          .slice(0, FEW_BODIES);
  const severities = new Set(members.firing.map(({ severity }) => severity));
  const encoded = new Map<string, string>();
  // Line by line, so that a mark in one member's text cannot pair with one in another's.
  const encodeLine = (text: string): string => {
    if (!encoded.has(text)) encoded.set(text, encode(text));
    return encoded.get(text) as string;
  };
  const write = (amounts: Amounts): string => {
    const first = withBodies.slice(0, amounts.bodies);
    const bodyOf = (one: Named): string[] =>
      !first.includes(one) ? [] : isLong ? one.details : startOf(one.details);
    const common = amounts.bodies === 0 ? [] : isLong ? members.common : startOf(members.common);
    return [
      common,
      ...paragraphsOf(firing, amounts.firing, bodyOf, severities.size > 1),
      ...paragraphsOf(resolved, amounts.resolved, bodyOf, false),
    ]
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.map(encodeLine).join('\n'))
      .join(isBrief ? '\n' : '\n\n');
  };

  const amounts: Amounts = { firing: 0, resolved: 0, bodies: 0 };
  if (measure(write(amounts)) > limit) return '';
  /** Raises one amount as far as `most` and the limit allow, by no more than `share` of that. */
  const raise = (name: keyof Amounts, most: number, share = 1): void => {
    const room = Math.min(limit, measure(write(amounts)) + limit * share);
    const fits = (amount: number): boolean => measure(write({ ...amounts, [name]: amount })) <= room;
    // The last one named also saves the line that counts the rest.
    if (fits(most)) amounts[name] = most;
    for (let high = most - 1; amounts[name] < high; ) {
      const next = Math.ceil((amounts[name] + high) / 2);
      if (fits(next)) amounts[name] = next;
      else high = next - 1;
    }
  };
  const [allFiring, allResolved] = [members.firing.length, members.resolved.length];
  raise('firing', Math.min(1, allFiring));
  raise('resolved', Math.min(1, allResolved));
  raise('resolved', allResolved, RESOLVED_SHARE);
  if (!isBrief) raise('bodies', 1, BODY_SHARE);
  raise('firing', allFiring);
  raise('resolved', allResolved);
  if (!isBrief && amounts.firing + amounts.resolved === all.length) raise('bodies', withBodies.length);
  return write(amounts);
}

function paragraphsOf(
  sections: readonly Section[],
  amount: number,
  bodyOf: (one: Named) => string[],
  showsSeverity: boolean,
): string[][] {
  const named = new Set(sections.flatMap(({ members }) => members).slice(0, amount));
  return sections.map(({ words, count, members }) => {
    const shown = members.filter((one) => named.has(one));
    if (shown.length === 0) return [`${numeral(count)} ${words}`];
    const kindOf = (one: Named): string => `${showsSeverity && one.severity} ${one.kind}`;
    const blocks = groupedBy(shown, kindOf).flatMap((alike) => groupedBy(alike, ({ title }) => title));
    return [
      `${numeral(count)} ${words}:`,
      ...blocks.flatMap((block) => linesOf(block, bodyOf, showsSeverity)),
      ...(shown.length < count ? [`- and ${numeral(count - shown.length)} more`] : []),
    ];
  });
}

/** Members of one title stand under it, and it has the labels and the lines in which they agree. */
function linesOf(
  block: readonly Named[],
  bodyOf: (one: Named) => string[],
  showsSeverity: boolean,
): string[] {
  const [first] = block as [Named];
  const item = (indent: string, text: string, body: readonly string[]): string[] => [
    `${indent}- ${text}`,
    ...body.map((one) => `${indent}  ${one}`),
  ];
  const withTitle = (pairs: readonly string[]): string => {
    const notes = [...(showsSeverity ? [first.severity] : []), ...pairs].join(', ');
    return first.title && notes ? `${first.title} (${notes})` : first.title || notes;
  };
  if (!first.title || block.length === 1)
    return block.flatMap((one) => item('', withTitle(one.pairs), bodyOf(one)));
  const inAll = first.pairs.filter((pair) => block.every(({ pairs }) => pairs.includes(pair)));
  // One that only lacks a label of the others would be left without a line.
  const agreed = block.every(({ pairs }) => pairs.length > inAll.length) ? inAll : [];
  const said = bodyOf(first).filter((one) => block.every(({ details }) => details.includes(one)));
  return [
    ...item('', withTitle(agreed), said),
    ...block.flatMap((one) =>
      item(
        '  ',
        one.pairs.filter((pair) => !agreed.includes(pair)).join(', ') || one.title,
        bodyOf(one).filter((text) => !said.includes(text)),
      ),
    ),
  ];
}

/** The first line, which may be cut, and those after it that fit whole, so that a runbook's link works. */
function startOf([first, ...rest]: readonly string[]): string[] {
  if (first === undefined) return [];
  const start = fit(first, rest.length > 0 ? BODY_CHARACTERS / 2 : BODY_CHARACTERS);
  return [start, ...fitting(rest, BODY_CHARACTERS - start.length)];
}
