const MAX_PAGE_BYTES = 1024 * 1024;
const MAX_ITEM_BYTES = 400 * 1024;
/** It sorts after any character of a key. */
const LAST = '\uffff';

const nameOf = ({ pk, sk }) => `${pk.S} ${sk.S}`;
function bytesOf(item) {
  let bytes = 0;
  for (const name in item) bytes += name.length + Buffer.byteLength(item[name].S ?? item[name].N);
  return bytes;
}
const failure = (name) => Object.assign(new Error(name), { name });

/** One table's items, with their names in order. */
class Sorted {
  items = new Map();
  names = [];

  /** The place of the first name that is not below this one. */
  find(name) {
    let [low, high] = [0, this.names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.names[middle] < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  set(name, item) {
    if (!this.items.has(name)) this.names.splice(this.find(name), 0, name);
    this.items.set(name, item);
  }

  delete(name) {
    if (this.items.delete(name)) this.names.splice(this.find(name), 1);
  }
}

/**
 * The DynamoDB operations that the store uses, and what they cost. An eventual read by key may be a second old,
 * and an expired item stays until `deleteExpired`.
 */
export class Tables {
  used = { requests: 0, readUnits: 0, writeUnits: 0 };
  /** How often each item was written, failed conditions included. */
  writes = new Map();
  /** For a query or scan that sets no limit of its own. */
  pageSize = Infinity;
  onWrite = () => {};
  #tables = new Map();
  #previous = new Map();

  items(table) {
    return [...this.#table(table).items.values()];
  }

  clear() {
    this.#tables.clear();
    this.#previous.clear();
  }

  deleteExpired() {
    for (const table of this.#tables.values())
      for (const [name, { expiresAt }] of table.items)
        if (expiresAt?.N * 1000 <= Date.now()) table.delete(name);
  }

  answer(name, input, leavesUnprocessed) {
    this.used.requests++;
    if (name === 'BatchGetItemCommand') return this.#batchGet(input.RequestItems, leavesUnprocessed);
    if (name === 'BatchWriteItemCommand') return this.#batchWrite(input.RequestItems, leavesUnprocessed);
    if (name === 'GetItemCommand')
      return { Item: this.#get(input.TableName, input.Key, input.ConsistentRead) };
    if (name === 'QueryCommand' || name === 'ScanCommand') return this.#page(input);
    return this.#write(input);
  }

  #table(name) {
    if (!this.#tables.has(name)) this.#tables.set(name, new Sorted());
    return this.#tables.get(name);
  }

  #get(table, key, isConsistent) {
    const previous = this.#previous.get(`${table} ${nameOf(key)}`);
    const isStale = !isConsistent && previous?.until > Date.now();
    const item = isStale ? previous.item : this.#table(table).items.get(nameOf(key));
    this.used.readUnits += Math.ceil((bytesOf(item) || 1) / 4096) / (isConsistent ? 1 : 2);
    return item;
  }

  #write({ TableName, Item, Key, ConditionExpression: condition, ExpressionAttributeValues: values }) {
    const [table, name] = [this.#table(TableName), nameOf(Item ?? Key)];
    const old = table.items.get(name);
    const bytes = bytesOf(Item);
    if (bytes > MAX_ITEM_BYTES) throw failure('ValidationException');
    this.used.writeUnits += Math.ceil(Math.max(bytesOf(old), bytes, 1) / 1024);
    this.writes.set(name, (this.writes.get(name) ?? 0) + 1);
    const holds = (term) =>
      term === 'attribute_not_exists(pk)' ? !old : old?.rev.S === values[term.split(' = ')[1]].S;
    if (condition && !condition.split(' OR ').some(holds)) throw failure('ConditionalCheckFailedException');
    this.#previous.set(`${TableName} ${name}`, { item: old, until: Date.now() + Math.random() * 1000 });
    if (Item) {
      table.set(name, Item);
      this.onWrite(TableName, Item);
    } else table.delete(name);
    return {};
  }

  #batchGet(requests, leavesUnprocessed) {
    const names = Object.entries(requests).flatMap(([table, { Keys }]) =>
      Keys.map((key) => `${table} ${nameOf(key)}`),
    );
    if (names.length > 100 || new Set(names).size < names.length) throw failure('ValidationException');
    const output = { Responses: {}, UnprocessedKeys: {} };
    for (const [name, { Keys, ConsistentRead }] of Object.entries(requests)) {
      const left = Keys.filter(leavesUnprocessed);
      if (left.length > 0) output.UnprocessedKeys[name] = { Keys: left, ConsistentRead };
      output.Responses[name] = Keys.filter((key) => !left.includes(key)).flatMap(
        (key) => this.#get(name, key, ConsistentRead) ?? [],
      );
    }
    return output;
  }

  #batchWrite(requests, leavesUnprocessed) {
    const UnprocessedItems = {};
    for (const [TableName, all] of Object.entries(requests)) {
      const left = all.filter(leavesUnprocessed);
      if (left.length > 0) UnprocessedItems[TableName] = left;
      for (const request of all)
        if (!left.includes(request))
          this.#write({ TableName, ...request.DeleteRequest, ...request.PutRequest });
    }
    return { UnprocessedItems };
  }

  #page(input) {
    const { ExpressionAttributeValues: values = {}, ExclusiveStartKey, Limit = this.pageSize } = input;
    const table = this.#table(input.TableName);
    const [low, high] = rangeOf(input);
    const isInRange = (name) => name >= low && name < high;
    const start = ExclusiveStartKey && nameOf(ExclusiveStartKey);
    if (low > high || (start && !isInRange(start))) throw failure('ValidationException');
    const step = input.ScanIndexForward === false ? -1 : 1;
    let index = step > 0 ? table.find(start ? `${start}\0` : low) : table.find(start ?? high) - 1;
    const Items = [];
    let bytes = 0;
    const isFull = () => Items.length === Limit || bytes >= MAX_PAGE_BYTES;
    for (; isInRange(table.names[index]) && !isFull(); index += step) {
      const item = table.items.get(table.names[index]);
      if (input.IndexName && item.alert?.S !== values[':alert'].S) continue;
      Items.push(item);
      bytes += bytesOf(item);
    }
    this.used.readUnits += Math.ceil((bytes || 1) / 4096) / (input.ConsistentRead ? 1 : 2);
    return {
      ...(input.Select !== 'COUNT' && { Items }),
      Count: Items.length,
      LastEvaluatedKey: isFull() ? Items.at(-1) : undefined,
    };
  }
}

/** The names that a query or scan covers: from the first, and up to the second. */
function rangeOf({ KeyConditionExpression: condition, ExpressionAttributeValues: values, IndexName }) {
  if (!condition || IndexName) return ['', LAST];
  const [, key, rest = ''] = condition.match(/^pk = (:\w+)(?: AND (.+))?$/);
  const pk = `${values[key].S} `;
  const [first, second] = (rest.match(/:\w+/g) ?? []).map((name) => pk + values[name].S);
  const range = {
    '': [pk, pk + LAST],
    'begins_with(sk, ?)': [first, first + LAST],
    'sk >= ?': [first, pk + LAST],
    'sk > ?': [`${first}\0`, pk + LAST],
    'sk < ?': [pk, first],
    'sk <= ?': [pk, `${first}\0`],
    'sk BETWEEN ? AND ?': [first, `${second}\0`],
  }[rest.replace(/:\w+/g, '?')];
  if (!range) throw new Error(`The model of DynamoDB lacks the condition ${condition}`);
  return range;
}
