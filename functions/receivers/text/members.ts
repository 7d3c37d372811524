import type { AlertGroup, Job, Member } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import { groupedBy } from '../../util/lists.js';
import { fit } from '../../util/text.js';
import { clean, line } from './clean.js';
import { isIncidental, nameIn, pairsOf, partsOf, tagOf } from './siblings.js';

const TITLE_CHARACTERS = 200;
const PAIR_CHARACTERS = 100;
/** How many labels a member shows, and how many where it takes more to tell it from another. */
const USUAL_PAIRS = 3;
const MOST_PAIRS = 6;
/** A shorter value may be in a title by chance. */
const LEAST_WORD = 3;

/** A member of an alert group, in the words that name it. */
export interface Named {
  /** Empty, if the group's own title says it. */
  title: string;
  /** The same for the alerts of one rule. */
  kind: string;
  severity: Severity;
  /** What tells it from the others. Never empty where `title` is. */
  pairs: string[];
  /** The lines of its body that are its own. */
  details: string[];
  isNew: boolean;
}

/** An alert group of several, ready for people. The counts may be far above the lengths of the lists. */
export interface Members {
  firing: Named[];
  resolved: Named[];
  counts: Pick<AlertGroup, 'firing' | 'resolved'>;
  /** The lines that all the bodies have, such as a runbook's. */
  common: string[];
}

interface Read {
  member: Member;
  title: string;
  pairs: string[];
  lines: string[];
}

/** Nothing for a lone alert, or a group of one. */
export function membersOf({ alertGroup, message }: Job, showLabels?: readonly string[]): Members | undefined {
  if (!alertGroup || alertGroup.firing + alertGroup.resolved === 1) return undefined;
  const shared = message.labels ?? {};
  const all = alertGroup.members.map((member) => read(member, shared));
  const firing = all.filter(({ member }) => member.message.state === 'ALERT');
  // The title is about these, and a resolved one's body is old news beside them.
  const leading = firing.length > 0 ? firing : all;
  const [first] = leading as [Read];
  const isInHeadline =
    message.title.endsWith(first.member.message.title) && leading.every(({ title }) => title === first.title);
  const common =
    leading.length > 1 ? first.lines.filter((one) => leading.every(({ lines }) => lines.includes(one))) : [];
  const told = all.map((one) => ({ ...one, pairs: tellingPairs(one, all, showLabels) }));
  const twins = new Set(
    groupedBy(told, ({ title, pairs }) => [title, ...pairs].join('\n'))
      .filter(({ length }) => length > 1)
      .flatMap((alike) => alike.map(({ member }) => member)),
  );
  const named = told.map(({ member, title, pairs, lines }): Named => {
    const shownTitle = isInHeadline && title === first.title ? '' : title;
    const telling = twins.has(member) ? [...pairs, `#${tagOf(member.eventId)}`] : pairs;
    const isLeading = member.message.state === first.member.message.state;
    return {
      title: shownTitle,
      kind: member.message.labels?.alertname ?? member.alertId ?? title,
      severity: member.message.severity,
      pairs: shownTitle || telling.length > 0 ? telling : [title],
      details: isLeading ? lines.filter((one) => !common.includes(one)) : [],
      isNew: member.isNew === true,
    };
  });
  return {
    firing: named.slice(0, firing.length),
    resolved: named.slice(firing.length),
    counts: { firing: alertGroup.firing, resolved: alertGroup.resolved },
    common,
  };
}

function read(member: Member, shared: Record<string, string>): Read {
  const { title, body, labels = {} } = member.message;
  const all = Object.entries(labels).map(
    ([name, value]) => [line(name), line(value), shared[name] === value] as const,
  );
  const own = all.flatMap(([name, value, isShared]): [string, string][] =>
    isShared || !name || !value || name.toLowerCase() === 'severity' ? [] : [[name, value]],
  );
  // A source makes a job's group of its labels, and may cut it.
  const said = all.map(([name, value]) => `${name}=${value}`).join('\n');
  const parts = partsOf(line(member.group ?? '')).filter((part) => !said.includes(part.replace(/…$/, '')));
  const prefix = `${shared.alertname}: `;
  return {
    member,
    title: fit(
      line(shared.alertname && title.startsWith(prefix) ? title.slice(prefix.length) : title) || 'Alert',
      TITLE_CHARACTERS,
    ),
    pairs: pairsOf(parts.join(), own).map((pair) => fit(pair, PAIR_CHARACTERS)),
    lines: [...new Set(clean(body).split('\n').map(line).filter(Boolean))],
  };
}

/** The most specific of its labels, and any other that tells it from a member of the same title. */
function tellingPairs(one: Read, all: readonly Read[], showLabels: readonly string[] | undefined): string[] {
  const isInTitle = (pair: string): boolean => {
    const value = pair.slice(pair.indexOf('=') + 1);
    return value.length >= LEAST_WORD && one.title.includes(value);
  };
  const isUsual = (pair: string): boolean => !isIncidental(nameIn(pair));
  const unsaid = one.pairs.filter((pair) => !isInTitle(pair));
  const pairs = showLabels
    ? showLabels.flatMap((name) =>
        one.pairs.filter((pair) => (pair.includes('=') ? nameIn(pair) : 'group') === name),
      )
    : (one.pairs.some(isUsual) ? unsaid.filter(isUsual) : unsaid).slice(0, USUAL_PAIRS);
  let alike = all.filter(
    (other) => other.title === one.title && pairs.every((pair) => other.pairs.includes(pair)),
  );
  for (const pair of one.pairs) {
    const still = alike.filter((other) => other.pairs.includes(pair));
    if (still.length === alike.length || pairs.length >= MOST_PAIRS) continue;
    pairs.push(pair);
    alike = still;
  }
  return pairs;
}
