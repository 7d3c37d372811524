import type { Matcher } from '../../../functions/contract/api/matchers.js';
import {
  EVERY_LABEL,
  MAX_GROUP_SECONDS,
  type NotifyOptions,
  notifyFields,
} from '../../../functions/contract/api/notify.js';
import { secondsOf } from './duration.js';
import { matchersOf } from './matchers.js';
import type { Part } from './part.js';
import { NOT_IMPORTED, type Receivers, type Targets } from './receivers.js';
import type { Report } from './report.js';
import { type Intervals, schedulesOfRoute } from './schedules.js';

/** A node of Alertmanager's tree, in our terms. */
export interface Route {
  part: Part;
  /** Nothing, if it is not known which alerts it takes. */
  matchers: Matcher[] | undefined;
  /** Its own, or its parent's. */
  targets: Targets;
  continue: boolean;
  /** Its own alone. */
  options: NotifyOptions;
  routes: Route[];
}

interface Context {
  receivers: Receivers;
  intervals: Intervals;
  report: Report;
}

const labelsOf = (part: Part): string[] => part.items().map((label) => label.text());

/** `beyond` stands for a value that is past our limit. */
const OPTIONS = [
  { key: 'group_by', option: 'groupBy', read: labelsOf, beyond: [EVERY_LABEL] },
  { key: 'group_wait', option: 'groupWaitSeconds', read: secondsOf, beyond: MAX_GROUP_SECONDS },
  { key: 'group_interval', option: 'groupIntervalSeconds', read: secondsOf, beyond: MAX_GROUP_SECONDS },
  { key: 'repeat_interval', option: 'remindSeconds', read: secondsOf, beyond: 0 },
] as const;

export function treeOf(root: Part, context: Context): Route {
  const targets = context.receivers.targetsOf(root.get('receiver').required());
  return {
    part: root,
    matchers: [],
    targets,
    continue: false,
    options: { groupBy: [], ...optionsOf(root, context.report) },
    routes: routesOf(root, targets, context),
  };
}

function routesOf(parent: Part, inherited: Targets, context: Context): Route[] {
  const { receivers, intervals, report } = context;
  return parent
    .get('routes')
    .items()
    .map((part) => {
      const receiver = part.get('receiver');
      const targets = receiver.text() ? receivers.targetsOf(receiver) : inherited;
      const routes = routesOf(part, targets, context);
      const instead = tellsNobody({ targets, routes })
        ? 'Its route tells nobody, and is left out'
        : `Every alert that comes as far as its route goes to ${NOT_IMPORTED} too`;
      const route = {
        part,
        matchers: report.attempt(instead, () => matchersOf(part)),
        targets,
        continue: part.get('continue').flag() ?? false,
        options: { ...optionsOf(part, report), ...schedulesOfRoute(part, intervals, report) },
        routes,
      };
      // The key may be a misspelt `receiver` or `matchers`.
      const hasUnknownKey = part.unreadKeys().some(({ name }) => name !== 'labels');
      if (!hasUnknownKey || !targets.tellsNobody) return route;
      report.add(
        part,
        `this route has a key that alertpost does not know, so it goes to ${NOT_IMPORTED}, not to nobody`,
      );
      return { ...route, targets: { ids: [receivers.notImported], tellsNobody: false } };
    });
}

export function tellsNobody({ targets, routes }: Pick<Route, 'targets' | 'routes'>): boolean {
  return targets.tellsNobody && routes.every(tellsNobody);
}

function optionsOf(route: Part, report: Report): NotifyOptions {
  return Object.fromEntries(
    OPTIONS.filter(({ key }) => route.get(key).isSet).map(({ key, option, read, beyond }) => {
      const value = read(route.get(key));
      const [issue] = notifyFields[option].safeParse(value).error?.issues ?? [];
      if (issue)
        report.add(
          route.get(key),
          `alertpost refuses it (${issue.message}), so ${option} is ${JSON.stringify(beyond)}`,
        );
      return [option, issue ? beyond : value];
    }),
  );
}
