import { chance, pick } from '../clock.js';
import { fieldsOf } from '../endpoints.js';
import { CRITICAL, FIRST_NODE, MILD, NOT_NODE, OF_DB } from './matches.js';
import { anySchedule } from './schedules.js';

const GROUPINGS = [[], [], ['alertname'], ['node'], ['alertname', 'team'], ['severity'], ['...']];
const KINDS = { hook: 'generic', chat: 'bot', pager: 'pagerduty' };
export const FALLBACK = { id: 'backup', afterSeconds: 20 };

/**
 * The operator's destinations: one of each kind, perhaps a route to them, and a fallback that nothing else names. Each is
 * saved as a version: `{ rules }`, or `{ address, fallbackId, options }`. An edit changes no rule's match or target.
 */
export class Destinations {
  #stack;
  /** Two kinds in a seed, so that alerts meet. */
  targets = [pick(Object.keys(KINDS)), pick(Object.keys(KINDS))];

  constructor(stack) {
    this.#stack = stack;
  }

  /** Where senders send. */
  get entries() {
    return this.#stack.has.route ? ['route', 'route', this.targets[0]] : this.targets;
  }

  async create() {
    const { has } = this.#stack;
    if (has.fallback)
      await this.#save(FALLBACK.id, { address: this.#newAddress(FALLBACK.id, 'generic'), options: {} });
    for (const id of new Set(this.targets))
      await this.#save(id, {
        address: this.#newAddress(id, KINDS[id]),
        fallbackId: has.fallback ? FALLBACK.id : undefined,
        options: this.#anyOptions(0.8),
      });
    if (has.route) await this.#save('route', { rules: this.#anyRules() });
  }

  move(id) {
    return this.#save(id, { ...this.#stack.facts.present(id), address: this.#newAddress(id, KINDS[id]) });
  }

  /** Gives a destination, or some rules of a route, other options. */
  edit(id) {
    return this.#change(id, (options, odds) => (chance(0.8) ? this.#anyOptions(odds) : options));
  }

  deleteSchedules(id) {
    return this.#change(id, ({ muteDuring: _muted, activeDuring: _active, ...others }) => others);
  }

  #change(id, change) {
    const { address, fallbackId, options, rules } = this.#stack.facts.present(id);
    const changed = (rule) => ({
      ...rule,
      options: change(rule.options, 0.35),
      rules: rule.rules?.map(changed),
    });
    return this.#save(
      id,
      rules ? { rules: rules.map(changed) } : { address, fallbackId, options: change(options, 0.8) },
    );
  }

  #newAddress(id, kind) {
    return { destination: id, kind, name: `${id}-${this.#stack.facts.addressesOf(id).length}` };
  }

  #anyOptions(odds) {
    const { has, moment } = this.#stack;
    const schedules = () => Array.from({ length: pick([0, 1, 1, 1, 2]) }, () => anySchedule(moment));
    const maybe = (isOn, options) => isOn && chance(odds) && options();
    return {
      ...maybe(has.schedules, () => chance(0.7) && { muteDuring: schedules() }),
      ...maybe(has.schedules, () => chance(0.4) && { activeDuring: schedules() }),
      ...maybe(has.holdResolve, () => ({ holdResolveSeconds: pick([0, 20, 45, 90]) })),
      ...maybe(has.noResolves, () => ({ sendResolved: chance(0.3) })),
      ...maybe(has.groups, () => ({ groupBy: pick(GROUPINGS) })),
      ...maybe(has.groups, () => chance(0.4) && { groupWaitSeconds: pick([0, 12, 30]) }),
      ...maybe(has.groups, () => chance(0.8) && { groupIntervalSeconds: pick([0, 30, 30, 90]) }),
      ...maybe(has.reminders, () => ({
        remindSeconds: pick(has.hours || has.day ? [0, 3600, 7200] : [0, 70, 200]),
      })),
    };
  }

  /** The last rule takes all, so that each notification has somewhere to go. */
  #anyRules() {
    const rule = (when, to, rules) => ({
      when,
      to,
      rules,
      continue: chance(0.3),
      options: this.#anyOptions(0.35),
    });
    const nested = () =>
      [CRITICAL, FIRST_NODE, MILD]
        .filter(() => chance(0.4))
        .map((when) => rule(when, chance(0.5) ? pick(this.targets) : undefined));
    return [OF_DB, NOT_NODE]
      .filter(() => chance(0.6))
      .concat([undefined])
      .map((when) => rule(when, pick(this.targets), nested()));
  }

  #save(id, { rules, address, fallbackId, options }) {
    const { facts, operator } = this.#stack;
    const written = ({ when, options, rules, ...rule }) => ({
      ...rule,
      ...options,
      match: when?.match,
      rules: rules?.length ? rules.map(written) : undefined,
    });
    const fields = rules
      ? { service: 'route', rules: rules.map(written) }
      : {
          ...fieldsOf(address),
          ...(address.kind === 'bot' && { digest: false }),
          ...(fallbackId && { fallbackId, fallbackAfterSeconds: FALLBACK.afterSeconds }),
          ...options,
        };
    facts.note(`save ${id} ${JSON.stringify(rules ? fields.rules : [address.name, fallbackId, options])}`);
    const saved = facts.saving(id, { rules, address, fallbackId, options });
    return operator.insist((admin) => admin.putDestination({ id, ...fields })).then(saved);
  }
}
