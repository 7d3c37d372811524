import type { LRUCache } from 'lru-cache';
import type { AlertUpdate } from '../contract/messages/alert-update.js';
import { encodeAlertUpdate } from '../contract/messages/control.js';
import type { Sender } from '../messaging/sender.js';
import type { Reading } from '../sources/format.js';
import { addTo, type SourceItems } from '../store/alert/sources.js';
import type { Secrets } from '../store/destination/secrets.js';
import { allEnded, type Table } from '../store/dynamo/table.js';
import { reportInternalError, type Telemetry } from '../telemetry/telemetry.js';

/** So that a busy source does not write its status with each request. */
const HEARD_EVERY_MS = 60_000;

/** A source, and the hashes of its tokens. */
export interface Holder {
  id: string;
  hashes: string[];
  /** A wrong token for it has been noted since the sources were listed. */
  isNoted?: true;
}

/** What lasts from one invocation to the next. */
export interface Intake {
  sources: SourceItems;
  /** All of them, as they were last read for a request that was refused. */
  listed?: { at: number; holders: Promise<Holder[]> };
  secrets: Secrets;
  /** Of it, only the alerts from Prometheus can be read. */
  state: Table;
  /** The events for which a resolve or a shorter lease was just queued. Their stored leases may cover too much. */
  shortened: LRUCache<string, true>;
  /** Of it, only the sources' own partition can be written. */
  health: Table;
  /** When each Prometheus's last beat was queued. */
  beats: Map<string, number>;
  queue: Sender;
  telemetry: Telemetry;
}

/** Resolves when SQS has them all. */
export function queueAll({ queue }: Intake, updates: readonly AlertUpdate[]): Promise<void> {
  return allEnded(updates.map((update) => queue.send(encodeAlertUpdate(update))));
}

/** Notes for operators what a source has sent. It never rejects: the alerts matter more. */
export async function noteHeard(
  { sources, telemetry }: Intake,
  sourceId: string,
  { problems, truncated = 0 }: Omit<Reading, 'updates'>,
): Promise<void> {
  const [reason] = problems;
  if (reason) telemetry.logger.warn('refused', { sourceId, count: problems.length, error: reason });
  if (truncated > 0) telemetry.logger.warn('truncated', { sourceId, count: truncated });
  await sources
    .updateStatus(sourceId, (status) =>
      !reason && truncated === 0 && Date.now() - (status.heardAt ?? 0) < HEARD_EVERY_MS
        ? status
        : {
            ...status,
            heardAt: Date.now(),
            ...(reason && { refused: { ...addTo(status.refused, problems.length), reason } }),
            ...(truncated > 0 && { truncated: addTo(status.truncated, truncated) }),
          },
    )
    .catch((error: unknown) => reportInternalError(telemetry, error));
}
