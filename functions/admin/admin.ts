import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { type DestinationRecord, destinationIdSchema } from '../contract/api/destination.js';
import type { Inhibition, ListedInhibition } from '../contract/api/inhibition.js';
import { rulesOf } from '../contract/api/route.js';
import type { Source } from '../contract/api/source.js';
import { unreachableRules } from '../contract/api/unreachable.js';
import { CLIENT_CONFIG, SQS_CLIENT_CONFIG } from '../contract/stack/aws-call.js';
import { ADMIN_RESOURCES, type Resources, readResources } from '../contract/stack/environment.js';
import { applyOperator, type Health, readHealth } from '../health/operator.js';
import { wakeHolders } from '../health/wake.js';
import { replay } from '../messaging/replay.js';
import { Sender } from '../messaging/sender.js';
import type { OperatorChange } from '../policy/destination/health.js';
import type { Destination } from '../receivers/destination.js';
import { SourceItems } from '../store/alert/sources.js';
import { DestinationItems } from '../store/destination/destinations.js';
import { Table } from '../store/dynamo/table.js';
import { ParkedItems } from '../store/event/parked.js';
import { actionJournal } from '../store/journals.js';
import type { TestResult } from '../store/test-results.js';
import { mapBounded } from '../util/bounded.js';
import { fit, shortened } from '../util/text.js';
import type { Alert, AlertDetails } from './alerts/alert.js';
import { type AlertOptions, countAlerts, listAlerts, readAlert, requireListing } from './alerts/list.js';
import { type Noise, type NoiseOptions, readNoise } from './alerts/noise.js';
import { describeResolve, type ResolveOptions, resolveByHand } from './alerts/resolve.js';
import { countWaiting, readWaiting } from './backlog.js';
import { type BacklogEvent, readBacklog } from './backlog-events.js';
import {
  deleteDestination,
  notFound,
  type RedactedDestination,
  type RotateOptions,
  redacted,
  rotateSecret,
  type SavedDestination,
  saveDestination,
} from './destinations.js';
import { checkDiscard, type DiscardOptions, discard } from './discard.js';
import type { EventHistory } from './history.js';
import { type ImportedDestination, type ImportOptions, importDocuments } from './import.js';
import { deleteInhibition, describeInhibition, readInhibitions, saveInhibition } from './inhibitions.js';
import {
  type ActionOptions,
  defaultActor,
  type OperatorAction,
  readActions,
  readUnreadable,
  type UnreadableMessage,
} from './journals.js';
import {
  addMute,
  checkMute,
  countMatching,
  describeMute,
  endMute,
  listMutes,
  type Mute,
  type MuteOptions,
  type MuteResult,
} from './mutes.js';
import { type Paged, type PageOptions, takePage } from './page.js';
import { type ParkedNotification, readParked } from './parked.js';
import { countMessages, type RedriveResult, redrive } from './queues.js';
import { type HistoryOptions, searchHistory } from './search.js';
import {
  deleteSource,
  type ListedSource,
  listed,
  readSourceStatus,
  rotateToken,
  saveSource,
} from './sources.js';
import {
  checkStatusOptions,
  type QueueDepth,
  readDestinations,
  type Status,
  type StatusOptions,
} from './status.js';
import type { Tables } from './tables.js';
import { type JobTraits, previewRoute, type RoutePreview, testDestination } from './test-destination.js';
import { describeCause } from './words.js';

/** Each resource defaults to its `ALERTPOST_` variable. */
export interface AdminOptions extends Partial<Pick<Resources, (typeof ADMIN_RESOURCES)[number]>> {
  /** Your own clients, for another region or other credentials. */
  sqs?: SQSClient;
  dynamodb?: DynamoDBClient;
  /**
   * Who is recorded as having done what this does.
   * @default - the Lambda function's name, or else user@host
   */
  actor?: string;
}

/**
 * What an operator does to a stack.
 *
 * @example
 * const admin = new AlertpostAdmin();
 * await admin.putDestination({ id: 'ops', service: 'generic', url });
 * if ((await admin.health('ops')).status === 'healthy') await admin.replay('ops');
 */
export class AlertpostAdmin {
  readonly #sqs: SQSClient;
  readonly #queueUrl: string;
  readonly #deadLetterQueueUrl: string;
  readonly #sender: Sender;
  readonly #state: Table;
  readonly #health: Table;
  readonly #destinations: DestinationItems;
  readonly #sources: SourceItems;
  readonly #actor: string;

  constructor(options: AdminOptions = {}) {
    const resources = readResources(ADMIN_RESOURCES, process.env, options);
    const dynamodb = options.dynamodb ?? new DynamoDBClient(CLIENT_CONFIG);
    this.#sqs = options.sqs ?? new SQSClient(SQS_CLIENT_CONFIG);
    this.#queueUrl = resources.queueUrl;
    this.#deadLetterQueueUrl = resources.deadLetterQueueUrl;
    this.#sender = new Sender(this.#sqs, resources.queueUrl);
    this.#state = new Table(dynamodb, resources.stateTable);
    this.#health = new Table(dynamodb, resources.healthTable);
    this.#destinations = new DestinationItems(new Table(dynamodb, resources.destinationsTable));
    this.#sources = new SourceItems(this.#destinations.table, this.#health);
    this.#actor = shortened(options.actor ?? defaultActor());
  }

  /** Creates or replaces a destination, and probes it if it is failing. It neither enables nor disables it. */
  async putDestination(destination: Destination): Promise<SavedDestination> {
    const wasRoute = await this.#isRoute(destination?.id);
    const saved = await saveDestination(this.#destinations, this.#sources, destination);
    await this.#apply(saved.id, 'saved');
    // What a route's rules hold is held at their targets.
    if (wasRoute || rulesOf(saved)) await wakeHolders(this.#sender);
    await this.#note('putDestination', saved.id);
    return { warnings: unreachableRules(rulesOf(saved)) };
  }

  /**
   * Saves another system's webhooks as destinations that send the same, under their own ids. Nothing is saved
   * unless all are valid.
   *
   * @example
   * const imported = await admin.importDestinations(await Webhook.find().lean(), { format: 'hyperdx' });
   */
  importDestinations(documents: readonly unknown[], options: ImportOptions): Promise<ImportedDestination[]> {
    return importDocuments(this.#destinations, this.#sources, documents, { ...options }, (definition) =>
      this.putDestination(definition),
    );
  }

  /** By id. */
  async listDestinations(options: PageOptions = {}): Promise<Paged<RedactedDestination>[]> {
    const later = (await this.#destinations.list())
      .map(redacted)
      .filter(({ id }) => id.localeCompare(options.after ?? '') > 0);
    return takePage(
      later.map((one): [string, RedactedDestination] => [one.id, one]),
      options,
    );
  }

  async getDestination(id: string): Promise<RedactedDestination> {
    return redacted(await this.#require(id));
  }

  /** What it holds stays parked until it expires, and is sent only by `replay`, even if the id is used again. */
  async deleteDestination(id: string): Promise<void> {
    const wasRoute = await this.#isRoute(id);
    await deleteDestination(this.#destinations, this.#sources, id);
    await this.#apply(id, 'deleted');
    if (wasRoute) await wakeHolders(this.#sender);
    await this.#note('deleteDestination', id);
  }

  /** Makes one attempt from the deployed function, and so over the real network path. */
  async testDestination(
    id: string,
    { timeoutMs = 45_000 }: { timeoutMs?: number } = {},
  ): Promise<TestResult> {
    const { definition } = await this.#require(id);
    const result = await testDestination(this.#sender, this.#state, definition, timeoutMs);
    await this.#note(
      'testDestination',
      id,
      result.delivered ? 'delivered' : `not delivered: ${describeCause(result.failure)}`,
    );
    return result;
  }

  /** Returns the new signing secret. Requests carry both signatures for 24 hours, unless `revokeOld` is set. */
  async rotateSecret(id: string, options: RotateOptions = {}): Promise<string> {
    const secret = await rotateSecret(this.#destinations, id, options);
    // The caller must get the secret whatever happens, and `recover` wakes the destination too.
    await this.#apply(id, 'saved').catch(() => undefined);
    return secret;
  }

  /**
   * Where a route would send a new firing like this. It sends nothing.
   *
   * @example
   * const { targets } = await admin.previewRoute('by-severity', { severity: 'warning', labels: { team: 'db' } });
   */
  async previewRoute(id: string, job: JobTraits = {}): Promise<RoutePreview> {
    return previewRoute(this.#destinations, (await this.#require(id)).definition, job);
  }

  /**
   * Creates or replaces a source. A new one's token is returned, and is stored only as a hash. An edit keeps the
   * token, and returns none.
   */
  putSource(source: Source): Promise<{ token?: string }> {
    return saveSource(this.#sources, this.#destinations, this.#sender, source);
  }

  async listSources(): Promise<ListedSource[]> {
    return (await this.#sources.list()).map(listed);
  }

  /** The old token stops working at once, or after `keepOldForSeconds`. */
  rotateSourceToken(
    id: string,
    { keepOldForSeconds = 0 }: { keepOldForSeconds?: number } = {},
  ): Promise<{ token: string }> {
    return rotateToken(this.#sources, id, keepOldForSeconds);
  }

  /** A heartbeat that is firing is resolved. Other incidents that the source has opened stay open. */
  deleteSource(id: string): Promise<void> {
    return deleteSource(this.#sources, this.#health, this.#sender, id);
  }

  /**
   * The firing alerts, the most severe and then the newest first; or those resolved in the last 30 days, the latest first.
   *
   * @example
   * await admin.alerts({ match: { matchers: ['team=~"db|infra"'] }, text: 'disk', limit: 50 });
   */
  async alerts(options: AlertOptions = {}): Promise<Paged<Alert>[]> {
    return listAlerts(this.#tables, options);
  }

  /** One alert, with each change and when each destination was told. */
  alert(id: string): Promise<AlertDetails> {
    return readAlert(this.#tables, id);
  }

  /**
   * Ends an alert for all who were told, and returns once it is listed as resolved. If its sender goes on firing,
   * it opens again. One that is resolved already is left as it is.
   */
  async resolve(id: string, options: ResolveOptions = {}): Promise<void> {
    const because = describeResolve(this.#actor, options);
    const listing = await requireListing(this.#state, id);
    if (listing.state === 'resolved') return;
    await resolveByHand(this.#state, this.#sender, listing, because).finally(() =>
      this.#note(
        'resolve',
        undefined,
        `${id}: ${shortened(listing.title)}${options.reason ? `, for ${options.reason}` : ''}`,
      ),
    );
  }

  /** How much each `alertId` has fired and pinged, the noisiest first. */
  noise(options: NoiseOptions = {}): Promise<Noise[]> {
    return readNoise(this.#state, options);
  }

  /** The whole system in one call. */
  async status(options: StatusOptions = {}): Promise<Status> {
    const { countUpTo } = checkStatusOptions(options);
    const [alerts, queue, records, sources, mutes] = await Promise.all([
      countAlerts(this.#state, countUpTo),
      this.#countMessages(),
      this.#destinations.list(),
      this.#sources.list(),
      this.mutes(),
    ]);
    const destinations = await readDestinations(this.#tables, records, countUpTo);
    return {
      alerts,
      queue: { ...queue, inFlight: destinations.reduce((sum, { waiting }) => sum + waiting, queue.inFlight) },
      destinations,
      sources: await mapBounded(sources, (source) => readSourceStatus(this.#sources, source)),
      mutes,
    };
  }

  async health(id: string): Promise<Health> {
    await this.#require(id);
    const [health, waiting] = await Promise.all([readHealth(this.#health, id), readWaiting(this.#state, id)]);
    return { ...health, ...waiting };
  }

  /** Parks its notifications from now on. Only `enable` undoes this. */
  async disable(id: string): Promise<void> {
    await this.#require(id);
    await this.#apply(id, 'disabled');
    await this.#note('disable', id);
  }

  /** Lifts a manual or automatic disable, and resets the streak. What was parked is then tried again. */
  async enable(id: string): Promise<void> {
    await this.#require(id);
    await this.#apply(id, 'enabled');
    await this.#note('enable', id);
  }

  /** Oldest first. The destination need not exist: jobs for an unknown one are parked too. */
  parked(id: string, options: PageOptions = {}): Promise<Paged<ParkedNotification>[]> {
    return readParked(new ParkedItems(this.#state, id), options);
  }

  /** The events that have something waiting or parked there, the most severe and then the oldest first. The destination need not exist. */
  backlog(id: string, options: PageOptions = {}): Promise<Paged<BacklogEvent>[]> {
    return readBacklog(this.#tables, id, options);
  }

  /**
   * Queues the newest parked notification of each event. With `all` it queues each that is later than
   * its event's last delivery, which can page someone for an incident that is over. With `isDisabled`, they are only parked again.
   */
  async replay(
    id: string,
    { all = false }: { all?: boolean } = {},
  ): Promise<{ replayed: number; isDisabled?: true }> {
    await this.#require(id);
    const isDisabled = (await readHealth(this.#health, id)).status === 'disabled';
    const parked = new ParkedItems(this.#state, id);
    const replayed = await (all
      ? replay(this.#sender, parked.all(), 'all')
      : replay(this.#sender, parked.newest(), 'newest'));
    await this.#note('replay', id, `${replayed} queued${isDisabled ? ', while it was disabled' : ''}`);
    return { replayed, ...(isDisabled && { isDisabled }) };
  }

  /** Drops what is waiting or parked, with its feedback. The destination need not exist. */
  async discard(id: string, options: DiscardOptions = {}): Promise<{ discarded: number }> {
    const { eventId } = checkDiscard(options);
    const what = eventId === undefined ? '' : ` of event ${eventId}`;
    const discarded = await discard(this.#state, this.#sender, id, options).catch(async (error: unknown) => {
      // It may take effect all the same.
      await this.#note('discard', id, `asked for, but not confirmed${what}`);
      throw error;
    });
    await this.#note('discard', id, `${discarded} dropped${what}`);
    return { discarded };
  }

  /**
   * Holds back the firings that match, within five seconds. One that is still its event's last state goes out
   * when the mute ends.
   *
   * @example
   * await admin.mute({ match: { labels: { host: 'web-*' } }, until: Date.now() + 7_200_000, reason: 'kernel update' });
   */
  mute(options: MuteOptions & { dryRun?: false }): Promise<MuteResult>;
  /** With `dryRun`, it only counts the firing alerts that the mute would fit. */
  mute(options: MuteOptions): Promise<Omit<MuteResult, 'id'> & Partial<MuteResult>>;
  async mute(options: MuteOptions): Promise<Omit<MuteResult, 'id'> & Partial<MuteResult>> {
    const mute = { ...checkMute(options), createdBy: this.#actor };
    if (mute.destinationId !== undefined) await this.#require(mute.destinationId);
    // First, so that no mute is saved by a call that rejects.
    const matching = await countMatching(this.#state, mute);
    if (options.dryRun) return { matching };
    await addMute(this.#health, mute);
    await this.#note('mute', mute.destinationId, describeMute(mute));
    return { id: mute.id, matching };
  }

  /** Those that have not ended, with the sources' silences, the first to end first. */
  mutes(): Promise<Mute[]> {
    return listMutes(this.#health);
  }

  async unmute(id: string): Promise<void> {
    const mute = await endMute(this.#health, this.#sender, id);
    await this.#note('unmute', mute.destinationId, describeMute(mute));
  }

  /**
   * Creates or replaces an inhibition, which counts for causes that are firing already. It returns after a few
   * seconds, when every worker knows it.
   *
   * @example
   * await admin.putInhibition({ id: 'node-down', when: { alertId: 'NodeDown' }, hold: { severity: 'warning' }, equal: ['node'] });
   */
  async putInhibition(inhibition: Inhibition): Promise<void> {
    const saved = await saveInhibition({ ...this.#tables, queue: this.#sender }, inhibition);
    await this.#note('putInhibition', undefined, describeInhibition(saved));
  }

  /** By id. */
  listInhibitions(): Promise<ListedInhibition[]> {
    return readInhibitions(this.#health);
  }

  /** What it holds goes out within five seconds. */
  async deleteInhibition(id: string): Promise<void> {
    await deleteInhibition({ ...this.#tables, queue: this.#sender }, id);
    await this.#note('deleteInhibition', undefined, id);
  }

  /** Moves readable messages from the dead-letter queue back to the queue. */
  async redrive(): Promise<RedriveResult> {
    const result = await redrive(this.#sqs, this.#deadLetterQueueUrl, this.#sender);
    await this.#note('redrive', undefined, `${result.redriven} moved`);
    return result;
  }

  /**
   * What has become of an alert's latest notifications. Without an alert it searches them all. A `title` is looked for
   * among the listed alerts; without one, it reads through the state table until it has `limit`.
   *
   * @example
   * await admin.history(undefined, { destinationId: 'ops', title: 'disk', limit: 20 });
   */
  history(alertId: string | undefined, options: HistoryOptions = {}): Promise<Paged<EventHistory>[]> {
    return searchHistory(this.#tables, alertId, options);
  }

  /** What operators have done in the last 90 days, the latest first. */
  actions(options: ActionOptions = {}): Promise<Paged<OperatorAction>[]> {
    return readActions(this.#health, options);
  }

  /** Why each message of the last 14 days could not be read, the latest first. */
  unreadable(options: PageOptions = {}): Promise<Paged<UnreadableMessage>[]> {
    return readUnreadable(this.#state, options);
  }

  async queueDepth(): Promise<QueueDepth> {
    const queue = await this.#countMessages();
    // After the queue, since a notification is held before its message leaves.
    return { ...queue, inFlight: queue.inFlight + (await countWaiting(this.#state, this.#health)) };
  }

  get #tables(): Tables {
    return { state: this.#state, health: this.#health, destinations: this.#destinations };
  }

  async #countMessages(): Promise<QueueDepth> {
    const [live, dead] = await Promise.all([
      countMessages(this.#sqs, this.#queueUrl),
      countMessages(this.#sqs, this.#deadLetterQueueUrl),
    ]);
    return { ready: live.visible, inFlight: live.hidden, deadLetters: dead.visible + dead.hidden };
  }

  /** An action that has worked must not look as if it had failed, so an entry that cannot be written is left out. */
  async #note(action: string, destinationId: string | undefined, detail?: string): Promise<void> {
    const entry = {
      at: Date.now(),
      by: this.#actor,
      action,
      destinationId,
      detail: detail && fit(detail, 500),
    };
    await actionJournal(this.#health)
      .add(entry)
      .catch(() => undefined);
  }

  #apply(id: string, kind: OperatorChange['kind']): Promise<void> {
    return applyOperator(this.#health, this.#sender, id, kind);
  }

  async #isRoute(id: unknown): Promise<boolean> {
    const { data } = destinationIdSchema.safeParse(id);
    return (
      data !== undefined && rulesOf((await this.#destinations.get(data)).value?.definition) !== undefined
    );
  }

  async #require(id: string): Promise<DestinationRecord> {
    const { value } = await this.#destinations.get(id);
    if (!value) throw notFound(id);
    return value;
  }
}
