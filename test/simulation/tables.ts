const nameOf = ({ pk, sk }) => `${pk.S} ${sk.S}`;

/** The DynamoDB operations that the store uses. Pages are short, and an eventual read may be a second old. */
export class Tables {
  #tables = new Map();
  #previous = new Map();
  #onWrite;

  constructor(onWrite) {
    this.#onWrite = onWrite;
  }

  table(name) {
    if (!this.#tables.has(name)) this.#tables.set(name, new Map());
    return this.#tables.get(name);
  }

  answer(name, input, leavesUnprocessed) {
    if (name === 'BatchGetItemCommand') return this.#batchGet(input.RequestItems, leavesUnprocessed);
    const table = this.table(input.TableName);
    if (name === 'GetItemCommand') return { Item: table.get(nameOf(input.Key)) };
    if (name === 'QueryCommand' || name === 'ScanCommand') return page(table, input);

    const key = nameOf(input.Item ?? input.Key);
    const old = table.get(key);
    const { ConditionExpression: condition, ExpressionAttributeValues: values } = input;
    const holds = (term) =>
      term === 'attribute_not_exists(pk)' ? !old : old?.rev.S === values[term.split(' = ')[1]].S;
    if (condition && !condition.split(' OR ').some(holds)) {
      throw Object.assign(new Error('The conditional request failed'), {
        name: 'ConditionalCheckFailedException',
      });
    }
    this.#previous.set(key, { item: old, until: Date.now() + Math.random() * 1000 });
    if (!input.Item) table.delete(key);
    else this.#onWrite(input.TableName, table.set(key, input.Item).get(key));
    return {};
  }

  #batchGet(requests, leavesUnprocessed) {
    const output = { Responses: {}, UnprocessedKeys: {} };
    for (const [name, { Keys, ConsistentRead }] of Object.entries(requests)) {
      const left = Keys.filter(leavesUnprocessed);
      if (left.length > 0) output.UnprocessedKeys[name] = { Keys: left, ConsistentRead };
      output.Responses[name] = Keys.filter((key) => !left.includes(key)).flatMap((key) => {
        const previous = this.#previous.get(nameOf(key));
        return (
          (!ConsistentRead && previous?.until > Date.now()
            ? previous.item
            : this.table(name).get(nameOf(key))) ?? []
        );
      });
    }
    return output;
  }
}

function page(
  table,
  { ExpressionAttributeValues: values, ExclusiveStartKey, ScanIndexForward = true, Limit = 4 },
) {
  const prefix = values ? `${values[':pk'].S} ${values[':prefix']?.S ?? ''}` : '';
  const start = ExclusiveStartKey && nameOf(ExclusiveStartKey);
  const keys = [...table.keys()]
    .filter((key) => key.startsWith(prefix) && (!start || (ScanIndexForward ? key > start : key < start)))
    .sort();
  const size = Math.min(Limit, 4);
  const Items = (ScanIndexForward ? keys : keys.reverse()).slice(0, size).map((key) => table.get(key));
  return { Items, LastEvaluatedKey: Items.length === size ? Items.at(-1) : undefined };
}
