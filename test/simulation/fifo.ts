/** SQS FIFO as AWS documents it, including what the emulator lacks: several messages of a group in one receive. */
export class Fifo {
  messages = [];
  #name;
  #count = 0;
  #seen = new Map();

  #onSwallowed;

  constructor(name, onSwallowed) {
    this.#onSwallowed = onSwallowed;
    this.#name = name;
  }

  send(body, group, deduplicationId) {
    const key = `${group} ${deduplicationId}`;
    const seen = this.#seen.get(key);
    if (seen && Date.now() - seen.at < 300_000) return this.#onSwallowed?.(body, seen.body);
    this.#seen.set(key, { at: Date.now(), body });
    const sequence = ++this.#count;
    const id = `${this.#name}-${sequence}`;
    this.messages.push({
      id,
      sequence,
      body,
      group,
      deduplicationId,
      sentAt: Date.now(),
      receives: 0,
      hiddenUntil: 0,
    });
  }

  /** The groups with nothing in flight, each as its messages. */
  available() {
    const groups = new Map();
    for (const message of this.messages)
      groups.set(message.group, [...(groups.get(message.group) ?? []), message]);
    return [...groups.values()].filter((group) =>
      group.every(({ hiddenUntil }) => hiddenUntil <= Date.now()),
    );
  }

  receive(most, visibilitySeconds) {
    const received = this.available().flat().slice(0, most);
    for (const message of received) {
      message.receipt = `${message.id}/${++message.receives}`;
      message.hiddenUntil = Date.now() + visibilitySeconds * 1000;
    }
    return received;
  }

  delete(receipt) {
    this.messages = this.messages.filter((message) => message.receipt !== receipt);
  }

  hide(receipt, seconds) {
    const message = this.messages.find((candidate) => candidate.receipt === receipt);
    if (message) message.hiddenUntil = Date.now() + seconds * 1000;
  }

  /** Dead-lettering and the console's redrive: a new id, sequence number, send time and deduplication id. */
  move(message, to) {
    this.messages = this.messages.filter((other) => other !== message);
    to.send(message.body, message.group, message.id);
  }

  /** Answers an SDK command. `failsEntry` decides which entries of a batch SQS fails. */
  answer(name, input, failsEntry) {
    if (name === 'ReceiveMessageCommand') {
      const received = this.receive(input.MaxNumberOfMessages, input.VisibilityTimeout);
      return {
        Messages: received.map(({ id, receipt, body }) => ({
          MessageId: id,
          ReceiptHandle: receipt,
          Body: body,
        })),
      };
    }
    const output = { Successful: [], Failed: [] };
    for (const entry of input.Entries) {
      if (failsEntry()) {
        output.Failed.push({ Id: entry.Id, Code: 'InternalError', SenderFault: false });
        continue;
      }
      if (name === 'SendMessageBatchCommand')
        this.send(entry.MessageBody, entry.MessageGroupId, entry.MessageDeduplicationId);
      else if (name === 'DeleteMessageBatchCommand') this.delete(entry.ReceiptHandle);
      else this.hide(entry.ReceiptHandle, entry.VisibilityTimeout);
      output.Successful.push({ Id: entry.Id });
    }
    return output;
  }
}

export function toRecord({ id, receipt, body, group, deduplicationId, sequence, receives, sentAt }) {
  const attributes = {
    MessageGroupId: group,
    MessageDeduplicationId: deduplicationId,
    SequenceNumber: String(sequence),
    ApproximateReceiveCount: String(receives),
    SentTimestamp: String(sentAt),
  };
  return { messageId: id, receiptHandle: receipt, body, attributes };
}
