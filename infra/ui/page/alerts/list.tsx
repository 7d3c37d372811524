import type { ComponentChildren, VNode } from 'preact';
import { describeSpan } from '../../../../functions/admin/words.js';
import type { Alert } from '../../../../functions/index.js';
import { groupedBy } from '../../../../functions/util/lists.js';
import { hrefOf } from '../address.js';
import { Badge } from '../parts.js';
import { Clock, When } from '../time.js';
import { Labels } from './labels.js';
import { linesOf, Told } from './told.js';

const alertGroupOf = ({ told }: Alert): string | undefined => told.find((one) => one.alertGroup)?.alertGroup;

/** Members are folded together only where they have fared alike, so that no fold hides a page that did not go. */
function foldOf(alert: Alert): string {
  const fate = linesOf(alert).map(({ words, id }) => [words, id]);
  return JSON.stringify([alertGroupOf(alert) ?? alert.id, fate, alert.heldBy]);
}

/** With `isPart` there are other pages, where a group may have more members. */
export function AlertList({
  alerts,
  isGrouped,
  isPart,
}: {
  alerts: Alert[];
  isGrouped?: boolean;
  isPart?: boolean;
}): VNode {
  return (
    <div class="list">
      {groupedBy(alerts, isGrouped ? foldOf : ({ id }) => id).map((members) =>
        members.length > 1 ? (
          <Group key={foldOf(members[0])} members={members} isPart={isPart} />
        ) : (
          <Row key={members[0].id} alert={members[0]} />
        ),
      )}
    </div>
  );
}

function Card({
  alert,
  title,
  href,
  labels,
  more,
  children,
}: {
  alert: Alert;
  title: string;
  href: string;
  labels: Alert['labels'];
  more?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <article class={`alert ${alert.state === 'firing' ? alert.severity : 'plain'}`}>
      <div>
        <h3 dir="auto">
          <a href={href}>{title}</a>
        </h3>
        <p class="quiet">
          <Badge tone={alert.severity}>{alert.severity}</Badge> {children}
        </p>
        <Labels labels={labels} />
      </div>
      <Told alert={alert} />
      {more}
    </article>
  );
}

function Row({ alert }: { alert: Alert }): VNode {
  const { id, title, alertId, group, labels, since, resolvedAt, resolveTitle } = alert;
  const names = [alertId, Object.keys(labels).length === 0 && group].filter(Boolean).join(' · ');
  return (
    <Card alert={alert} title={title} href={hrefOf('alert', { id })} labels={labels}>
      {names && (
        <>
          <bdi>{names}</bdi> ·{' '}
        </>
      )}
      {resolvedAt ? (
        <>
          resolved <When at={resolvedAt} /> {resolveTitle && <q dir="auto">{resolveTitle}</q>}
        </>
      ) : (
        <Since at={since} />
      )}
    </Card>
  );
}

function Group({ members, isPart }: { members: [Alert, ...Alert[]]; isPart?: boolean }): VNode {
  const [first] = members;
  const shared = Object.entries(first.labels).filter(([name, value]) =>
    members.every(({ labels }) => labels[name] === value),
  );
  const name = members.every(({ alertId }) => alertId === first.alertId) ? first.alertId : undefined;
  const more = (
    <details>
      <summary>Show these {members.length}</summary>
      <AlertList alerts={members} />
    </details>
  );
  return (
    <Card
      alert={first}
      title={`${name ?? first.title}: ${members.length} alerts of one group${isPart ? ' on this page' : ''}`}
      href={hrefOf('alerts', { alertGroup: alertGroupOf(first) })}
      labels={Object.fromEntries(shared)}
      more={more}
    >
      <Since at={new Date(Math.min(...members.map(({ since }) => +since)))} />
    </Card>
  );
}

function Since({ at }: { at: Date }): VNode {
  return (
    <span class="whole">
      {describeSpan(Date.now() - +at)}, since <Clock at={at} />
    </span>
  );
}
