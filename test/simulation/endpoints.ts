import { chance } from './clock.js';

export const MOODS = [503, 503, 'hang', 'silent', 'flaky', 404, { status: 429, retryAfter: 12 }];

const FIELDS = {
  generic: (host, name) => ({ service: 'generic', url: `${host}/generic/${name}` }),
  webhook: (host, name) => ({ service: 'slack', url: `${host}/webhook/${name}` }),
  bot: (host, name) => ({ service: 'slack', url: `${host}/bot/`, token: 'xoxb-token', channel: name }),
  pagerduty: (host, name) => ({ service: 'pagerduty', url: `${host}/pagerduty`, routingKey: name }),
};

/** The fields that make a destination send to an address. `Endpoints` reads the address back from a request. */
export const fieldsOf = ({ destination, kind, name }) => FIELDS[kind](`https://${destination}.test`, name);

/** A generic webhook, PagerDuty, Slack's API and a chat's webhook: what each answers. */
export class Endpoints {
  /** How each address replies just now, by its name. */
  moods = new Map();
  #facts;
  #failsAlone;
  #messages = new Set();

  /** `failsAlone` says which requests get a 500, whatever the mood. */
  constructor(facts, failsAlone = () => false) {
    this.#facts = facts;
    this.#failsAlone = failsAlone;
  }

  /** Without a mood, the address is well. */
  setMood(name, mood) {
    this.#facts.end('unwell', name);
    if (mood) this.#facts.begin('unwell', name);
    this.moods.set(name, mood);
    this.#facts.note(`mood ${name} ${JSON.stringify(mood ?? 200)}`);
  }

  answer(request) {
    const { url, payload } = request;
    const [, kind, last] = url.pathname.split('/');
    const name = payload.routing_key ?? payload.channel ?? last;
    request.address = this.#facts.addressesOf(request.to).find((address) => address.name === name);
    request.form = formOf(request);
    const mood = request.address.isDead ? 'hang' : this.moods.get(name);
    if (this.#failsAlone(request)) return 500;
    const status = mood === 'flaky' ? (chance(0.5) ? 503 : 200) : (mood ?? 200);
    if (kind !== 'bot' || status !== 200) return status;

    request.ts = payload.ts ?? `${this.#messages.size}.000100`;
    if (request.form === 'edit' && !this.#messages.has(`${name} ${request.ts}`))
      this.#facts.broke('closed', `${name} was asked to edit a message that it never had`);
    this.#messages.add(`${name} ${request.ts}`);
    return { status, body: JSON.stringify({ ok: true, channel: name, ts: request.ts }) };
  }
}

function formOf({ url, payload }) {
  if (url.pathname.endsWith('chat.update')) return 'edit';
  if (payload.thread_ts) return 'reply';
  return /^\d+ notification/.test(payload.text) ? 'digest' : 'message';
}
