import { between, chance, pick } from '../clock.js';
import { fieldsOf } from '../endpoints.js';

/** A route whose one rule fits nothing that is sent. */
export const NOWHERE = 'nowhere';

const SLOW = { count: 1, perSeconds: 11 };
/** This checker follows each event on its own, and counts a reminder as a duplicate. */
const LONE = { groupBy: ['...'], remindSeconds: 0 };
const KINDS = ['generic', 'pagerduty', 'bot', 'webhook'];

/**
 * The operator's destinations: `pager`, `chat`, `front`, which nothing names and so may become a route, and perhaps
 * `route` and dozens more. Each is saved as a version: `{ rules }`, or `{ address, fallbackId, isPaced }`.
 */
export class Destinations {
  #admin;
  #facts;
  #has;
  #targets = ['pager', 'chat'];

  constructor({ admin, facts, has }) {
    [this.#admin, this.#facts, this.#has] = [admin, facts, has];
  }

  /** Where jobs are sent. */
  get entries() {
    const { route, flips } = this.#has;
    return [
      'pager',
      'chat',
      'front',
      ...(route ? Array(4).fill('route') : []),
      ...(flips ? Array(4).fill('front') : []),
    ];
  }

  async create() {
    const has = this.#has;
    await this.#save('pager', {
      address: this.#newAddress('pager', pick(['pagerduty', 'pagerduty', 'generic'])),
    });
    await this.#save('chat', this.#anyChat('chat'));
    for (let left = has.dozens ? between(24, 36) : 0; left > 0; left--) {
      this.#targets.push(`team${left}`);
      await this.#save(`team${left}`, this.#anyChat(`team${left}`));
    }
    await this.#save(
      'front',
      has.flips && chance(has.digests ? 0.8 : 0.3) ? this.#anyRoute() : this.#anyChat('front'),
    );
    if (has.route) await this.#save('route', this.#anyRoute());
    if (has.unrouted) await this.#save(NOWHERE, { rules: [{ match: { severity: 'info' }, to: ['pager'] }] });
  }

  /** To a new address, another service, or back to an earlier address. */
  async move(id) {
    const now = this.#facts.present(id);
    if (now.rules) return;
    const earlier = this.#facts.addressesOf(id).filter(({ isDead }) => !isDead);
    const kind = chance(0.7) ? now.address.kind : pick(KINDS);
    await this.#save(id, { ...now, address: chance(0.2) ? pick(earlier) : this.#newAddress(id, kind) });
  }

  async mistype(id) {
    const now = this.#facts.present(id);
    if (now.rules) return;
    await this.#save(id, { ...now, address: { ...this.#newAddress(id, now.address.kind), isDead: true } });
  }

  async correctTypos() {
    for (const id of this.#facts.versions.keys())
      if (this.#facts.present(id).address?.isDead) await this.move(id);
  }

  async rewire(id) {
    if (id === NOWHERE) return;
    const now = this.#facts.present(id);
    const fallbackId = now.fallbackId ? undefined : id === 'pager' ? 'chat' : 'pager';
    if (now.rules) await this.#save(id, this.#anyRoute());
    else if (this.#has.fallback) await this.#save(id, { ...now, fallbackId });
  }

  flip() {
    return this.#save(
      'front',
      this.#facts.present('front').rules ? this.#anyChat('front') : this.#anyRoute(),
    );
  }

  saveAgain(id) {
    return this.#save(id, this.#facts.present(id));
  }

  #newAddress(id, kind) {
    return { destination: id, kind, name: `${id}-${this.#facts.addressesOf(id).length}` };
  }

  #anyChat(id) {
    const { digests, fallback } = this.#has;
    return {
      address: this.#newAddress(
        id,
        pick(digests ? ['bot', 'bot', 'webhook'] : ['bot', 'bot', 'webhook', 'generic']),
      ),
      fallbackId: fallback && chance(0.8) ? 'pager' : undefined,
      isPaced: digests,
    };
  }

  /** The last rule takes all, so that each notification has somewhere to go. */
  #anyRoute() {
    const some = () => [pick(this.#targets), ...this.#targets.filter(() => chance(0.4))].slice(0, 20);
    const first = ['critical', 'error']
      .filter(() => chance(0.4))
      .map((severity) => ({ match: { severity }, to: [pick(this.#targets)], continue: chance(0.5) }));
    return { rules: [...first, { to: [...new Set(some())] }] };
  }

  async #save(id, { rules, address, fallbackId, isPaced }) {
    this.#facts.saved(id, { rules, address, fallbackId, isPaced });
    if (rules) return this.#admin.putDestination({ id, service: 'route', rules });
    return this.#admin.putDestination({
      id,
      ...fieldsOf(address),
      ...(fallbackId && { fallbackId, fallbackAfterSeconds: 20 }),
      ...(isPaced && { rateLimit: SLOW }),
      ...((this.#has.alertmanager || this.#has.prometheus) && LONE),
    });
  }
}
