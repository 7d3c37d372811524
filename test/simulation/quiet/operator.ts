import { AlertpostAdmin } from '../../../functions/index.js';
import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { insist } from '../incidents/evaluator.js';
import { ALL, CRITICAL, MATCHES, MILD, NODE_DOWN, NOT_NODE, SILENCES } from './matches.js';

/**
 * Makes and ends mutes, silences and inhibitions, by calls that can fail. Each is on record with `may`, the widest that it
 * can have lasted, and `sure`, the narrowest.
 */
export class Operator {
  #stack;
  #admin;

  constructor(stack) {
    this.#stack = stack;
    this.#admin = new AlertpostAdmin(stack.world.process().config);
  }

  /** Calls until it works, or finds that an earlier call has removed the thing. */
  insist(call) {
    return insist(() =>
      call(this.#admin).then(
        () => true,
        (error) => {
          if (error.code === 'not_found') this.#stack.facts.begin('rejected', 'operator')();
          else if (error.code?.startsWith('invalid')) this.#stack.facts.broke('saved', error.message);
          else return false;
          return true;
        },
      ),
    );
  }

  async mute(lengthMs) {
    const { match, fits } = pick(MATCHES);
    const destinationId = chance(0.5) ? pick(this.#stack.destinations.targets) : undefined;
    const save = async (from, until) => (await this.#admin.mute({ destinationId, match, from, until })).id;
    const end = (id) => this.insist((admin) => admin.unmute(id));
    await this.#window({ destinationId, match, fits }, lengthMs, save, end);
  }

  async silence(lengthMs, { request }) {
    const { match, fits } = pick(SILENCES);
    const save = async (from, until) => {
      const [startsAt, endsAt] = [from ?? Date.now(), until].map((time) => new Date(time).toISOString());
      const silence = { matchers: match, startsAt, endsAt, createdBy: 'ann', comment: 'repair' };
      const { statusCode, body } = await request('POST', '/api/v2/silences', silence);
      if (statusCode === 400 && until > Date.now()) this.#stack.facts.broke('saved', body);
      return statusCode === 200 ? JSON.parse(body).silenceID : undefined;
    };
    const end = (id) =>
      insist(async () => (await request('DELETE', `/api/v2/silence/${id}`)).statusCode === 200);
    const fitsOwn = (job) => job.alert.source === 'prometheus' && fits(job);
    await this.#window({ match, fits: fitsOwn }, lengthMs, save, end);
  }

  /** Saves a mute or a silence, perhaps for later, and perhaps ends it early. */
  async #window(fields, lengthMs, save, end) {
    const { facts } = this.#stack;
    const from = chance(0.35) ? Date.now() + between(1000, lengthMs / 3) : undefined;
    const until = (from ?? Date.now()) + between(8000, lengthMs / 2);
    const mute = { ...fields, may: [from ?? Date.now(), until], sure: [Infinity, until] };
    // Its id is not of the seed's making, so the timeline has a number.
    const number = facts.mutes.push(mute);
    mute.id = await save(from, until).catch(() => undefined);
    facts.note(
      `mute ${number}${mute.id ? '' : ', which was rejected,'} ${JSON.stringify([fields, mute.may.map(facts.timeOf)])}`,
    );
    if (!mute.id) return;
    mute.sure[0] = Math.max(Date.now(), from ?? 0);
    if (chance(0.6)) return;
    await sleep(between(0, until - Date.now()));
    if (Date.now() >= until) return;
    mute.sure[1] = Date.now();
    await end(mute.id);
    mute.may[1] = Math.min(until, Date.now());
    facts.note(`unmute ${number}`);
  }

  /** Saves an inhibition anew, or edits it. */
  async inhibit(id) {
    const { facts } = this.#stack;
    const [when, hold] = [pick([NODE_DOWN, NODE_DOWN, CRITICAL]), pick([NOT_NODE, NOT_NODE, MILD, ALL])];
    const rule = {
      id,
      equal: pick([[], ['node'], ['node'], ['node', 'team']]),
      waitSeconds: pick([0, 12, 30]),
    };
    const saved = { ...rule, when: when.match, hold: hold.match };
    const inhibition = { ...rule, when, hold, may: [Date.now(), Infinity], sure: [Infinity, Infinity] };
    facts.note(`inhibit ${JSON.stringify(saved)}`);
    const replacing = this.#replace(id, (admin) => admin.putInhibition(saved));
    facts.inhibitions.push(inhibition);
    await replacing;
    inhibition.sure[0] = Date.now();
  }

  async deleteInhibition(id) {
    if (!this.#inForce(id)) return;
    this.#stack.facts.note(`delete the inhibition ${id}`);
    await this.#replace(id, (admin) => admin.deleteInhibition(id));
  }

  #inForce(id) {
    return this.#stack.facts.inhibitions.find((one) => one.id === id && one.may[1] === Infinity);
  }

  async #replace(id, call) {
    const old = this.#inForce(id);
    if (old) old.sure[1] = Date.now();
    await this.insist(call);
    if (old) old.may[1] = Date.now();
    this.#stack.facts.note(`the call for ${id} returns`);
  }
}
