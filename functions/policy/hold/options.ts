import type { DestinationRecord } from '../../contract/api/destination.js';
import { type NotifyOptions, optionsOf } from '../../contract/api/notify.js';
import { type NestedRule, rulesOf } from '../../contract/api/route.js';
import type { Hold } from '../../contract/items/hold.js';
import { hashOf, routeOf } from '../../contract/messages/ids.js';
import { leasedEventOf } from '../../contract/messages/lease.js';
import type { Matched } from '../route/match.js';
import { rulesFor, type TakingRule } from '../route/targets.js';
import { heldUntil } from './schedule.js';

const PROMETHEUS_REMIND_SECONDS = 14_400;

/** A destination or a route, as it was read. One that does not exist has its id alone. */
export interface Saved {
  id: string;
  definition?: DestinationRecord['definition'];
  revision?: string;
  savedAt?: number;
}

/** Where an event's notify options come from: its destination, and the routes that bring it there. */
export interface OptionSources {
  destination: Saved;
  routes: readonly Saved[];
}

/** The options by which one notification goes. */
export interface Options {
  values: NotifyOptions;
  /** The id of the route or the destination that sets an option. */
  setBy(name: keyof NotifyOptions): string;
  cause: string;
  /** Names the rule, and is empty where there is none. */
  rule: string;
}

/** What options hold back is looked at again when any of their sources is saved or deleted. */
export function causeOfOptions({ destination, routes }: OptionSources): string {
  const all = [destination, ...routes];
  return ['options', hashOf(...all.map(({ revision = '' }) => revision)), ...all.map(({ id }) => id)].join(
    '/',
  );
}

export function hasOptions({ definition }: Pick<Saved, 'definition'>): boolean {
  const isSetIn = (holder: NotifyOptions, rules: readonly NestedRule[] = []): boolean =>
    Object.keys(optionsOf(holder)).length > 0 || rules.some((rule) => isSetIn(rule, rule.rules));
  return definition !== undefined && isSetIn(definition, rulesOf(definition));
}

/** One for each rule by which a way brings a job here, in order. Where no rule does, or none does any more, the destination's own. */
export function optionsFor(job: Matched, way: string, sources: OptionSources): [Options, ...Options[]] {
  const { id, definition = {} } = sources.destination;
  const route = sources.routes.find((one) => one.id === routeOf(way));
  const rules = rulesFor(rulesOf(route?.definition) ?? [], job).filter(({ to }) => to.includes(id));
  const [first, ...others] = rules;
  const over = (rule?: TakingRule): Options => ({
    values: { ...defaultsFor(job, sources.destination), ...optionsOf(definition), ...rule?.options },
    setBy: (name) => (route && rule && name in rule.options ? route.id : id),
    cause: causeOfOptions(sources),
    rule: rule ? JSON.stringify([way, rule.matches]) : '',
  });
  return [over(first), ...others.map(over)];
}

/** No Alertmanager groups or repeats the alerts that come straight from Prometheus, so we do. */
function defaultsFor({ eventId }: Matched, destination: Saved): NotifyOptions {
  if (!leasedEventOf(eventId)) return {};
  const groupBy = isReadByPeople(destination) ? ['alertname'] : undefined;
  return { groupBy, remindSeconds: PROMETHEUS_REMIND_SECONDS };
}

const serviceOf = ({ definition }: Saved): string => definition?.service.trim().toLowerCase() ?? 'none';

export function tellsAnyone(destination: Saved): boolean {
  return !['route', 'none'].includes(serviceOf(destination));
}

export function isReadByPeople(destination: Saved): boolean {
  return tellsAnyone(destination) && serviceOf(destination) !== 'generic';
}

/** A firing is held only while every rule of every way holds it. */
export function scheduleHolds(
  job: Matched,
  ways: readonly string[],
  sources: OptionSources,
  now: number,
): Hold[] {
  const all = ways.flatMap((way) => optionsFor(job, way, sources));
  const until = Math.min(...all.map(({ values }) => heldUntil(values, now) ?? now));
  const [first] = all;
  if (!first || until <= now) return [];
  const isMuted = heldUntil({ muteDuring: first.values.muteDuring }, now) !== undefined;
  return [
    { kind: 'schedule', id: first.setBy(isMuted ? 'muteDuring' : 'activeDuring'), cause: first.cause, until },
  ];
}
