import { type DynamoDBClient, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import type { AlertState, ExecutionError } from './rules.js';

const HISTORY_SECONDS = 30 * 86_400;

/** The evaluator's own table: for each alert a state item, and history rows sorted by time. */
export class AlertStore {
  readonly #dynamodb: DynamoDBClient;
  readonly #table: string;

  constructor(dynamodb: DynamoDBClient, table: string) {
    this.#dynamodb = dynamodb;
    this.#table = table;
  }

  async load(alertId: string): Promise<AlertState> {
    const Key = { pk: { S: alertId }, sk: { S: 'state' } };
    const { Item } = await this.#dynamodb.send(
      new GetItemCommand({ TableName: this.#table, Key, ConsistentRead: true }),
    );
    return Item?.data?.S ? JSON.parse(Item.data.S) : { firing: [], undispatched: [], executionErrors: [] };
  }

  async save(alertId: string, state: AlertState): Promise<void> {
    const Item = { pk: { S: alertId }, sk: { S: 'state' }, data: { S: JSON.stringify(state) } };
    await this.#dynamodb.send(new PutItemCommand({ TableName: this.#table, Item }));
  }

  async addHistory(
    alertId: string,
    at: number,
    state: 'ALERT' | 'OK' | 'ERROR',
    errors: ExecutionError[] = [],
  ): Promise<void> {
    const Item = {
      pk: { S: alertId },
      sk: { S: `history#${new Date(at).toISOString()}#${state}` },
      data: { S: JSON.stringify({ state, errors }) },
      expiresAt: { N: String(Math.floor(at / 1000) + HISTORY_SECONDS) },
    };
    await this.#dynamodb.send(new PutItemCommand({ TableName: this.#table, Item }));
  }
}
