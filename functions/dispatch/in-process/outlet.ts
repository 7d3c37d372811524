import { LRUCache } from 'lru-cache';
import type { Outcome } from '../../contract/api/failure.js';
import type { Job } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import type { Reference } from '../../contract/items/incident.js';
import { notificationIdOf } from '../../contract/messages/ids.js';
import type { Envelope } from '../../contract/messages/message.js';
import { toTell } from '../../policy/event/request.js';
import { attempt, mayTryPlain } from '../../receivers/attempt.js';
import { type ParsedDestination, rateOf } from '../../receivers/destination.js';
import { paced } from '../../receivers/network.js';
import type { Network, Sent } from '../../receivers/receiver.js';
import { inDeliverySpan } from '../../telemetry/spans.js';
import type { Logger } from '../../telemetry/telemetry.js';
import { Gate } from './gate.js';

const MAX_OPEN_INCIDENTS = 10_000;

interface Open {
  since: number;
  /** That of the last firing that was taken, until a resolve has been tried. */
  severity?: Severity;
  reference?: Reference;
}

/** One destination in this process: its pace, and what its receiver has been told of each open incident. */
export class Outlet {
  readonly destination: ParsedDestination;
  readonly gate: Gate;
  readonly #network: Network;
  readonly #warn: Logger['warn'];
  readonly #showsIncidents: boolean;
  // With `max`, each destination would allocate the whole at once.
  readonly #incidents = new LRUCache<string, Open>({ maxSize: MAX_OPEN_INCIDENTS, sizeCalculation: () => 1 });

  constructor(destination: ParsedDestination, network: Network, share: number, warn: Logger['warn']) {
    this.destination = destination;
    this.gate = new Gate(rateOf(destination), share);
    this.#network = network;
    this.#warn = warn;
    this.#showsIncidents = destination.service !== 'generic' || destination.format !== undefined;
  }

  /** One attempt, in the plain form too if the usual one is refused. The gate has let its first request through. */
  async send(job: Job, trace: Envelope['trace'], isLast: boolean): Promise<Outcome> {
    const { eventId, message } = job;
    const target = { destination: this.destination };
    const notificationId = notificationIdOf(job);
    const network = paced(this.#network, () => this.gate.follow());
    const known = this.#incidents.get(eventId);
    const open = message.state === 'OK' || (message.state === 'ALERT' && known?.severity) ? known : undefined;
    const told = toTell({ job, envelope: { shown: open && { since: open.since } } }, open?.severity);
    // Only one message is remembered, so a second would leave the first firing for good. A repeat is not worth that.
    const isOverdue = isLast && told.story.change !== 'repeat';
    const ids = { notificationId, destinationId: this.destination.id };
    const once = (isPlain: boolean): Promise<Sent> =>
      inDeliverySpan(trace, ids, () =>
        attempt(target, {
          key: notificationId,
          network,
          isPlain,
          isOverdue,
          reference: open?.reference,
          warn: (problem, fields) => this.#warn(problem, { ...ids, ...fields }),
          ...told,
        }),
      );
    const usual = await once(false);
    const { outcome, reference } = mayTryPlain(target, usual.outcome) ? await once(true) : usual;
    if (message.state === 'ALERT' && outcome.kind === 'delivered' && this.#showsIncidents)
      this.#incidents.set(eventId, { since: told.story.since, severity: message.severity, reference });
    if (message.state === 'OK' && outcome.kind === 'delivered') this.#incidents.delete(eventId);
    // Delivered or not, the next firing is a new incident.
    else if (message.state === 'OK' && open) this.#incidents.set(eventId, { ...open, severity: undefined });
    return outcome;
  }
}
