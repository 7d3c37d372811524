import type { State } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import type { HeldBy } from '../../contract/items/hold.js';
import type { EventHistory } from '../history.js';

type Notification = EventHistory['notifications'][number];

/**
 * An event as it first arrives, before any route or mute. It fires from its first firing to its resolve, whether or not
 * anyone has been told.
 *
 * @example
 * const untold = (await admin.alerts()).filter(({ told }) => !told.some(({ outcome }) => outcome === 'delivered'));
 */
export interface Alert {
  id: string;
  eventId: string;
  alertId?: string;
  /** Absent for an evaluator's. */
  sourceId?: string;
  title: string;
  group?: string;
  severity: Severity;
  labels: Record<string, string>;
  link?: string;
  state: 'firing' | 'resolved';
  /** When its incident began, by its sender's clock. */
  since: Date;
  lastHeardAt: Date;
  /** When its resolve reached us. */
  resolvedAt?: Date;
  /** The title of its resolve, if that has another. */
  resolveTitle?: string;
  /** What holds back its firings now. */
  heldBy: HeldBy[];
  /** What has become of this incident's page, at its present severity, at each final destination. A `delivered` one has the time of the first that was taken. */
  told: {
    destinationId: string;
    outcome: Notification['outcome'];
    at: Date;
    /** Why one that is waiting or parked last failed. */
    lastErrorMessage?: string;
    /** The `eventId` of the alert group that it is a member of there. */
    alertGroup?: string;
  }[];
  /** Where its page ended before any receiver: at a route that could not pass it on, or `dropped` by the service `none`. */
  stoppedAt: {
    destinationId: string;
    outcome: 'waiting' | 'parked' | 'dropped';
    lastErrorMessage?: string;
  }[];
}

/** A change of an alert, or what became of one of its notifications. */
export type TimelineEntry = { at: Date } & (
  | { kind: 'firing'; severity: Severity }
  /** It has a `reason` if the resolve was not its sender's own. */
  | { kind: 'resolved'; reason?: string }
  /** `at` is when the receiver took it, or else when it last changed. `dropped` is what the service `none` does. */
  | ({
      kind: 'notification';
      destinationId: string;
      state: State;
      outcome: Notification['outcome'] | 'dropped';
      dispatchedAt: Date;
      /** An alert group took it, and it has the outcome of that group's next message. */
      takenBy?: 'group';
    } & Omit<Partial<Notification>, 'outcome' | 'updatedAt' | 'takenBy'>)
);

export interface AlertDetails extends Alert {
  body: string;
  /** The oldest first. */
  timeline: TimelineEntry[];
}
