import { randomUUID } from 'node:crypto';
import {
  type AttributeValue,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  ScanCommand,
} from '@aws-sdk/client-dynamodb';
import type * as z from 'zod';
import { AlertpostError } from '../../contract/api/errors.js';
import { parse } from '../../contract/api/parse.js';
import { awaitAws, awsErrorName, callAws } from '../../contract/stack/aws-call.js';
import { FEEDBACK_PREFIX } from '../../contract/stack/resources.js';
import { migrateItem } from '../migrations/index.js';

const FORMAT_VERSION = '2';
/** Evaluators read and write feedback with whatever release of the library they have. */
const FEEDBACK_VERSION = '1';
const LAST_SORT_KEY = '\u{10FFFF}';

export type Item = Record<string, AttributeValue>;

export interface Key {
  pk: string;
  sk: string;
}

/** An item as it was read. An expired one has a revision and no value. */
export interface Read<T> {
  value?: T;
  revision?: string;
}

export interface Found<T> {
  key: Key;
  value: T;
  revision: string;
}

interface WriteOptions {
  /** In epoch milliseconds. */
  expiresAt?: number;
  /** Write only if the item is still as it was read. */
  over?: Read<unknown>;
  /** For a change that its readers need not notice. Whoever has read the item may still write over it. */
  keepsRevision?: boolean;
  indexed?: Record<string, string | undefined>;
}

interface QueryOptions {
  prefix?: string;
  /** The sort key to go on after. */
  after?: string;
  descending?: boolean;
  /** How many to read at a time. */
  limit?: number;
  keepsExpired?: boolean;
}

export function toAttributes({ pk, sk }: Key): Item {
  return { pk: { S: pk }, sk: { S: sk } };
}

export function keyOf(item: Item): Key {
  return { pk: item.pk?.S ?? '', sk: item.sk?.S ?? '' };
}

export function nameOf({ pk, sk }: Key): string {
  return `${pk} ${sk}`;
}

export function decodeItem<T>(item: Item | undefined, schema: z.ZodType<T>, keepsExpired = false): Read<T> {
  if (!item) return {};
  const revision = item.rev?.S;
  // DynamoDB deletes expired items days late.
  if (!keepsExpired && item.expiresAt && Number(item.expiresAt.N) * 1000 <= Date.now()) return { revision };
  const version = item.v?.N;
  if (version !== FORMAT_VERSION && version !== '1')
    throw new AlertpostError(
      'unreadable',
      `Item ${item.pk?.S} has format ${version}. Upgrade alertpost to read it`,
    );
  const stored: unknown = JSON.parse(item.data?.S ?? '');
  const data = version === FORMAT_VERSION ? stored : migrateItem(nameOf(keyOf(item)), stored);
  return { revision, value: parse(schema, data, 'unreadable', `item ${item.pk?.S}`) };
}

/** A table of JSON documents. Each has a random revision, on which a write can be made conditional. */
export class Table {
  readonly client: DynamoDBClient;
  readonly name: string;

  constructor(client: DynamoDBClient, name: string) {
    this.client = client;
    this.name = name;
  }

  /**
   * For a read or a conditional write. An abort signal would make the SDK build its middleware anew,
   * so a client that caches that is left to its own time-outs.
   */
  callSafeIfLate<T>(send: (options?: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
    return this.client.config.cacheMiddleware ? awaitAws('DynamoDB', send()) : callAws('DynamoDB', send);
  }

  async get<T>(key: Key, schema: z.ZodType<T>): Promise<Read<T>> {
    const command = new GetItemCommand({
      TableName: this.name,
      Key: toAttributes(key),
      ConsistentRead: true,
    });
    const output = await this.callSafeIfLate((options) => this.client.send(command, options));
    return decodeItem(output.Item, schema);
  }

  /** Returns the new revision, or nothing if someone else wrote first. */
  async put(key: Key, value: unknown, options: WriteOptions = {}): Promise<string | undefined> {
    const revision = (options.keepsRevision && options.over?.revision) || randomUUID().slice(-12);
    const item: Item = {
      ...toAttributes(key),
      v: { N: key.pk.startsWith(FEEDBACK_PREFIX) ? FEEDBACK_VERSION : FORMAT_VERSION },
      rev: { S: revision },
      data: { S: JSON.stringify(value) },
    };
    if (options.expiresAt !== undefined) item.expiresAt = { N: String(Math.ceil(options.expiresAt / 1000)) };
    for (const [name, text] of Object.entries(options.indexed ?? {})) if (text) item[name] = { S: text };
    return (await this.write(item, revision, options.over)) ? revision : undefined;
  }

  /** Keeps an item until then at least, unless it has changed. Its revision stays, so no worker that has read it is disturbed. */
  async extend(item: Item, until: number): Promise<void> {
    const [revision, seconds] = [item.rev?.S ?? '', Math.ceil(until / 1000)];
    if (Number(item.expiresAt?.N) < seconds)
      await this.write({ ...item, expiresAt: { N: String(seconds) } }, revision, { revision });
  }

  protected write(item: Item, revision: string, over?: Read<unknown>): Promise<boolean> {
    const old = over?.revision;
    // Allowing the new revision makes the SDK's own retry of this write succeed.
    const condition = over && {
      ConditionExpression: `${old ? 'rev = :old' : 'attribute_not_exists(pk)'} OR rev = :new`,
      ExpressionAttributeValues: { ':new': { S: revision }, ...(old && { ':old': { S: old } }) },
    };
    const command = new PutItemCommand({ TableName: this.name, Item: item, ...condition });
    const send = (abort?: { abortSignal: AbortSignal }): Promise<unknown> => this.client.send(command, abort);
    return unlessConflict(condition ? this.callSafeIfLate(send) : callAws('DynamoDB', send));
  }

  /** With a revision, it leaves an item that has changed since, and returns false. */
  async delete(key: Key, revision?: string): Promise<boolean> {
    const condition = revision && {
      ConditionExpression: 'rev = :old OR attribute_not_exists(pk)',
      ExpressionAttributeValues: { ':old': { S: revision } },
    };
    const command = new DeleteItemCommand({ TableName: this.name, Key: toAttributes(key), ...condition });
    return unlessConflict(callAws('DynamoDB', (options) => this.client.send(command, options)));
  }

  /** Reads no further than the caller goes. */
  async *query<T>(pk: string, schema: z.ZodType<T>, options: QueryOptions = {}): AsyncGenerator<Found<T>> {
    const { prefix, after, descending, limit, keepsExpired } = options;
    const input = {
      KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
      ExpressionAttributeValues: { ':pk': { S: pk }, ...(prefix && { ':prefix': { S: prefix } }) },
      ScanIndexForward: !descending,
      Limit: limit,
      ConsistentRead: true,
    };
    const start = after === undefined ? undefined : { pk, sk: after };
    for await (const item of this.items(input, start)) yield* found(item, schema, keepsExpired);
  }

  async *scan<T>(
    schema: z.ZodType<T>,
    after?: Key,
    isWanted: (key: Key) => boolean = () => true,
  ): AsyncGenerator<Found<T>> {
    for await (const item of this.items({ ConsistentRead: true }, after))
      if (isWanted(keyOf(item))) yield* found(item, schema);
  }

  /** A scan that leaves out some partitions, and reads one page of each at most, however large it is. */
  async *scanExcept<T>(
    partitions: readonly string[],
    schema: z.ZodType<T>,
    { after, limit }: { after?: Key; limit?: number },
  ): AsyncGenerator<Found<T>> {
    const isLeftOut = (item: Item): boolean => partitions.includes(keyOf(item).pk);
    const goOnAfter = (last: Item): Item => (isLeftOut(last) ? { ...last, sk: { S: LAST_SORT_KEY } } : last);
    for await (const item of this.items({ ConsistentRead: true, Limit: limit }, after, goOnAfter))
      if (!isLeftOut(item)) yield* found(item, schema);
  }

  /**
   * The items of a query or, without a key condition, of a scan. The SDK's paginators refuse a client from another copy
   * of the SDK, which users may pass, and bound no page in time.
   */
  async *items(
    input: Omit<QueryCommandInput, 'TableName'>,
    after?: Key,
    goOnAfter: (last: Item) => Item = (last) => last,
  ): AsyncGenerator<Item> {
    let ExclusiveStartKey = after && toAttributes(after);
    do {
      const request = { ...input, TableName: this.name, ExclusiveStartKey };
      const page = await this.callSafeIfLate((options) =>
        input.KeyConditionExpression
          ? this.client.send(new QueryCommand(request), options)
          : this.client.send(new ScanCommand(request), options),
      );
      yield* page.Items ?? [];
      ExclusiveStartKey = page.LastEvaluatedKey && goOnAfter(page.LastEvaluatedKey);
    } while (ExclusiveStartKey);
  }
}

/** Another worker has the item just now. It is no error: the message comes again in a moment. */
export class Busy extends Error {}

/** For an item that only the holder of a message group writes. */
export function writtenElsewhere({ pk }: Key): AlertpostError {
  return new AlertpostError('conflict', `Item ${pk} was changed by another worker`);
}

function found<T>(item: Item, schema: z.ZodType<T>, keepsExpired = false): Found<T>[] {
  const { value, revision = '' } = decodeItem(item, schema, keepsExpired);
  return value === undefined ? [] : [{ key: keyOf(item), value, revision }];
}

async function unlessConflict(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (awsErrorName(error) === 'ConditionalCheckFailedException') return false;
    throw error;
  }
}

/** Lets every write run to its end before an error is passed on, so that none outlives the hold on its message group. */
export async function allEnded(writes: readonly unknown[]): Promise<void> {
  for (const write of await Promise.allSettled(writes)) if (write.status === 'rejected') throw write.reason;
}
