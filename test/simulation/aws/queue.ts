import { between } from '../clock.js';

/** What both kinds of SQS queue share: receipts, visibility, and the SDK's commands. */
export class Queue {
  /** Called whenever a message may have become available. */
  onChange = () => {};
  requests = 0;
  #receipts = new Map();

  newId() {
    const hex = (digits) =>
      between(0, 16 ** digits - 1)
        .toString(16)
        .padStart(digits, '0');
    return `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`;
  }

  lend(message, visibilitySeconds) {
    this.#receipts.delete(message.receipt);
    message.receipt = `${message.id}/${++message.receives}`;
    this.#receipts.set(message.receipt, message);
    this.hideFor(message, visibilitySeconds);
    return { ...message };
  }

  hideFor(message, seconds) {
    message.hiddenUntil = Date.now() + seconds * 1000;
    clearTimeout(message.timer);
    message.timer = setTimeout(() => this.reveal(message), seconds * 1000);
  }

  /** False for a receipt whose visibility has run out, as AWS answers. */
  delete(receipt) {
    const message = this.#receipts.get(receipt);
    if (!(message?.hiddenUntil > Date.now())) return false;
    this.drop(message);
    return true;
  }

  drop(message) {
    this.#receipts.delete(message.receipt);
    clearTimeout(message.timer);
    this.remove(message);
  }

  hide(receipt, seconds) {
    const message = this.#receipts.get(receipt);
    if (!(message?.hiddenUntil > Date.now())) return false;
    this.hideFor(message, seconds);
    return true;
  }

  /** `failsEntry` decides which entries of a batch SQS fails. `chain` goes with what is sent, as a trace header does. */
  answer(name, input, failsEntry, chain) {
    this.requests++;
    if (name === 'GetQueueAttributesCommand') {
      const { messages } = this;
      const hidden = messages.filter(({ hiddenUntil }) => hiddenUntil > Date.now()).length;
      return {
        Attributes: {
          ApproximateNumberOfMessages: String(messages.length - hidden),
          ApproximateNumberOfMessagesNotVisible: String(hidden),
        },
      };
    }
    if (name === 'ReceiveMessageCommand') {
      const received = this.receive(input.MaxNumberOfMessages, input.VisibilityTimeout);
      return {
        Messages: received.map(({ id, receipt, body, group }) => ({
          MessageId: id,
          ReceiptHandle: receipt,
          Body: body,
          Attributes: { MessageGroupId: group },
        })),
      };
    }
    const actions = {
      SendMessageBatchCommand: (entry) => this.send({ ...entry, chain }) !== false,
      DeleteMessageBatchCommand: (entry) => this.delete(entry.ReceiptHandle),
      ChangeMessageVisibilityBatchCommand: (entry) => this.hide(entry.ReceiptHandle, entry.VisibilityTimeout),
    };
    const output = { Successful: [], Failed: [] };
    for (const entry of input.Entries) {
      const { Id } = entry;
      if (failsEntry()) output.Failed.push({ Id, Code: 'InternalError', SenderFault: false });
      else if (actions[name](entry)) output.Successful.push({ Id });
      else output.Failed.push({ Id, Code: 'InvalidParameterValue', SenderFault: true });
    }
    return output;
  }
}

export function toRecord({ id, receipt, body, group, deduplicationId, sequence, receives, sentAt }) {
  const attributes = {
    MessageGroupId: group,
    MessageDeduplicationId: deduplicationId,
    SequenceNumber: sequence,
    ApproximateReceiveCount: String(receives),
    SentTimestamp: String(sentAt),
  };
  return { messageId: id, receiptHandle: receipt, body, attributes };
}
